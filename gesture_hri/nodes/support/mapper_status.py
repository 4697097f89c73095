"""Report what the mapper is doing, and why."""

from rclpy.node import Node

from gesture_hri.control.reasons import get_stop_reason
from gesture_hri.control.state import ReasonCode, State
from gesture_hri.control.teleop import TeleopController
from gesture_hri.faults import Fault
from gesture_hri.nodes.support import topics
from gesture_hri.nodes.support.diagnostics import OK, WARN, Report, publish_diagnostics
from gesture_hri.nodes.support.messages import Status
from gesture_hri.nodes.support.twist_publisher import TwistPublisher
from gesture_hri.parameters.mapper import ZERO_VELOCITY

# A reason is logged once it has lasted this long, so that changing gestures do not flood the log.
LOG_DELAY_S = 0.7


class StatusPublisher:
    """gesture/state, gesture/status, /diagnostics and the log."""

    def __init__(self, node: Node, controller: TeleopController, output: TwistPublisher) -> None:
        self._logger, self._controller, self._output = node.get_logger(), controller, output
        self._state_publisher = topics.STATES.create_publisher(node)
        self._status_publisher = topics.STATUS.create_publisher(node)
        self._status = Status(State.IDLE, "", ZERO_VELOCITY, controller.machine.gear, None)
        self._was_engaged = self._was_following = False
        self._camera_fault: Fault | None = None
        self._reason_key: object = None
        self._logged_key: object = None
        self._reason_start_time = self._timestamp = 0.0
        self._warnings: list[str] = []
        topics.CAMERA_FAULT.subscribe(node, self._on_camera_fault)
        publish_diagnostics(node, self._get_diagnostics)

    def publish_status(self, timestamp: float) -> None:
        controller, machine, previous = self._controller, self._controller.machine, self._status
        reason = get_stop_reason(controller, timestamp, self._camera_fault)
        message = "; ".join(filter(None, (reason and reason.message, self._output.warning)))
        self._status = Status(
            controller.state, message, controller.velocity, machine.gear, machine.stick
        )
        self._timestamp = timestamp
        self._state_publisher.publish_if_changed(controller.state)
        self._status_publisher.publish_if_changed(self._status)

        if machine.is_engaged != self._was_engaged:
            ended = f"Control ended: {machine.disengage_cause}"
            self._logger.info("Engaged" if machine.is_engaged else ended)
        if machine.is_following and not self._was_following:
            self._logger.info("Following the operator")
        self._was_engaged, self._was_following = machine.is_engaged, machine.is_following
        if machine.gear != previous.gear:
            self._logger.info(f"Gear: {machine.gear:g} times the mapped speeds")

        # These messages hold a fluctuating number, so only a change of code is logged.
        key: object = reason
        if reason and reason.code == ReasonCode.LOW_FRAME_RATE:
            key = reason.code
        elif reason and reason.code == ReasonCode.CAMERA_FAULT and self._camera_fault:
            key = self._camera_fault.code
        self._log_reason((key, self._output.warning), message)

    def set_warnings(self, warnings: list[str]) -> None:
        """Log the new ones among the configuration's `warnings`."""
        for warning in warnings:
            if warning not in self._warnings:
                self._logger.warning(warning)
        self._warnings = warnings

    def _log_reason(self, key: object, message: str) -> None:
        if key != self._reason_key:
            self._reason_key, self._reason_start_time = key, self._timestamp
        if self._timestamp - self._reason_start_time >= LOG_DELAY_S and key != self._logged_key:
            self._logged_key = key
            if message:
                self._logger.info(f"Not moving: {message}")

    def _on_camera_fault(self, fault: Fault | None) -> None:
        self._camera_fault = fault

    def _get_diagnostics(self) -> Report:
        controller, machine, status = self._controller, self._controller.machine, self._status
        has_timed_out = (
            self._timestamp - machine.last_label_time >= machine.parameters.label_timeout
        )
        faults = (has_timed_out, self._camera_fault, self._output.warning, controller.interlocks)
        values = {
            "state": status.state,
            "reason": status.reason,
            "label": machine.label,
            "label rate (Hz)": 0.0 if has_timed_out else controller.label_rate or 0.0,
            "command": "x {:.3f} m/s, y {:.3f} m/s, turn {:.3f} rad/s".format(*status.velocity),
            "gear": status.gear,
            "output": f"{self._output.topic_name} ({self._output.type_name})",
            "notices": "; ".join(self._warnings),
        }
        return WARN if any(faults) or self._warnings else OK, status.reason or status.state, values
