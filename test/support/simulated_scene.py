"""Rendered scenes in front of the real nodes, and a simulated robot behind them."""

import warnings
from dataclasses import replace

from geometry_msgs.msg import Twist
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from std_srvs.srv import SetBool

from gesture_hri.nodes.support import topics
from gesture_hri.nodes.support.image_publisher import make_image_message
from gesture_hri.simulation.hand import render
from gesture_hri.simulation.performer import Performer, PoseTarget
from gesture_hri.simulation.robot import Robot
from gesture_hri.simulation.sensor import Sensor
from gesture_hri.startup.config import MAPPER
from support.ros_harness import LONG_LABEL_TIMEOUT

RATE = 30
MAX_ATTEMPT_COUNT = 3
LABEL_TIMEOUT_MESSAGE = "Control ended: the labels stopped"


class SimulatedHand:
    """A hand that shows `pose_target` and moves to `target_position`."""

    def __init__(self, rest):
        self.pose_target = PoseTarget(rest.pose)
        self.target_position = rest.x, rest.y
        self._performer = Performer(rest, sway=0)

    @property
    def has_arrived(self):
        return self.target_position == (self._performer.rest.x, self._performer.rest.y)

    def update_pose(self, now):
        rest, step = self._performer.rest, 0.5 / RATE
        x, y = (
            goal if abs(goal - at) <= step else at + (step if goal > at else -step)
            for at, goal in zip((rest.x, rest.y), self.target_position, strict=True)
        )
        self._performer.rest = replace(rest, x=x, y=y)
        return self._performer.perform(self.pose_target, now)


class SimulatedScene:
    """Renders `hands`, the last in front, through `view(hands, robot)`."""

    def __init__(self, harness, view=lambda hands, _: render(hands, 480, 360), **arguments):
        self.harness, self.hands, self.robot = harness, [], Robot()
        self.labels, self.states = (
            harness.record_values(topics.LABELS),
            harness.record_values(topics.STATES),
        )
        self.commands = harness.record_topic("cmd_vel", Twist)
        self._view, self._sensor = view, Sensor()
        self._hands, self._label_count, self._time = [], 0, 0.0
        self._camera = harness.node.create_publisher(
            Image, "camera/image_raw", topics.KEEP_LAST_1_QOS
        )
        harness.launch_nodes(
            {MAPPER: LONG_LABEL_TIMEOUT}, image_topic="camera/image_raw", **arguments
        )
        harness.start_repeater(self._publish_frame, RATE)
        harness.wait_until(lambda: self.labels and self.states, "the nodes")

    @property
    def speed(self):
        return self.commands.last.linear.x if self.commands else 0.0

    def get_speeds_since(self, start_time):
        return [twist.linear.x for twist in self.commands.get_since(start_time)]

    def wait_for_state(self, state):
        self.harness.wait_until(lambda: self.states.last == state, f"the state {state}")

    def wait_seconds(self, seconds):
        """Wait until the nodes have labelled that many seconds' worth of frames."""
        count = len(self.labels) + seconds * RATE
        self.harness.wait_until(lambda: len(self.labels) >= count, "labels")

    def run_scenario(self, scenario):
        """Return `scenario()`, repeating it only if it fails after a label timeout.

        A stall of the test machine triggers the watchdog. The operator then loses control and any
        palm may take it, which is correct but invalidates the scenario.
        """
        for _ in range(MAX_ATTEMPT_COUNT - 1):
            log_offset = len(self.harness.log)
            try:
                return scenario()
            except AssertionError as error:
                if LABEL_TIMEOUT_MESSAGE not in self.harness.log[log_offset:]:
                    raise
                warnings.warn(f"repeated after a label timeout: {error}", stacklevel=2)
        return scenario()

    def reset(self):
        """Remove the hands, end control and return the robot to the origin."""
        self.hands = []
        for enabled in (False, True):
            self.harness.call_service(SetBool, topics.ENABLE, data=enabled)
        self.wait_for_state("idle")
        self.wait_seconds(0.7)  # Until an earlier palm no longer blocks engaging.
        self.robot = Robot()

    def _publish_frame(self):
        # The scene waits for each label, so that busy nodes see slow hands and not jumping ones.
        if len(self.labels) > self._label_count:
            self._label_count, self._time = len(self.labels), self._time + 1 / RATE
            self._hands = [posed for hand in self.hands for posed in hand.update_pose(self._time)]
            if twist := self.commands.last:
                self.robot.command(twist.linear.x, twist.angular.z, self._time)
        frame = self._sensor.capture(self._view(self._hands, self.robot))
        header = Header(stamp=self.harness.node.get_clock().now().to_msg())
        self._camera.publish(make_image_message(header, frame))
