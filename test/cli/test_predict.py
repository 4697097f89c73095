import json
import subprocess
import sys
from pathlib import Path

import cv2
import pytest

from gesture_hri.cli import predict_inputs
from gesture_hri.cli.main import main
from gesture_hri.simulation.hand import PosedHand, render
from gesture_hri.simulation.sensor import Sensor
from gesture_hri.sources.videos import open_video_writer

EXAMPLES = Path(__file__).parents[2] / "examples"
POSES = ["fist"] * 20 + [None] * 25 + ["victory"] * 20


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    path, sensor = tmp_path_factory.mktemp("predict") / "gestures.mp4", Sensor(seed=0)
    images = {pose: render([PosedHand(pose)] if pose else [], 320, 240) for pose in set(POSES)}
    with open_video_writer(path, 30) as write_frame:
        for pose in POSES:
            write_frame(sensor.capture(images[pose]))
    return path


def test_json_has_hands_and_one_start_and_end_per_showing(video, capsys):
    assert main(["predict", str(video), str(video), "--json"]) == 0
    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    events = [(event["label"], event["phase"]) for line in lines for event in line["events"]]
    showings = [(label, phase) for label in ("fist", "victory") for phase in ("start", "end")]
    assert events == showings * 2
    last = lines[-1]
    assert (last["time"], last["people"]) == (pytest.approx(64 / 30, abs=0.01), [])
    assert [hand["label"] for hand in last["hands"]] == ["victory"]


def test_annotate_writes_every_frame_and_never_overwrites_by_default(video, tmp_path, capsys):
    output = tmp_path / "annotated.mp4"
    command = ["predict", str(video), "--annotate", str(output)]
    assert main(command) == 0
    original, annotated = cv2.VideoCapture(str(video)), cv2.VideoCapture(str(output))
    assert annotated.get(cv2.CAP_PROP_FRAME_COUNT) == len(POSES)
    assert cv2.absdiff(original.read()[1], annotated.read()[1]).max() > 100
    assert main(command) == 1
    assert "--overwrite" in capsys.readouterr().err


def test_live_camera_is_labeled_until_its_frames_stop(video, monkeypatch, capsys):
    monkeypatch.setattr(predict_inputs, "CAMERA_TIMEOUT_S", 2.0)
    monkeypatch.setattr("gesture_hri.cli.predict.is_camera", lambda _: True)  # Plays in real time.
    assert main(["predict", str(video)]) == 1
    output = capsys.readouterr()
    assert output.out.splitlines()[-1].startswith("victory")
    assert "has ended" in output.err


def test_missing_camera_is_named(monkeypatch, capsys):
    monkeypatch.setattr(predict_inputs, "CAMERA_TIMEOUT_S", 0.5)
    assert main(["predict", "987"]) == 1
    assert "/dev/video987" in capsys.readouterr().err


def test_opencv_example_prints_each_gesture_once(video):
    command = [sys.executable, EXAMPLES / "print_gestures.py", video]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert [line.split()[-1] for line in output.splitlines()] == ["fist", "victory"]
