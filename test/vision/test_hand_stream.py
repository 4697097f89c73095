from dataclasses import replace

import cv2
import numpy as np
import pytest

from gesture_hri.simulation.hand import PosedHand, render
from gesture_hri.vision.hands.detector import MAX_HANDS
from gesture_hri.vision.hands.scheduler import SearchSettings
from support.streams import render_panned

OPERATOR = PosedHand("thumb_up", x=0.3, size=0.35)


@pytest.mark.parametrize("pose", ["thumb_up", "thumb_left", "point", "victory", "fist"])
@pytest.mark.parametrize("is_in_control", [True, False])
def test_change_to_palm_is_detected_within_two_frames(stream, pose, is_in_control):
    stream.give_control(PosedHand(pose))
    stream.priority_id = stream.priority_id if is_in_control else None
    assert "palm" in stream.show_hands(PosedHand("palm"), frame_count=2).values()


def test_folded_thumb_is_detected_in_the_same_frame(stream):
    stream.give_control(PosedHand("thumb_left"))
    assert stream.show_hands(PosedHand("fist")).get(stream.priority_id) != "thumb_left"


@pytest.mark.parametrize("hands", [[], [OPERATOR]])
def test_static_scene_stays_within_the_search_budget(stream, hands):
    detector = stream.pipeline.detector.frontend.hand_detector
    stream.show_hands(*hands, frame_count=45)
    previous_cost = detector.inference_cost
    assert len(stream.show_hands(*hands, frame_count=30)) == len(hands)
    tracking_cost = 3 * 5 * len(hands)
    assert detector.inference_cost - previous_cost < 30 * SearchSettings().budget_ms + tracking_cost


def test_translating_hand_keeps_its_id_and_landmarks(stream):
    stream.give_control(OPERATOR)
    start = stream.hands[0].landmarks[0, :2]
    for step in range(1, 31):
        moved = replace(OPERATOR, x=0.3 + step * 0.01, y=0.5 - step * 0.004)
        assert stream.show_hands(moved) == {stream.priority_id: "thumb_up"}
    assert np.allclose(stream.hands[0].landmarks[0, :2] - start, (192, -57.6), atol=8)


def test_id_survives_a_short_loss_but_not_the_timeout(stream):
    stream.give_control(OPERATOR)
    assert not stream.show_hands(frame_count=3)
    assert stream.show_hands(OPERATOR, frame_count=2) == {stream.priority_id: "thumb_up"}
    stream.show_hands(frame_count=20)
    labels = stream.show_hands(OPERATOR, frame_count=15)
    assert list(labels.values()) == ["thumb_up"] and stream.priority_id not in labels


@pytest.mark.parametrize("right", [True, False])
@pytest.mark.parametrize("pose", ["thumb_up", "thumb_down"])
def test_occluding_hand_never_gets_the_operator_id(stream, pose, right):
    other = PosedHand(pose, x=0.72, size=0.35, right=right)
    stream.give_control(OPERATOR, other)
    for fraction in np.linspace(0, 1, 22):
        stream.show_hands(OPERATOR, replace(other, x=0.72 - 0.42 * fraction))
    for fraction in np.linspace(0, 1, 22):
        stream.show_hands(replace(OPERATOR, y=0.5 + 0.8 * fraction), replace(other, x=0.3))
    assert stream.priority_id not in stream.show_hands(replace(other, x=0.3), frame_count=10)


def test_hand_that_jumps_to_the_operator_position_never_gets_its_id(stream):
    other = PosedHand("thumb_down", x=0.72, size=0.35)
    stream.give_control(OPERATOR, other)
    assert stream.priority_id not in stream.show_hands(replace(other, x=0.3), frame_count=3)


def test_hand_passing_behind_preserves_the_operator_id(stream):
    other = PosedHand("thumb_down", x=0.72, size=0.35)
    stream.give_control(OPERATOR, other)
    for fraction in np.linspace(0, 1, 45):
        labels = stream.show_hands(
            replace(other, x=0.72 - 0.42 * fraction), replace(OPERATOR, x=0.3 + 0.42 * fraction)
        )
    assert labels[stream.priority_id] == "thumb_up"


def test_small_hand_is_detected_within_a_second_after_a_frame_size_change(stream):
    stream.give_control(OPERATOR)
    stream.show_hands(frame_count=15, size=(1280, 720))
    labels = stream.show_hands(
        PosedHand("palm", x=0.8, y=0.3, size=0.09), frame_count=30, size=(1280, 720)
    )
    assert list(labels.values()) == ["palm"] and stream.priority_id not in labels


