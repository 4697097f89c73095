"""predict, train and evaluate, called as a user calls them."""

import errno
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import pytest

from gesture_hri.cli.main import main
from gesture_hri.sources.pictures import list_images
from gesture_hri.training.model_file import load_model, shipped_model
from support.media import (
    render_hand,
    render_shape,
    write_bag,
    write_picture,
    write_shapes,
    write_video,
)

ROOT = Path(__file__).parents[2]
NO_NETWORK = ("--frontend", "none")
BUNDLED_LABELS = load_model(shipped_model()).labels


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def labels(self):
        return [record["label"] for record in self.records]


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: Result(
        main([str(argument) for argument in arguments]), *capsys.readouterr()
    )


@pytest.fixture
def shapes(tmp_path):
    return write_shapes(tmp_path / "shapes")


def write_hands(directory, pose, count=5):
    for index in range(count):
        write_picture(directory / f"{index}.png", render_hand(pose, tilt=5 * index - 10))


def test_predict_prints_one_json_object_per_image(command):
    write_picture(Path("in/10.JPG"), render_hand(None))
    write_picture(Path("in/2.png"), render_hand("thumb_up"))
    first, second = command("predict", "--json", "in").records
    assert 0.5 < first.pop("confidence") <= 1
    assert first.items() >= {"source": "in/2.png", "frame": 0, "label": "thumb_up"}.items()
    assert second.items() >= {"source": "in/10.JPG", "label": "none", "confidence": 0}.items()


def test_predict_tracks_videos_bags_and_sequences_alike(command):
    frames = [render_hand("victory")] * 6
    for index, frame in enumerate(frames):
        write_picture(Path(f"frames/{index}.png"), frame)
    inputs = write_video(Path("a.avi"), frames), write_bag(Path("b"), {"/image": frames}), "frames"
    result = command("predict", "--json", "--sequence", *inputs)
    assert [record["frame"] for record in result.records] == list(range(6)) * 3
    assert result.labels[5::6] == ["victory"] * 3


def test_predict_undoes_a_mirrored_sideways_camera(command):
    write_picture(Path("a.png"), np.rot90(render_hand("thumb_left")[:, ::-1]))
    assert command("predict", "--json", "--rotate", 90, "a.png").labels == ["thumb_right"]
    assert command("predict", "--json", "--rotate", 90, "--mirror", "a.png").labels == [
        "thumb_left"
    ]


def test_many_images_keep_their_order_and_their_own_labels(command):
    poses = ["palm", "fist", "point", "victory"] * 10
    for index, pose in enumerate(poses):
        write_picture(Path(f"in/{index}.bmp"), render_hand(pose))
    assert command("predict", "--json", "in").labels == poses


def test_predict_names_what_it_cannot_read_and_goes_on(command, shapes):
    command("train", shapes, "-o", "m.npz", *NO_NETWORK)
    (shapes / "bar" / "0.png").write_text("no picture")
    (shapes / "bar" / "photo.HEIC").touch()
    result = command("predict", "--json", "--model", "m.npz", shapes / "bar")
    assert (result.status, result.labels) == (0, ["bar"] * 5)
    assert "Unreadable (1)" in result.err
    assert "0.png" in result.err
    assert "photo.HEIC" in result.err


@pytest.mark.parametrize("name", ["missing.jpg", "broken.jpg", "empty"])
def test_predict_fails_on_an_input_that_gives_nothing(command, name):
    Path("broken.jpg").write_text("no picture")
    Path("empty").mkdir()
    result = command("predict", name)
    assert (result.status, result.out) == (1, "")
    assert name in result.err


def test_odd_file_names_stay_text(command, shapes):
    command("train", shapes, "-o", "m.npz", *NO_NETWORK)
    write_picture(Path("in", os.fsdecode(b"caf\xe9\x1b[2J\n.png")), render_shape("bar"))
    (line,) = command("predict", "--model", "m.npz", "in").out.splitlines()
    assert line.startswith("bar")
    assert line.isprintable()


@pytest.mark.parametrize("classifier", ["l12", "pca_lvq"])
@pytest.mark.parametrize("frontend", ["none", "silhouette"])
def test_a_model_trained_without_networks_names_new_images(command, shapes, frontend, classifier):
    command("train", shapes, "-o", "m.npz", "--frontend", frontend, "--classifier", classifier)
    new = [write_picture(Path(f"{name}.png"), render_shape(name, 99)) for name in ("beam", "bar")]
    assert command("predict", "--json", "--model", "m.npz", *new).labels == ["beam", "bar"]


