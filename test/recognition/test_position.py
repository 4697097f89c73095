import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gesture_hri.recognition import position
from gesture_hri.results import Box, Hand, Person
from gesture_hri.vision.hands.skeleton import KNUCKLES
from gesture_hri.vision.people.skeleton import EARS, HIPS, KEYPOINT_COUNT, SHOULDERS, VISIBILITY

INTRINSICS = (600.0, 640.0, 330.0, 250.0)
BOX = Box(0, 0, 1, 1)


def project_points(points):
    fx, fy, cx, cy = INTRINSICS
    return points[:, :2] / points[:, 2:] * (fx, fy) + (cx, cy)


def create_person(center, yaw=0.0, hidden=()):
    """`center` is the torso's, in the optical frame."""
    points, half_torso = np.zeros((KEYPOINT_COUNT, 3)), position.TORSO_LENGTH_M / 2
    across = np.outer([0.5, -0.5], [np.cos(yaw), 0, np.sin(yaw)])
    points[list(SHOULDERS)] = position.SHOULDER_WIDTH_M * across - (0, half_torso, 0)
    points[list(HIPS)] = 0.2 * across + (0, half_torso, 0)
    points[list(EARS)] = 0.15 * across - (0, half_torso + position.NECK_LENGTH_M, 0)
    keypoints = np.ones((KEYPOINT_COUNT, 4))
    keypoints[:, :2] = project_points(points + center)
    keypoints[list(hidden), VISIBILITY] = 0
    return Person(1, BOX, keypoints)


@given(st.floats(-0.4, 0.4), st.floats(1.5, 25), st.floats(-3.2, 3.2), st.sampled_from([(), HIPS]))
def test_position_is_recovered_at_any_yaw_with_or_without_hips(bearing, depth, yaw, hidden):
    center = (bearing * depth, 0.2, depth)
    estimate = position.estimate_person_position(create_person(center, yaw, hidden), INTRINSICS)
    assert estimate == pytest.approx(center, abs=0.09 * depth)


def test_position_is_unknown_without_shoulders_or_calibration():
    person = create_person((0, 0, 3))
    assert position.estimate_person_position(person, (0, 0, 0, 0)) is None
    hidden = create_person((0, 0, 3), hidden=SHOULDERS)
    assert position.estimate_person_position(hidden, INTRINSICS) is None


def test_hand_position_follows_from_the_palm_length():
    points = np.tile([0.3, -0.1, 1.5], (21, 1))
    points[list(KNUCKLES), 1] -= position.PALM_LENGTH_M
    hand = Hand(1, BOX, np.column_stack([project_points(points), np.zeros(21)]))
    estimate = position.estimate_hand_position(hand, INTRINSICS)
    assert estimate == pytest.approx((0.3, -0.1 - 0.8 * position.PALM_LENGTH_M, 1.5))
    assert position.estimate_hand_position(Hand(2, BOX), INTRINSICS) is None
    assert position.estimate_hand_position(Hand(3, BOX, np.zeros((21, 3))), INTRINSICS) is None
