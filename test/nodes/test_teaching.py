"""`gesture-hri teach` beside running nodes. The hands are rendered: this proves wiring only."""

import json
import signal
import sys
import time

import numpy as np
import pytest
from geometry_msgs.msg import Twist
from std_msgs.msg import String

from gesture_hri.nodes.support import topics
from gesture_hri.profile.store import get_default_directory
from gesture_hri.simulation.hand import PosedHand, render
from gesture_hri.simulation.sensor import Sensor
from gesture_hri.sources.pictures import read_picture
from gesture_hri.startup.config import MAPPER
from support.fake_camera import FakeCamera, make_image_messages, render_frames
from support.media import write_video
from support.ros_harness import LONG_LABEL_TIMEOUT

SHORT_TAKE = ("--countdown", "0.2", "--seconds", "3", "--pictures", "5")
SWAY_TILTS = (*range(-15, 15, 3), *range(15, -15, -3))


def render_pose(pose, tilts=SWAY_TILTS):
    return [frame for tilt in tilts for frame in render_frames(pose, size=0.6, tilt=tilt)]


def mirror_and_rotate(frames):
    return [np.ascontiguousarray(np.rot90(frame[:, ::-1])) for frame in frames]


def start_teach(harness, *words):
    # A shell's background job would pass on an ignored SIGINT.
    command = ["env", "--default-signal", sys.executable, "-m", "gesture_hri", "teach"]
    return harness.start_process([*command, *words])


def wait_for_exit(harness, process):
    harness.wait_until(lambda: process.poll() is not None, "teach to end", timeout=90)
    return process.returncode


def test_pose_taught_from_a_topic_is_loaded_and_drives_within_the_limit(harness):
    labels, states = harness.record_values(topics.LABELS), harness.record_values(topics.STATES)
    commands = harness.record_topic("cmd_vel", Twist)
    messages = {
        pose: make_image_messages(mirror_and_rotate(render_pose(pose, tilts)))
        for pose, tilts in (("palm", (-1, 1)), ("rock", SWAY_TILTS))
    }
    camera = FakeCamera(harness, messages["rock"], rate=15)
    harness.launch_nodes(
        {MAPPER: {"max_linear": 0.12, **LONG_LABEL_TIMEOUT}}, mirror=True, rotate=90
    )
    harness.wait_until(lambda: labels.last == "unknown", "the bundled model to reject the pose")

    source = ("--image-topic", f"{harness.namespace}/camera/image_raw")
    process = start_teach(harness, "rock", *source, "--command", "forward", "--load", *SHORT_TAKE)
    assert wait_for_exit(harness, process) == 0, harness.log
    assert "mirror true, rotate 90" in harness.log
    assert f"Profile {get_default_directory(harness.namespace)} is in use" in harness.log
    harness.wait_until(lambda: labels.last == "rock", "the new label")
    assert not any(command.linear.x for command in commands)

    def is_driving():
        camera.messages = messages["palm" if states.last == "idle" else "rock"]
        return commands and commands.last.linear.x == pytest.approx(0.12)

    harness.wait_until(is_driving, "the taught gesture to drive")


def test_teach_holds_the_robot_until_ctrl_c_which_keeps_the_images_unsaved(harness):
    states, commands = harness.record_values(topics.STATES), harness.record_topic("cmd_vel", Twist)
    publisher = harness.node.create_publisher(String, topics.GESTURE, 1)

    def publish_label():
        publisher.publish(String(data="palm" if states.last == "idle" else "thumb_up"))

    harness.start_node(MAPPER)
    harness.start_repeater(publish_label)
    harness.wait_until(lambda: states.last == "driving", "the robot to drive")

    # A video substitutes for the device, and teach is not told the robot's namespace.
    video = write_video(harness.directory / "camera.avi", render_pose("rock") * 10, rate=4)
    directory = harness.directory / "profile"
    timing = ("--countdown", "0", "--seconds", "60", "--pictures", "100")
    process = start_teach(harness, "rock", "--camera", video, "--recordings", directory, *timing)
    harness.wait_for_log("Show rock")
    start_time = time.monotonic()
    harness.wait_for_log(" 3 kept")
    assert (states.last, states.get_since(start_time)) == ("idle", [])
    assert not any(command.linear.x for command in commands.get_since(start_time))

    process.send_signal(signal.SIGINT)
    assert wait_for_exit(harness, process) == 130
    assert "Traceback" not in harness.log
    assert len([read_picture(path) for path in directory.glob(".unsaved/*/rock/*")]) >= 3
    assert not (directory / "rock").exists()
    harness.wait_until(lambda: states.last == "driving", "the hold to end")


def test_teach_shares_a_mirrored_rotated_device_with_the_nodes(harness):
    frames = mirror_and_rotate(render_pose("thumb_left"))
    video = write_video(harness.directory / "camera.avi", frames * 15, rate=10)
    labels = harness.record_values(topics.LABELS)
    harness.launch_nodes(nodes="vision", camera=video, mirror=True, rotate=90)
    harness.wait_until(lambda: labels.last == "thumb_left", "the nodes to see the thumb")

    assert wait_for_exit(harness, start_teach(harness, "port", *SHORT_TAKE)) == 1, harness.log
    assert "'port' show the pose of 'thumb_left'" in harness.log


def test_movement_taught_from_a_topic_becomes_an_event(harness):
    corners, sensor = np.array([0.25 + 0.4j, 0.7 + 0.4j, 0.25 + 0.7j, 0.25 + 0.4j]), Sensor()
    path = np.interp(np.arange(27), (8, 14, 20, 26), corners)
    frames = [
        sensor.capture(render([PosedHand("palm", point.real, point.imag, size=0.3)], 320, 240))
        for point in path
    ]
    labels = harness.record_values(topics.LABELS)
    events = harness.record_topic("gesture/events", String)
    FakeCamera(harness, make_image_messages(frames), rate=15)
    harness.launch_nodes(nodes="vision")
    harness.wait_until(lambda: labels.last == "palm", "the nodes to see the hand")

    source = ("--image-topic", f"{harness.namespace}/camera/image_raw")
    process = start_teach(harness, "triangle", "--movements", *source, "--load", "--countdown", "0")
    assert wait_for_exit(harness, process) == 0, harness.log
    harness.wait_until(
        lambda: any(json.loads(event.data)["label"] == "triangle" for event in events), "its event"
    )
