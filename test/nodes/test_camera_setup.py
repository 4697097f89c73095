"""The preprocessor's parameters, and its selection of a camera."""

import os
import shutil
import signal
import socket
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from rclpy.qos import qos_profile_sensor_data
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image
from std_srvs.srv import Trigger

from gesture_hri import drawing
from gesture_hri.faults import FaultCode
from gesture_hri.nodes.support import messages, topics
from gesture_hri.sources.encodings import decode_image_message
from gesture_hri.sources.pictures import list_images, read_picture
from support.fake_camera import (
    FakeCamera,
    make_compressed_message,
    make_compressed_messages,
    make_image_messages,
    make_raw_message,
    render_frames,
)
from support.media import write_video

SMALL_FRAMES = render_frames(None, 160, 120)
DEPTH_MESSAGES = [make_raw_message(bytes(8), "16UC1", 2, 2, 4)]


def start_preprocessor(harness, frontend="none", **parameters):
    """Start only the preprocessor; the test publishes the model instead of a recognizer."""
    model = messages.ModelInfo(["fist"], frontend, True, "")
    topics.MODEL.create_publisher(harness.node).publish(model)
    return harness.start_node("gesture_preprocessor", **parameters)


def test_late_compressed_mirrored_rotated_camera_gives_correct_labels(harness):
    def render_rotated(pose):
        return [np.ascontiguousarray(np.rot90(frame[:, ::-1])) for frame in render_frames(pose)]

    labels = harness.record_values(topics.LABELS)
    harness.launch_nodes(nodes="vision", mirror=True, rotate=90)
    harness.wait_for_log("no camera: no color image topic")
    jpeg_messages = make_compressed_messages(render_rotated("thumb_left"))
    camera = FakeCamera(harness, jpeg_messages, "image_raw/compressed")
    harness.wait_until(lambda: labels.last == "thumb_left")
    camera.messages = [make_compressed_message(camera.messages[0].data[:900], "jpeg")]
    harness.wait_for_log("corrupt image")
    camera.messages = make_compressed_messages(render_rotated("thumb_right"), "png")
    harness.wait_until(lambda: labels.last == "thumb_right")


def test_auto_lists_color_cameras_then_selects_only_one_and_keeps_it(harness):
    raw_messages, namespace = make_image_messages(SMALL_FRAMES), harness.namespace
    FakeCamera(harness, DEPTH_MESSAGES, "oak/stereo/image_raw")
    FakeCamera(harness, DEPTH_MESSAGES, "range/image_raw")
    FakeCamera(harness, make_compressed_messages(SMALL_FRAMES), "oak/rgb/image_raw/compressed")
    front = FakeCamera(harness, raw_messages, "oak/rgb/image_raw")
    back = FakeCamera(harness, raw_messages, "back/image_raw")
    faults = harness.record_values(topics.CAMERA_FAULT)
    start_preprocessor(harness)
    expected = f"one of {namespace}/back/image_raw, {namespace}/oak/rgb/image_raw\n"
    harness.wait_for_log(expected)
    harness.wait_until(lambda: faults.last and faults.last.code == FaultCode.MULTIPLE_CAMERAS)
    harness.wait_until(lambda: not front.has_subscribers)
    back.unplug()
    harness.wait_for_log(f"watching {namespace}/oak/rgb/image_raw at 160x120")
    back = FakeCamera(harness, raw_messages, "back/image_raw")
    front.unplug()
    harness.wait_for_log(f"watching {namespace}/oak/rgb/image_raw/compressed at 160x120")
    assert not back.has_subscribers


def test_auto_switches_to_compressed_topic_on_loss_and_returns_if_it_fails(harness, monkeypatch):
    monkeypatch.setenv("FASTDDS_BUILTIN_TRANSPORTS", "DEFAULT")  # Keeps the lossy shared memory.
    frames = render_frames(None, 640, 480)
    raw = FakeCamera(
        harness, make_image_messages(frames), "camera1/image_raw", qos_profile_sensor_data
    )
    # The name that usb_cam's launch file gives it.
    compressed = FakeCamera(harness, make_compressed_messages(frames), "camera1/image_compressed")
    received = harness.record_values(topics.DETECTIONS)
    process = start_preprocessor(harness)
    harness.wait_until(lambda: received)

    def lose_frames():
        """Fast DDS loses them by itself, but not on every machine."""
        process.send_signal(signal.SIGSTOP)
        time.sleep(0.2)
        process.send_signal(signal.SIGCONT)
        time.sleep(0.1)

    harness.wait_until(lambda: lose_frames() or "switching" in harness.log)
    count = len(received)
    harness.wait_until(lambda: len(received) > count + 20 and not raw.has_subscribers)
    compressed.messages = [make_compressed_message(b"", "nv21; jpeg compressed ")]
    harness.wait_until(lambda: raw.has_subscribers)
    compressed.unplug()
    harness.wait_until(lambda: lose_frames() or "camera.xml" in harness.log)
    raw.messages = make_image_messages(SMALL_FRAMES)
    harness.wait_until(lambda: received.last.detections.image_size == (160, 120))


