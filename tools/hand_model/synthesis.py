"""Hand poses generated from joint angles, or recombined from the fingers of real hands."""

import numpy as np

from gesture_hri.features.landmarks import compute_palm_axes, normalize_poses
from gesture_hri.features.vectors import normalize_l2
from gesture_hri.vision.hands.skeleton import FINGERS

THUMB, INDEX, MIDDLE, RING, LITTLE = range(5)

# An adult right hand in centimeters: x toward the thumb, y along the fingers, z out of the palm.
_BASES = np.array(
    [(2.3, 1.6, 0.8), (2.5, 8.9, 0), (0.4, 9.0, 0), (-1.5, 8.4, 0.1), (-3.3, 7.4, 0.3)]
)
_BONE_LENGTHS = np.array(
    [(3.6, 3.1, 2.5), (3.7, 2.3, 2.0), (4.1, 2.6, 2.2), (3.8, 2.4, 2.1), (3.0, 1.9, 1.8)]
)
# The flexion in degrees of a finger's three joints.
EXTENDED, CURLED, ARCHED, HOOKED, FOLDED = range(5)
_FLEXIONS = np.array([(5, 5, 3), (70, 100, 45), (35, 45, 25), (5, 85, 55), (75, 15, 10)])
# The directions of the thumb's three bones.
THUMB_OUT, THUMB_OPEN, THUMB_ALONG, THUMB_ON_FIST, THUMB_ACROSS, THUMB_OPPOSED = range(6)
_THUMB_DIRECTIONS = np.array(
    [
        [(0.75, 0.6, 0.2), (0.9, 0.4, 0.1), (1.0, 0.1, 0.0)],
        [(0.65, 0.7, 0.25), (0.55, 0.8, 0.15), (0.6, 0.8, 0.1)],
        [(0.5, 0.8, 0.3), (0.1, 0.95, 0.2), (0.0, 1.0, 0.1)],
        [(0.45, 0.8, 0.4), (-0.2, 0.75, 0.6), (-0.85, 0.4, 0.3)],
        [(0.25, 0.8, 0.5), (-0.55, 0.65, 0.5), (-0.9, 0.35, 0.1)],
        [(0.35, 0.65, 0.65), (0.0, 0.6, 0.8), (-0.15, 0.75, 0.6)],
    ]
)
_ABDUCTIONS = np.array([13, 1, -10, -24])


def generate_poses(
    thumbs: np.ndarray, fingers: np.ndarray, abductions: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Return upright poses that face the camera, each by a random person.

    Args:
        thumbs: (n,) thumb states, such as THUMB_OUT.
        fingers: (n, 4) finger states, such as CURLED, from the index to the little finger.
        abductions: (n,) from -0.3 (fingers pressed together) to 1 (spread).
        rng: The source of each person's proportions and joint angles.
    """
    count = len(thumbs)
    flexions = (
        _FLEXIONS[fingers] + rng.normal(0, 6, (count, 4, 3)) + rng.normal(0, 6, (count, 1, 3))
    )
    # The knuckles of a closed hand vary most.
    flexions[..., 0] += (fingers == CURLED) * rng.normal(-4, 12, (count, 1))
    flexions = np.radians(flexions.cumsum(axis=2))
    spread = np.radians(abductions[:, None] * _ABDUCTIONS + rng.normal(0, 2, (count, 4)))[..., None]
    along = np.cos(flexions)
    # Fingers converge on the middle of the palm as they close.
    across = np.maximum(along, 0) * np.sin(spread) - 0.03 * _BASES[1:, :1] * (1 - along)
    directions = np.stack([across, along * np.cos(spread), np.sin(flexions)], axis=3)
    thumb = _THUMB_DIRECTIONS[thumbs] + rng.normal(0, 0.08, (count, 3, 3))
    thumb += rng.normal(0, 0.1, (count, 1, 3))
    directions = normalize_l2(np.concatenate([thumb[:, None], directions], axis=1))
    bases = _BASES * rng.normal((1.08, 1, 1), (0.11, 0.08, 0.08), (count, 1, 3))
    chains = np.concatenate([bases[:, :, None], directions * _BONE_LENGTHS[..., None]], axis=2)
    joints = np.concatenate([np.zeros((count, 1, 3)), chains.cumsum(axis=2).reshape(-1, 20, 3)], 1)
    return normalize_poses((joints * (1, -1, -1)).astype(np.float32))


def replace_fingers(
    hosts: np.ndarray,
    donors: np.ndarray,
    fingers: tuple[int, ...],
    fraction: np.ndarray | float = 1,
) -> np.ndarray:
    """Return `hosts` with some fingers moved by `fraction` of the way to those of `donors`."""
    rotations = compute_palm_axes(donors) @ compute_palm_axes(hosts).swapaxes(1, 2)
    fraction = np.reshape(fraction, (-1, 1, 1))
    result = hosts.copy()
    for base, *joints in (FINGERS[finger] for finger in fingers):
        old = np.diff(hosts[:, [base, *joints]], axis=1)
        new = np.diff(donors[:, [base, *joints]], axis=1) @ rotations
        lengths = (1 - fraction) * _compute_lengths(old) + fraction * _compute_lengths(new)
        # Opposite bones cancel out halfway, where a real one points out of the palm.
        bulge = 2 * fraction * (1 - fraction) * np.maximum(-(old * new).sum(2, keepdims=True), 0)
        normal = compute_palm_axes(hosts)[:, None, :, 2]
        directions = (1 - fraction) * old + fraction * new + normal * bulge / (lengths + 1e-9)
        result[:, joints] = hosts[:, [base]] + (normalize_l2(directions) * lengths).cumsum(axis=1)
    return normalize_poses(result)


def adduct_index_and_middle(poses: np.ndarray) -> np.ndarray:
    """Return the poses with the index and middle finger brought together."""
    index, middle = list(FINGERS[INDEX]), list(FINGERS[MIDDLE])
    gap = poses[:, middle] - poses[:, index]
    excess = gap - gap[:, :1] * np.array([1, 0.9, 0.8, 0.7])[:, None]
    result = poses.copy()
    result[:, index] += excess / 2
    result[:, middle] -= excess / 2
    return normalize_poses(result)


def _compute_lengths(vectors: np.ndarray) -> np.ndarray:
    return np.linalg.norm(vectors, axis=-1, keepdims=True)
