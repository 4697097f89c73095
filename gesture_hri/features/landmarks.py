"""Hand geometry, and descriptors that are invariant to position, scale and handedness.

A pose is the (21, 3) landmarks of a right hand; a left hand is mirrored to become one.
"""

from collections.abc import Sequence
from itertools import combinations, pairwise

import numpy as np

from gesture_hri.errors import GestureError
from gesture_hri.features.vectors import normalize_l2
from gesture_hri.results import Box, Hand
from gesture_hri.vision.hands import skeleton

MIRROR = np.array([-1, 1, 1], np.float32)
_KEY_JOINTS = (0, 2, 3, 4, 5, 6, 8, 9, 10, 12, 13, 14, 16, 17, 18, 20)
# Joints whose distance from the palm hardly depends on the gesture.
_STABLE_JOINTS = [0, 1, 2, 5, 6, 9, 10, 13, 14, 17, 18]

# For one hand a NumPy call costs more than its arithmetic, so indexing, means and differences
# are folded into constant matrices over the joints.
_JOINTS = np.eye(skeleton.JOINT_COUNT, dtype=np.float32)
_CENTERING = _JOINTS - _JOINTS[list(skeleton.PALM)].mean(axis=0)
_SIZE_WEIGHTS = _JOINTS[_STABLE_JOINTS].mean(axis=0).repeat(3)
_PALM_DIRECTIONS = np.array(
    [
        _JOINTS[skeleton.INDEX_KNUCKLE] - _JOINTS[skeleton.LITTLE_KNUCKLE],
        _JOINTS[list(skeleton.KNUCKLES)].mean(axis=0) - _JOINTS[skeleton.WRIST],
    ]
)
_DIFFERENCES = np.array(
    [
        _JOINTS[end] - _JOINTS[start]
        for start, end in (*skeleton.BONES, *combinations(_KEY_JOINTS, 2))
    ]
)
_BONE_COUNT = len(skeleton.BONES)
_CROSS_PRODUCT = np.cross(np.eye(3)[:, None], np.eye(3)).reshape(9, 3).astype(np.float32)
_ONES = np.ones(3, np.float32)
DESCRIPTOR_LENGTH = 3 * skeleton.JOINT_COUNT + 5 * _BONE_COUNT + len(_DIFFERENCES) + 9


def is_left(hand: Hand) -> bool:
    return hand.right_hand_probability < 0.5


def extract_poses(hands: Sequence[Hand]) -> np.ndarray:
    """Return the (n, 21, 3) normalized poses of hands."""
    poses = np.empty((len(hands), skeleton.JOINT_COUNT, 3), np.float32)
    for index, hand in enumerate(hands):
        if hand.landmarks is None or not np.isfinite(hand.landmarks).all():
            raise GestureError("this model needs landmarks, which the learned front end provides")
        poses[index] = hand.landmarks * MIRROR if is_left(hand) else hand.landmarks
    return normalize_poses(poses)


def make_hands(poses: np.ndarray) -> list[Hand]:
    """Return right hands that have these poses as landmarks."""
    return [Hand(0, Box(0, 0, 1, 1), pose, right_hand_probability=1.0) for pose in poses]


def normalize_poses(poses: np.ndarray) -> np.ndarray:
    """Center each pose on its palm and scale it to a common size."""
    centered = _CENTERING @ poses
    sizes = np.sqrt(np.square(centered).reshape(len(poses), len(_SIZE_WEIGHTS)) @ _SIZE_WEIGHTS)
    return centered / (sizes[:, None, None] + 1e-9)


def compute_descriptors(poses: np.ndarray) -> np.ndarray:
    """Return the (n, DESCRIPTOR_LENGTH) float32 descriptors of normalized poses.

    Joint positions, bone directions and the palm's axes encode the orientation. Bone directions
    along those axes and the distances between joints encode the shape at any orientation.
    """
    differences = _DIFFERENCES @ poses
    lengths = np.sqrt(np.square(differences) @ _ONES)
    bones = differences[:, :_BONE_COUNT] / (lengths[:, :_BONE_COUNT, None] + 1e-9)
    axes = compute_palm_axes(poses)
    parts = (poses, bones, axes, bones @ axes, np.log(lengths[:, _BONE_COUNT:] + 0.3))
    return np.concatenate([part.reshape(len(poses), -1) for part in parts], 1, dtype=np.float32)


def compute_palm_axes(poses: np.ndarray) -> np.ndarray:
    """Return (n, 3, 3) rotations whose columns point across the palm, along it and out of it."""
    directions = _PALM_DIRECTIONS @ poses
    along = normalize_l2(directions[:, 1:])
    across = normalize_l2(directions[:, :1] - (directions[:, :1] @ along.swapaxes(1, 2)) * along)
    normal = (across.swapaxes(1, 2) * along).reshape(-1, 1, 9) @ _CROSS_PRODUCT
    return np.concatenate([across, along, normal], axis=1).swapaxes(1, 2)


def compute_finger_direction(poses: np.ndarray) -> np.ndarray:
    """Return the (n, 2) mean image direction of the extended fingers; short if they diverge."""
    directions, weights = [], []
    for finger in skeleton.FINGERS:
        span = poses[:, finger[-1]] - poses[:, finger[0]]
        length = sum(np.linalg.norm(poses[:, a] - poses[:, b], axis=1) for a, b in pairwise(finger))
        is_straight = np.linalg.norm(span, axis=1) / (length + 1e-9) > 0.85
        # A thumb that lies along a fist is straight too, but stays near the palm.
        weights.append(is_straight & (np.linalg.norm(poses[:, finger[-1]], axis=1) > 1.5))
        directions.append(normalize_l2(poses[:, finger[-1]] - poses[:, finger[-2]])[:, :2])
    is_extended = np.array(weights)[..., None]
    return (np.array(directions) * is_extended).sum(axis=0) / np.maximum(is_extended.sum(axis=0), 1)


def rotate_poses(poses: np.ndarray, angles: np.ndarray | float, axis: int = 2) -> np.ndarray:
    """Rotate poses by `angles` radians about an axis; axis 2 is clockwise in the image."""
    first, second = (axis + 1) % 3, (axis + 2) % 3
    cos, sin = np.reshape(np.cos(angles), (-1, 1)), np.reshape(np.sin(angles), (-1, 1))
    result = poses.copy()
    result[..., first] = cos * poses[..., first] - sin * poses[..., second]
    result[..., second] = sin * poses[..., first] + cos * poses[..., second]
    return result
