"""Name finished movements, one event per movement."""

import cmath
import math
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from gesture_hri.features.trajectory import Trajectory
from gesture_hri.labels import UNKNOWN
from gesture_hri.recognition.model import Model
from gesture_hri.recognition.open_set import Prediction

# A part of a movement is classified too if it has this fraction of the path's length, since people
# raise the hand, wind up and return without pausing.
MIN_PART_FRACTION = 0.36
# Of a repeated movement, a part of this many extents is classified: one circle, or a few strokes.
REPETITION_LENGTH = 3.6
# A later part must score this much higher than an earlier one, so that a return stroke loses.
LATER_PART_MARGIN = 1.3
# A stroke back within this time of a recognized one only returns the hand.
RETURN_TIMEOUT_S = 1.2
# A stroke onward within this time continues it after a hesitation.
CONTINUATION_TIMEOUT_S = 0.7


class _Stroke(NamedTuple):
    end_time: float
    displacement: complex


def classify_movement(model: Model, trajectory: Trajectory) -> tuple[Prediction, Trajectory]:
    """Return the prediction for `trajectory` or else for its best part, and what was classified."""
    parts = [trajectory, *_list_parts(trajectory)]
    predictions = [
        Prediction(UNKNOWN, 1.0) if part.is_raising_or_lowering or part.is_drifting else prediction
        for part, prediction in zip(parts, model.classify_samples(parts), strict=True)
    ]
    best, best_score = (predictions[0], trajectory), 0.0
    if predictions[0].label != UNKNOWN:
        return best
    for prediction, part in zip(predictions, parts, strict=True):
        score = part.arc_lengths[-1] * part.mean_speed
        if prediction.label != UNKNOWN and score > LATER_PART_MARGIN * best_score:
            best, best_score = (prediction, part), score
    return best


class StrokeFilter:
    """Recognizes a stroke that returns from a swipe or completes it, even under a new id."""

    def __init__(self) -> None:
        self._strokes: dict[int | None, _Stroke] = {}

    def is_redundant(self, trajectory: Trajectory, person_id: int | None) -> bool:
        """Record a recognized movement, and return whether it only undoes or continues the last."""
        displacement = trajectory.displacement
        previous = self._strokes.pop(person_id, None)
        if not trajectory.is_stroke:
            return False
        is_continuation = False
        if previous and (pause := trajectory.times[0] - previous.end_time + 0.1) >= 0:
            cosine = math.cos(cmath.phase(displacement / previous.displacement))
            if pause < RETURN_TIMEOUT_S and cosine < -0.5:
                return True
            is_continuation = pause < CONTINUATION_TIMEOUT_S and cosine > 0.5
        self._strokes = {
            key: stroke
            for key, stroke in self._strokes.items()
            if trajectory.times[-1] - stroke.end_time < 2 * RETURN_TIMEOUT_S
        }
        self._strokes[person_id] = _Stroke(float(trajectory.times[-1]), displacement)
        return is_continuation


def _list_parts(trajectory: Trajectory) -> Sequence[Trajectory]:
    """Return the long parts between corners and the middle of a repetition, the earliest first."""
    lengths, last = trajectory.arc_lengths, len(trajectory.times) - 1
    bounds = [
        (first, end)
        for first, end in combinations([0, *trajectory.find_corners(), last], 2)
        if lengths[end] - lengths[first] >= MIN_PART_FRACTION * lengths[-1]
    ]
    middle = trajectory.get_slice(*np.searchsorted(lengths, lengths[-1] * np.array([0.3, 0.7])))
    if (length := REPETITION_LENGTH * middle.extent) < lengths[-1]:
        first, end = np.searchsorted(lengths, (lengths[-1] + np.array([-length, length])) / 2)
        bounds.append((int(first), int(end)))
    return [
        trajectory.get_slice(first, end)
        for first, end in sorted(set(bounds) - {(0, last)})
        if end - first >= 2
    ]