def test_train_reads_videos_and_bags_in_label_directories(command):
    write_video(Path("data/bar/a.avi"), [render_shape("bar", seed) for seed in range(4)])
    write_bag(
        Path("data/beam/day 1/b"), {"/image": [render_shape("beam", seed) for seed in range(7)]}
    )
    lines = command("train", "data", "-o", "m.npz", *NO_NETWORK).out.splitlines()
    assert [line.split()[:2] for line in lines[:2]] == [["bar", "4"], ["beam", "7"]]


def test_train_undoes_a_mirror(command):
    command("train", write_shapes(Path("d"), ("west", "east")), "-o", "m", "--mirror", *NO_NETWORK)
    assert command("predict", "--json", "--model", "m", "d/east/0.png").labels == ["west"]


def test_train_adds_to_the_bundled_gestures_and_removes_one(command):
    write_hands(Path("data/rock"), "rock")
    command("train", "data", "-o", "m.npz", "--base", "shipped", "--remove", "victory")
    assert set(load_model("m.npz").labels) == {*BUNDLED_LABELS, "rock"} - {"victory"}
    paths = [
        write_picture(Path(f"{pose}.png"), render_hand(pose, right=False))
        for pose in ("rock", "victory", "palm")
    ]
    assert command("predict", "--json", "--model", "m.npz", *paths).labels == [
        "rock",
        "unknown",
        "palm",
    ]


def test_five_real_images_teach_a_gesture_for_full_scenes_and_tight_crops(command, data):
    Path("data/ok").mkdir(parents=True)
    for path in list_images(data / "hagrid-frames/train/ok")[:5]:
        Path("data/ok", path.name).symlink_to(path)
    command("train", "data", "-o", "m.npz", "--base", "shipped")
    for directory in ("hagrid-frames/test/ok", "hagrid-crops/ok"):
        result = command(
            "predict", "--json", "--model", "m.npz", *list_images(data / directory)[:10]
        )
        assert result.labels.count("ok") >= 8


def test_train_counts_and_names_all_that_it_leaves_out(command):
    write_hands(Path("data/rock"), "rock", 2)
    write_picture(Path("data/rock/wall.png"), render_hand(None))
    write_video(Path("data/rock/wall.avi"), [render_hand(None)] * 3)
    for name in ("rock/cut.jpg", "rock/notes.txt", "rock/.DS_Store", "rock/Thumbs.db", "loose.jpg"):
        Path("data", name).touch()
    result = command("train", "data", "-o", "m.npz")
    assert result.status == 0
    for named in ("No hand found (2)", "wall.png", "wall.avi: 3 of 3 frames (0-2)", "loose.jpg"):
        assert named in result.err
    assert "cut.jpg" in result.err
    assert "notes.txt" in result.err
    assert "DS_Store" not in result.err
    assert "Thumbs" not in result.err


def test_a_label_from_macos_is_normalized_to_nfc(command, shapes):
    (shapes / "bar").rename(shapes / "arre\u0302te toi")
    command("train", shapes, "-o", "m.npz", *NO_NETWORK)
    assert load_model("m.npz").labels == ("arr\u00eate toi", "beam")


@pytest.mark.parametrize(
    ("name", "advice"),
    [("none", "another name"), ("Unknown", "another name"), ("BAR", "only in case")],
)
def test_a_clashing_label_is_rejected_with_advice(command, shapes, name, advice):
    (shapes / "beam").rename(shapes / name)
    result = command("train", shapes, "-o", "m.npz", *NO_NETWORK)
    assert (result.status, Path("m.npz").exists()) == (1, False)
    assert advice in result.err


def test_the_directory_unknown_holds_poses_to_reject_and_says_so(command, shapes):
    (shapes / "beam").rename(shapes / "unknown")
    assert "rename the directory" in command("train", shapes, "-o", "m.npz", *NO_NETWORK).out
    assert load_model("m.npz").labels == ("bar",)


@pytest.mark.parametrize("content", [".DS_Store", "broken.jpg"])
def test_an_empty_class_is_rejected_with_advice(command, shapes, content):
    (shapes / "wave").mkdir()
    (shapes / "wave" / content).touch()
    result = command("train", shapes, "-o", "m.npz", *NO_NETWORK)
    assert (result.status, Path("m.npz").exists()) == (1, False)
    assert "wave" in result.err
    assert "remove the directory" in result.err


