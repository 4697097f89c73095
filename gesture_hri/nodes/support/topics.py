"""Topic and service names, their QoS, and the serialization of internal messages.

An ament_python package cannot define messages, so payloads travel as JSON in a String, and a
frame's detections as bytes.
"""

import array
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.subscription import Subscription
from std_msgs.msg import Header, String, UInt8MultiArray

from gesture_hri.control.state import State
from gesture_hri.faults import Fault
from gesture_hri.nodes.support import messages
from gesture_hri.recognition.serialization import serialize_event
from gesture_hri.results import GestureEvent, OperatorStatus

GESTURE = "gesture"
STATE = "gesture/state"
ENABLE = "gesture/enable"
IMAGE = "gesture/image"
COMPRESSED_IMAGE = f"{IMAGE}/compressed"
FRAME = "gesture/frame"
JOY = "gesture/joy"
SCENE = "gesture/scene"
MARKERS = "gesture/markers"
OPERATOR = "gesture/operator"
HOLD = "gesture/hold"
LEARN_BACKGROUND = "gesture/learn_background"
DIAGNOSTICS = "/diagnostics"

KEEP_LAST_1_QOS = QoSProfile(depth=1)
LATCHED_QOS = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


@dataclass(frozen=True)
class TypedTopic[T]:
    """A topic that carries Python values."""

    name: str
    qos: QoSProfile
    serialize: Callable[[T], Any]
    deserialize: Callable[[Any], T]
    message_type: type = String

    def create_publisher(self, node: Node) -> "TypedPublisher[T]":
        return TypedPublisher(node, self)

    def subscribe(self, node: Node, callback: Callable[[T], None]) -> Subscription:
        def on_message(message: Any) -> None:
            try:
                value = self.deserialize(message)
            except (ValueError, TypeError, KeyError) as error:
                node.get_logger().error(
                    f"Invalid message on {self.name} ({error}); "
                    "is the same version of gesture_hri on every machine?",
                    throttle_duration_sec=10.0,
                )
            else:
                callback(value)

        return node.create_subscription(self.message_type, self.name, on_message, self.qos)


class TypedPublisher[T]:
    """The publishing end of a `TypedTopic`."""

    def __init__(self, node: Node, topic: TypedTopic[T]) -> None:
        self._publisher = node.create_publisher(topic.message_type, topic.name, topic.qos)
        self._serialize = topic.serialize
        self._last_value: list[T] = []

    @property
    def subscriber_count(self) -> int:
        return int(self._publisher.get_subscription_count())

    @property
    def has_subscribers(self) -> bool:
        return self.subscriber_count > 0

    def publish(self, value: T) -> None:
        self._last_value = [value]
        self._publisher.publish(self._serialize(value))

    def publish_if_changed(self, value: T) -> None:
        if self._last_value != [value]:
            self.publish(value)


class OptionalSubscription[T]:
    """A subscription that exists only while it is needed, since every message wakes the node."""

    def __init__(self, node: Node, topic: TypedTopic[T], callback: Callable[[T], None]) -> None:
        self._node, self._topic, self._callback = node, topic, callback
        self._subscription: Subscription | None = None

    def set_active(self, is_active: bool) -> None:
        if is_active and self._subscription is None:
            self._subscription = self._topic.subscribe(self._node, self._callback)
        elif not is_active and self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None


def make_text_topic(name: str, qos: QoSProfile) -> TypedTopic[str]:
    return TypedTopic(name, qos, lambda text: String(data=text), lambda message: message.data)


def make_json_topic[T](name: str, qos: QoSProfile, payload_type: Callable[..., T]) -> TypedTopic[T]:
    """Return a topic whose JSON keys are the fields of the dataclass `payload_type`."""
    return TypedTopic(
        name,
        qos,
        lambda value: String(data=json.dumps(vars(value))),
        lambda message: payload_type(**json.loads(message.data)),
    )


def get_stamp(header: Header) -> messages.Stamp:
    return header.stamp.sec, header.stamp.nanosec, header.frame_id


def make_header(stamp: messages.Stamp) -> Header:
    header = Header()
    header.stamp.sec, header.stamp.nanosec, header.frame_id = stamp
    return header


LABELS = make_text_topic(GESTURE, KEEP_LAST_1_QOS)
STATES: TypedTopic[State] = TypedTopic(
    STATE, LATCHED_QOS, lambda state: String(data=str(state)), lambda message: State(message.data)
)
EVENTS: TypedTopic[GestureEvent] = TypedTopic(
    "gesture/events",
    QoSProfile(depth=50),
    lambda event: String(data=json.dumps(serialize_event(event))),
    lambda message: GestureEvent(**json.loads(message.data)),
)
# Mappers publish their instance ids here while the graph shows more than one of them.
HEARTBEAT = make_text_topic("gesture/mapper_heartbeat", QoSProfile(depth=4))
CAMERA_FAULT: TypedTopic[Fault | None] = TypedTopic(
    "gesture/camera_fault",
    LATCHED_QOS,
    lambda fault: String(data=json.dumps(fault, default=vars)),
    lambda message: messages.parse_fault(json.loads(message.data)),
)
DETECTIONS: TypedTopic[messages.DetectionsMessage] = TypedTopic(
    "gesture/detections",
    KEEP_LAST_1_QOS,
    lambda payload: UInt8MultiArray(data=array.array("B", payload.to_bytes())),
    lambda message: messages.DetectionsMessage.from_bytes(message.data.tobytes()),
    UInt8MultiArray,
)
MODEL = make_json_topic("gesture/model", LATCHED_QOS, messages.ModelInfo)
OPERATOR_STATUS = make_json_topic("gesture/operator_status", LATCHED_QOS, OperatorStatus)
RECOGNITION = make_json_topic("gesture/recognition", KEEP_LAST_1_QOS, messages.RecognitionMessage)
MAPPING = make_json_topic("gesture/mapping", LATCHED_QOS, messages.MappingInfo)
STATUS = make_json_topic("gesture/status", LATCHED_QOS, messages.Status)
