"""Detection of a camera that still delivers frames, but no new ones."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from gesture_hri.results import Box

FREEZE_TIME_S = 0.5
# A frame is compared with those of the last HISTORY_TIME_S, which detects buffers sent in turn.
HISTORY_TIME_S = 0.6
MIN_HISTORY_LENGTH, MAX_HISTORY_LENGTH = 5, 20
# The mean difference in gray levels above which a box has changed. Sensor noise and the tremor of
# a hand exceed it; an encoder that refines a frozen image does so only around keyframes.
MIN_MEAN_DIFFERENCE = 0.4
# Larger differences count as this much, so that a clock overlay on a few pixels is no change.
MAX_PIXEL_DIFFERENCE = 3
# Within FREEZE_TIME_S, this many changes may come from a keyframe.
MAX_ENCODER_CHANGES = 3

_SAMPLED_ROW_COUNT = 120
_BOX_SAMPLES_PER_SIDE = 20


class FreezeDetector:
    """Tests whether the whole frame, or every detected hand and person in it, has stopped changing.

    Only the boxes can move the robot, so a change elsewhere, such as a clock, proves nothing.
    """

    def __init__(self) -> None:
        # Ring buffers of the sampled rows and the time of recent frames.
        self._rows = np.empty((MAX_HISTORY_LENGTH, 0, 0, 3), np.uint8)
        self._times = [0.0] * MAX_HISTORY_LENGTH
        self._frame_count = 0
        self._frame_changes = _ChangeWindow(threshold=0.0, tolerated_count=0)
        self._box_changes = _ChangeWindow(MIN_MEAN_DIFFERENCE, MAX_ENCODER_CHANGES)

    def update(self, frame: np.ndarray, time: float, boxes: Sequence[Box] = ()) -> bool:
        """Add a BGR `frame` at `time` seconds, and return whether the camera is frozen."""
        stride = -(-len(frame) // _SAMPLED_ROW_COUNT)
        rows = frame[::stride]
        if rows.shape != self._rows.shape[1:]:
            self._rows, self._frame_count = np.zeros((MAX_HISTORY_LENGTH, *rows.shape), np.uint8), 0
        current = self._frame_count % MAX_HISTORY_LENGTH
        self._rows[current], self._times[current] = rows, time
        self._frame_count += 1
        previous = [
            current - age
            for age in range(1, min(self._frame_count, MAX_HISTORY_LENGTH))
            if age <= MIN_HISTORY_LENGTH or time - self._times[current - age] <= HISTORY_TIME_S
        ]
        if not previous:
            return False
        difference = max(
            (self._compute_min_difference(current, previous, box, stride) for box in boxes),
            default=0.0,
        )
        is_repeated = not difference and self._is_repeated(current, previous)
        is_frame_frozen = self._frame_changes.update(float(not is_repeated), time)
        return (bool(boxes) and self._box_changes.update(difference, time)) or is_frame_frozen

    def _is_repeated(self, current: int, previous: list[int]) -> bool:
        # Sensor noise shows in one row, so a live camera does not pay for the whole comparison.
        middle_rows = self._rows[:, self._rows.shape[1] // 2]
        row = middle_rows[current].tobytes()
        return any(
            middle_rows[index].tobytes() == row
            and np.array_equal(self._rows[index], self._rows[current])
            for index in previous
        )

    def _compute_min_difference(
        self, current: int, previous: list[int], box: Box, stride: int
    ) -> float:
        """Return the mean clipped difference in `box`'s green to the most similar earlier frame."""
        rows = _make_slice(box.top / stride, box.height / stride, self._rows.shape[1])
        columns = _make_slice(box.left, box.width, self._rows.shape[2])
        samples = self._rows[:, rows, columns, 1].astype(np.int16).reshape(MAX_HISTORY_LENGTH, -1)
        differences = np.minimum(np.abs(samples[previous] - samples[current]), MAX_PIXEL_DIFFERENCE)
        return int(differences.sum(axis=1).min()) / samples.shape[1]


class _ChangeWindow:
    """Becomes frozen when at most `tolerated_count` differences of FREEZE_TIME_S are changes."""

    def __init__(self, threshold: float, tolerated_count: int) -> None:
        self._threshold = threshold
        self._tolerated_count = tolerated_count
        self._differences: deque[tuple[float, float]] = deque()
        self._is_frozen = False

    def update(self, difference: float, time: float) -> bool:
        differences, is_full = self._differences, False
        differences.append((time, difference))
        while time - differences[0][0] >= FREEZE_TIME_S:
            differences.popleft()
            is_full = len(differences) > 1  # One frame after a pause proves nothing.
        values = [value for _, value in differences]
        change_count = sum(value > self._threshold for value in values)
        # An encoder makes small differences; a slow or repeating camera makes none or large ones.
        small_count = len(values) - values.count(0.0) - change_count
        limit = min(self._tolerated_count, max(len(values) // 4, small_count))
        if self._is_frozen:  # The second condition is hysteresis.
            self._is_frozen = change_count <= limit or change_count <= 2 * small_count
        else:
            self._is_frozen = is_full and change_count <= limit
        return self._is_frozen


def _make_slice(start: float, length: float, size: int) -> slice:
    """Return a non-empty slice of up to _BOX_SAMPLES_PER_SIDE indices within range(size)."""
    first = min(max(int(start), 0), size - 1)
    stop = max(min(int(start + length), size - 1), first) + 1
    return slice(first, stop, -(-(stop - first) // _BOX_SAMPLES_PER_SIDE))
