from itertools import pairwise

import pytest

from gesture_hri.control.reasons import get_stop_reason
from gesture_hri.control.state import ReasonCode
from gesture_hri.parameters.mapper import ZERO_VELOCITY
from gesture_hri.results import OperatorStatus
from support.teleop import TeleopHarness

ACTIONS = {
    "gestures.victory.service": "dock",
    "gestures.fist.action": "next_gear",
    "gestures.point.action": "release",
}


def test_robot_never_moves_while_idle():
    harness = TeleopHarness().hold_label("thumb_up", 3)
    assert harness.state == "idle"
    assert harness.commands == []


def test_a_palm_held_for_half_a_second_engages():
    assert TeleopHarness().hold_label("palm", 0.45).state == "idle"
    assert TeleopHarness().hold_label("palm", 0.6).state == "engaged"


def test_interrupted_palm_does_not_engage():
    assert (
        TeleopHarness().hold_label("palm", 0.4).send_labels(["none"]).hold_label("palm", 0.4).state
        == "idle"
    )


def test_the_engage_label_is_configurable_and_a_palm_still_stops():
    harness = TeleopHarness(engage_label="victory").hold_label("palm", 1)
    assert harness.state == "idle"
    assert harness.hold_label("victory", 0.6).hold_label("thumb_up", 0.5).state == "driving"
    assert harness.send_label("palm").velocity == ZERO_VELOCITY


@pytest.mark.parametrize(
    ("label", "velocity"),
    [
        ("thumb_up", (0.15, 0, 0)),
        ("thumb_down", (-0.1, 0, 0)),
        ("thumb_left", (0, 0, 0.6)),
        ("thumb_right", (0, 0, -0.6)),
        *(
            (label, ZERO_VELOCITY)
            for label in ("point", "fist", "victory", "unknown", "none", "", "?")
        ),
    ],
)
def test_each_label_gives_its_default_command(label, velocity):
    assert TeleopHarness().engage().hold_label(label, 1).velocity == velocity


def test_a_motion_gesture_needs_both_its_time_and_three_frames():
    assert not TeleopHarness().engage().hold_label("thumb_up", 0.14, rate=200).has_moved
    slow = TeleopHarness().engage().send_labels(["thumb_up"] * 2, rate=5)
    assert not slow.has_moved
    assert slow.send_labels(["thumb_up"], rate=5).has_moved


def test_speed_ramps_up_at_twenty_commands_per_second():
    harness = TeleopHarness().engage().hold_label("fist", 0.5)  # Until the palm's zeros have ended.
    harness.commands.clear()
    commands = harness.hold_label("thumb_up", 1).commands
    assert [velocity.linear_x for _, velocity in commands[:7]] == pytest.approx(
        [0.025, 0.05, 0.075, 0.1, 0.125, 0.15, 0.15]
    )
    assert all(b - a == pytest.approx(0.05) for (a, _), (b, _) in pairwise(commands))


def test_limits_clamp_a_mapping_in_any_direction_and_any_gear():
    fast = {f"gestures.fist.{axis}": 4 for axis in ("linear.x", "linear.y", "angular.z")}
    robot = TeleopHarness(**fast, gears=[2]).engage().hold_label("fist", 2).velocity
    assert robot == pytest.approx((0.22 / 2**0.5, 0.22 / 2**0.5, 1.0))


def test_a_palm_stops_at_once():
    assert TeleopHarness().drive_forward().send_label("palm").velocity == ZERO_VELOCITY


@pytest.mark.parametrize("rate", [5, 8, 30, 120])
@pytest.mark.parametrize("label", ["none", "unknown", "fist", "thumb_down"])
def test_another_label_stops_within_a_fifth_of_a_second(label, rate):
    harness = TeleopHarness().drive_forward().send_label(label)
    shown_time = harness.time
    harness.hold_label(label, 0.4, rate)
    assert (
        next(time for time, velocity in harness.commands if velocity == ZERO_VELOCITY) - shown_time
        < 0.2
    )


@pytest.mark.parametrize("rate", [8, 30])
def test_one_deviating_frame_is_tolerated(rate):
    harness = TeleopHarness().drive_forward()
    harness.commands.clear()
    for _ in range(3):
        harness.send_labels(["unknown"], rate).hold_label("thumb_up", 1, rate)
    assert ZERO_VELOCITY not in [velocity for _, velocity in harness.commands]


@pytest.mark.parametrize("correct_count", [1, 2, 4])
def test_flickering_labels_stop_the_robot_and_keep_it_stopped(correct_count):
    harness = TeleopHarness().drive_forward()
    start_time = harness.time + 1 / 30
    harness.send_labels((["none"] + ["thumb_up"] * correct_count) * 20)
    assert all(
        velocity == ZERO_VELOCITY for time, velocity in harness.commands if time > start_time + 0.2
    )
    assert harness.velocity == ZERO_VELOCITY


def test_label_timeout_stops_robot_and_disengages():
    harness = TeleopHarness().drive_forward().advance_time(0.25)
    assert (harness.velocity, harness.state) == (ZERO_VELOCITY, "idle")


def test_delayed_labels_cannot_restart_the_robot():
    harness = TeleopHarness().drive_forward().advance_time(2)
    harness.commands.clear()
    assert (
        not harness.send_labels(["palm"] * 30 + ["thumb_up"] * 30, rate=2000)
        .hold_label("thumb_up", 1)
        .has_moved
    )