def test_best_effort_vga_camera_needs_no_profile(harness):
    if int(Path("/proc/sys/net/core/rmem_max").read_text()) < 4 * 1024 * 1024:
        pytest.skip("net.core.rmem_max is too small for whole frames")
    vga_messages = make_image_messages(render_frames(None, 640, 480))
    camera = FakeCamera(harness, vga_messages, "image", qos_profile_sensor_data)
    received = harness.record_values(topics.DETECTIONS)
    process = start_preprocessor(harness)
    harness.wait_until(lambda: received)
    camera.repeater.stop()
    for _ in range(10):
        # In shared memory, a frame that the subscriber does not read at once is overwritten.
        process.send_signal(signal.SIGSTOP)
        index = str(camera.publish())
        process.send_signal(signal.SIGCONT)
        harness.wait_until(lambda index=index: received.last.stamp[2] == index)


def test_auto_stays_on_raw_topic_after_pause_if_compressed_messages_are_empty(harness):
    raw = FakeCamera(harness, make_image_messages(SMALL_FRAMES, "nv21"), "image_raw")
    empty_messages = [make_compressed_message(b"", "jpeg")]
    compressed = FakeCamera(harness, empty_messages, "image_raw/compressed")
    received = harness.record_values(topics.DETECTIONS)
    start_preprocessor(harness)
    harness.wait_until(lambda: received)
    raw.repeater.stop()
    harness.wait_until(lambda: compressed.has_subscribers)
    count = len(received)
    harness.start_repeater(raw.publish)
    harness.wait_until(lambda: len(received) > count + 10 and not compressed.has_subscribers)
    assert "switching" not in harness.log


# In its own process, because Fast DDS keeps ROS_DISCOVERY_SERVER for the life of a process.
# The topic's name suggests the other message type.
CLIENT_CAMERA_CODE = """
import sys, rclpy
from sensor_msgs.msg import CompressedImage
from gesture_hri.nodes.support import messages, topics
rclpy.init()
node = rclpy.create_node("camera", namespace=sys.argv[1])
topics.MODEL.create_publisher(node).publish(messages.ModelInfo(["fist"], "none", True, ""))
publisher = node.create_publisher(CompressedImage, "image", 1)
message = CompressedImage(data=b"P5 16 12 255 " + bytes(192))
node.create_timer(0.1, lambda: publisher.publish(message))
rclpy.spin(node)
"""
PLAIN_CLIENT_PATCH = """
from gesture_hri.nodes.support import camera_tuning
camera_tuning.configure_camera_process = lambda: None
"""


@pytest.mark.parametrize(
    ("image_topic", "patch"), [("auto", ""), ("image", PLAIN_CLIENT_PATCH)], ids=["auto", "named"]
)
def test_camera_is_found_under_discovery_server(harness, monkeypatch, image_topic, patch):
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    # The two forms are those of Fast DDS 2 and 3; each version exits on the other's.
    server = shutil.which("fast-discovery-server", path=f"{sys.prefix}/bin:{os.environ['PATH']}")
    for arguments in ["-i", "0"], ["42"]:
        harness.start_process([server, *arguments, "-l", "127.0.0.1", "-p", str(port)])
    monkeypatch.setenv("ROS_DISCOVERY_SERVER", f"127.0.0.1:{port}")
    monkeypatch.setenv("ROS_SUPER_CLIENT", "False")
    harness.start_process([sys.executable, "-c", CLIENT_CAMERA_CODE, harness.namespace])
    harness.start_patched("gesture_preprocessor", patch, image_topic=image_topic)
    harness.wait_for_log(f"watching {harness.namespace}/image at 16x12")
    assert not harness.node.count_publishers(f"{harness.namespace}/image")


