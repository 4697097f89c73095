import subprocess
import sys

from PIL import Image

from gesture_hri.simulation.hand import render
from gesture_hri.simulation.hand_scenario import REST_HAND
from gesture_hri.simulation.performer import Performer, PoseTarget
from gesture_hri.simulation.sensor import Sensor
from support.media import write_video


def run_demo(directory, *arguments):
    command = [sys.executable, "-m", "gesture_hri", "demo", *arguments]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True, timeout=180)


def test_rendered_hand_completes_course_and_slalom(tmp_path):
    result = run_demo(tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "drove the course and its 3 cones" in result.stdout
    for label in ("thumb_up", "thumb_left", "thumb_down", "thumb_right", "point"):
        assert f"{label:<14}driving" in result.stdout
    assert f"{'swipe_left':<14}event" in result.stdout
    with Image.open(tmp_path / "gesture_hri_demo.gif") as animation:
        assert animation.n_frames > 100


def test_reversed_mapping_fails_demo(tmp_path):
    (tmp_path / "reversed.yaml").write_text(
        "gesture_mapper: {ros__parameters: {gestures: {thumb_up: {linear: {x: -0.2}}}}}"
    )
    result = run_demo(tmp_path, "--params-file", "reversed.yaml")
    assert result.returncode == 1
    assert 'at "Thumb up: forward", the robot moved -0.' in result.stderr


def test_video_drives_robot_and_ends_demo(tmp_path):
    performer, sensor, frames = Performer(REST_HAND), Sensor(), []
    # A stall of the test machine ends control, so the video takes it three times.
    for index, pose in enumerate((["palm"] * 25 + ["thumb_up"] * 25) * 3):
        hands = performer.perform(PoseTarget(pose), index / 20)
        frames.append(sensor.capture(render(hands, 320, 240)))
    write_video(tmp_path / "a.avi", frames, rate=20)
    result = run_demo(tmp_path, "--camera", "a.avi", "-o", "new/own.gif")
    assert result.returncode == 0, result.stdout + result.stderr
    assert float(result.stdout.rpartition("ended at (")[2].split(",")[0]) > 0.03, result.stdout
    assert (tmp_path / "new" / "own.gif").is_file()


def test_missing_camera_error_names_source(tmp_path):
    result = run_demo(tmp_path, "--camera", "absent.mp4")
    assert result.returncode == 1
    assert "absent.mp4" in result.stderr
    assert "Traceback" not in result.stderr


def test_robot_follows_operator_and_not_passer_by(tmp_path):
    result = run_demo(tmp_path, "--follow")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "The robot followed only the operator" in result.stdout
    with Image.open(tmp_path / "gesture_hri_demo.gif") as animation:
        assert animation.n_frames > 100
