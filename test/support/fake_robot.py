"""Test doubles around the mapper: a robot, a source of labels and a camera."""

import time
from contextlib import contextmanager

from geometry_msgs.msg import Twist, TwistStamped
from std_srvs.srv import SetBool

from gesture_hri.nodes.support import topics
from support.fake_camera import FakeCamera, make_image_messages, render_frames

ZERO_VELOCITY = (0, 0, 0)
FORWARD = (0.15, 0, 0)
# A patch for RosTestHarness.start_patched.
RAISE_ON_FIST = """
from gesture_hri.control.teleop import TeleopController as C
original = C.process_label
C.process_label = lambda c, label, *rest: 1 / 0 if label == "fist" else original(c, label, *rest)
"""


def get_velocity(message):
    twist = message.twist if isinstance(message, TwistStamped) else message
    return twist.linear.x, twist.linear.y, twist.angular.z


class FakeRobot:
    """Keeps its last velocity for ever, as a TurtleBot3 does."""

    def __init__(self, harness, message_type=Twist, topic="cmd_vel"):
        self.harness = harness
        self.commands = harness.record_topic(topic, message_type)

    @property
    def velocity(self):
        return get_velocity(self.commands.last) if self.commands else None

    def has_moved_since(self, start_time):
        return any(
            get_velocity(command) != ZERO_VELOCITY
            for command in self.commands.get_since(start_time)
        )

    def wait_for_velocity(self, velocity):
        self.harness.wait_until(lambda: self.velocity == velocity, f"the velocity {velocity}")

    def measure_stop_time(self, start_time):
        """Seconds from `start_time` to the first zero after it."""
        self.wait_for_velocity(ZERO_VELOCITY)
        stamped = zip(self.commands.times, self.commands, strict=False)
        return (
            next(at for at, c in stamped if at >= start_time and get_velocity(c) == ZERO_VELOCITY)
            - start_time
        )


class LabelDriver:
    """Shows gestures, as labels straight to the mapper; subclasses use a camera."""

    def __init__(self, harness):
        self.harness = harness
        self.states = harness.record_values(topics.STATES)
        self.label = "none"
        self.source = self._start_source()

    def _start_source(self):
        publisher = topics.LABELS.create_publisher(self.harness.node)
        return self.harness.start_repeater(lambda: publisher.publish(self.label))

    def show_label(self, label, duration=0):
        self.label = label
        time.sleep(duration)

    def wait_for_state(self, state):
        self.harness.wait_until(lambda: self.states.last == state, f"the state {state}")

    def engage(self):
        self.show_label("palm")
        self.wait_for_state("engaged")

    def show_until(self, label, is_done, description="the command's effect", **options):
        """Engage and show a gesture; again if a stall of this machine causes a label timeout."""

        def show_next_label():
            self.show_label(label if self.states.last in ("engaged", "driving") else "palm")
            return is_done()

        self.harness.wait_until(show_next_label, description, **options)

    def drive_robot(self, robot, label="thumb_up", velocity=FORWARD, **options):
        def has_velocity():
            return self.states.last == "driving" and robot.velocity == velocity

        self.show_until(label, has_velocity, f"{label} to give {velocity}", **options)

    def can_drive(self, robot):
        """Wait for the robot to stop, try to drive it, and return whether it moved."""
        robot.wait_for_velocity(ZERO_VELOCITY)
        start_time = time.monotonic()
        self.show_label("palm", 0.8)
        self.show_label("thumb_up", 0.4)
        return robot.has_moved_since(start_time)

    def set_enabled(self, enabled):
        assert self.harness.call_service(SetBool, topics.ENABLE, data=enabled).success


class CameraDriver(LabelDriver):
    """Shows gestures to the preprocessor: a rendered hand's, unless told otherwise."""

    def __init__(self, harness):
        self._messages = {}
        super().__init__(harness)

    def _start_source(self):
        self.camera = FakeCamera(self.harness, make_image_messages(render_frames(None)))
        return self.camera.repeater

    def show_label(self, label, duration=0):
        if label not in self._messages:
            self._messages[label] = make_image_messages(
                render_frames(None if label == "none" else label)
            )
        self.camera.messages = self._messages[label]
        super().show_label(label, duration)

    @contextmanager
    def use_messages(self, messages):
        """Show these messages for these labels."""
        rendered, self._messages = self._messages, {**self._messages, **messages}
        try:
            yield
        finally:
            self._messages = rendered

    @contextmanager
    def unplug_camera(self):
        self.camera.unplug()
        try:
            yield
        finally:
            self.source = self._start_source()
