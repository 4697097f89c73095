"""The demo's progress output."""

import math
from collections.abc import Callable

from gesture_hri.simulation.robot import Robot

DEBOUNCE_TIME_S = 0.25
MOTION_LOG_PERIOD_S = 1.5


class ProgressLogger:
    """Calls `write_line` for each new caption and status, and periodically during motion."""

    def __init__(self, write_line: Callable[[str], None]) -> None:
        self._write_line = write_line
        self._caption = ""
        self._status = self._logged_status = ("", "", "")
        self._change_time = self._log_time = 0.0

    def log_caption(self, caption: str) -> None:
        if caption != self._caption:
            self._caption = caption
            self._write_line(caption)

    def log_event(self, label: str, elapsed_s: float) -> None:
        self._write_line(f"  {elapsed_s:5.1f} s  {label:<14}event")

    def log_status(self, label: str, state: str, note: str, robot: Robot, elapsed_s: float) -> None:
        status = (label, state, note)
        if status != self._status:
            self._status, self._change_time = status, elapsed_s
        is_new = status != self._logged_status and elapsed_s - self._change_time >= DEBOUNCE_TIME_S
        if is_new or (robot.is_moving and elapsed_s - self._log_time >= MOTION_LOG_PERIOD_S):
            self._logged_status, self._log_time = status, elapsed_s
            self._write_line(
                f"  {elapsed_s:5.1f} s  {label:<14}{state:<9}{robot.linear:+.2f} m/s "
                f"{robot.angular:+.2f} rad/s  at {format_position(robot)}  {note}".rstrip()
            )


def format_position(robot: Robot) -> str:
    return f"({robot.x:+.2f}, {robot.y:+.2f}) m, {math.degrees(robot.heading):+.0f}°"
