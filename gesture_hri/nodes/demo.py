"""gesture_demo: the simulated camera and robot that the three nodes connect to."""

import time
from collections.abc import Callable

from geometry_msgs.msg import Twist
from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from gesture_hri.nodes.support import topics
from gesture_hri.nodes.support.image_publisher import make_image_message
from gesture_hri.nodes.support.runner import create_steady_timer
from gesture_hri.simulation.demo import COMMAND_TOPIC, FRAME_RATE, IMAGE_TOPIC, DemoSimulation
from gesture_hri.sources.encodings import decode_image_message


class DemoNode(Node):
    """Advances `simulation` at `FRAME_RATE`, and calls `after_frame` after each step."""

    def __init__(self, simulation: DemoSimulation, after_frame: Callable[[], None]) -> None:
        super().__init__("gesture_demo")
        self._simulation, self._after_frame = simulation, after_frame
        if simulation.scenario:
            self._publisher = self.create_publisher(Image, IMAGE_TOPIC, topics.KEEP_LAST_1_QOS)
        if simulation.animation:
            self.create_subscription(Image, topics.IMAGE, self._on_image, topics.KEEP_LAST_1_QOS)
        self.create_subscription(Twist, COMMAND_TOPIC, self._on_command, 10)
        topics.LABELS.subscribe(self, lambda label: setattr(simulation, "label", label))
        topics.STATES.subscribe(self, lambda state: setattr(simulation, "state", state))
        topics.CAMERA_FAULT.subscribe(
            self, lambda fault: setattr(simulation, "camera_fault", fault)
        )
        topics.EVENTS.subscribe(self, simulation.process_event)
        create_steady_timer(self, 1 / FRAME_RATE, self._on_timer)

    def _on_command(self, twist: Twist) -> None:
        self._simulation.robot.command(twist.linear.x, twist.angular.z, time.monotonic())

    def _on_image(self, message: Image) -> None:
        self._simulation.record_frame(decode_image_message(message), time.monotonic())

    def _on_timer(self) -> None:
        is_teaching = bool(self.count_publishers(topics.HOLD))
        frame = self._simulation.advance_time(is_teaching, time.monotonic())
        if frame is not None:
            header = Header(stamp=self.get_clock().now().to_msg(), frame_id="camera")
            self._publisher.publish(make_image_message(header, frame))
        self._after_frame()