@pytest.mark.parametrize(("label", "duration"), [("none", 2), ("unknown", 5), ("fist", 5)])
def test_control_ends_without_a_hand_or_a_command(label, duration):
    harness = TeleopHarness().drive_forward()
    assert harness.hold_label(label, duration - 0.1).state == "engaged"
    assert harness.hold_label(label, 0.2).state == "idle"


@pytest.mark.parametrize("label", ["palm", "thumb_left"])
def test_a_palm_or_a_motion_gesture_keeps_control(label):
    assert (
        TeleopHarness().engage().hold_label(label, 7).hold_label("thumb_up", 1).state == "driving"
    )


def test_after_a_stop_come_a_few_zeros_and_then_silence():
    harness = TeleopHarness().drive_forward()
    harness.commands.clear()
    harness.send_labels(["fist"] * 90)
    velocities = [velocity for _, velocity in harness.commands]
    assert velocities[-5:] == [ZERO_VELOCITY] * 5 and velocities.count(ZERO_VELOCITY) == 5


@pytest.mark.parametrize("is_enabled", [True, False])
@pytest.mark.parametrize("label", ["palm", "arms_up", "none"])
def test_stop_gesture_sends_zeros_at_20_hz_while_shown(label, is_enabled):
    harness = TeleopHarness()
    harness.controller.set_enabled(is_enabled, harness.time)
    harness.controller.process_operator_status(OperatorStatus(is_stop_shown=label == "none"))
    assert len(harness.hold_label(label, 3).commands) == pytest.approx(60, abs=2)
    harness.controller.process_operator_status(OperatorStatus())
    assert len(harness.hold_label("none", 3).commands) <= 66
    assert not harness.has_moved


def test_arms_up_engages_and_arm_up_drives():
    assert TeleopHarness().hold_label("arms_up", 0.6).hold_label("arm_up", 1).velocity[0] == 0.15


def test_disabled_ends_only_by_enabling_and_in_idle():
    harness = TeleopHarness().drive_forward()
    harness.controller.set_enabled(False, harness.time)
    assert harness.drive_forward().state == "disabled"
    harness.engage().controller.set_enabled(True, harness.time)
    assert harness.send_labels(["palm"]).hold_label("thumb_up", 1).state == "idle"
    assert harness.velocity == ZERO_VELOCITY
    assert harness.drive_forward().state == "driving"


def test_enabling_twice_does_not_disturb_a_drive():
    harness = TeleopHarness().drive_forward()
    harness.controller.set_enabled(True, harness.time)
    assert harness.state == "driving"


def test_teaching_holds_the_robot_and_leaves_the_flag_alone():
    harness = TeleopHarness().drive_forward()
    harness.controller.set_interlock(ReasonCode.HOLD, "teaching")
    assert (harness.drive_forward().state, harness.velocity) == ("idle", ZERO_VELOCITY)
    harness.controller.set_enabled(False, harness.time)
    harness.controller.set_interlock(ReasonCode.HOLD, "")
    assert harness.drive_forward().state == "disabled"


def test_an_action_fires_once_per_showing_even_if_frames_are_misread():
    harness = (
        TeleopHarness(**ACTIONS)
        .engage()
        .hold_label("victory", 1)
        .hold_label("unknown", 0.3)
        .hold_label("victory", 1)
    )
    assert harness.service_calls == ["dock"]
    assert harness.hold_label("palm", 0.3).hold_label("victory", 1).service_calls == ["dock"] * 2
    assert harness.hold_label("none", 0.6).hold_label("victory", 1).service_calls == ["dock"] * 3


def test_an_action_needs_control_and_more_than_a_passing_pose():
    assert (
        TeleopHarness(**ACTIONS)
        .hold_label("victory", 2)
        .engage()
        .hold_label("victory", 0.4)
        .service_calls
        == []
    )


def test_a_gesture_cycles_the_gears():
    harness = TeleopHarness(**ACTIONS).engage()
    speeds = [
        harness.hold_label("fist", 2).hold_label("thumb_up", 1).velocity.linear_x for _ in range(2)
    ]
    assert speeds == [0.075, 0.15]


def test_a_gesture_releases_control():
    assert (
        TeleopHarness(**ACTIONS)
        .drive_forward()
        .hold_label("point", 0.6)
        .hold_label("thumb_up", 1)
        .state
        == "idle"
    )


@pytest.mark.parametrize(
    ("run_scenario", "expected"),
    [
        (lambda harness: harness, "no camera"),
        (lambda harness: harness.drive_forward().advance_time(1), "no labels"),
        (lambda harness: harness.hold_label("none", 1), "no hand"),
        (lambda harness: harness.hold_label("thumb_up", 1), "not engaged; hold palm for 0.5 s"),
        (
            lambda harness: harness.drive_forward().hold_label("none", 1),
            "no hand from the operator",
        ),
        (lambda harness: harness.drive_forward().hold_label("fist", 1), "fist means stop"),
        (
            lambda harness: harness.hold_label("palm", 3, rate=2).advance_time(0.4),
            "too slow: 2 fps",
        ),
        (lambda harness: harness.hold_label("palm", 3, rate=6), "too slow: 6 fps"),
        (lambda harness: harness.engage().hold_label("point", 1), "needs the hand's landmarks"),
    ],
)
def test_stop_reason_names_the_cause(run_scenario, expected):
    harness = run_scenario(TeleopHarness(steering=True))
    assert expected in get_stop_reason(harness.controller, harness.time).message


def test_a_palm_that_is_held_keeps_control_past_the_idle_timeout():
    harness = TeleopHarness().engage()
    states = {harness.send_labels(["palm"]).state for _ in range(300)}
    assert states == {"engaged"}
