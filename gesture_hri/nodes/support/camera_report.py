"""The camera's state in the log, on the fault topic and on /diagnostics."""

import time

from rclpy.node import Node

from gesture_hri.faults import Fault
from gesture_hri.nodes.support import diagnostics, topics

LOG_INTERVAL_S = 30.0


class CameraReport:
    """Logs a fault when it begins, but each at most once per LOG_INTERVAL_S."""

    def __init__(self, node: Node) -> None:
        self._logger = node.get_logger()
        self._publisher = topics.CAMERA_FAULT.create_publisher(node)
        self._publisher.publish(None)
        self._fault: Fault | None = None
        self._log_times: dict[Fault, float] = {}
        self._is_camera_logged = False
        self._size = ""
        self._frame_count = 0
        self._processing_time = 0.0
        self._summary_time = time.monotonic()

    def set_fault(self, fault: Fault | None) -> None:
        """Publish why no hand can be detected, or None."""
        if fault == self._fault:
            return
        self._fault, now = fault, time.monotonic()
        self._publisher.publish(fault)
        self._log_times = {k: t for k, t in self._log_times.items() if now - t < LOG_INTERVAL_S}
        if fault and fault not in self._log_times:
            self._logger.warning(fault.message)
            self._log_times[fault], self._is_camera_logged = now, False

    def record_frame(self, camera_name: str, size: tuple[int, int], processing_time: float) -> None:
        """Count a frame that took `processing_time` seconds."""
        self._frame_count += 1
        self._processing_time += processing_time
        self._size = f"{size[0]}x{size[1]}"
        if not self._is_camera_logged and not self._fault:
            self._logger.info(f"watching {camera_name} at {self._size}")
            self._is_camera_logged = True

    def make_summary(self, values: dict[str, object]) -> diagnostics.Report:
        """Return `values` with the figures since the last summary."""
        now = time.monotonic()
        figures = {
            "size": self._size,
            "rate (Hz)": self._frame_count / (now - self._summary_time),
            "latency (ms)": 1000 * self._processing_time / max(self._frame_count, 1),
        }
        level = diagnostics.WARN if self._frame_count else diagnostics.ERROR
        self._frame_count, self._processing_time, self._summary_time = 0, 0.0, now
        return level if self._fault else diagnostics.OK, str(self._fault or "ok"), values | figures
