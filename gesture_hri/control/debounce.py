"""From one label per frame to the gesture that is being held."""

import math
from collections.abc import Callable

MIN_FRAME_COUNT = 3
# How long one deviating frame is tolerated while the next is awaited: over one period at 8 fps.
GRACE_PERIOD_S = 0.16
# A second deviating frame within this time of the first is flicker.
FLICKER_WINDOW_S = 0.5


class Debouncer:
    """Filters a label stream.

    Attributes:
        held_label: The label that has been stable for `hold_time` seconds, or None.
        deadline: When a deviating frame's grace period ends.
    """

    def __init__(self, hold_time: float, is_stop_label: Callable[[str], bool]) -> None:
        self.held_label: str | None = None
        self.deadline = math.inf
        self._hold_time = hold_time
        self._is_stop_label = is_stop_label
        self._label, self._start_time, self._last_time, self._frame_count = "", 0.0, 0.0, 0
        self._interruption: tuple[str | None, float] = (None, -math.inf)

    def process_label(self, label: str, timestamp: float) -> None:
        if label != self._label:
            self._label, self._start_time, self._frame_count = label, timestamp, 0
        self._last_time = timestamp
        self._frame_count += 1
        if label == self.held_label:
            self.deadline = math.inf
        elif self.held_label is not None:
            self._interrupt_hold(label, timestamp)
        if self.held_label is None and self.is_stable_for(label, self._hold_time):
            self.held_label = label

    def apply_timeout(self, timestamp: float) -> None:
        if timestamp >= self.deadline:
            self.held_label, self.deadline = None, math.inf

    def is_stable_for(self, label: str, duration: float) -> bool:
        """Return whether every frame of at least the last `duration` seconds had `label`."""
        return (
            label == self._label
            and self._frame_count >= MIN_FRAME_COUNT
            and self._last_time - self._start_time >= duration
        )

    def _interrupt_hold(self, label: str, timestamp: float) -> None:
        interrupted_label, interruption_time = self._interruption
        is_flicker = (
            interrupted_label == self.held_label
            and timestamp - interruption_time < FLICKER_WINDOW_S
        )
        self._interruption = (self.held_label, timestamp)
        is_immediate = is_flicker or self._is_stop_label(label)
        self.deadline = timestamp if is_immediate else timestamp + GRACE_PERIOD_S
        self.apply_timeout(timestamp)
