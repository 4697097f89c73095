"""One set of running nodes receives every kind of camera topic in turn."""

import time

import cv2
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.qos import ReliabilityPolicy, qos_profile_sensor_data
from sensor_msgs.msg import Image
from std_srvs.srv import Trigger

from gesture_hri.faults import FaultCode
from gesture_hri.nodes.support import topics
from gesture_hri.simulation.sensor import Sensor
from gesture_hri.sources.encodings import decode_image_message
from gesture_hri.sources.pictures import list_images, read_picture
from support.camera_formats import RAW
from support.fake_camera import FakeCamera, make_image_messages, make_raw_message, render_frames
from support.fake_robot import ZERO_VELOCITY, CameraDriver, FakeRobot
from support.media import transcode_h264
from support.ros_harness import RosTestHarness

TOPIC = "camera/image_raw"


class CameraHarness(CameraDriver):
    def __init__(self, harness):
        self.recognitions = harness.record_values(topics.RECOGNITION)
        self.faults = harness.record_values(topics.CAMERA_FAULT)
        self.diagnostics = harness.record_topic(topics.DIAGNOSTICS, DiagnosticArray)
        self.robot = FakeRobot(harness)
        harness.launch_nodes(image_topic=TOPIC)
        super().__init__(harness)

    def restart_camera(self, **options):
        self.camera.unplug()
        self.wait_for_fault(FaultCode.NO_CAMERA)
        self.camera = FakeCamera(self.harness, make_image_messages(render_frames(None)), **options)
        self.recognitions.clear()

    def wait_for_label(self, messages, label):
        """Publish `messages` until one of them is recognized as `label`."""
        self.camera.messages = messages
        first_index = len(self.camera.sent) + 1

        def is_recognized():
            last = self.recognitions.last
            return last and int(last.stamp[2]) >= first_index and last.label == label

        self.harness.wait_until(is_recognized, label)

    def wait_for_fault(self, code):
        self.harness.wait_until(lambda: self.faults.last and self.faults.last.code == code, code)

    def wait_for_stop(self, code):
        self.wait_for_fault(code)
        self.robot.wait_for_velocity(ZERO_VELOCITY)

    def play(self, frames):
        """Publish `frames` unchanged, from the first; return its index."""
        messages = make_image_messages(frames)
        first_index = len(self.camera.sent)
        split = -first_index % len(messages)
        self.camera.has_noise, self.camera.messages = False, messages[split:] + messages[:split]
        return first_index

    def get_fault_codes(self, start_time):
        return {fault.code for fault in self.faults.get_since(start_time) if fault}

    def get_reliabilities(self):
        topic = f"{self.harness.namespace}/{TOPIC}"
        subscriptions = self.harness.node.get_subscriptions_info_by_topic(topic)
        return [each.qos_profile.reliability for each in subscriptions]

    def get_diagnostic_status(self):
        name = f"{self.harness.namespace}/gesture_preprocessor".lstrip("/")
        statuses = (status for report in reversed(self.diagnostics) for status in report.status)
        return next((status for status in statuses if status.name == name), DiagnosticStatus())


@pytest.fixture(scope="module")
def nodes():
    with RosTestHarness() as harness:
        yield CameraHarness(harness)


@pytest.fixture
def driver(nodes):
    nodes.camera.repeater.rate, nodes.camera.has_noise = 30, True
    nodes.wait_for_label(make_image_messages(render_frames(None)), "none")
    nodes.harness.wait_until(lambda: not nodes.faults.last)
    yield nodes
    if nodes.camera.clock is not time.time:
        nodes.restart_camera()


@pytest.fixture(scope="module")
def real_thumb(data):
    image = read_picture(list_images(data / "lab/train/up")[0])
    return cv2.resize(image, (400, 2 * round(200 * image.shape[0] / image.shape[1])))


@pytest.mark.parametrize("encoding", RAW)
def test_every_encoding_gives_same_label(driver, real_thumb, encoding):
    messages = make_image_messages([real_thumb] * 2, encoding, padding=12, big_endian=True)
    driver.wait_for_label(make_image_messages(render_frames(None)), "none")
    driver.wait_for_label(messages, "thumb_up")


