"""Arm poses and movements in a profile. The people and hands are rendered: this proves wiring."""

from itertools import islice

import numpy as np
import pytest

from gesture_hri.console.images import render_card, render_sample
from gesture_hri.errors import GestureError
from gesture_hri.labels import HAND_LABELS
from gesture_hri.pipeline import Pipeline
from gesture_hri.profile.meanings import MEANINGS
from gesture_hri.profile.store import Profile
from gesture_hri.simulation.person import ARM_POSES
from gesture_hri.simulation.sensor import Sensor
from gesture_hri.training.kinds import GestureKind
from gesture_hri.training.recordings import read_movement
from gesture_hri.training.trainer import PoseConflictError
from gesture_hri.vision.detector import Detector
from support.media import render_hand
from support.teaching import (
    feed_frames,
    generate_hand_frames,
    generate_person_frames,
    load_selection,
    open_draft,
    record_take,
)


def record_arm_pose(draft, label, pose, frame_count=60):
    recorder = draft.lesson.record(label, GestureKind.ARMS, countdown=0, duration=4, max_samples=5)
    return feed_frames(recorder, islice(generate_person_frames(pose), frame_count))[-1]


def test_arm_pose_is_taught_from_five_images_and_removed_with_its_command(tmp_path, monkeypatch):
    monkeypatch.setitem(ARM_POSES, "signal", ((88, 92), (150, 172)))
    with open_draft(Profile(tmp_path)) as draft:
        assert record_arm_pose(draft, "signal", "signal").sample_count == 5
        result = draft.train()
        draft.save("taught", result.model, {"signal": MEANINGS["follow"]})
    assert result.warnings == []
    selection = load_selection(tmp_path)
    assert (selection.model.labels, list(selection.commands)) == (HAND_LABELS, ["signal"])
    detector = Detector(people=True, hands=False)
    for pose in ("signal", "arms_up"):
        people = detector.detect_image(next(generate_person_frames(pose))).people
        assert selection.model.parts["arms"].classify_samples(people)[0].label == pose

    with open_draft(Profile(tmp_path)) as draft:
        assert draft.lesson.resolve_kind("signal") == GestureKind.ARMS
        with pytest.raises(GestureError, match="another name"):
            draft.lesson.resolve_kind("palm", GestureKind.ARMS)
        for label in ("signal", "arms_out"):
            draft.remove_gesture(label)
        draft.save("removed", draft.train().model)
    selection = load_selection(tmp_path)
    assert not {"signal", "arms_out"} & {*selection.commands, *selection.model.parts["arms"].labels}


def test_hanging_arms_are_not_recorded_and_the_stop_pose_is_rejected(tmp_path):
    with open_draft(Profile(tmp_path)) as draft:
        progress = record_arm_pose(draft, "go", "idle", 15)
        assert (progress.sample_count, "raise an arm" in progress.notice) == (0, True)
        record_arm_pose(draft, "go", "arms_up", 20)
        with pytest.raises(PoseConflictError, match="arms_up"):
            draft.train()


def generate_movement_frames(waypoints, rate):
    """Move a hand through each list of (x, y) positions in turn, and rest after each."""
    sensor, position = Sensor(seed=0), waypoints[0][0]
    for stroke in waypoints:
        points = np.array([position, *stroke])
        progress = np.linspace(0, len(stroke), round(0.4 * rate * len(stroke)))
        path = np.column_stack([np.interp(progress, range(len(points)), axis) for axis in points.T])
        for x, y in (*path, *[position := stroke[-1]] * round(0.5 * rate)):
            yield sensor.capture(render_hand("palm", x=x, y=y, size=0.3)).copy()


def test_movement_is_taught_from_five_showings_without_its_return_strokes(tmp_path):
    start, rate = [(0.3, 0.35)], 15
    accident, corner = [(0.6, 0.35), *start], [(0.3, 0.7), (0.65, 0.7)]
    with open_draft(Profile(tmp_path)) as draft:
        recorder = draft.lesson.record("corner", GestureKind.MOVEMENTS, countdown=0)
        frames = generate_movement_frames([start, accident, *[corner, start] * 6], rate)
        assert feed_frames(recorder, frames, rate)[-1].phase == "done"
        assert len(recorder.paths) == 5
        assert all(read_movement(path).displacement.imag > 1 for path in recorder.paths)
        assert render_sample(recorder.paths[0])
        draft.save("taught", draft.train().model, {"corner": MEANINGS["change gear"]})
    selection = load_selection(tmp_path)
    assert list(selection.commands) == ["corner"]
    assert render_card("corner", str(selection.path), tmp_path)
    pipeline = Pipeline(selection.model)
    frames = generate_movement_frames([start, corner, start], rate)
    results = [pipeline.stream(frame, index / rate) for index, frame in enumerate(frames)]
    events = [event for result in results for event in result.events if event.phase == "once"]
    assert [event.label for event in events] == ["corner"]


def test_hand_gesture_named_wave_leaves_no_velocity_to_the_movement(tmp_path):
    with open_draft(Profile(tmp_path)) as draft:
        record_take(draft.lesson, "wave", generate_hand_frames("rock"))
        draft.save("taught", draft.train().model, {"wave": MEANINGS["forward"]})
    assert "wave" in load_selection(tmp_path).model.labels
    with open_draft(Profile(tmp_path)) as draft:
        draft.remove_gesture("wave")
        draft.save("removed", draft.train().model)
    selection = load_selection(tmp_path)
    assert (selection.model.labels, selection.commands) == (HAND_LABELS, {})