def test_fast_swipe_keeps_its_id(stream):
    hand = PosedHand("palm", x=0.15, size=0.3)
    stream.give_control(hand)
    for x in (0.17, 0.22, 0.32, 0.45, 0.6, 0.73, 0.81, 0.84, 0.84):
        assert list(stream.show_hands(replace(hand, x=x), interval=1 / 15)) == [stream.priority_id]


def test_panning_is_reported_and_keeps_the_id(stream):
    hand = replace(OPERATOR, x=0.7)
    (hand_id,) = stream.process_frame(render_panned([hand], 0), 15)
    for offset in range(10, 301, 10):
        assert list(stream.process_frame(render_panned([hand], offset))) == [hand_id]
    assert stream.detections.camera_offset == pytest.approx((-300, 0), abs=12)


def test_moving_hand_is_not_camera_motion(stream):
    for x in np.linspace(0.2, 0.8, 30):
        stream.process_frame(render_panned([PosedHand("palm", x=x, size=0.7)], 0))
    assert stream.detections.camera_offset == (0, 0)


def test_new_palm_is_detected_in_a_crowd(stream):
    positions = [((column + 0.5) / 6, (row + 0.6) / 3) for column in range(6) for row in range(3)]
    crowd = [PosedHand("fist", x, y, size=0.16) for x, y in positions[:15]]
    stream.give_control(crowd[0])
    assert len(stream.show_hands(*crowd, frame_count=90)) == MAX_HANDS
    labels = stream.show_hands(*crowd, PosedHand("palm", *positions[-1], size=0.16), frame_count=30)
    assert "palm" in labels.values() and stream.priority_id in labels and len(labels) == MAX_HANDS


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (900, 3), (33, 47)])
def test_degenerate_frame_sizes_have_no_hands(stream, shape):
    image = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    assert not stream.process_frame(image, 5)
    assert not stream.pipeline.still(image).hands


def test_changing_hand_never_keeps_its_previous_label(stream):
    assert list(stream.show_hands(PosedHand("thumb_up"), frame_count=15).values()) == ["thumb_up"]
    for step in range(1, 7):
        tilted = PosedHand("thumb_down", x=0.5 + 0.03 * step, tilt=25 * (-1) ** step)
        (label,) = stream.show_hands(tilted, interval=1 / 15).values()
        assert label in ("unknown", "thumb_down")
    held = replace(tilted, tilt=0)
    assert list(stream.show_hands(held, frame_count=4).values()) == ["thumb_down"]


def test_hand_is_not_reported_beyond_the_frame(stream):
    hand = PosedHand("palm", x=0.5, size=0.3)
    assert stream.show_hands(hand, frame_count=15)
    for x in np.arange(0.5, 1.4, 0.05):
        stream.show_hands(replace(hand, x=x))
        assert all(each.box.left + each.box.width / 4 < 640 for each in stream.hands)
    assert not stream.hands


def test_swaying_hand_in_control_is_labeled_in_every_frame(stream):
    stream.give_control(OPERATOR)
    for step in range(30):
        swaying = replace(OPERATOR, tilt=15 * np.sin(step / 2), size=0.35 + 0.003 * step)
        assert stream.show_hands(swaying) == {stream.priority_id: "thumb_up"}


@pytest.mark.parametrize(("pose", "expected"), [("thumb_up", "unknown"), ("palm", "palm")])
def test_doubtful_hand_can_stop_but_not_move(pipeline, pose, expected):
    detections = pipeline.detector.detect_image(render([PosedHand(pose)]))
    doubtful = replace(detections, hands=(replace(detections.hands[0], score=0.85),))
    assert pipeline.stage.process_image(doubtful).label == expected


def test_misread_first_frame_is_corrected_while_the_hand_rests(stream):
    image = render([PosedHand("thumb_left")], 320, 240)
    compressed = cv2.imdecode(cv2.imencode(".jpg", image)[1], cv2.IMREAD_COLOR)
    assert list(stream.process_frame(compressed, 20).values()) == ["thumb_left"]


@pytest.mark.parametrize("changes", [(0.7,), (0.5, 0.8), (0.5, 0.9)])
def test_hand_in_control_keeps_its_id_through_a_turn_with_dropped_frames(stream, changes):
    stream.give_control(PosedHand("palm"))
    for change in changes:
        stream.show_hands(PosedHand("thumb_up", previous="palm", change=change), interval=0.1)
    labels = stream.show_hands(PosedHand("thumb_up"), frame_count=15)
    assert labels == {stream.priority_id: "thumb_up"}
