"""A subscriber that finds its camera, matches its QoS and delivers the newest frame."""

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from rclpy.validate_topic_name import validate_topic_name
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from gesture_hri.errors import GestureError
from gesture_hri.faults import Fault, FaultCode
from gesture_hri.nodes.support.runner import create_steady_timer
from gesture_hri.sources.camera_topics import (
    COMPRESSED_IMAGE_TYPE,
    IMAGE_TYPES,
    get_other_transports,
    select_color_topics,
)
from gesture_hri.sources.encodings import decode_image_message, is_depth_message
from gesture_hri.sources.stream_health import FrameLossMonitor

AUTO = "auto"
SEARCH_PERIOD_S = 0.1
POLL_PERIOD_S = 0.5
# `auto` selects a camera once the candidates have not changed for this time.
DISCOVERY_TIME_S = 0.8
FRAME_TIMEOUT_S = 1.0
# No missing camera is reported this soon after the start, when discovery may be incomplete.
STARTUP_TIME_S = 2.0
# While the current topic delivers frames, its counterpart is tried for this long, this rarely.
TRIAL_TIME_S, TRIAL_INTERVAL_S = 3.0, 30.0
# The size of Fast DDS's shared memory segment, which a larger message overruns.
LARGE_FRAME_BYTES = 512 * 1024
# At depth 1, the next frame would evict one whose lost fragments are still being resent.
# The queue adds no lag, because each callback drains it and keeps only the newest message.
QUEUE_DEPTH = 5


