"""The position and tilt of a hand, for steering."""

import math
from typing import NamedTuple

import numpy as np

from gesture_hri.results import Hand
from gesture_hri.vision.hands.skeleton import INDEX_TIP, KNUCKLES, WRIST


class HandPose(NamedTuple):
    """In the pixels of an upright, unmirrored frame.

    Attributes:
        x, y: The center of the palm.
        size: The palm's length, from wrist to knuckles; about half the open hand's.
        tilt: The index finger's angle in radians, positive toward the image's right.
        focal_length_px: The frame's longer side, which approximates that of a usual lens.
        horizon: The frame's center row.
    """

    x: float
    y: float
    size: float
    tilt: float
    focal_length_px: float
    horizon: float


def compute_hand_pose(hand: Hand, width: int, height: int) -> HandPose | None:
    """Return the pose of a hand in a frame of this size, or None if it has no usable landmarks."""
    if hand.landmarks is None:
        return None
    wrist, knuckles = hand.landmarks[WRIST], hand.landmarks[list(KNUCKLES)]
    x, y, _ = ((wrist + knuckles.mean(axis=0)) / 2).tolist()
    # Including depth, so that a foreshortened palm keeps its size.
    size = float(np.linalg.norm(knuckles - wrist, axis=1).mean())
    # From the wrist, which is where people tilt a finger, and which halves the jitter.
    right, down, _ = (hand.landmarks[INDEX_TIP] - wrist).tolist()
    pose = HandPose(x, y, size, math.atan2(right, -down), max(width, height), height / 2)
    return pose if size > 0 and math.isfinite(sum(pose)) else None
