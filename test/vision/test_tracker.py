"""The tracker and the geometry, on synthetic landmarks."""

import math
from itertools import count

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gesture_hri.vision.hands.landmarks import frame_landmarks
from gesture_hri.vision.roi import RotatedRoi
from gesture_hri.vision.tracking.observation import Observation
from gesture_hri.vision.tracking.tracker import Tracker

SHAPE = np.random.default_rng(0).uniform(-30, 30, (21, 3)).astype(np.float32)
quick = settings(max_examples=30, deadline=None, derandomize=True)


def make_observation(x, right_hand_probability=1.0):
    return Observation(SHAPE, RotatedRoi(0, 0, 100), 1, right_hand_probability).translate(x, 0)


def start_tracker(*positions):
    tracker = Tracker(count(1))
    tracker.predict(0)
    tracks = [tracker.add(make_observation(x)) for x in positions]
    for index in range(1, 6):
        tracker.predict(index / 30)
        tracker.update({track: track.observation for track in tracks})
    return tracker, tracks


@quick
@given(st.floats(-40, 40), st.floats(-200, 200))
def test_prediction_converges_on_object_and_camera_motion(speed, camera_speed):
    tracker, (track,) = start_tracker(0)
    for step in range(1, 9):
        tracker.predict((5 + step) / 30, (camera_speed, 0))
        expected_x, predicted_x = step * (speed + camera_speed), track.predicted.roi.x
        tracker.update({track: make_observation(expected_x)})
    assert track.id == 1 and predicted_x == pytest.approx(expected_x, abs=1.5)


@pytest.mark.parametrize("observation", [make_observation(60), make_observation(0, 0.0)])
def test_jump_or_other_handedness_gets_a_new_id(observation):
    tracker, (track,) = start_tracker(0)
    tracker.predict(0.2)
    tracker.update({track: observation})
    assert track.id == 2


@pytest.mark.parametrize(
    ("positions", "absence", "is_resumed"),
    [((0,), 0.1, True), ((0,), 0.5, False), ((0, 65), 0.1, False), ((0, 400), 0.1, False)],
    ids=["alone", "timed out", "with a neighbor", "a look-alike vanished too"],
)
def test_lost_id_is_resumed_only_without_doubt(positions, absence, is_resumed):
    tracker, _ = start_tracker(*positions)
    tracker.predict(0.2)
    tracker.update({})
    tracker.predict(0.2 + absence)
    assert (tracker.add(make_observation(0)).id == 1) == is_resumed


@quick
@given(st.floats(-math.pi, math.pi), st.floats(0.5, 4), st.floats(-500, 500))
def test_framing_commutes_with_similarity_transforms(angle, scale, shift):
    cos, sin = scale * math.cos(angle), scale * math.sin(angle)
    matrix = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, scale]])
    roi, moved = frame_landmarks(SHAPE), frame_landmarks(SHAPE @ matrix + shift)
    assert moved[:2] == pytest.approx(((roi.x, roi.y, 0) @ matrix + shift)[:2], abs=0.01)
    assert moved.side == pytest.approx(scale * roi.side, rel=1e-3)
    assert math.cos(moved.angle - roi.angle - angle) == pytest.approx(1)


@quick
@given(st.floats(-math.pi, math.pi), st.floats(20, 120))
def test_crop_samples_the_positions_of_its_matrix(angle, side):
    coordinates = np.dstack(np.meshgrid(*[np.arange(200, dtype=np.float32) + 0.5] * 2))
    roi = RotatedRoi(100, 90, side, angle)
    expected = roi.get_crop_to_image_matrix(32) @ (3.5, 20.5, 1)
    assert roi.crop_image(coordinates, 32)[20, 3] == pytest.approx(expected, abs=0.05)