class CameraSubscriber:
    """Calls `on_frame(header, frame)` with each BGR frame that the node has time for.

    Attributes:
        name: The topic, or "" while `auto` has not selected one.
        fault: Why no frames arrive, or None. Each is also passed to `on_fault`.
        dropped: The number of frames that were lost, replaced by newer ones or invalid.
        source_id: Changes when the topic's publishers do.
    """

    def __init__(
        self,
        node: Node,
        topic: str,
        on_frame: Callable[[Header, np.ndarray], None],
        on_fault: Callable[[Fault], None] = lambda _: None,
    ) -> None:
        self.name = "" if topic == AUTO else _resolve_topic(node, topic)
        self.fault: Fault | None = None
        self.dropped = 0
        self.source_id: frozenset[bytes] = frozenset()
        self._node = node
        self._on_frame = on_frame
        self._on_fault = on_fault
        self._is_auto = topic == AUTO
        self._subscriptions: dict[str, Subscription] = {}
        self._loss = FrameLossMonitor()
        self._is_losing_large_frames = False
        self._candidates: list[str] = []
        self._is_depth: dict[str, bool] = {}
        self._trial_time = -math.inf
        self._start_time = self._candidates_time = self._poll_time = time.monotonic()
        self._message_time = self._frame_time = self._idle_time = self._start_time
        self._timer = create_steady_timer(node, SEARCH_PERIOD_S, self._poll_graph)
        self._poll_graph()

    def close(self) -> None:
        """Unsubscribe."""
        self._node.destroy_timer(self._timer)
        self._update_subscriptions([])

    def _poll_graph(self) -> None:
        now = time.monotonic()
        # After the node itself was busy, a frame may still be queued.
        was_busy, self._poll_time = now - self._poll_time > FRAME_TIMEOUT_S, now
        if not self.name:
            self._select_camera(now)
        if not self.name:
            # One message of each candidate shows whether it is depth under another name.
            self._update_subscriptions([t for t in self._candidates if t not in self._is_depth])
            return
        publishers = self._get_publishers(self.name)
        if publishers:
            self.source_id = frozenset(bytes(each.endpoint_gid) for each in publishers)
        is_due = not was_busy and now > self._start_time + STARTUP_TIME_S
        self._update_subscriptions([self.name, *self._get_trial_topics(now, is_due)])
        if not is_due or now - self._message_time < FRAME_TIMEOUT_S:
            self._timer.timer_period_ns = int(
                1e9 * (POLL_PERIOD_S if publishers else SEARCH_PERIOD_S)
            )
        elif any(each.topic_type in IMAGE_TYPES for each in publishers):
            self._report_fault(f"no camera: {self.name} sends no frames")
        elif publishers:
            self._report_fault(
                f"no camera: {self.name} is {publishers[0].topic_type}, not an image"
            )
        else:
            self._report_fault(f"no camera: nobody publishes {self.name}")

    def _select_camera(self, now: float) -> None:
        topics = [
            topic
            for topic, types in self._node.get_topic_names_and_types()
            if any(each in IMAGE_TYPES for each in types) and self._get_publishers(topic)
        ]
        candidates = select_color_topics(topics, self._node.get_namespace())
        candidates = [topic for topic in candidates if not self._is_depth.get(topic)]
        if candidates != self._candidates:
            self._candidates, self._candidates_time = candidates, now
        if now - self._candidates_time < DISCOVERY_TIME_S:
            return
        if len(candidates) == 1:
            self._set_topic(candidates[0])
        elif candidates:
            message = f"several cameras: set image_topic to one of {', '.join(candidates)}"
            self._report_fault(message, FaultCode.MULTIPLE_CAMERAS)
        elif now - self._start_time > STARTUP_TIME_S:
            self._report_fault(
                f"no camera: no color image topic under {self._node.get_namespace()}; "
                "start a camera driver, or set camera to a device such as 0"
            )

    def _set_topic(self, topic: str) -> None:
        self.name, self.fault = topic, None
        self._message_time = self._frame_time = time.monotonic()
        self._loss, self._is_losing_large_frames = FrameLossMonitor(), False

    def _get_trial_topics(self, now: float, is_due: bool) -> list[str]:
        """Return the other transports to subscribe to; the first with a valid frame takes over."""
        # An invalid raw frame is a fault to report: its compressed copy would only hide that.
        last_time = self._frame_time if self.name.endswith("compressed") else self._message_time
        is_failing = is_due and now - last_time > FRAME_TIMEOUT_S
        if self._is_losing_large_frames and now - self._trial_time > TRIAL_INTERVAL_S:
            self._trial_time = now
        is_on_trial = self._is_losing_large_frames and now - self._trial_time < TRIAL_TIME_S
        topics = []
        if self._is_auto and (is_failing or is_on_trial):
            topics = [t for t in get_other_transports(self.name) if self._get_publishers(t)]
        if self._is_losing_large_frames and not topics:
            self._node.get_logger().warning(
                f"many large frames of {self.name} are lost in transport; use a compressed topic, "
                "set the sysctl net.core.rmem_max to 4194304, or give the driver "
                "config/fastdds/camera.xml",
                once=True,
            )
        return topics

    def _get_publishers(self, topic: str) -> list[Any]:
        publishers = self._node.get_publishers_info_by_topic(topic)
        own_name = self._node.get_name()
        return [each for each in publishers if not self._is_auto or each.node_name != own_name]

    def _update_subscriptions(self, topics: list[str]) -> None:
        for topic in self._subscriptions.keys() - set(topics):
            self._node.destroy_subscription(self._subscriptions.pop(topic))
        for topic in topics:
            self._subscribe(topic)

    def _subscribe(self, topic: str) -> None:
        """Subscribe with the publishers' type and reliability, or with a guess until they appear.

        A Discovery Server reveals a topic's publishers only to a client that subscribes to it.
        """
        cameras = [each for each in self._get_publishers(topic) if each.topic_type in IMAGE_TYPES]
        current: Any = self._subscriptions.get(topic)
        if cameras:
            is_compressed = cameras[0].topic_type == COMPRESSED_IMAGE_TYPE
        elif current:
            return
        else:
            is_compressed = topic.endswith("compressed")
        message_type = CompressedImage if is_compressed else Image
        # Best effort loses large frames, but reliable receives nothing from a best-effort camera.
        offered = {camera.qos_profile.reliability for camera in cameras}
        is_reliable = offered == {ReliabilityPolicy.RELIABLE}
        reliability = ReliabilityPolicy.RELIABLE if is_reliable else ReliabilityPolicy.BEST_EFFORT
        if current:
            if (current.msg_type, current.qos_profile.reliability) == (message_type, reliability):
                return
            self._node.destroy_subscription(current)

        def on_message(message: Any, info: Any) -> None:
            queued = [(message, info)]
            with subscription.handle:
                while len(queued) <= QUEUE_DEPTH and (
                    taken := subscription.handle.take_message(message_type, False)
                ):
                    queued.append(taken)
            if topic == self.name:
                self._count_lost_frames(queued)
            self._on_message(topic, queued[-1][0])

        callback: Any = on_message  # Jazzy's annotations lack the form with message info.
        qos = QoSProfile(depth=QUEUE_DEPTH, reliability=reliability)
        subscription = self._subscriptions[topic] = self._node.create_subscription(
            message_type, topic, callback, qos
        )
        if topic == self.name:
            self._message_time, self._loss = time.monotonic(), FrameLossMonitor()

    def _on_message(self, topic: str, message: Image | CompressedImage) -> None:
        if not self.name or (self._is_auto and is_depth_message(message)):
            self._is_depth[topic] = is_depth_message(message)
            self.name = "" if topic == self.name else self.name
            return
        if topic == self.name:
            self._message_time = time.monotonic()
        elif topic not in get_other_transports(self.name) or not self._is_replaceable():
            return
        try:
            frame = decode_image_message(message)
        except GestureError as error:
            if topic == self.name:
                self._report_fault(f"cannot use {self.name}: {error}", FaultCode.INVALID_FRAME)
                self.dropped += 1
            return
        if topic != self.name:
            cause = "loses many frames" if self._is_losing_large_frames else "gives no valid frames"
            self._node.get_logger().info(f"{self.name} {cause}; switching to {topic}")
            self._set_topic(topic)
        self.fault, self._frame_time = None, time.monotonic()
        self._on_frame(message.header, frame)
        self._idle_time = time.monotonic()

    def _is_replaceable(self) -> bool:
        return self._is_losing_large_frames or time.monotonic() - self._frame_time > FRAME_TIMEOUT_S

    def _count_lost_frames(self, queued: list[tuple[Any, Any]]) -> None:
        self.dropped += len(queued) - 1
        # A full queue has evicted frames because this process was too slow.
        idle_time = time.monotonic() - self._idle_time if len(queued) < QUEUE_DEPTH else 0.0
        for message, info in queued:
            stamp = get_stamp_seconds(message.header) or info["source_timestamp"] / 1e9
            sequence_number = info["publication_sequence_number"]
            self.dropped += self._loss.count_missing_frames(sequence_number, stamp, idle_time)
        is_large = isinstance(message, Image) and len(message.data) > LARGE_FRAME_BYTES
        self._is_losing_large_frames = is_large and self._loss.is_lossy

    def _report_fault(self, message: str, code: FaultCode = FaultCode.NO_CAMERA) -> None:
        self.fault = Fault(code, message)
        self._on_fault(self.fault)


def get_stamp_seconds(header: Header) -> float:
    """Return the stamp of `header` in seconds."""
    return float(header.stamp.sec + header.stamp.nanosec / 1e9)


def _resolve_topic(node: Node, topic: str) -> str:
    try:
        validate_topic_name(topic)
    except InvalidTopicNameException as error:
        raise GestureError(f"image_topic must be auto or a topic's name, not {topic!r}") from error
    return str(node.resolve_topic_name(topic))
