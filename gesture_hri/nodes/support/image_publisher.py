"""The preprocessor's images, each made only while it has a subscriber."""

import array
import math
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from gesture_hri.control.steering import JoystickState
from gesture_hri.drawing import Overlay, downscale_frame, draw_overlay
from gesture_hri.nodes.support import topics
from gesture_hri.nodes.support.messages import RecognitionMessage, Status
from gesture_hri.results import Detections, FrameResult

JPEG_QUALITY = 80
# After this long without a recognition, frames are drawn without labels.
RECOGNITION_TIMEOUT_S = 0.5
MAX_PENDING_FRAMES = 4


class _PendingFrame(NamedTuple):
    header: Header
    image: np.ndarray
    detections: Detections
    region: Sequence[float] | None


class ImagePublisher:
    """Publishes each frame unmodified, and annotated once its own recognition has arrived."""

    def __init__(self, node: Node) -> None:
        qos = topics.KEEP_LAST_1_QOS
        self._raw_publisher = node.create_publisher(Image, topics.FRAME, qos)
        self._image_publisher = node.create_publisher(Image, topics.IMAGE, qos)
        self._jpeg_publisher = node.create_publisher(CompressedImage, topics.COMPRESSED_IMAGE, qos)
        self._subscriptions = (
            topics.OptionalSubscription(node, topics.RECOGNITION, self._on_recognition),
            topics.OptionalSubscription(node, topics.STATUS, self._on_status),
        )
        self._pending_frames: dict[int, _PendingFrame] = {}
        self._status: Status | None = None
        self._recognition_time = -math.inf

    def publish_raw_image(self, header: Header, frame: np.ndarray) -> None:
        """Forward a frame for teaching, since a device cannot be opened twice."""
        if self._raw_publisher.get_subscription_count():
            self._raw_publisher.publish(make_image_message(header, downscale_frame(frame)))

    def publish_annotated_image(
        self,
        header: Header,
        frame: np.ndarray,
        detections: Detections,
        region: Sequence[float] | None,
    ) -> None:
        """Publish `frame` with an overlay, now or when its recognition arrives."""
        publishers = self._image_publisher, self._jpeg_publisher
        has_subscribers = any(publisher.get_subscription_count() for publisher in publishers)
        for subscription in self._subscriptions:
            subscription.set_active(has_subscribers)
        if not has_subscribers:
            self._pending_frames.clear()
            return
        pending = _PendingFrame(header, frame, detections, region)
        if time.monotonic() - self._recognition_time > RECOGNITION_TIMEOUT_S:
            unlabeled = FrameResult("", hands=detections.hands, people=detections.people)
            self._publish_overlay(pending, unlabeled)
            return
        self._pending_frames[detections.frame_index] = pending
        if len(self._pending_frames) > MAX_PENDING_FRAMES:
            del self._pending_frames[next(iter(self._pending_frames))]

    def _on_status(self, status: Status) -> None:
        self._status = status

    def _on_recognition(self, recognition: RecognitionMessage) -> None:
        self._recognition_time = time.monotonic()
        if pending := self._pending_frames.pop(recognition.frame_index, None):
            self._publish_overlay(pending, recognition.apply_labels(pending.detections))

    def _publish_overlay(self, pending: _PendingFrame, result: FrameResult) -> None:
        status = self._status
        overlay = Overlay(
            replace(result, fault=pending.detections.fault),
            status.state if status else "",
            pending.region,
            JoystickState(*status.stick) if status and status.stick else None,
        )
        image = draw_overlay(pending.image, overlay)
        if self._image_publisher.get_subscription_count():
            self._image_publisher.publish(make_image_message(pending.header, image))
        if self._jpeg_publisher.get_subscription_count():
            jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1]
            message = CompressedImage(header=pending.header, format="bgr8; jpeg compressed bgr8")
            message.data = array.array("B", jpeg.tobytes())
            self._jpeg_publisher.publish(message)


def make_image_message(header: Header, image: np.ndarray) -> Image:
    """Return a `bgr8` message. rclpy would validate any type but `array` byte by byte."""
    height, width = image.shape[:2]
    message = Image(header=header, height=height, width=width, encoding="bgr8", step=3 * width)
    message.data = array.array("B", image.tobytes())
    return message