def test_slow_simulator_may_send_identical_frames_and_jump_its_clock(harness):
    start_time, offsets = time.monotonic(), {"camera": 100, "clock": 100}

    def get_time(name):
        return offsets[name] + (time.monotonic() - start_time) / 10

    publisher = harness.node.create_publisher(Clock, "/clock", 1)
    harness.start_repeater(
        lambda: publisher.publish(Clock(clock=Time(seconds=get_time("clock")).to_msg()))
    )
    received = harness.record_values(topics.DETECTIONS)
    still = make_image_messages(render_frames("fist")[:1])
    camera = FakeCamera(harness, still, "image", clock=lambda: get_time("camera"))
    start_preprocessor(harness, image_topic="image", allow_still_frames=True, use_sim_time=True)
    harness.wait_until(lambda: received and received.times[-1] - received.times[0] > 0.9)
    assert all(message.detections.hands for message in received)
    for name in offsets:  # The stamps jump before /clock does.
        offsets[name] += 30
        time.sleep(0.2)
    first_index = len(camera.sent) + 15
    harness.wait_until(lambda: int(received.last.stamp[2]) > first_index)
    harness.wait_until(lambda: not received.last.detections.fault, timeout=10)


def test_intrinsics_are_those_of_upright_frame(harness):
    received = harness.record_values(topics.DETECTIONS)
    FakeCamera(harness, make_image_messages(SMALL_FRAMES), "front/image_raw")
    start_preprocessor(harness, image_topic="front/image_raw", rotate=90, mirror=True)
    assert harness.wait_until(lambda: received.last).intrinsics is None
    # The calibration is for twice the frame's size.
    info = CameraInfo(width=320, height=240, k=[300.0, 0, 150, 0, 310, 100, 0, 0, 1])
    publisher = harness.node.create_publisher(CameraInfo, "front/camera_info", 1)
    harness.start_repeater(lambda: publisher.publish(info))
    assert list(harness.wait_until(lambda: received.last.intrinsics)) == [155, 150, 50, 75]
    harness.wait_until(lambda: not publisher.get_subscription_count())


def test_video_file_is_opened_directly(harness, tmp_path):
    path = write_video(tmp_path / "hand.avi", render_frames("fist") * 15, rate=30)
    received, faults = (
        harness.record_values(topics.DETECTIONS),
        harness.record_values(topics.CAMERA_FAULT),
    )
    frames = harness.record_topic(topics.FRAME, Image)
    start_preprocessor(harness, camera=str(path), rotate=270)
    harness.wait_until(lambda: faults.last and faults.last.code == FaultCode.END_OF_VIDEO)
    harness.wait_until(lambda: received and frames)
    assert received.last.detections.image_size == (240, 320)
    assert decode_image_message(frames.last).shape == (320, 240, 3)


def test_silhouette_region_is_drawn_and_background_is_learned_on_request(harness):
    received, images = (
        harness.record_values(topics.DETECTIONS),
        harness.record_topic(topics.IMAGE, Image),
    )
    faults = harness.record_values(topics.CAMERA_FAULT)
    camera = FakeCamera(harness, make_image_messages(render_frames(None)), "image")
    start_preprocessor(harness, "silhouette", image_topic="image", region=[0.25, 0.25, 0.5, 0.5])
    harness.wait_until(lambda: len(received) > 10 and images and not faults.last)
    assert np.abs(decode_image_message(images.last)[120, 80] - np.array(drawing.AMBER)).max() < 60
    stripes = np.uint8(np.arange(320) // 20 % 2 * 90)[:, None]
    camera.messages = make_image_messages([frame // 4 + stripes for frame in render_frames(None)])
    harness.wait_until(lambda: faults.last and faults.last.code == FaultCode.BACKGROUND_CHANGED)
    assert harness.call_service(Trigger, topics.LEARN_BACKGROUND).success
    harness.wait_until(lambda: not faults.last)


def test_invalid_camera_is_rejected_in_one_line(harness):
    process = start_preprocessor(harness, camera="nothing.mp4")
    harness.wait_until(process.poll)
    assert harness.log == "error: camera 'nothing.mp4' is not a device, a video file or a URL\n"


def test_people_parameter_detects_people(harness, data):
    image = read_picture(list_images(data / "bodies/train/land")[0])
    received = harness.record_values(topics.DETECTIONS)
    FakeCamera(harness, make_compressed_messages([image] * 2), "image/compressed", rate=10)
    start_preprocessor(harness, "learned", people=True)
    harness.wait_until(lambda: received and received.last.detections.people)
