"""Hand the operator's position to Nav2's follow_point behavior tree, which avoids obstacles."""

from contextlib import suppress

import rclpy
from geometry_msgs.msg import PointStamped, PoseStamped
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import String


class GoalRelay(Node):
    """Republishes gesture/operator on goal_update while somebody has control."""

    def __init__(self) -> None:
        super().__init__("gesture_goal_relay")
        self._has_operator = False
        self._publisher = self.create_publisher(PoseStamped, "goal_update", 10)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.create_subscription(String, "gesture/state", self._on_state, latched)
        self.create_subscription(PointStamped, "gesture/operator", self._on_position, 1)

    def _on_state(self, message: String) -> None:
        self._has_operator = message.data in ("engaged", "driving")

    def _on_position(self, message: PointStamped) -> None:
        if self._has_operator:
            goal = PoseStamped(header=message.header)  # Nav2's planner transforms the frame.
            goal.pose.position = message.point
            self._publisher.publish(goal)


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(GoalRelay())
