"""Movements of a rendered hand's landmarks through `RecognitionStage`, in palm lengths."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gesture_hri.classifiers.registry import CLASSIFIERS
from gesture_hri.features.trajectory import Trajectory
from gesture_hri.recognition.segmentation import MovementSegmenter
from gesture_hri.recognition.stage import RecognitionStage
from gesture_hri.results import Box, Detections
from gesture_hri.training.model_file import load_model, load_part, shipped_model
from gesture_hri.training.trainer import train_model
from support.hands import detect_rendered_hand


def rest(duration=0.5):
    return duration, lambda _: 0


def stroke(displacement, duration=0.45):
    return duration, lambda progress: displacement * (1 - np.cos(np.pi * progress)) / 2


def circle(sense, turns=1, phase=0.0):
    start = 1.5 * np.exp(2j * np.pi * phase)
    return 1.1 * turns, lambda progress: start * (np.exp(2j * np.pi * sense * turns * progress) - 1)


def wave(stroke_count=4):
    return [stroke(1.8 * (-1) ** index, 0.28) for index in range(stroke_count)]


# The image is not mirrored: the person's left is +x, and their clockwise is the image's reverse.
MOVEMENTS = {
    "swipe_left": [stroke(3.2)],
    "swipe_right": [stroke(-3.2)],
    "swipe_up": [stroke(-3.2j)],
    "swipe_down": [stroke(3.2j)],
    "wave": wave(),
    "circle_cw": [circle(-1)],
    "circle_ccw": [circle(1, phase=0.4)],
}


@cache
def get_model(classifier="l12"):
    return load_model(shipped_model(classifier))


def generate_frames(steps, rate=30, scale=1.0, pose="palm", right=True, is_camera_motion=False):
    hand, rng = detect_rendered_hand(pose, right=right), np.random.default_rng(0)
    landmarks = hand.landmarks * scale
    palm_length = np.linalg.norm(landmarks[9] - landmarks[0])
    for timestamp in np.arange(0, sum(duration for duration, _ in steps), 1 / rate):
        offset, remaining = 0j, timestamp
        for duration, path in steps:
            offset += path(np.clip(remaining / duration, 0, 1)) * palm_length
            remaining -= duration
        moved = np.add(landmarks, (offset.real, offset.imag, 0)) + rng.normal(
            0, palm_length / 60, (21, 3)
        )
        box = Box(*moved[:, :2].min(axis=0), *np.ptp(moved[:, :2], axis=0))
        yield Detections(
            (replace(hand, id=1, box=box, landmarks=moved, crop=None),),
            timestamp=timestamp,
            camera_offset=(offset.real, offset.imag) if is_camera_motion else (0, 0),
        )


def detect_movements(frames, model=None):
    """Return each movement's label, and the time of the frame in which it was reported."""
    stage = RecognitionStage(model or get_model())
    return [
        (event.label, detections.timestamp)
        for detections in frames
        for event in stage.process_frame(detections).events
        if event.phase == "once"
    ]


def detect_labels(steps, model=None, **options):
    frames = generate_frames([rest(), *steps, rest()], **options)
    return [label for label, _ in detect_movements(frames, model)]


@pytest.mark.parametrize("classifier", CLASSIFIERS)
@pytest.mark.parametrize("label", MOVEMENTS)
@settings(max_examples=5)
@given(rate=st.floats(8, 60), scale=st.floats(0.2, 2), right=st.booleans())
def test_movement_gives_one_timely_event_at_any_rate_and_distance(
    classifier, label, rate, scale, right
):
    steps = [rest(), *MOVEMENTS[label]]
    frames = generate_frames([*steps, rest()], rate, scale, right=right)
    ((reported, timestamp),) = detect_movements(frames, get_model(classifier))
    assert reported == label
    assert timestamp - sum(duration for duration, _ in steps) <= 0.3


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([stroke(3.2), rest(0.4), stroke(-3.2)], ["swipe_left"]),
        ([stroke(3.2), stroke(-3.2, 0.6)], ["swipe_left"]),
        ([stroke(-2, 0.6), stroke(3.5)], ["swipe_left"]),
        ([stroke(3.2), rest(1.5), stroke(-3.2)], ["swipe_left", "swipe_right"]),
        ([stroke(3.2), rest(0.4), stroke(-3.2), rest(0.4), stroke(3.2)], ["swipe_left"] * 2),
        (wave(9), ["wave"]),
        (wave(30), ["wave"]),
        ([circle(1, turns=3)], ["circle_ccw"]),
        ([stroke(1.7, 0.9)], ["swipe_left"]),
        ([stroke(2.2), rest(0.3), stroke(2.2)], ["swipe_left"]),
        ([stroke(0.9)], []),
        ([stroke(3, 3)], []),
    ],
)
def test_returns_repetitions_and_drift_add_no_events(steps, expected):
    assert detect_labels(steps) == expected


def test_raising_a_palm_into_view_and_lowering_it_give_no_event():
    frames = list(generate_frames([stroke(-4j, 0.5), rest(1), stroke(4j, 0.5)]))[3:-3]
    empty = [Detections(timestamp=2 + index / 30) for index in range(15)]
    assert detect_movements(frames + empty) == []


def test_moving_fist_gives_no_event():
    assert detect_labels([stroke(3.2)], pose="thumb_up") == []


def test_turning_camera_gives_no_swipe():
    assert detect_labels([stroke(3.2)], is_camera_motion=True) == []


def test_swipe_survives_a_new_id_but_is_not_the_operators():
    frames = list(generate_frames([rest(), stroke(3.2), rest()]))
    frames[21:] = [replace(each, hands=(replace(each.hands[0], id=2),)) for each in frames[23:]]
    stage = RecognitionStage(get_model())
    events = [e for each in frames for e in stage.process_frame(each).events if e.phase == "once"]
    assert [(event.label, event.is_operator) for event in events] == [("swipe_left", False)]


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_movement_is_taught_from_five_showings(classifier):
    def zigzag(size):
        return [stroke(size * each, 0.3) for each in (2.5, -2.5 + 2.5j, 2.5)]

    samples = []
    for size in (0.8, 0.9, 1, 1.1, 1.2):
        segmenter = MovementSegmenter()
        for detections in generate_frames([rest(), *zigzag(size), rest()]):
            samples += [
                Trajectory.from_json(movement.trajectory.to_json())
                for movement in segmenter.process_frame(detections)
            ]
    assert len(samples) == 5
    base = get_model(classifier)
    part = train_model({"zigzag": samples}, base=load_part(base, "movements"))
    model = base.replace_part("movements", part)
    assert detect_labels(zigzag(1.3), model, rate=12, right=False) == ["zigzag"]
    assert detect_labels(MOVEMENTS["wave"], model) == ["wave"]
