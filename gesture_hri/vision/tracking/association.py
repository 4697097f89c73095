"""When an observation certainly belongs to a track. Distances are in ROI sides."""

from collections.abc import Iterable

from gesture_hri.vision.tracking.observation import Observation
from gesture_hri.vision.tracking.track import Track

NEIGHBOR_DISTANCE = 0.7
DUPLICATE_DISTANCE = 0.12
GATE_RADIUS = 0.45
MAX_SCALE_CHANGE = 1.8
MAX_HANDEDNESS_CHANGE = 0.75
HANDEDNESS_WEIGHT = 0.2
MIN_COST_MARGIN = 0.05
OCCLUDED_SHAPE_TOLERANCE = (0.03, 0.1)


def is_duplicate(first: Observation, second: Observation) -> bool:
    return _is_near(first, second) and first.compute_mean_distance(second) < DUPLICATE_DISTANCE


def find_neighbors[T: Observation](track: Track[T], others: Iterable[Track[T]]) -> list[Track[T]]:
    """Return the confirmed tracks whose object could enter this track's ROI."""
    return [
        other
        for other in others
        if other is not track and other.is_confirmed and _is_near(track.predicted, other.predicted)
    ]


def is_within_gate[T: Observation](track: Track[T], observation: T) -> bool:
    """Return whether position, size and handedness match the prediction, in any pose."""
    expected, roi = track.predicted.roi, observation.roi
    side = max(expected.side, roi.side)
    # A moving object may stop or accelerate, so the prediction's error grows with its length.
    radius = GATE_RADIUS * side + min(track.travel, side / 2)
    return (
        expected.compute_distance(roi) < radius
        and side < MAX_SCALE_CHANGE * min(expected.side, roi.side)
        and _compare_handedness(track, observation) < MAX_HANDEDNESS_CHANGE
    )


def is_identity_preserved[T: Observation](track: Track[T], others: Iterable[Track[T]]) -> bool:
    """Return whether `track.observation` is certainly the track's own object.

    Under occlusion a landmark network can drift from one object to the other in small steps. So
    the track must keep its unoccluded shape, the more exactly the more alike the two are.
    """
    observation = track.observation
    return (
        is_within_gate(track, observation)
        and all(
            _compute_match_cost(track, observation) + MIN_COST_MARGIN
            < _compute_match_cost(neighbor, observation)
            for neighbor in find_neighbors(track, others)
        )
        and all(
            track.unoccluded.compute_shape_distance(observation) < _get_tolerance(track, occluder)
            for occluder in track.occluders
        )
    )


def _is_near(first: Observation, second: Observation) -> bool:
    side = max(first.roi.side, second.roi.side)
    return first.roi.compute_distance(second.roi) < NEIGHBOR_DISTANCE * side


def _compare_handedness[T: Observation](track: Track[T], other: T | Track[T]) -> float:
    return abs(track.right_hand_probability - other.right_hand_probability)


def _compute_match_cost[T: Observation](track: Track[T], observation: T) -> float:
    distance = track.predicted.compute_mean_distance(observation)
    return distance + HANDEDNESS_WEIGHT * _compare_handedness(track, observation)


def _get_tolerance[T: Observation](track: Track[T], occluder: Track[T]) -> float:
    difference = track.unoccluded.compute_shape_distance(occluder.unoccluded)
    difference += HANDEDNESS_WEIGHT * _compare_handedness(track, occluder)
    minimum, maximum = OCCLUDED_SHAPE_TOLERANCE
    return min(minimum + difference / 2, maximum)
