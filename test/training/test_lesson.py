"""Recording and training in a directory, without a profile."""

from itertools import count

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gesture_hri.errors import GestureError
from gesture_hri.faults import Fault, FaultCode
from gesture_hri.pipeline import Pipeline
from gesture_hri.recognition.model_config import ModelConfig
from gesture_hri.sources.pictures import read_picture
from gesture_hri.training import recorder as recorder_module
from gesture_hri.training.lesson import Lesson
from gesture_hri.training.model_file import load_model, shipped_model
from gesture_hri.training.recordings import validate_label_name
from support.media import render_hand, render_shape, write_picture
from support.teaching import (
    FRAME_RATE,
    feed_frames,
    generate_hand_frames,
    generate_shape_frames,
    predict_label,
    record_take,
)

BUNDLED_MODEL = load_model(shipped_model())
HOG_CONFIG = ModelConfig("none", "hog")


@pytest.fixture
def hog_lesson(tmp_path):
    return Lesson(None, tmp_path, model_config=HOG_CONFIG)


def test_documented_example_teaches_a_gesture_for_either_hand(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frames = ((index / 10, frame) for index, frame in enumerate(generate_hand_frames("rock")))
    lesson = Lesson(load_model(shipped_model()), "recordings")
    take = lesson.record("rock")
    for seconds, frame in frames:
        if take.feed(frame, seconds).phase == "done":
            break
    outcome = lesson.train()
    assert (outcome.warnings, outcome.confusions) == ([], [])
    assert lesson.save(outcome.model) == tmp_path / "recordings" / "model-001.npz"
    assert lesson.save(outcome.model).name == "model-002.npz"
    assert outcome.model.labels == (*BUNDLED_MODEL.labels, "rock")
    assert predict_label(outcome.model, render_hand("rock", right=False, size=0.4)) == "rock"


def test_countdown_saves_nothing(hog_lesson):
    recorder = hog_lesson.record("bar", countdown=1, duration=2, max_samples=4)
    history = feed_frames(recorder, generate_shape_frames("bar"))
    countdown = history[:FRAME_RATE]
    assert [each.countdown for each in countdown] == pytest.approx(np.arange(10, 0, -1) / 10)
    assert {(each.phase, each.sample_count) for each in countdown} == {("countdown", 0)}
    assert [each.fraction for each in history] == sorted(each.fraction for each in history)
    assert (history[-1].phase, history[-1].fraction, len(recorder.paths)) == ("done", 1, 4)


def test_translated_hand_gives_one_sample_and_advice(tmp_path):
    recorder = Lesson(BUNDLED_MODEL, tmp_path).record("rock", countdown=0, duration=2.5)
    history = feed_frames(recorder, (render_hand("rock", x=0.4 + i / 200) for i in count()))
    assert len(recorder.paths) == 1
    assert "Turn and tilt" in history[-2].notice
    assert "record it again" in history[-1].notice


def test_take_without_hand_times_out_and_creates_no_directory(tmp_path):
    recorder = Lesson(BUNDLED_MODEL, tmp_path).record("rock", countdown=0)
    history = feed_frames(recorder, (render_hand(None) for _ in count()))
    assert {(each.notice, each.fraction) for each in history[:-1]} == {("No hand in view", 0)}
    assert "nothing was recorded" in history[-1].notice
    assert not list(tmp_path.iterdir())


def test_briefly_tracked_hand_is_not_recorded(tmp_path):
    recorder = Lesson(BUNDLED_MODEL, tmp_path).record("rock", countdown=0)
    history = feed_frames(recorder, [render_hand("fist")] * 3 + [render_hand(None)] * 3)
    assert any(each.notice == "" for each in history)
    assert not recorder.paths


class EmptySource:
    def __init__(self, code):
        self.fault = Fault(code, "unplugged")

    def read(self, timeout):
        return None


def test_end_of_video_ends_the_take(hog_lesson):
    history = list(hog_lesson.record("bar").record_source(EmptySource(FaultCode.END_OF_VIDEO)))
    assert [each.phase for each in history] == ["done"]


def test_frame_timeout_names_the_fault(hog_lesson, monkeypatch):
    updates = hog_lesson.record("bar").record_source(EmptySource(FaultCode.NO_CAMERA))
    assert next(updates).notice == "Waiting: unplugged"
    monkeypatch.setattr(recorder_module, "NO_FRAME_TIMEOUT_S", 0)
    with pytest.raises(GestureError, match="unplugged"):
        next(updates)


def test_outlier_is_reported(tmp_path):
    lesson = Lesson(BUNDLED_MODEL, tmp_path)
    record_take(lesson, "rock", generate_hand_frames("rock"))
    outlier = write_picture(tmp_path / "rock" / "stray.png", render_hand("thumb_down"))
    assert lesson.train().warnings[1:] == [f"  {outlier}"]


def test_interrupted_take_keeps_its_images_and_the_next_adds_to_them(hog_lesson, tmp_path):
    feed_frames(hog_lesson.record("bar", countdown=0), [render_shape("bar")] * FRAME_RATE)
    record_take(hog_lesson, "bar", generate_shape_frames("bar"))
    paths = hog_lesson.recordings.list_samples()["bar"]
    assert [path.name for path in paths[:2]] == ["take001_001_none.jpg", "take002_001_none.jpg"]
    assert sorted((tmp_path / "bar").iterdir()) == paths
    assert read_picture(paths[0]).shape == (64, 64, 3)


def test_new_name_for_bundled_pose_is_reported_unless_that_is_removed(tmp_path):
    lesson = Lesson(BUNDLED_MODEL, tmp_path)
    record_take(lesson, "peace", generate_hand_frames("victory"))
    assert "peace is easy to confuse with victory" in str(lesson.train().confusions[0])
    renamed = lesson.train(remove=["victory"])
    assert renamed.confusions == []
    assert predict_label(renamed.model, render_hand("victory")) == "peace"


def test_two_labels_with_one_pose_are_reported(hog_lesson):
    for label, shape in (("a", "bar"), ("b", "bar"), ("c", "beam")):
        record_take(hog_lesson, label, generate_shape_frames(shape))
    pairs = {frozenset((each.label, each.other_label)) for each in hog_lesson.train().confusions}
    assert pairs == {frozenset("ab")}


def test_recording_a_bundled_label_adapts_it(tmp_path):
    lesson = Lesson(BUNDLED_MODEL, tmp_path)
    record_take(lesson, "victory", generate_hand_frames("three"))
    model = lesson.train().model
    assert model.labels == BUNDLED_MODEL.labels
    assert {predict_label(model, render_hand(pose)) for pose in ("three", "victory")} == {"victory"}


def test_silhouettes_use_the_background_of_the_countdown(tmp_path):
    lesson = Lesson(None, tmp_path, model_config=ModelConfig("silhouette", "hog"))
    background = [np.zeros((192, 192, 3), np.uint8)] * FRAME_RATE

    def make_frames(name):
        return [np.pad(render_shape(name), ((64, 64), (64, 64), (0, 0)))] * FRAME_RATE

    for name in ("west", "east"):
        recorder = lesson.record(name, countdown=1, duration=2, max_samples=5)
        assert "out of view" in feed_frames(recorder, background + make_frames(name))[0].notice
    pipeline = Pipeline(lesson.train().model)
    frames = background + make_frames("east") + make_frames("west")
    labels = [pipeline.stream(frame, i / FRAME_RATE).label for i, frame in enumerate(frames)]
    assert labels[FRAME_RATE - 1 :: FRAME_RATE] == ["none", "east", "west"]


@pytest.mark.parametrize(
    "name", ["", "..", "../x", "/tmp/x", "a\\b", "a.b", "a\0", "a\nb", "x" * 99, "none", "Palm"]
)
def test_invalid_name_is_rejected(tmp_path, name):
    with pytest.raises(GestureError):
        Lesson(BUNDLED_MODEL, tmp_path).record(name)


@settings(max_examples=40)
@given(st.text(max_size=70))
def test_valid_name_is_one_directory_that_lists_as_itself(tmp_path_factory, name):
    try:
        label = validate_label_name(name)
    except GestureError:
        return
    lesson = Lesson(None, tmp_path_factory.mktemp("names"), model_config=HOG_CONFIG)
    feed_frames(lesson.record(name, countdown=0), [render_shape("bar")] * FRAME_RATE)
    assert list(lesson.recordings.list_samples()) == [label]


def test_documented_directory_layout_opens(hog_lesson, tmp_path):
    for name in ("take001_001_none.jpg", "take001_002_none.jpg", "from my phone.JPG"):
        write_picture(tmp_path / "bar" / name, render_shape("bar"))
    other = write_picture(tmp_path / "bar" / "take002_001_silhouette.png", render_shape("beam"))
    (tmp_path / "model-001.npz").touch()
    result = hog_lesson.train()
    assert [example.label for example in result.examples] == ["bar"] * 3
    assert "another front end" in result.warnings[0]
    assert result.warnings[1:] == [f"  {other}"]
