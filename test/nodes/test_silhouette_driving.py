"""The three real nodes with the silhouette front end, from real hand shapes to the robot."""

import time

import pytest
from geometry_msgs.msg import Twist
from std_srvs.srv import Trigger

from gesture_hri.nodes.support.topics import CAMERA_FAULT, LABELS, LEARN_BACKGROUND, STATES
from gesture_hri.recognition.model_config import ModelConfig
from gesture_hri.simulation.robot import Robot
from gesture_hri.simulation.sensor import Sensor
from gesture_hri.startup.config import MAPPER, PREPROCESSOR
from gesture_hri.training.model_file import save_model
from gesture_hri.training.trainer import train_model
from gesture_hri.vision.detector import Detector
from gesture_hri.vision.silhouette import CHANGED
from support.fake_camera import FakeCamera, make_image_messages
from support.silhouettes import REGION, load_empty_room, load_silhouette, overlay_glove

COMMANDS = {"gestures.fist.linear.x": 0.15, "gestures.swing.angular.z": 0.6}


@pytest.fixture
def model(data, tmp_path):
    detect_image = Detector("silhouette").detect_image
    examples = {
        label: [
            detect_image(load_silhouette(data, "train", label, n)).hands[0]
            for n in range(0, 1000, 15)
        ]
        for label in ("palm", "fist", "swing")
    }
    save_model(
        train_model(examples, ModelConfig("silhouette", "hog")), tmp_path / "silhouettes.npz"
    )
    return tmp_path / "silhouettes.npz"


def test_silhouettes_drive_the_robot_and_a_lighting_change_stops_it(harness, data, model):
    room, sensor, robot = load_empty_room(data), Sensor(), Robot()

    def make_messages(label=None, dimming=1):
        """Return messages of four consecutive test shapes, or the empty room."""
        shapes = [load_silhouette(data, "test", label, n) for n in range(4)] if label else []
        frames = [overlay_glove(room, shape) for shape in shapes] or [room, room]
        return make_image_messages([sensor.capture(frame // dimming).copy() for frame in frames])

    def apply_twist(twist):
        robot.command(twist.linear.x, twist.angular.z, time.monotonic())

    def show_until(messages, condition, description):
        camera.messages = messages
        harness.wait_until(condition, description)

    def command_until(messages, condition, description):
        def resend_and_check():
            # On a busy machine one late label ends control, and the operator takes it again.
            camera.messages = palm if states.last == "idle" else messages
            return condition()

        harness.wait_until(resend_and_check, description)

    def is_background_learned():
        return len(labels) > 10 and not faults.last

    palm, fist, swing = make_messages("palm"), make_messages("fist"), make_messages("swing")
    dark_swing, dark_room, dark_palm = (
        make_messages("swing", 2),
        make_messages(None, 2),
        make_messages("palm", 2),
    )
    harness.node.create_subscription(Twist, "cmd_vel", apply_twist, 10)
    labels, states, faults = (
        harness.record_values(LABELS),
        harness.record_values(STATES),
        harness.record_values(CAMERA_FAULT),
    )
    camera = FakeCamera(harness, make_messages(), rate=20)
    harness.launch_nodes({MAPPER: COMMANDS, PREPROCESSOR: {"region": list(REGION)}}, model=model)
    harness.wait_until(is_background_learned, "the background")
    assert set(labels) == {"none"}

    show_until(palm, lambda: states.last == "engaged", "the palm to take control")
    assert (robot.x, robot.heading) == (0, 0)
    command_until(fist, lambda: robot.x > 0.05, "the robot to drive forward")
    assert robot.heading == 0
    show_until(palm, lambda: robot.linear == 0, "the palm to stop it")
    command_until(swing, lambda: robot.heading > 0.2, "the robot to turn left")
    show_until(dark_swing, lambda: robot.angular == 0, "the switched light to stop it")
    harness.wait_until(lambda: faults.last == CHANGED and labels.last == "none", "the reason")

    labels.clear()
    show_until(dark_room, lambda: len(labels) > 5, "the hand to leave")
    assert harness.call_service(Trigger, LEARN_BACKGROUND).success
    harness.wait_until(is_background_learned, "the new background")
    show_until(dark_palm, lambda: labels.last == "palm", "a palm in the new light")
