"""Saving, undoing, selecting and migrating a profile."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gesture_hri.errors import GestureError
from gesture_hri.nodes.support.messages import ModelInfo
from gesture_hri.parameters.mapper import DEFAULT_GESTURES, MapperParameters
from gesture_hri.profile import store
from gesture_hri.profile.commands import STOP, merge_profile_commands
from gesture_hri.profile.draft import ProfileDraft
from gesture_hri.profile.meanings import MEANINGS
from gesture_hri.profile.migration import read_start_revision
from gesture_hri.profile.selection import select_model
from gesture_hri.profile.store import NO_BASE, Profile, Revision
from gesture_hri.recognition.model_config import ModelConfig
from gesture_hri.training.model_file import shipped_model
from gesture_hri.training.trainer import PoseConflictError
from support.media import render_hand
from support.teaching import (
    RELEASED_DIRECTORY,
    generate_hand_frames,
    generate_shape_frames,
    load_selection,
    open_draft,
    predict_label,
    read_visible_files,
    record_take,
)

FORWARD = MEANINGS["forward"]


@pytest.fixture
def profile(tmp_path):
    """Two shapes in a model that needs no network."""
    profile = Profile(tmp_path / "profile")
    with ProfileDraft(profile, Revision(base=NO_BASE), ModelConfig("none", "hog")) as draft:
        for name in ("bar", "beam"):
            record_take(draft.lesson, name, generate_shape_frames(name))
        draft.save("first", draft.train().model, {"bar": FORWARD, "beam": STOP})
    return profile


@pytest.fixture
def released_profile(tmp_path):
    directory = shutil.copytree(RELEASED_DIRECTORY, tmp_path / "recordings")
    shutil.copy(directory / "model-002.npz", directory / "model-001.npz")
    return Profile(directory)


def replace_bar_with_west(profile):
    with open_draft(profile) as draft:
        draft.remove_gesture("bar")
        record_take(draft.lesson, "west", generate_shape_frames("west"))
        draft.save("second", draft.train().model)


def test_unsaved_draft_changes_nothing(profile):
    files = read_visible_files(profile.directory)
    with open_draft(profile) as draft:
        draft.remove_gesture("bar")
        record_take(draft.lesson, "west", generate_shape_frames("west"))
        assert draft.train().model.labels == ("beam", "west")
    assert read_visible_files(profile.directory) == files
    assert not draft.directory.exists()


def test_removed_gesture_loses_its_command_and_undo_restores_every_file(profile):
    files = read_visible_files(profile.directory)
    replace_bar_with_west(profile)
    selection = load_selection(profile.directory)
    assert (selection.model.labels, selection.commands) == (("beam", "west"), {"beam": STOP})
    assert selection.model.button_labels == ("bar", "beam", "west")
    assert not (profile.directory / "bar").exists()
    assert profile.undo().summary == "second"
    assert read_visible_files(profile.directory) == files
    profile.undo()
    assert list(read_visible_files(profile.directory)) == ["profile.json"]
    with pytest.raises(GestureError, match="nothing to undo"):
        profile.undo()


def test_failed_commit_changes_nothing(profile, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    paths = sorted(profile.directory.rglob("*.*"))
    monkeypatch.setattr(store, "format_manifest", fail)
    with pytest.raises(GestureError, match=f"{profile.directory}.*No space"):
        replace_bar_with_west(profile)
    assert sorted(profile.directory.rglob("*.*")) == paths


def test_interrupted_commit_is_completed_by_the_next_draft(profile, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(shutil, "move", interrupt)
        replace_bar_with_west(profile)
    assert load_selection(profile.directory).model.labels == ("beam", "west")
    with open_draft(profile) as draft:
        assert draft.recorded_labels == {"beam", "west"}


def test_concurrent_save_is_rejected(profile):
    with open_draft(profile) as draft:
        replace_bar_with_west(profile)
        with pytest.raises(GestureError, match="another program"):
            draft.save("late")
    assert profile.read_revision().summary == "second"


def test_explicit_model_wins_and_gets_only_stop_commands(profile):
    selection = load_selection(profile.directory, model=shipped_model())
    assert (selection.path, selection.commands) == (shipped_model(), {"beam": STOP})
    assert load_selection(profile.directory, classifier="pca_lvq").path == shipped_model("pca_lvq")


def test_lesson_on_explicit_model_copies_it_as_the_base(profile, tmp_path):
    path = shutil.copy(profile.directory / "model-001.npz", tmp_path / "mine.npz")
    other = Profile(tmp_path / "other")
    running = ModelInfo(("bar", "beam"), "none", True, str(path), "explicit")
    with ProfileDraft(other, read_start_revision(other, running)) as draft:
        draft.save("mapped", None, {"beam": FORWARD})
    path.unlink()
    replace_bar_with_west(other)
    selection = load_selection(other.directory)
    assert (selection.model.labels, selection.commands) == (("beam", "west"), {"beam": FORWARD})


def test_namespace_has_its_own_profile(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    with open_draft(Profile(store.get_default_directory("/a"))) as draft:
        draft.save("mapped", None, {"thumb_down": STOP})
    namespaces = ("/a", "/", "/a/b", "/demo", "/recordings")
    commands = [select_model("", "l12", "", namespace).commands for namespace in namespaces]
    assert commands == [{"thumb_down": STOP}, {}, {}, {}, {}]
    assert select_model("", "l12", "none", "/a").commands == {}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 2}, "update gesture_hri"),
        ({"history": None}, "cannot read"),
        ({"pending_moves": [["../a", "b"]]}, "leads out"),
        ({"history": [Revision(commands={"a": {"max_linear": 5}}).to_json()]}, "unknown key"),
    ],
)
def test_invalid_manifest_is_rejected(tmp_path, changes, message):
    manifest = json.loads(store.format_manifest([Revision()])) | changes
    (tmp_path / "profile.json").write_text(json.dumps(manifest))
    with pytest.raises(GestureError, match=message):
        load_selection(tmp_path)


@settings(max_examples=60)
@given(
    st.dictionaries(
        st.sampled_from(["palm", "thumb_up", "rock", "none", "a.b"]),
        st.dictionaries(
            st.sampled_from(["linear.x", "angular.z", "action", "service", "max_linear"]),
            st.floats() | st.sampled_from([5.0, "stop", "release", "a b"]),
        ),
    )
)
def test_profile_commands_never_change_limits_or_explicit_gestures(commands):
    values = DEFAULT_GESTURES | {"max_linear": 0.05}
    original = MapperParameters.from_parameters(values)
    merged = MapperParameters.from_parameters(
        merge_profile_commands(values, commands, ["thumb_up"])
    )
    assert replace(merged, gestures=original.gestures) == original
    for label in ("palm", "thumb_up", "none"):
        assert merged.get_command(label) == original.get_command(label)


def test_reading_commands_imports_neither_opencv_nor_the_trainer(profile):
    code = (
        "import sys; from gesture_hri.profile.store import Profile; "
        "assert Profile(sys.argv[1]).read_revision().commands; "
        "assert not {'cv2', 'gesture_hri.training.trainer'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, profile.directory], check=True)


def test_released_directory_changes_nothing_until_a_save_adopts_all_of_it(released_profile):
    files = read_visible_files(released_profile.directory)
    selection = load_selection(released_profile.directory)
    assert (selection.path, selection.commands) == (shipped_model(), {})
    with open_draft(released_profile) as draft:
        draft.save("adopted", draft.train().model)
    selection = load_selection(released_profile.directory)
    assert selection.commands == {
        "rock": FORWARD,
        "three": MEANINGS["turn right"],
        "thumb_down": STOP,
    }
    labels = [predict_label(selection.model, render_hand(pose)) for pose in ("rock", "three")]
    assert labels == ["rock", "three"]
    assert "victory" not in selection.model.labels
    assert files.items() <= read_visible_files(released_profile.directory).items()


@pytest.mark.parametrize("label", ["horns", "thumb_down"])
def test_taught_motion_pose_cannot_be_taken_over(released_profile, label):
    with open_draft(released_profile) as draft:
        record_take(draft.lesson, label, generate_hand_frames("rock"))
        with pytest.raises(PoseConflictError) as error:
            draft.train()
    assert (error.value.label, error.value.other_label) == (label, "rock")


def test_stop_pose_cannot_be_taught_twice_from_nothing(tmp_path):
    with ProfileDraft(
        Profile(tmp_path), Revision(base=NO_BASE), ModelConfig("none", "hog")
    ) as draft:
        for label in ("palm", "go"):
            record_take(draft.lesson, label, generate_shape_frames("bar"))
        with pytest.raises(PoseConflictError):
            draft.train()