def test_a_directory_of_images_without_labels_is_explained(command, shapes):
    assert "LABEL" in command("train", shapes / "bar", "-o", "m.npz", *NO_NETWORK).err


def test_a_model_is_only_overwritten_when_asked(command, shapes):
    Path("m.npz").write_text("precious")
    assert "--overwrite" in command("train", shapes, "-o", "m.npz", *NO_NETWORK).err
    assert Path("m.npz").read_text() == "precious"
    command("train", shapes, "-o", "m.npz", "--overwrite", *NO_NETWORK)
    assert load_model("m.npz").labels == ("bar", "beam")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--frontend none --features landmarks", "no landmarks"),
        ("--base shipped --features hog", "--base none"),
        ("--base shipped --remove wave", "cannot remove 'wave'"),
    ],
)
def test_options_that_do_not_fit_together_are_rejected(command, shapes, arguments, cause):
    result = command("train", shapes, "-o", "m.npz", *arguments.split())
    assert result.status == 1
    assert cause in result.err


def test_evaluate_counts_recall_and_false_accepts_and_draws_them(command):
    contents = {"palm": ["palm", "palm", "fist", None], "$\\wave$": ["rock", "victory"]}
    for label, poses in contents.items():
        for index, pose in enumerate(poses):
            write_picture(Path("data", label, f"{index}.png"), render_hand(pose))
    (report,) = command("evaluate", "--model", "shipped", "--json", "data", "-o", "out").records
    assert (report["recall_by_class"], report["false_accepts"]) == ({"palm": 0.5}, 0.5)
    assert {(each["source"], each["answer"]) for each in report["mistakes"]} == {
        ("data/palm/2.png", "fist"),
        ("data/palm/3.png", "none"),
        ("data/$\\wave$/1.png", "victory"),
    }
    assert cv2.imread("out/gesture-confusion.png").std() > 10
    skeleton_green = cv2.inRange(
        cv2.imread("out/gesture-mistakes.png"), (0, 220, 0), (130, 255, 130)
    )
    assert skeleton_green.any()


def test_evaluate_tests_the_bundled_model_on_its_own_gestures(command):
    write_hands(Path("data/fist"), "fist", 2)
    out = command("evaluate", "data").out
    assert "The bundled model" in out
    assert "Recall: 100.0% (2 of 2)" in out


def test_evaluate_trains_on_train_and_tests_on_test(command):
    write_shapes(Path("data/train"))
    write_picture(Path("data/test/bar/right.png"), render_shape("bar", 99))
    write_picture(Path("data/test/bar/wrong.png"), render_shape("beam", 99))
    assert command("evaluate", "--json", "data", *NO_NETWORK).records[0]["recall"] == 0.5


def test_cross_validation_never_tests_a_recording_on_itself(command):
    # Each label's recordings show different shapes: only a leak could label any frame correctly.
    write_video(Path("data/a/1.avi"), [render_shape("bar", seed) for seed in range(10)])
    write_bag(Path("data/a/2"), {"/image": [render_shape("west", seed) for seed in range(10)]})
    for seed in range(10):
        write_picture(Path(f"data/b/monday/{seed}.png"), render_shape("beam", seed))
        write_picture(Path(f"data/b/take001_{seed:03}_none.png"), render_shape("east", seed))
    (report,) = command("evaluate", "--json", "data", *NO_NETWORK).records
    assert (report["recall"], len(report["mistakes"])) == (0, 40)


def test_cross_validation_names_a_gesture_that_it_cannot_test(command, shapes):
    write_video(shapes / "west" / "only.avi", [render_shape("west", seed) for seed in range(5)])
    result = command("evaluate", "--json", shapes, *NO_NETWORK)
    assert list(result.records[0]["recall_by_class"]) == ["bar", "beam"]
    assert "only one recording; record it again (1):\n  west" in result.err


def test_cross_validation_of_single_recordings_is_rejected(command, shapes):
    result = command("evaluate", "--sequence", shapes, *NO_NETWORK)
    assert result.status == 1
    assert "two recordings" in result.err


