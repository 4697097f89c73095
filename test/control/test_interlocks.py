from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gesture_hri.control.label_check import ModelLabels, get_model_mismatch
from gesture_hri.control.reasons import get_config_warnings
from gesture_hri.control.state import ReasonCode
from gesture_hri.labels import HAND_LABELS
from gesture_hri.parameters.mapper import ZERO_VELOCITY
from gesture_hri.results import GestureEvent, OperatorStatus, Phase
from support.teleop import TeleopHarness, make_parameters

BUNDLED = ModelLabels(HAND_LABELS)


@pytest.mark.parametrize("model", [BUNDLED, None])
@pytest.mark.parametrize(
    ("changes", "suggestion"),
    [
        ({"gestures.thumbs_down.action": "stop"}, "thumb_down"),
        ({"gestures.Thumb_Down.linear.x": 0}, "thumb_down"),
        ({"stop_label": "Fist"}, "fist"),
    ],
)
def test_misspelled_stop_setting_prevents_driving(model, changes, suggestion):
    harness = TeleopHarness(**changes)
    if model:
        harness.controller.set_model(model)
    assert not harness.drive_forward().has_moved
    assert f"did you mean {suggestion!r}?" in harness.controller.interlock.message


@pytest.mark.parametrize(
    ("changes", "labels", "expected"),
    [
        ({"gestures.thumbs_up.linear.x": 0.05}, HAND_LABELS, "did you mean 'thumb_up'"),
        ({"gestures.reverse.action": "stop"}, HAND_LABELS, "no gesture 'reverse'"),
        ({"stop_label": "fist"}, ["palm", "open"], "no gesture 'fist'"),
        ({"steering": True, "steering_label": "Point"}, HAND_LABELS, "did you mean 'point'"),
        ({"gestures.wave.linear.x": 0.1}, HAND_LABELS, "not a velocity"),
        ({}, ["open", "closed"], "no 'palm' gesture"),
    ],
)
def test_setting_without_effect_is_a_mismatch(changes, labels, expected):
    assert expected in get_model_mismatch(make_parameters(**changes), ModelLabels(labels))


@pytest.mark.parametrize(
    ("changes", "labels"),
    [
        ({"engage_label": "open"}, ["open", "closed"]),
        ({"gestures.thumb_down.action": "stop"}, ["palm", "thumb_up"]),
        ({"gestures.wave.linear.x": 0.1}, ["palm", "wave"]),
        ({"gestures.rock.service": "dock"}, HAND_LABELS),
    ],
)
def test_model_may_omit_or_add_gestures(changes, labels):
    assert not get_model_mismatch(make_parameters(**changes), ModelLabels(labels))


def test_harmless_inconsistencies_are_warnings():
    too_fast, missing = get_config_warnings(make_parameters(**{"gestures.ok.linear.x": 1}), BUNDLED)
    assert "forward 0.22 m/s" in too_fast
    assert missing.endswith("lacks: ok")


def test_second_mapper_prevents_driving_until_it_is_silent():
    harness = TeleopHarness().drive_forward()
    harness.controller.process_peer_heartbeat(harness.time)
    assert harness.engage().hold_label("thumb_up", 0.5).velocity == ZERO_VELOCITY
    assert harness.controller.interlock.code == ReasonCode.DUPLICATE_MAPPER
    assert harness.hold_label("none", 1).drive_forward().state == "driving"


@given(start=st.integers(1, 500), period=st.integers(1, 40))
def test_two_live_sources_never_drive(start, period):
    harness, numbers = TeleopHarness(), count(start)
    for index, label in enumerate(["palm"] * 60 + ["thumb_up"] * 60):
        harness.send_labels([label])
        if index % period == 0:
            harness.send_label(label, sequence_number=next(numbers))
    assert not harness.has_moved
    assert harness.controller.interlock.code == ReasonCode.DUPLICATE_SOURCE


def test_restarted_source_is_not_a_second_one():
    harness = TeleopHarness().drive_forward().advance_time(0.5)
    harness.sequence_numbers = count(1)
    assert harness.drive_forward().hold_label("thumb_up", 3).state == "driving"


def test_new_source_does_not_inherit_control():
    harness = TeleopHarness().drive_forward()
    harness.sequence_numbers = count(1)
    assert harness.hold_label("thumb_up", 1).state == "idle"


@pytest.mark.parametrize(("outage", "expected"), [(0, "idle"), (1, "driving")])
def test_without_sequence_numbers_a_publisher_after_an_outage_is_a_restart(outage, expected):
    harness = TeleopHarness()
    harness.sequence_numbers = iter(lambda: None, 0)
    harness.controller.update_label_publishers({"old"}, harness.time)
    harness.drive_forward().advance_time(outage)
    harness.controller.update_label_publishers({"old", "new"}, harness.time)
    assert harness.drive_forward().state == expected


def test_bystander_palm_ends_control():
    harness = TeleopHarness().drive_forward()
    harness.controller.process_operator_status(OperatorStatus(is_stop_shown=True, is_revoked=True))
    assert harness.send_label("none").velocity == ZERO_VELOCITY
    harness.controller.process_operator_status(OperatorStatus())
    assert harness.hold_label("thumb_up", 1).state == "idle"


def test_moving_palm_does_not_engage():
    harness = TeleopHarness()
    harness.controller.process_operator_status(OperatorStatus(is_moving=True))
    assert harness.hold_label("palm", 2).state == "idle"
    harness.controller.process_operator_status(OperatorStatus())
    assert harness.hold_label("palm", 0.4).state == "idle"
    assert harness.hold_label("palm", 0.2).state == "engaged"


@pytest.mark.parametrize(
    ("is_engaged", "is_operator", "phase", "expected"),
    [
        (True, True, Phase.ONCE, "dock"),
        (False, True, Phase.ONCE, None),
        (True, False, Phase.ONCE, None),
        (True, True, Phase.START, None),
    ],
)
def test_movement_acts_only_for_the_engaged_operator(is_engaged, is_operator, phase, expected):
    harness = TeleopHarness(**{"gestures.swipe_left.service": "dock"})
    harness.hold_label("palm" if is_engaged else "none", 0.6)
    event = GestureEvent("swipe_left", phase, 0.9, 0.0, is_operator=is_operator)
    assert harness.controller.process_event(event, harness.time) == expected
