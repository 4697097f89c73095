"""The velocity topic, in every type that has a subscriber."""

import time
from typing import Any

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.context import Context
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.publisher import Publisher

from gesture_hri.nodes.support import topics
from gesture_hri.parameters.mapper import Velocity

_TYPES = {"geometry_msgs/msg/Twist": Twist, "geometry_msgs/msg/TwistStamped": TwistStamped}
# Within this time of the start, any new subscriber may be a robot that a killed mapper left moving.
STARTUP_PERIOD_S = 5.0


class TwistPublisher:
    """Publishes Twist, TwistStamped or, with `stamped` auto, whichever are subscribed.

    A logger cannot be told from a robot, so when both types have subscribers both are served.

    Attributes:
        topic_name: The resolved name.
        warning: Why some subscriber receives nothing, or that there is none; else empty.
    """

    def __init__(self, node: Node, topic: str, stamped: str, frame_id: str) -> None:
        self._node, self._topic, self._frame_id = node, topic, frame_id
        self._is_auto = stamped == "auto"
        self._start_time = time.monotonic()
        self._subscriber_counts: dict[Any, int] = {}
        self._second_node: Node | None = None
        self._publishers: dict[Any, tuple[Node, Publisher]] = {}
        self.topic_name = str(node.resolve_topic_name(topic))
        self._create_publisher(TwistStamped if stamped == "true" else Twist)
        self.warning = f"nobody is subscribed to {self.topic_name}"

    @property
    def type_name(self) -> str:
        return " and ".join(message_type.__name__ for message_type in self._publishers)

    @property
    def is_starting(self) -> bool:
        return time.monotonic() - self._start_time < STARTUP_PERIOD_S

    def publish(self, velocity: Velocity) -> None:
        for message_type, (_, publisher) in self._publishers.items():
            message = twist = message_type()
            if message_type is TwistStamped:
                message.header.stamp = self._node.get_clock().now().to_msg()
                message.header.frame_id = self._frame_id
                twist = message.twist
            # Adding zero turns -0.0 into 0.0.
            twist.linear.x, twist.linear.y, twist.angular.z = (value + 0.0 for value in velocity)
            publisher.publish(message)

    def flush(self, timeout: float) -> bool:
        """Wait up to `timeout` seconds per type. Return whether every message was acknowledged."""
        duration = Duration(seconds=timeout)
        results = [each.wait_for_all_acked(duration) for _, each in self._publishers.values()]
        return all(results)

    def close(self) -> None:
        if self._second_node:
            self._second_node.destroy_node()
            self._second_node.context.try_shutdown()

    def poll_subscribers(self) -> bool:
        """Follow the subscribers' types. Return whether a robot has newly connected."""
        subscribers = self._node.get_subscriptions_info_by_topic(self._topic)
        type_names = {subscriber.topic_type for subscriber in subscribers}
        subscribed_types = {_TYPES[name] for name in type_names & _TYPES.keys()}
        if self._is_auto and subscribed_types and subscribed_types != self._publishers.keys():
            for message_type in self._publishers.keys() - subscribed_types:
                node, publisher = self._publishers.pop(message_type)
                node.destroy_publisher(publisher)
            for message_type in subscribed_types - self._publishers.keys():
                self._create_publisher(message_type)
            self._node.get_logger().info(f"{self.topic_name} now carries {self.type_name}")

        previous = self._subscriber_counts
        counts = self._subscriber_counts = {
            message_type: publisher.get_subscription_count()
            for message_type, (_, publisher) in self._publishers.items()
        }
        unmatched = " and ".join(each.__name__ for each, count in counts.items() if not count)
        self.warning = f"nobody is subscribed to {self.topic_name}" if unmatched else ""
        if unmatched and type_names and not subscribed_types & counts.keys():
            self.warning += f" as {unmatched}, only as {min(type_names)}"
        elif unmatched and type_names:
            self.warning = f"connecting to the {unmatched} subscriber of {self.topic_name}"
        return any(
            count > previous.get(each, 0) and (self.is_starting or not previous.get(each))
            for each, count in counts.items()
        )

    def _create_publisher(self, message_type: Any) -> None:
        node, topic = self._node, self._topic
        if any(owner is node for owner, _ in self._publishers.values()):
            node, topic = self._get_second_node(), self.topic_name
        publisher = node.create_publisher(message_type, topic, topics.KEEP_LAST_1_QOS)
        self._publishers[message_type] = node, publisher

    def _get_second_node(self) -> Node:
        """A DDS participant holds a topic in one type only, and each context is a participant."""
        if self._second_node is None:
            context = Context()
            domain_id = self._node.context.get_domain_id()
            context.init(args=[], initialize_logging=False, domain_id=domain_id)
            self._second_node = Node(
                f"_{self._node.get_name().lstrip('_')}_second_type",
                context=context,
                namespace=self._node.get_namespace(),
                enable_rosout=False,
                start_parameter_services=False,
            )
        return self._second_node