def test_size_may_change_from_tiny_to_4k(driver):
    driver.wait_for_label(
        make_image_messages(render_frames("victory", 160, 120, size=0.6)), "victory"
    )
    driver.camera.repeater.rate = 2
    frames = [cv2.resize(frame, (3840, 2160)) for frame in render_frames("thumb_up", 640, 360)]
    driver.wait_for_label(make_image_messages(frames, "bayer_rggb8"), "thumb_up")


JPEG = cv2.imencode(".jpg", render_frames("palm", 160, 120)[0])[1].tobytes()


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (make_raw_message(bytes(160 * 120 * 2), "16UC1", 160, 120, 320), "depth image"),
        (make_raw_message(bytes(1000), "rgb8", 160, 120, 480), "short buffer"),
        (make_raw_message(bytes(160 * 120), "h264", 160, 120, 160), "unknown image encoding"),
        (make_raw_message(bytes(8000 * 4), "mono8", 8000, 4, 8000), "size limit"),
        (make_raw_message(JPEG.ljust(38400, b"\0"), "yuyv", 160, 120, 320), "the data is JPEG"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_frames_are_diagnosed_and_logged_once(driver, message, cause):
    driver.camera.messages = [message]
    driver.harness.wait_until(lambda: cause in driver.get_diagnostic_status().message)
    assert driver.faults.last.code == FaultCode.INVALID_FRAME
    driver.camera.has_noise = False
    driver.wait_for_label([message, *make_image_messages(render_frames("fist"))], "fist")
    log_lines = driver.harness.log.splitlines()
    assert sum(cause in line and "preprocessor]" in line for line in log_lines) == 1


def add_clock_overlay(frames):
    return [
        cv2.putText(frames[0].copy(), f"12:00:{index / 30:06.3f}", (5, 20), 0, 0.5, (0, 0, 0), 2)
        for index in range(90)
    ]


@pytest.mark.parametrize(
    "freeze",
    [
        lambda frames: frames[:1],
        lambda frames: frames[:2],
        lambda frames: frames[:4],
        add_clock_overlay,
        lambda frames: transcode_h264(frames + frames[-1:] * 90),
    ],
    ids=["one buffer", "two buffers", "four buffers", "clock overlay", "H.264"],
)
def test_frozen_camera_stops_robot_and_keeps_it_stopped(driver, freeze):
    sensor, image = Sensor(), render_frames("thumb_up")[0]
    frames = freeze([sensor.capture(image) for _ in range(4)])
    driver.drive_robot(driver.robot)
    first_index = driver.play(frames)
    driver.wait_for_stop(FaultCode.CAMERA_FROZEN)
    stop_time = time.monotonic()
    driver.harness.wait_until(lambda: int(driver.recognitions.last.stamp[2]) > first_index + 70)
    assert not driver.robot.has_moved_since(stop_time)


def test_still_image_under_noise_and_held_hand_are_not_frozen(driver, data):
    frames = [read_picture(path) for path in list_images(data / "clips/held/fist-a")]
    driver.drive_robot(driver.robot)  # Also outlasts the previous test's freeze.
    start_time, first_index = time.monotonic(), len(driver.camera.sent)
    driver.harness.wait_until(lambda: len(driver.camera.sent) > first_index + 45)
    first_index = driver.play([frame[:360, 280:] for frame in frames])
    driver.harness.wait_until(lambda: len(driver.camera.sent) > first_index + len(frames))
    assert FaultCode.CAMERA_FROZEN not in driver.get_fault_codes(start_time)
    assert "fist" in {each.label for each in driver.recognitions.get_since(start_time)}


def test_growing_delay_stops_robot(driver):
    driver.drive_robot(driver.robot)
    start_time = time.time()
    driver.camera.clock = lambda: start_time + (time.time() - start_time) / 4
    driver.wait_for_stop(FaultCode.CAMERA_LAGGING)
    driver.camera.clock = time.time
    driver.wait_for_label(make_image_messages(render_frames("fist")), "fist")


def test_frames_that_are_old_from_the_first_do_not_drive(driver):
    driver.restart_camera(clock=lambda: time.time() - 2)
    driver.wait_for_fault(FaultCode.CAMERA_LAGGING)
    driver.harness.wait_for_log("max_clock_offset")
    assert not driver.can_drive(driver.robot)


@pytest.mark.parametrize(
    "clock",
    [lambda: 0, time.monotonic, lambda: time.time() - 0.9],
    ids=["zero", "another epoch", "usb_cam's offset"],
)
def test_restarted_camera_with_other_stamps_drives(driver, clock):
    driver.restart_camera(clock=clock)
    driver.drive_robot(driver.robot)


def test_stamps_that_step_back_after_pause_recover(driver):
    camera = driver.camera
    driver.drive_robot(driver.robot)
    camera.repeater.stop()
    time.sleep(1.0)
    camera.clock = lambda: time.time() - 0.8
    camera.repeater = driver.harness.start_repeater(camera.publish)
    driver.wait_for_fault(FaultCode.CAMERA_LAGGING)
    driver.drive_robot(driver.robot)


def test_unplugged_camera_stops_robot_and_may_return_as_best_effort(driver):
    assert driver.get_reliabilities() == [ReliabilityPolicy.RELIABLE]
    driver.drive_robot(driver.robot)
    driver.restart_camera(qos=qos_profile_sensor_data)
    driver.robot.wait_for_velocity(ZERO_VELOCITY)
    driver.wait_for_label(make_image_messages(render_frames("fist")), "fist")
    driver.restart_camera()
    driver.harness.wait_until(lambda: driver.get_reliabilities() == [ReliabilityPolicy.RELIABLE])


def test_reliable_camera_loses_no_large_frame(driver):
    camera = driver.camera
    camera.repeater.stop()
    camera.messages = make_image_messages(render_frames(None, 640, 480))
    for _ in range(20):
        index = str(camera.publish())
        driver.harness.wait_until(lambda index=index: driver.recognitions.last.stamp[2] == index)
    camera.repeater = driver.harness.start_repeater(camera.publish)


def test_overload_drops_frames_without_lag(driver):
    camera, harness = driver.camera, driver.harness
    camera.repeater.stop()
    camera.messages = make_image_messages(render_frames("fist", 160, 120))
    bursts = harness.start_repeater(lambda: [camera.publish() for _ in range(100)], rate=30)
    first_index, start_time = len(camera.sent), time.monotonic()
    harness.wait_until(lambda: len(camera.sent) > first_index + 3000)
    bursts.stop()
    last_index = len(camera.sent) - 1
    harness.wait_until(lambda: driver.recognitions.last.stamp[2] == str(last_index))
    camera.repeater = harness.start_repeater(camera.publish)
    assert len(driver.recognitions.get_since(start_time)) < 1500
    # A queue would still hold many frames when the bursts end.
    assert len(driver.recognitions.get_since(camera.sent[last_index])) < 30

    def get_values():
        return {pair.key: pair.value for pair in driver.get_diagnostic_status().values}

    harness.wait_until(lambda: float(get_values().get("dropped frames", 0)) > 1000)
    assert get_values()["camera"].endswith(TOPIC)


def test_overlay_has_camera_header_and_is_drawn_only_while_subscribed(driver):
    harness = driver.harness

    def count_subscribers():
        return harness.node.count_subscribers(f"{harness.namespace}/{topics.RECOGNITION.name}")

    frames = render_frames("fist")
    driver.wait_for_label(make_image_messages(frames), "fist")
    initial_count = count_subscribers()
    raw, annotated = (harness.record_topic(topic, Image) for topic in (topics.FRAME, topics.IMAGE))
    harness.wait_until(lambda: raw and len(annotated) > 3 and count_subscribers() > initial_count)
    assert cv2.absdiff(decode_image_message(raw.last), frames[0]).max() < 30
    is_drawn = np.max(cv2.absdiff(decode_image_message(annotated.last), frames[0]), axis=2) > 60
    assert is_drawn[60:180, 100:220].sum() > 100
    assert int(annotated.last.header.frame_id) < len(driver.camera.sent)
    for recording in raw, annotated:
        harness.node.destroy_subscription(recording.subscription)
    harness.wait_until(lambda: count_subscribers() == initial_count)


def test_learned_front_end_has_no_background_to_learn(driver):
    response = driver.harness.call_service(Trigger, topics.LEARN_BACKGROUND)
    assert not response.success
    assert "silhouette" in response.message
