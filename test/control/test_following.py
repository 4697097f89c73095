import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gesture_hri.errors import GestureError
from gesture_hri.parameters.mapper import ZERO_VELOCITY
from gesture_hri.results import OperatorStatus
from support.teleop import TeleopHarness

FOLLOW = {"gestures.victory.action": "follow"}
AHEAD = (0.0, 0.0, 3.0)


def start_following(**changes):
    harness = TeleopHarness(**FOLLOW, **changes).engage()
    return harness.hold_label("victory", 0.6, position=AHEAD)


def test_following_continues_with_the_hands_down():
    harness = start_following().hold_label("none", 10, position=AHEAD)
    assert harness.velocity == (0.22, 0, 0)


def test_robot_turns_toward_the_operator():
    assert start_following().hold_label("none", 1, position=(-1, 0, 1.2)).velocity.angular_z > 0


def test_motion_gestures_are_ignored_while_following():
    harness = start_following().hold_label("thumb_up", 2, position=(0, 0, 1.2))
    assert harness.velocity == ZERO_VELOCITY


def test_lost_operator_ends_following_within_300_ms():
    harness = start_following(label_timeout=0.5).hold_label("none", 1, position=AHEAD)
    assert harness.hold_label("none", 0.27).velocity == ZERO_VELOCITY
    assert harness.hold_label("none", 1, position=AHEAD).state == "idle"


@pytest.mark.parametrize("label", ["palm", "arms_up"])
def test_stop_gesture_ends_following(label):
    harness = start_following().send_label(label, position=AHEAD)
    assert harness.hold_label("none", 1, position=AHEAD).velocity == ZERO_VELOCITY


def test_bystander_stop_ends_following():
    harness = start_following()
    harness.controller.process_operator_status(OperatorStatus(is_revoked=True))
    assert harness.send_label("none", position=AHEAD).velocity == ZERO_VELOCITY


def test_following_needs_a_position_and_a_camera_on_the_robot():
    harness = TeleopHarness(**FOLLOW).engage().hold_label("victory", 1)
    assert "people:=true" in harness.machine.disengage_cause
    with pytest.raises(GestureError, match="camera_fixed"):
        TeleopHarness(**FOLLOW, camera_fixed=True)


@settings(max_examples=40)
@given(
    steps=st.lists(st.tuples(st.floats(-0.5, 0.5), st.floats(0, 1)), min_size=1, max_size=4),
    max_linear=st.sampled_from((0.22, 1.0, 5.0)),
    range_error=st.floats(0.8, 1.3),
    delay_frames=st.integers(0, 10),
)
def test_closed_loop_never_reverses_or_comes_within_one_meter(
    steps, max_linear, range_error, delay_frames
):
    harness = start_following(max_linear=max_linear, gears=[10], linear_acceleration=20)
    x, z, positions = 0.0, 3.0, [AHEAD] * delay_frames
    for person_x, person_z in [*steps, (0, 0), (0, 0), (0, 0)]:
        for _ in range(60):
            positions.append((x * range_error, 0.0, z * range_error))
            speed, _, turn = harness.send_labels(["none"], position=positions.pop(0)).velocity
            x, z = x + person_x / 30, z + (person_z - speed) / 30
            cos, sin = math.cos(turn / 30), math.sin(turn / 30)
            x, z = x * cos + z * sin, z * cos - x * sin
            assert 0 <= speed <= max_linear + 1e-9
            assert speed == 0 or math.hypot(x, z) >= 1
    assert harness.machine.is_following
