"""The topics for applications, from the vision nodes alone."""

import json
import sys
from pathlib import Path

import pytest
from geometry_msgs.msg import PointStamped, PoseStamped
from std_msgs.msg import String
from visualization_msgs.msg import Marker, MarkerArray

from gesture_hri.control.state import State
from gesture_hri.nodes.support import topics
from support.fake_camera import FakeCamera, make_image_messages, render_frames
from support.ros_harness import RosTestHarness

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def vision():
    with RosTestHarness() as harness:
        harness.launch_nodes(nodes="vision", image_topic="camera/image_raw")
        harness.labels = harness.record_values(topics.LABELS)
        harness.camera = FakeCamera(harness, make_image_messages(render_frames(None)))
        yield harness


def show_pose(harness, pose, frame_count=30):
    harness.camera.messages = make_image_messages(render_frames(pose))
    expected = [pose or "none"] * frame_count
    harness.wait_until(lambda: harness.labels[-frame_count:] == expected, f"the label {pose}")


def start_example(harness, name, input_topic):
    subscriber_count = harness.node.count_subscribers(input_topic)
    harness.start_process(
        [sys.executable, EXAMPLES / name, "--ros-args", "-r", f"__ns:={harness.namespace}"]
    )
    harness.wait_until(lambda: harness.node.count_subscribers(input_topic) > subscriber_count, name)


def test_scene_markers_and_operator_describe_the_hand(vision):
    scenes, markers = (
        vision.record_topic(topics.SCENE, String),
        vision.record_topic(topics.MARKERS, MarkerArray),
    )
    positions = vision.record_topic(topics.OPERATOR, PointStamped)
    show_pose(vision, "victory")
    vision.wait_until(lambda: positions and markers and scenes and "victory" in scenes.last.data)
    scene = json.loads(scenes.last.data)
    assert (scene["width"], scene["height"], scene["people"]) == (320, 240, [])
    assert scene["stamp"]["sec"] > 0 and scene["frame_id"].isdigit()
    (hand,) = scene["hands"]
    assert (hand["label"], hand["handedness"], len(hand["landmarks"])) == ("victory", "right", 21)
    _, skeleton, label = markers.last.markers
    assert (skeleton.type, label.text) == (Marker.LINE_LIST, "victory")
    assert 0.2 < positions.last.point.z < 1
    assert skeleton.points[0].z == pytest.approx(positions.last.point.z, rel=0.2)


def test_each_showing_gives_one_start_and_one_end(vision):
    show_pose(vision, None)
    events = vision.record_values(topics.EVENTS)
    start_example(vision, "count_gestures.py", topics.EVENTS.name)

    def has_counted_a_showing():
        for pose in ("point", None):
            show_pose(vision, pose)
        return "point number" in vision.log

    vision.wait_until(has_counted_a_showing, "the example to connect")
    vision.wait_until(lambda: events.last.phase == "end")
    events.clear()
    for pose in ("fist", None, "fist", None):
        show_pose(vision, pose)
    vision.wait_until(lambda: len(events) >= 4, "the events")
    assert [(event.label, event.phase) for event in events] == [
        ("fist", "start"),
        ("fist", "end"),
    ] * 2
    vision.wait_for_log("fist number 2")
    assert "fist number 3" not in vision.log


def test_showing_ends_when_the_frames_stop(harness):
    harness.launch_nodes(nodes="vision", image_topic="camera/image_raw")
    events = harness.record_values(topics.EVENTS)
    harness.wait_until(lambda: harness.node.count_publishers(topics.EVENTS.name))
    camera = FakeCamera(harness, make_image_messages(render_frames("fist")))
    harness.wait_until(lambda: events and events.last.phase == "start", "the start")
    camera.unplug()
    harness.wait_until(lambda: events.last.phase == "end", "the end")


def test_nav2_example_relays_the_position_only_while_somebody_has_control(harness):
    states = topics.STATES.create_publisher(harness.node)
    states.publish(State.IDLE)
    positions, position = (
        harness.node.create_publisher(PointStamped, topics.OPERATOR, 1),
        PointStamped(),
    )
    position.point.z = 3.0
    harness.start_repeater(lambda: positions.publish(position))
    goals = harness.record_topic("goal_update", PoseStamped)
    start_example(harness, "follow_with_nav2.py", topics.OPERATOR)
    assert not goals
    states.publish(State.ENGAGED)
    assert harness.wait_until(lambda: goals.last, "a goal").pose.position.z == 3.0
