"""Camera frames through the three nodes, to /gesture and /cmd_vel."""

import signal
import time

import cv2
import pytest
from sensor_msgs.msg import Joy

from gesture_hri.nodes.support import topics
from gesture_hri.recognition.model_config import ModelConfig
from gesture_hri.simulation.sensor import Sensor
from gesture_hri.sources.pictures import list_images, read_picture
from gesture_hri.startup.config import PREPROCESSOR, RECOGNIZER
from gesture_hri.training.model_file import save_model, shipped_model
from gesture_hri.training.trainer import train_model
from gesture_hri.vision.detector import Detector
from support.fake_camera import make_image_messages, render_frames
from support.fake_robot import FORWARD, ZERO_VELOCITY, CameraDriver, FakeRobot
from support.ros_harness import RosTestHarness

LAB = {
    "palm": "palm",
    "thumb_up": "up",
    "thumb_down": "down",
    "thumb_left": "left",
    "thumb_right": "right",
    "point": "take_off",
    "fist": "emergency",
    "victory": "closer",
}


def make_noisy_messages(frame):
    sensor = Sensor(seed=0)
    return make_image_messages([sensor.capture(frame).copy() for _ in range(2)])


def center_hand(image):
    """Photos of separate takes pass for one hand changing pose only with the hand in one place."""
    wrist, knuckle = Detector("learned").detect_image(image).hands[0].landmarks[[0, 9], :2]
    x, y = ((wrist + knuckle) / 2).tolist()
    warp = cv2.getRotationMatrix2D((x, y), 0, 55 / cv2.norm(knuckle - wrist))
    warp[:, 2] += (160 - x, 130 - y)
    return cv2.warpAffine(image, warp, (320, 240), borderMode=cv2.BORDER_REPLICATE)


@pytest.fixture(scope="module")
def nodes():
    with RosTestHarness() as harness:
        harness.launch_nodes(steering=True)
        harness.labels, harness.robot = harness.record_values(topics.LABELS), FakeRobot(harness)
        harness.driver = CameraDriver(harness)
        yield harness


def reset_to_idle(harness):
    """Back to idle, with no hand in view."""
    harness.driver.show_label("none")
    harness.driver.set_enabled(False)
    harness.driver.set_enabled(True)
    harness.driver.wait_for_state("idle")
    harness.wait_until(lambda: harness.labels.last == "none")


@pytest.fixture
def world(nodes):
    reset_to_idle(nodes)
    return nodes, nodes.robot, nodes.driver


@pytest.fixture(scope="module")
def images(data):
    directories = {label: data / "lab" / "test" / name for label, name in LAB.items()}
    return {
        label: read_picture(list_images(directory)[0]) for label, directory in directories.items()
    }


@pytest.mark.parametrize("label", LAB)
def test_a_real_frame_gives_its_label(world, images, label):
    harness, _, driver = world
    driver.camera.messages = make_noisy_messages(images[label])
    harness.wait_until(lambda: harness.labels[-3:] == [label] * 3, label)


@pytest.mark.parametrize(
    ("label", "velocity"),
    [
        ("thumb_up", FORWARD),
        ("thumb_down", (-0.1, 0, 0)),
        ("thumb_left", (0, 0, 0.6)),
        ("thumb_right", (0, 0, -0.6)),
    ],
)
def test_a_real_palm_and_then_a_motion_gesture_give_its_command(world, images, label, velocity):
    _, robot, driver = world
    frames = {"palm": center_hand(images["palm"]), label: center_hand(images[label])}
    with driver.use_messages({name: make_noisy_messages(frame) for name, frame in frames.items()}):
        driver.drive_robot(robot, label, velocity)
        driver.show_label("palm")
        robot.wait_for_velocity(ZERO_VELOCITY)


def test_joy_has_the_header_and_one_button_per_label_and_is_zero_unless_driving(world):
    harness, robot, driver = world
    joys, model = harness.record_topic(topics.JOY, Joy), harness.record_values(topics.MODEL)
    driver.show_label("thumb_up")
    harness.wait_until(lambda: model and len(joys) > 10 and harness.labels.last == "thumb_up")
    assert not any(any(joy.buttons) or any(joy.axes) for joy in joys)

    driver.drive_robot(robot)
    joy = harness.wait_until(lambda: any(joys.last.buttons) and joys.last)
    assert list(joy.buttons) == [label == "thumb_up" for label in model.last.labels]
    assert joy.header.stamp.sec > 0 and joy.header.frame_id.isdigit()
    driver.show_label("palm")
    harness.wait_until(lambda: not any(joys.last.buttons), "zeros")


