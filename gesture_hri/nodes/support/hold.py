"""Holding the robot still while a gesture is taught."""

from typing import Self

from rclpy.node import Node
from std_msgs.msg import String

from gesture_hri.nodes.support import topics


class Hold:
    """Keeps every mapper in the node's namespace idle until `release` or the end of the process.

    The mapper checks for the publisher's presence, so one that starts later obeys it too, and the
    flag of gesture/enable is unaffected.
    """

    def __init__(self, node: Node, reason: str = "someone is teaching a gesture") -> None:
        self._node = node
        self._publisher = node.create_publisher(String, topics.HOLD, topics.LATCHED_QOS)
        self._publisher.publish(String(data=reason))

    def release(self) -> None:
        self._node.destroy_publisher(self._publisher)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()
