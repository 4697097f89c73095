"""A node that acts once per gesture. Run it beside `robot.launch.py nodes:=vision`."""

import json
from collections import Counter
from contextlib import suppress

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from std_msgs.msg import String


class GestureCounter(Node):
    def __init__(self) -> None:
        super().__init__("gesture_counter")
        self._counts: Counter[str] = Counter()
        self.create_subscription(String, "gesture/events", self._on_event, 10)

    def _on_event(self, message: String) -> None:
        event = json.loads(message.data)
        if event["phase"] != "end":
            self._counts[event["label"]] += 1
            self.get_logger().info(f"{event['label']} number {self._counts[event['label']]}")


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(GestureCounter())