def test_the_three_commands_import_no_ros(shapes, tmp_path):
    script = f"""
import sys
sys.modules["rclpy"] = sys.modules["ai_edge_litert"] = None
from gesture_hri.cli.main import main
data, model = sys.argv[1:]
assert main(["train", data, "-o", model, *{NO_NETWORK}]) == 0
assert main(["predict", "--model", model, data]) == 0
assert main(["evaluate", "--model", model, data, "-o", data]) == 0
assert not [name for name in sys.modules if name.startswith("gesture_hri.nodes")]
"""
    subprocess.run([sys.executable, "-c", script, shapes, tmp_path / "m.npz"], check=True, cwd=ROOT)


def test_train_removes_a_gesture_without_a_data_directory(command):
    result = command("train", "-o", "m.npz", "--base", "shipped", "--remove", "victory")
    assert (result.status, result.err) == (0, "")
    assert load_model("m.npz").labels == BUNDLED_LABELS[:-1]
    assert "DATA" in command("train", "-o", "other.npz").err


def test_train_warns_of_a_model_that_cannot_drive(command, shapes):
    result = command("train", shapes, "-o", "m.npz", *NO_NETWORK)
    assert result.status == 0
    assert "cannot drive" in result.err


def test_train_rejects_the_palm_pose_under_another_label(command):
    write_hands(Path("data/wave"), "palm")
    result = command("train", "data", "-o", "m.npz", "--base", "shipped")
    assert (result.status, Path("m.npz").exists()) == (1, False)
    assert "'wave' show the pose of 'palm'" in result.err


def test_evaluate_reports_each_data_set(command, shapes):
    command("train", shapes, "-o", "m.npz", *NO_NETWORK)
    write_picture(Path("other/bar/0.png"), render_shape("beam", 99))
    records = command("evaluate", "--model", "m.npz", "--json", shapes, "other").records
    assert [(each["data"], each["recall"]) for each in records] == [(str(shapes), 1), ("other", 0)]
    assert len(list(Path().glob("gesture-*-[12].png"))) == 4


def test_evaluate_names_the_plot_and_leaves_none_on_a_full_disk(command, shapes, monkeypatch):
    def raise_disk_full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", raise_disk_full)
    result = command("evaluate", shapes, "-o", "out", *NO_NETWORK)
    assert (result.status, list(Path("out").iterdir())) == (1, [])
    assert "out/gesture-confusion.png: No space left" in result.err


def test_info_lists_the_format_the_terms_and_each_button_and_command(command):
    command("train", "-o", "m.npz", "--base", "shipped", "--remove", "thumb_down")
    lines = [" ".join(line.split()) for line in command("info", "m.npz").out.splitlines()]
    assert {"Format: version 2", "Front end: learned", "fist button 6 stop"} <= set(lines)
    assert any(line.startswith("thumb_up button 1 forward") for line in lines)
    assert any("HaGRID" in line for line in lines)
    assert "version 1" in command("info", ROOT / "test/models/v1-hog-l12.npz").out


def test_arm_poses_are_trained_into_a_part_and_evaluated(command, data):
    for split, count in (("train", 5), ("test", 3)):
        Path(split, "photo").mkdir(parents=True)
        for path in list_images(data / "bodies" / split / "photo")[::4][:count]:
            Path(split, "photo", path.name).symlink_to(path)
    assert command("train", "train", "--people", "--base", "shipped", "-o", "m.npz").status == 0
    model = load_model("m.npz")
    assert (model.labels, model.parts["arms"].labels[-1]) == (BUNDLED_LABELS, "photo")
    (report,) = command("evaluate", "test", "--people", "--model", "m.npz", "--json").records
    assert report["recall"] >= 2 / 3


def test_movements_are_trained_from_clips_and_evaluated(command):
    for index, x in enumerate((0.7, 0.75, 0.8)):
        positions = [x] * 8 + [*np.linspace(x, 0.25, 10)] + [0.25] * 8
        frames = [render_hand("palm", x=each, size=0.35) for each in positions]
        write_video(Path("test" if index == 1 else "train", "next", f"{index}.avi"), frames, 20)
    write_video(Path("test/next/wall.avi"), [render_hand(None)] * 3)
    assert command("train", "train", "--movements", "-o", "m.npz").status == 0
    assert load_model("m.npz").parts["movements"].labels == ("next",)
    result = command("evaluate", "test", "--movements", "--model", "m.npz", "--json")
    assert result.records[0]["recall"] == 0.5
    assert "No movement found (1):\n  test/next/wall.avi" in result.err
