"""The 33 keypoints of a body, indexed as in MediaPipe Pose. Left and right are the person's own."""

import math

import numpy as np

KEYPOINT_COUNT = 33
# The column of `Person.keypoints` after x, y and depth. It is 0 outside the frame.
VISIBILITY = 3
MIN_VISIBILITY = 0.5

NOSE = 0
# Each pair is left, right.
EARS = LEFT_EAR, RIGHT_EAR = 7, 8
SHOULDERS = LEFT_SHOULDER, RIGHT_SHOULDER = 11, 12
ELBOWS = LEFT_ELBOW, RIGHT_ELBOW = 13, 14
WRISTS = LEFT_WRIST, RIGHT_WRIST = 15, 16
INDEX_KNUCKLES = LEFT_INDEX_KNUCKLE, RIGHT_INDEX_KNUCKLE = 19, 20
HIPS = LEFT_HIP, RIGHT_HIP = 23, 24
KNEES = LEFT_KNEE, RIGHT_KNEE = 25, 26
ANKLES = LEFT_ANKLE, RIGHT_ANKLE = 27, 28

BONES = (
    (LEFT_EAR, NOSE),
    (NOSE, RIGHT_EAR),
    SHOULDERS,
    HIPS,
    *zip(SHOULDERS, ELBOWS, strict=True),
    *zip(ELBOWS, WRISTS, strict=True),
    *zip(SHOULDERS, HIPS, strict=True),
    *zip(HIPS, KNEES, strict=True),
    *zip(KNEES, ANKLES, strict=True),
)

TORSO_PER_SHOULDER_WIDTH = 1.4


def compute_midpoint(keypoints: np.ndarray, pair: tuple[int, int]) -> np.ndarray:
    """Return the x and y halfway between a left and a right keypoint."""
    return (keypoints[pair[0], :2] + keypoints[pair[1], :2]) / 2


def compute_torso_length(keypoints: np.ndarray) -> float:
    """Return the pixels from shoulders to hips; from the shoulder width for a bent torso."""
    length = math.dist(compute_midpoint(keypoints, SHOULDERS), compute_midpoint(keypoints, HIPS))
    width = math.dist(keypoints[LEFT_SHOULDER, :2], keypoints[RIGHT_SHOULDER, :2])
    return max(length, TORSO_PER_SHOULDER_WIDTH * width, 1.0)
