"""Hand poses as joint angles, and the 21 joints that follow from them.

Lengths are in centimeters. The hand's own axes are those of a raised right hand that faces the
camera: x toward the thumb, y along the fingers and z out of the palm.
"""

from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from gesture_hri.errors import GestureError

HAND_LENGTH = 18.5
PALM_CENTER = np.array([0.0, 6.0, 0.0])
THUMB_BASE = (1.9, 2.2, 0.6)
THUMB_BONE_LENGTHS = (3.8, 2.9, 2.1)
KNUCKLES = ((2.9, 9.0, 0.0), (0.7, 9.3, -0.2), (-1.4, 8.9, 0.0), (-3.35, 8.0, 0.3))
FINGER_BONE_LENGTHS = ((3.9, 2.2, 1.6), (4.3, 2.5, 1.7), (4.0, 2.4, 1.6), (3.2, 1.8, 1.4))

Vector = tuple[float, float, float]
Finger = tuple[float, float, float, float]


@dataclass(frozen=True)
class Pose:
    """A right hand's pose.

    Attributes:
        fingers: From index to little finger, the abduction toward the thumb and the flexion of
            three joints. All angles are in degrees.
        thumb: The direction of each of its three bones.
        euler_angles: The pitch toward the camera, the rotation about the forearm, and the roll
            counterclockwise in the image.
    """

    fingers: tuple[Finger, Finger, Finger, Finger]
    thumb: tuple[Vector, Vector, Vector]
    euler_angles: Vector = (0, 0, 0)


def _make_straight_finger(spread: float) -> Finger:
    return (spread, 4, 5, 3)


_CURLED = ((2, 72, 102, 55), (0, 76, 102, 55), (-1, 78, 102, 55), (-2, 80, 98, 55))
_THUMB_OPEN = ((0.72, 0.65, 0.2), (0.62, 0.78, 0.1), (0.7, 0.7, 0.0))
_THUMB_OUT = ((0.84, 0.52, 0.18), (0.98, 0.2, 0.08), (1.0, -0.1, 0.0))
_THUMB_OVER_FIST = ((0.5, 0.75, 0.45), (-0.15, 0.7, 0.7), (-0.9, 0.3, 0.3))
_THUMB_ACROSS = ((0.2, 0.75, 0.6), (-0.5, 0.6, 0.55), (-0.85, 0.45, 0.15))
_THUMB_TO_INDEX = ((0.5, 0.65, 0.55), (0.15, 0.7, 0.7), (-0.2, 0.85, 0.45))

POSES = {
    "palm": Pose(
        (
            _make_straight_finger(9),
            _make_straight_finger(1),
            _make_straight_finger(-7),
            _make_straight_finger(-18),
        ),
        _THUMB_OPEN,
    ),
    "thumb_up": Pose(_CURLED, _THUMB_OUT, (25, 187, -85)),
    "thumb_down": Pose(_CURLED, _THUMB_OUT, (10, 0, -95)),
    "thumb_left": Pose(_CURLED, _THUMB_OUT, (10, 0, -5)),
    "thumb_right": Pose(_CURLED, _THUMB_OUT, (25, 187, 5)),
    "point": Pose((_make_straight_finger(0), *_CURLED[1:]), _THUMB_ACROSS, (5, 0, 0)),
    "fist": Pose(_CURLED, _THUMB_OVER_FIST, (5, 0, 0)),
    "victory": Pose(
        (_make_straight_finger(13), _make_straight_finger(-9), *_CURLED[2:]), _THUMB_ACROSS
    ),
    "ok": Pose(
        ((8, 42, 62, 40), (2, 15, 12, 5), _make_straight_finger(-8), _make_straight_finger(-20)),
        _THUMB_TO_INDEX,
        (0, 40, 0),
    ),
    "rock": Pose(
        (_make_straight_finger(6), *_CURLED[1:3], _make_straight_finger(-12)), _THUMB_ACROSS
    ),
    "call": Pose((*_CURLED[:3], _make_straight_finger(-35)), _THUMB_OUT, (5, 0, 20)),
    "three": Pose(
        (
            _make_straight_finger(13),
            _make_straight_finger(0),
            _make_straight_finger(-13),
            _CURLED[3],
        ),
        _THUMB_ACROSS,
    ),
}
_MIRRORED_LABELS = {"thumb_left": "thumb_right", "thumb_right": "thumb_left"}


def get_pose(name: str, right: bool) -> Pose:
    """Return the right-hand pose for `name`; for a left hand, the pose to mirror."""
    if name not in POSES:
        raise GestureError(f"unknown pose {name!r}; choose from {', '.join(POSES)}")
    return POSES[name if right else _MIRRORED_LABELS.get(name, name)]


def interpolate_poses(start: Pose, end: Pose, fraction: float) -> Pose:
    """Interpolate linearly from `start` at `fraction` 0 to `end` at 1."""

    def interpolate(first: Any, second: Any) -> Any:
        if isinstance(first, tuple):
            return tuple(map(interpolate, first, second))
        return (1 - fraction) * first + fraction * second

    return Pose(*interpolate(astuple(start), astuple(end)))


def compute_joints(pose: Pose) -> np.ndarray:
    """Return (21, 3) joints in MediaPipe's order and the hand's axes, with the wrist at zero."""
    thumb = np.array(pose.thumb) / np.linalg.norm(pose.thumb, axis=1, keepdims=True)
    chains = [_compute_joint_chain(THUMB_BASE, thumb, THUMB_BONE_LENGTHS)]
    for knuckle, bone_lengths, angles in zip(
        KNUCKLES, FINGER_BONE_LENGTHS, pose.fingers, strict=True
    ):
        spread, bends = np.radians(angles[0]), np.radians(np.cumsum(angles[1:]))
        bend_cosines = np.cos(bends)
        directions = np.column_stack(
            [bend_cosines * np.sin(spread), bend_cosines * np.cos(spread), np.sin(bends)]
        )
        # Fingers converge on the middle of the palm as they close.
        directions[:, 0] -= 0.022 * knuckle[0] * (1 - bend_cosines)
        chains.append(_compute_joint_chain(knuckle, directions, bone_lengths))
    return np.vstack([np.zeros(3), *chains])


def compute_rotation(pose: Pose) -> np.ndarray:
    """Return the rotation from the hand's axes to x right, y up and z toward the camera."""
    rotation = np.eye(3)
    for axis, angle in enumerate(np.radians(pose.euler_angles)):
        plane = [(axis + 1) % 3, (axis + 2) % 3]
        axis_rotation = np.eye(3)
        cosine, sine = np.cos(angle), np.sin(angle)
        axis_rotation[np.ix_(plane, plane)] = [[cosine, -sine], [sine, cosine]]
        rotation = axis_rotation @ rotation
    return rotation


def _compute_joint_chain(root: Vector, directions: np.ndarray, bone_lengths: Vector) -> np.ndarray:
    return np.cumsum(np.vstack([root, directions * np.array(bone_lengths)[:, None]]), axis=0)
