"""Random variants of hand poses: other viewpoints, proportions, aspect ratios and noise.

The landmark network reports depth at a smaller scale than x and y. Rotations need true depth, so
the order of calls is `restore_depth`, `sample_views`, `project_poses`.
"""

from typing import NamedTuple

import numpy as np

from gesture_hri.features.landmarks import normalize_poses, rotate_poses
from gesture_hri.vision.hands.skeleton import FINGERS

# A 16:9 frame resized to a square has a horizontal scale of 0.56.
MIN_HORIZONTAL_SCALE = 0.56
MIN_VERTICAL_SCALE = 0.7
SQUEEZED_FRACTION = 0.4
# True depth over the reported one, and the factors by which that varies.
DEPTH_GAIN = 3.0
DEPTH_ERROR_RANGE = (0.4, 1.5)
# A pose's unit of length over the camera's distance; 0.1 is a hand at about 45 cm.
MAX_PERSPECTIVE = 0.1
FINGER_LENGTH_DEVIATION = 0.07
# The largest standard deviations of x, y and depth noise, in the units of a normalized pose.
MAX_NOISE = (0.08, 0.08, 0.06)


class ViewRange(NamedTuple):
    """The largest rotations in degrees about the image's vertical, horizontal and depth axes."""

    yaw: float
    pitch: float
    roll: float


def restore_depth(poses: np.ndarray) -> np.ndarray:
    """Return measured poses with depth at the scale of x and y."""
    return normalize_poses(poses * np.array([1, 1, DEPTH_GAIN], np.float32))


def sample_views(poses: np.ndarray, views: ViewRange, rng: np.random.Generator) -> np.ndarray:
    """Return each pose from a random viewpoint; small rotations are the most frequent."""
    for axis, limit in zip((1, 0, 2), views, strict=True):
        poses = rotate_poses(poses, np.radians(limit) * rng.triangular(-1, 0, 1, len(poses)), axis)
    return poses


def project_poses(poses: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return poses as measured, with random proportions, perspective, image scaling and noise."""
    count = len(poses)
    poses = poses.copy()
    common_scales = rng.normal(1, FINGER_LENGTH_DEVIATION, (count, 1, 1))
    for base, *joints in FINGERS:
        scales = rng.normal(common_scales, FINGER_LENGTH_DEVIATION)
        poses[:, joints] = poses[:, [base]] + scales * (poses[:, joints] - poses[:, [base]])
    perspective = rng.uniform(0, MAX_PERSPECTIVE, (count, 1, 1))
    poses[..., :2] /= np.maximum(1 + perspective * poses[..., 2:], 0.5)
    scales = rng.uniform((MIN_HORIZONTAL_SCALE, MIN_VERTICAL_SCALE), 1, (count, 2))
    scales[rng.random((count, 2)) > SQUEEZED_FRACTION] = 1
    poses *= np.column_stack([scales, rng.uniform(*DEPTH_ERROR_RANGE, count) / DEPTH_GAIN])[:, None]
    poses = normalize_poses(poses)
    noise = rng.standard_normal(poses.shape, np.float32) * rng.random((count, 1, 1)) * MAX_NOISE
    return normalize_poses((poses + noise).astype(np.float32))
