"""The intrinsics of a camera topic, from the CameraInfo beside it."""

import math
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo

from gesture_hri.results import Intrinsics
from gesture_hri.sources.camera_topics import get_camera_info_topic

_QOS = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)


class CameraInfoSubscriber:
    """Takes one message per stream, because each message would wake the node."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._stream_key: object = None
        self._subscription: Any = None
        self._info: CameraInfo | None = None

    def get_intrinsics(
        self, image_topic: str, source_id: object, size: tuple[int, int]
    ) -> Intrinsics | None:
        """Return the intrinsics of a frame of `size`, or None until a calibration has arrived."""
        if self._stream_key != (image_topic, source_id, size):
            self._stream_key, self._info = (image_topic, source_id, size), None
            self._unsubscribe()
            self._subscription = self._node.create_subscription(
                CameraInfo, get_camera_info_topic(image_topic), self._on_info, _QOS
            )
        return _compute_intrinsics(self._info, size, "_rect" in image_topic) if self._info else None

    def _on_info(self, info: CameraInfo) -> None:
        self._info = info
        self._unsubscribe()

    def _unsubscribe(self) -> None:
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None


def _compute_intrinsics(
    info: CameraInfo, size: tuple[int, int], is_rectified: bool
) -> Intrinsics | None:
    matrix, row_length = (info.p, 4) if is_rectified and info.p[0] else (info.k, 3)
    fx, cx, fy, cy = (float(matrix[i]) for i in (0, 2, row_length + 1, row_length + 2))
    # The calibration is of the full sensor; the frame is its region of interest, binned or scaled.
    width, height = info.roi.width or info.width, info.roi.height or info.height
    # An uncalibrated camera sends zeros.
    if not (math.isfinite(fx + fy + cx + cy) and min(fx, fy, width, height) > 0):
        return None
    x_scale, y_scale = size[0] / width, size[1] / height
    # Another aspect ratio means another sensor mode, unless the binning explains it.
    binning_ratio = max(info.binning_x, 1) / max(info.binning_y, 1)
    if not math.isclose(x_scale * binning_ratio, y_scale, rel_tol=0.02):
        return None
    cx, cy = cx - info.roi.x_offset, cy - info.roi.y_offset
    return fx * x_scale, fy * y_scale, cx * x_scale, cy * y_scale
