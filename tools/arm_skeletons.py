"""Generates 3D skeletons of varied build and projects them through varied cameras.

Axes are x to the person's left, y up and z forward, in torso lengths from the neck.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gesture_hri.results import Box, Person
from gesture_hri.vision.people import skeleton

type Range = tuple[float, float]

TORSO_LENGTH_M = 0.5
NECK_HEIGHT_M = 1.42
MAX_YAW_DEGREES = 42
MAX_CAMERA_ELEVATION_DEGREES = 28
KEYPOINT_NOISE = (0.01, 0.04)


class ArmRange(NamedTuple):
    """Ranges of the directions of one arm's segments, in degrees.

    `upper_arm` and `forearm` lie in the body's plane: 0 is down, 90 outward, 180 up and 270
    inward. The leans are out of that plane, forward. A straight arm's forearm angle is relative to
    its upper arm.
    """

    upper_arm: Range
    forearm: Range
    upper_arm_lean: Range = (-5, 30)
    forearm_lean: Range = (-10, 25)
    is_straight: bool = False


HANGING = ArmRange((0, 26), (-12, 24), (-20, 20), (-10, 40))
ON_HIP = ArmRange((25, 55), (-55, -20), (-25, 5))
CARRYING = ArmRange((0, 25), (-100, 40), (-10, 25), (25, 85))
FOLDED = ArmRange((-15, 20), (-150, -45), (10, 45), (0, 40))
OUT = ArmRange((69, 108), (-3, 14), (-10, 22), (-5, 28), is_straight=True)
HIGH = ArmRange((150, 180), (-3, 14), is_straight=True)
HIGH_BENT = ArmRange((115, 155), (160, 195))
RIGHT_ANGLE = ArmRange((78, 118), (152, 186))
# The forearm is raised beside the shoulder, with the elbow away from the body.
LOW_BENT = ArmRange((48, 80), (152, 186), (0, 22), (0, 25))
ON_HEAD = ArmRange((100, 148), (228, 268), (0, 35), (-30, 5))
# A hand gesture, a phone call, eating: the elbow hangs, or the hand is in front of the body.
HAND_SHOWN = ArmRange((0, 32), (140, 215), (0, 50), (0, 55))
HAND_AT_FACE = ArmRange((10, 80), (205, 260), (15, 60), (-20, 30))
HAND_OFFERED = ArmRange((5, 40), (50, 125), (-5, 30), (0, 60))
REACHING = ArmRange((-20, 200), (-10, 20), (62, 90), (62, 90), is_straight=True)
LOW_DIAGONAL = ArmRange((30, 54), (-8, 10), is_straight=True)
HIGH_DIAGONAL = ArmRange((122, 135), (-3, 4), is_straight=True)
WIDE_V = ArmRange((122, 152), (-3, 15), is_straight=True)
IDLE = (HANGING,) * 6 + (ON_HIP, CARRYING, FOLDED)


def generate_people(
    left: Sequence[ArmRange],
    right: Sequence[ArmRange],
    count: int,
    rng: np.random.Generator,
    legs_probability: float = 0.6,
) -> list[Person]:
    """Return people whose arms are drawn from the given ranges, as the networks would see them."""
    people = []
    for _ in range(count):
        arms = [ranges[int(rng.integers(len(ranges)))] for ranges in (left, right)]
        keypoints = np.ones((skeleton.KEYPOINT_COUNT, 4), np.float32)
        keypoints[:, :2] = 100 * _project_joints(_generate_joints(arms, rng), rng)
        keypoints[list(skeleton.KNEES), skeleton.VISIBILITY] = rng.random() < legs_probability
        people.append(Person(0, Box(0, 0, 0, 0), keypoints))
    return people


def _generate_joints(arms: Sequence[ArmRange], rng: np.random.Generator) -> np.ndarray:
    joints = np.zeros((skeleton.KEYPOINT_COUNT, 3))
    half_width, arm_scale = rng.uniform(0.27, 0.38), rng.uniform(0.86, 1.16)
    for side, (sign, arm) in enumerate(zip((1, -1), arms, strict=True)):
        angle, forearm_angle, lean, forearm_lean = (rng.uniform(*limits) for limits in arm[:4])
        # A raised arm lifts its shoulder and draws it inward.
        lift = max(angle - 70, 0) / 110 * rng.uniform(0.02, 0.1)
        shoulder = np.array([half_width - lift / 2, lift, 0])
        elbow = shoulder + 0.51 * arm_scale * _compute_direction(angle, lean)
        forearm = _compute_direction(forearm_angle + arm.is_straight * angle, forearm_lean)
        for pair, position in (
            (skeleton.EARS, (0.15, 0.37, 0)),
            (skeleton.SHOULDERS, shoulder),
            (skeleton.ELBOWS, elbow),
            (skeleton.WRISTS, elbow + 0.47 * arm_scale * forearm),
            (skeleton.HIPS, (0.19, -1, 0)),
            (skeleton.KNEES, (0.19, -1.7, 0)),
            (skeleton.ANKLES, (0.19, -2.3, 0)),
        ):
            joints[pair[side]] = np.multiply(position, (sign, 1, 1))
    joints[skeleton.NOSE] = (0, 0.33, 0.2)
    return joints


def _compute_direction(angle: float, lean: float) -> np.ndarray:
    angle, lean = np.radians([angle, lean])
    return np.array([np.sin(angle) * np.cos(lean), -np.cos(angle) * np.cos(lean), np.sin(lean)])


def _project_joints(joints: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return noisy image coordinates from a camera 0.2 to 3 m high and 1.8 to 20 m away."""
    distance = np.exp(rng.uniform(np.log(1.8), np.log(20)))
    limit = np.radians(MAX_CAMERA_ELEVATION_DEGREES)
    elevation = np.clip(np.arctan2(rng.uniform(0.2, 3) - NECK_HEIGHT_M, distance), -limit, limit)
    yaw = np.radians(rng.triangular(-MAX_YAW_DEGREES, 0, MAX_YAW_DEGREES))
    backward = _compute_direction(90, 0) * np.sin(yaw) * np.cos(elevation)
    backward += (0, np.sin(elevation), np.cos(yaw) * np.cos(elevation))
    right = np.array([np.cos(yaw), 0, -np.sin(yaw)])
    x, y, z = np.array([right, np.cross(right, backward), backward]) @ joints.T
    points = np.column_stack([x, y]) / (1 - z * TORSO_LENGTH_M / distance)[:, None]
    return points + rng.normal(0, rng.uniform(*KEYPOINT_NOISE), points.shape)
