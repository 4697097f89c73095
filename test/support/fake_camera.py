"""A camera driver for tests: real messages, with contents that a test can change at any time."""

import array
import copy
import time

import cv2
import numpy as np
from rclpy.qos import QoSProfile
from sensor_msgs.msg import CompressedImage, Image

from gesture_hri.simulation.hand import PosedHand, render
from gesture_hri.simulation.sensor import Sensor
from support.camera_formats import encode_frame

RELIABLE = QoSProfile(depth=5)


def render_frames(pose, width=320, height=240, **placement):
    """Return two frames of a rendered hand that differ by noise, or of no hand for None."""
    clean = render([PosedHand(pose, **placement)] if pose else [], width=width, height=height)
    sensor = Sensor(seed=0)
    return [sensor.capture(clean).copy() for _ in range(2)]


def make_raw_message(data, encoding, width, height, step, big_endian=False):
    message = Image(encoding=encoding, width=width, height=height, step=step)
    message.is_bigendian = int(big_endian)
    message.data = array.array("B", data)
    return message


def make_compressed_message(data, format):
    return CompressedImage(format=format, data=array.array("B", bytes(data)))


def make_image_messages(frames, encoding="bgr8", **layout):
    return [make_raw_message(*encode_frame(frame, encoding, **layout)) for frame in frames]


def make_compressed_messages(frames, codec="jpeg"):
    return [make_compressed_message(cv2.imencode(f".{codec}", each)[1], codec) for each in frames]


class FakeCamera:
    """Publishes `messages` in turn, stamped by `clock`, each with fresh sensor noise.

    A single message is published unchanged, as by a frozen camera; so are several while
    `has_noise` is false.
    """

    def __init__(
        self, harness, messages, topic="camera/image_raw", qos=RELIABLE, rate=30, clock=time.time
    ):
        self.messages = messages
        self.clock = clock
        self.has_noise = True
        self.sent = []
        self._sensor = Sensor(seed=1, sigma=1.0)
        self._harness = harness
        self._publisher = harness.node.create_publisher(type(messages[0]), topic, qos)
        self.repeater = harness.start_repeater(self.publish, rate)

    @property
    def has_subscribers(self):
        return self._publisher.get_subscription_count() > 0

    def unplug(self):
        self.repeater.stop()
        self._harness.node.destroy_publisher(self._publisher)

    def publish(self):
        """Publish one frame and return its index."""
        messages = self.messages
        message = messages[len(self.sent) % len(messages)]
        if self.has_noise and len(messages) > 1:
            message = self._add_noise(message)
        stamp = message.header.stamp
        stamp.sec, stamp.nanosec = divmod(int(self.clock() * 1e9), 10**9)
        message.header.frame_id = str(len(self.sent))
        self.sent.append(time.monotonic())
        self._publisher.publish(message)
        return len(self.sent) - 1

    def _add_noise(self, message):
        data = np.frombuffer(message.data, np.uint8)
        if not data.size:
            return message
        if isinstance(message, Image):
            data = self._sensor.capture(data[None])
        elif (image := cv2.imdecode(data, cv2.IMREAD_UNCHANGED)) is not None:
            suffix = ".png" if "png" in message.format else ".jpg"
            data = cv2.imencode(suffix, self._sensor.capture(image))[1]
        message = copy.copy(message)
        message.data = array.array("B", data.tobytes())
        return message
