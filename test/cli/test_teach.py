"""`gesture-hri teach` and `gesture-hri profile`, without ROS."""

import argparse
import io
import zipfile

import pytest

from gesture_hri.cli import teach
from gesture_hri.cli.main import main
from gesture_hri.cli.teach_draft import open_draft
from gesture_hri.errors import GestureError
from gesture_hri.nodes.support.messages import ModelInfo
from gesture_hri.profile import archive
from gesture_hri.startup.plan import make_plan
from gesture_hri.training.model_file import load_model, shipped_model
from gesture_hri.training.parameter_file import format_parameter_file
from support.media import render_hand, render_shape, write_picture, write_video
from support.teaching import load_selection, predict_label, read_visible_files

HOG_OPTIONS = ("--frontend", "none", "--features", "hog")


@pytest.fixture
def directory(tmp_path):
    return tmp_path / "recordings"


@pytest.fixture
def run_command(directory, monkeypatch):
    def run_command(*words, stdin="", recordings=directory):
        monkeypatch.setattr("sys.stdin", io.StringIO(stdin))
        return main([*map(str, words), "--recordings", str(recordings)])

    return run_command


@pytest.fixture
def teach_shape(tmp_path, run_command):
    def teach_shape(label, shape, *words):
        frames = [render_shape(shape, seed) for seed in range(60)]
        video = write_video(tmp_path / f"{shape}.avi", frames, rate=30)
        timing = ("--countdown", "0", "--seconds", "0.5")
        return run_command("teach", label, "--camera", video, "--no-robot", *timing, *words)

    return teach_shape


def test_teach_and_train_agree_on_a_mirrored_video(teach_shape, directory, tmp_path, capsys):
    options = ["--mirror", "--frontend", "none", "--features", "raw"]
    assert teach_shape("go", "west", *options) == 0
    assert "Without palm nobody can take control" in capsys.readouterr().out
    # Recordings are already upright, so --mirror must not flip them again.
    assert main(["train", str(directory), "-o", str(tmp_path / "again.npz"), *options]) == 0
    assert "profile.json" not in capsys.readouterr().err
    for model in map(load_model, (directory / "model-001.npz", tmp_path / "again.npz")):
        labels = [predict_label(model, render_shape(name, 5)) for name in ("east", "west")]
        assert labels == ["go", "unknown"]


def test_remove_needs_no_ros_or_camera_and_keeps_buttons(run_command, directory, monkeypatch):
    monkeypatch.setattr(teach, "find_spec", lambda name: None)
    write_picture(directory / "rock" / "1.png", render_hand("rock"))
    retrain = ("teach", "--camera", "99", "--no-robot")
    models = []
    for words in (retrain, ("teach", "--remove", "victory"), retrain, (*retrain, "--base=shipped")):
        assert run_command(*words) == 0
        models.append(load_selection(directory).model)
    assert ["victory" in model.labels for model in models] == [True, False, False, True]
    assert {model.button_labels.index("rock") for model in models} == {8}


def test_interrupted_run_is_trained_on_only_with_resume(
    teach_shape, run_command, directory, monkeypatch
):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(teach, "_train_and_save", interrupt)
        assert teach_shape("bar", "bar", *HOG_OPTIONS) == 130
    assert read_visible_files(directory) == {}
    assert teach_shape("beam", "beam", *HOG_OPTIONS) == 0
    assert load_selection(directory).model.labels == ("beam",)
    assert [run_command("teach", "--resume") for _ in range(2)] == [0, 1]
    assert set(load_selection(directory).model.labels) == {"bar", "beam"}


def test_output_file_leaves_the_profile_unchanged(teach_shape, directory, tmp_path):
    assert teach_shape("bar", "bar", *HOG_OPTIONS, "-o", tmp_path / "bar.npz") == 0
    assert load_model(tmp_path / "bar.npz").labels == ("bar",)
    assert load_selection(directory).path == shipped_model()
    assert any((directory / "bar").iterdir())


def test_import_takes_effect_only_once_confirmed(teach_shape, run_command, tmp_path, capsys):
    exported, other = tmp_path / "mine.zip", tmp_path / "other"
    assert teach_shape("bar", "bar", *HOG_OPTIONS, "--command", "turn left") == 0
    assert [run_command("profile", "export", exported) for _ in range(2)] == [0, 1]
    write_picture(other / "old" / "1.png", render_shape("beam"))
    files = read_visible_files(other)
    capsys.readouterr()

    assert run_command("profile", "import", exported, recordings=other) == 1
    assert "bar  turn left" in capsys.readouterr().out
    assert read_visible_files(other) == files

    assert run_command("profile", "import", exported, recordings=other, stdin="y\n") == 0
    assert load_selection(other).commands == {"bar": {"angular.z": 0.6}}
    assert read_visible_files(other).keys() == read_visible_files(tmp_path / "recordings").keys()
    assert run_command("profile", recordings=other) == 0
    assert "Last save: imported mine.zip" in capsys.readouterr().out

    assert run_command("profile", "undo", recordings=other) == 0
    assert read_visible_files(other).keys() == {*files, "profile.json"}


@pytest.mark.parametrize(
    ("members", "message"),
    [
        (None, "not an exported profile"),
        ({"a.txt": ""}, "not an exported profile"),
        ({"profile.json": "{"}, "bad.zip/profile.json"),
        ({"profile.json": " " * 101}, "at most"),
    ],
)
def test_invalid_import_is_rejected(
    run_command, directory, tmp_path, monkeypatch, capsys, members, message
):
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 100)
    (path := tmp_path / "bad.zip").touch()
    for name, text in (members or {}).items():
        with zipfile.ZipFile(path, "a") as file:
            file.writestr(name, text)
    assert run_command("profile", "import", path, "--yes") == 1
    assert message in capsys.readouterr().err
    assert not directory.exists()


@pytest.mark.parametrize("label", ["ok", "no", "1", "arrête toi", "a #b", "it's [x]"])
def test_printed_parameter_file_is_valid(tmp_path, label):
    (model := tmp_path / "my model: é.npz").touch()
    path = tmp_path / "a.yaml"
    path.write_text(format_parameter_file({"model": str(model)}, [label, "b"]), "utf-8")
    parameters = make_plan({"params_file": path}).parameters
    assert parameters["gesture_recognizer"]["model"] == str(model)
    assert parameters["gesture_mapper"][f"gestures.{label}.linear.x"] == 0


def test_load_into_another_front_end_is_rejected(directory):
    parser = argparse.ArgumentParser()
    teach.add_arguments(parser)
    arguments = parser.parse_args(["--recordings", str(directory), "--load", *HOG_OPTIONS])
    with pytest.raises(GestureError, match="leave out --load"):
        open_draft(arguments, {}, ModelInfo((), "learned", False, str(shipped_model())))


def test_live_camera_is_rejected_when_no_robot_can_be_held(run_command, monkeypatch, capsys):
    monkeypatch.setattr(teach, "find_spec", lambda name: None)
    assert run_command("teach", "ok", "--camera", "99") == 1
    assert "--no-robot" in capsys.readouterr().err
