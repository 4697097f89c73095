"""Relates hands to people: where to look for a hand, and whose a found one is."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gesture_hri.results import Hand, Person
from gesture_hri.vision.hands.skeleton import WRIST
from gesture_hri.vision.people.skeleton import (
    ELBOWS,
    INDEX_KNUCKLES,
    MIN_VISIBILITY,
    VISIBILITY,
    WRISTS,
    compute_torso_length,
)
from gesture_hri.vision.roi import RotatedRoi, compute_heading

# In torso lengths.
HAND_ROI_SIDE = 0.6
MAX_WRIST_BELOW_ELBOW = 0.15
MAX_WRIST_DISTANCE = 0.3
HAND_SIZE_RANGE = (0.1, 1.3)
MIN_HAND_ROI_SIDE_PX = 28
# Another person's wrist within this multiple of the gate makes the owner ambiguous.
AMBIGUITY_RATIO = 1.5


def get_hand_rois(people: Sequence[Person]) -> list[RotatedRoi]:
    """Return the expected ROI of each raised hand that is large enough to read, in order."""
    rois = []
    for person in people:
        length = compute_torso_length(person.keypoints)
        for indices in zip(ELBOWS, WRISTS, INDEX_KNUCKLES, strict=True):
            elbow, wrist, knuckle = person.keypoints[list(indices)]
            if (
                HAND_ROI_SIDE * length >= MIN_HAND_ROI_SIDE_PX
                and wrist[VISIBILITY] >= MIN_VISIBILITY
                and wrist[1] < elbow[1] + MAX_WRIST_BELOW_ELBOW * length
            ):
                x, y = knuckle[:2].tolist()
                rois.append(
                    RotatedRoi(x, y, HAND_ROI_SIDE * length, compute_heading(wrist, knuckle))
                )
    return rois


def assign_hands(hands: Sequence[Hand], people: Sequence[Person]) -> tuple[Hand, ...]:
    """Return `hands` with `person_id` set where exactly one person's wrist fits.

    A wrist that two hands fit owns neither of them.
    """
    wrists = [_find_wrist(hand, people) for hand in hands]
    counts = Counter(wrists)
    return tuple(
        replace(hand, person_id=wrist[0]) if wrist and counts[wrist] == 1 else hand
        for hand, wrist in zip(hands, wrists, strict=True)
    )


def _find_wrist(hand: Hand, people: Sequence[Person]) -> tuple[int, int] | None:
    """Return the id of the hand's only possible owner, and the index of the wrist keypoint."""
    if hand.landmarks is None or not people:
        return None
    costs = np.array([_compute_wrist_costs(hand, hand.landmarks[WRIST], p) for p in people])
    best, side = divmod(int(costs.argmin()), len(WRISTS))
    if costs[best, side] > 1 or np.delete(costs, best, 0).min(initial=np.inf) < AMBIGUITY_RATIO:
        return None
    return people[best].id, WRISTS[side]


def _compute_wrist_costs(hand: Hand, wrist: np.ndarray, person: Person) -> list[float]:
    """Return the distances to both of the person's wrists, as fractions of the gate."""
    length, size = compute_torso_length(person.keypoints), max(hand.box.width, hand.box.height)
    if not HAND_SIZE_RANGE[0] < size / length < HAND_SIZE_RANGE[1]:
        return [np.inf, np.inf]
    gate = max(MAX_WRIST_DISTANCE * length, 0.6 * size)
    return [math.dist(wrist[:2], person.keypoints[index, :2]) / gate for index in WRISTS]