def test_a_raised_and_tilted_finger_steers_the_robot_and_the_joy_axes(world):
    harness, robot, driver = world
    joys, statuses = harness.record_topic(topics.JOY, Joy), harness.record_values(topics.STATUS)

    def is_steering_a_left_arc():
        driver.show_until("point", lambda: statuses and statuses.last.stick, "the neutral point")
        for step in (1, 2, 3, 4, 5, 5, 5):
            driver.camera.messages = make_image_messages(
                render_frames("point", y=0.5 - 0.03 * step, tilt=-5 * step)
            )
            time.sleep(0.07)
        forward, _, turn = robot.velocity or ZERO_VELOCITY
        return forward > 0 and turn > 0 and joys and min(joys.last.axes) > 0

    harness.wait_until(is_steering_a_left_arc)


@pytest.mark.parametrize("node", [PREPROCESSOR, RECOGNIZER])
def test_a_suspended_node_stops_the_robot_and_its_return_does_not_restart_it(world, node):
    harness, robot, driver = world
    driver.drive_robot(robot)
    process = harness.supervisor.processes[node]
    process.send_signal(signal.SIGSTOP)
    try:
        robot.wait_for_velocity(ZERO_VELOCITY)
    finally:
        process.send_signal(signal.SIGCONT)
    resume_time = time.monotonic()
    harness.wait_until(lambda: harness.labels.get_since(resume_time).count("thumb_up") > 10)
    assert not robot.has_moved_since(resume_time)


@pytest.mark.parametrize("node", [PREPROCESSOR, RECOGNIZER])
def test_a_killed_node_stops_the_robot_and_is_restarted(world, node):
    harness, robot, driver = world
    driver.drive_robot(robot)
    harness.supervisor.processes[node].kill()
    robot.wait_for_velocity(ZERO_VELOCITY)
    driver.wait_for_state("idle")
    harness.supervisor.poll()
    driver.drive_robot(robot)


def test_a_camera_that_stops_stops_the_robot(world):
    _, robot, driver = world
    driver.drive_robot(robot)
    with driver.unplug_camera():
        robot.wait_for_velocity(ZERO_VELOCITY)
        driver.wait_for_state("idle")


def test_a_frozen_camera_stops_the_robot_and_is_named(world):
    harness, robot, driver = world
    driver.drive_robot(robot)
    driver.camera.messages = driver.camera.messages[:1]
    robot.wait_for_velocity(ZERO_VELOCITY)
    harness.wait_for_log("Not moving: the camera is frozen")


def test_switching_the_model_stops_the_robot_and_ends_control(world):
    harness, robot, driver = world
    models, path = harness.record_values(topics.MODEL), str(shipped_model("pca_lvq"))
    driver.drive_robot(robot)
    assert harness.set_parameters(RECOGNIZER, model=path).successful
    driver.wait_for_state("idle")
    robot.wait_for_velocity(ZERO_VELOCITY)
    harness.wait_until(lambda: models and models.last.path == path, "the new model")
    driver.drive_robot(robot)


def test_a_bad_file_or_another_front_end_keeps_the_old_model(world):
    harness, robot, driver = world
    truncated, foreign = harness.directory / "truncated.npz", harness.directory / "foreign.npz"
    truncated.write_bytes(shipped_model().read_bytes()[:1000])
    detector = Detector("none")
    examples = {
        label: [detector.detect_image(frame).hands[0] for frame in render_frames(label)]
        for label in ("palm", "fist")
    }
    save_model(train_model(examples, ModelConfig(frontend="none", features="hog")), foreign)
    for path, expected in ((truncated, "truncated.npz"), (foreign, "front end")):
        result = harness.set_parameters(RECOGNIZER, model=str(path))
        assert not result.successful
        assert expected in result.reason
    driver.drive_robot(robot)
