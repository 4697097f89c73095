"""Real mappers beside duplicates, other subscribers, a multiplexer and a blocked terminal."""

import os
import pty
import subprocess
import termios
import time

import pytest
from geometry_msgs.msg import Twist, TwistStamped
from std_srvs.srv import Trigger

from gesture_hri.nodes.support import topics
from gesture_hri.startup.config import MAPPER
from gesture_hri.startup.supervisor import make_node_command
from support.fake_robot import FORWARD, ZERO_VELOCITY, FakeRobot, LabelDriver, get_velocity
from support.ros_harness import RosTestHarness


def test_second_mapper_prevents_driving_and_a_restarted_one_does_not(harness):
    first = harness.start_node(MAPPER)
    robot, driver = FakeRobot(harness), LabelDriver(harness)
    driver.drive_robot(robot)
    driver.set_enabled(False)
    robot.wait_for_velocity(ZERO_VELOCITY)
    harness.start_node(MAPPER)
    message = "Not moving: a second mapper is running"
    harness.wait_until(lambda: harness.log.count(message) == 2, "both mappers to log the cause")
    assert not driver.can_drive(robot)
    first.kill()  # Its endpoints stay in the graph until its lease expires.
    driver.drive_robot(robot, timeout=12)


def test_second_label_source_prevents_driving_until_it_is_silent(harness):
    harness.start_node(MAPPER)
    robot, driver = FakeRobot(harness), LabelDriver(harness)
    driver.drive_robot(robot)
    publisher = topics.LABELS.create_publisher(harness.node)
    second_source = harness.start_repeater(lambda: publisher.publish(driver.label), rate=10)
    harness.wait_for_log("Not moving: two programs publish on gesture")
    assert not driver.can_drive(robot)
    second_source.stop()
    driver.drive_robot(robot)


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [({"gestures.thumbs_down.action": "stop"}, "thumb_down"), ({"stop_label": "Fist"}, "fist")],
)
def test_misspelled_stop_setting_prevents_driving(harness, parameters, expected):
    harness.start_node(MAPPER, **parameters)
    robot, driver = FakeRobot(harness), LabelDriver(harness)
    harness.wait_for_log(f"did you mean {expected!r}?")
    assert not driver.can_drive(robot)


def test_blocked_terminal_does_not_block_a_stop(harness):
    def answer_at_length(_, response):
        calls.append(time.monotonic())
        response.message = "x" * 200_000
        return response

    calls = []
    harness.node.create_service(Trigger, "photo", answer_at_length)
    primary, terminal = pty.openpty()
    harness.callback(os.close, primary)
    harness.callback(os.close, terminal)
    termios.tcflow(terminal, termios.TCOOFF)  # As Ctrl-S does.
    arguments = ("-r", f"__ns:={harness.namespace}", "-p", "gestures.victory.service:=photo")
    mapper = subprocess.Popen(
        make_node_command(MAPPER, *arguments), stdout=terminal, stderr=terminal
    )
    harness.callback(mapper.wait)
    harness.callback(mapper.kill)
    robot, driver = FakeRobot(harness), LabelDriver(harness)
    driver.drive_robot(robot)
    driver.show_until("victory", lambda: calls)
    driver.drive_robot(robot)
    driver.show_label("palm")
    robot.wait_for_velocity(ZERO_VELOCITY)


def test_stalled_flag_file_does_not_block_the_control_loop(harness):
    flag = harness.directory / "disabled"
    stalled_touch = "import pathlib, time; pathlib.Path.touch = lambda _: time.sleep(999)"
    harness.start_patched(MAPPER, stalled_touch, disabled_file=str(flag))
    robot, driver = FakeRobot(harness), LabelDriver(harness)
    driver.drive_robot(robot)
    driver.set_enabled(False)
    harness.wait_for_log("is still being written")
    driver.set_enabled(True)
    driver.drive_robot(robot)


def test_listener_of_the_other_type_does_not_cut_off_the_robot(harness):
    mapper = harness.start_node(MAPPER)
    robot, driver = FakeRobot(harness, Twist), LabelDriver(harness)
    driver.drive_robot(robot)
    with RosTestHarness(harness.namespace) as other:
        logger = FakeRobot(other, TwistStamped)
        driver.drive_robot(logger)
        driver.drive_robot(robot, "thumb_left", (0, 0, 0.6))
        mapper.kill()
        harness.start_node(MAPPER)  # It sees both subscribers at once, and must stop both.
        robot.wait_for_velocity(ZERO_VELOCITY)
        logger.wait_for_velocity(ZERO_VELOCITY)
    driver.drive_robot(robot)


class FakeTwistMux:
    """Forwards a message unless an input of higher priority has published within its timeout."""

    def __init__(self, harness, priorities, timeout=0.5):
        self._priorities, self._timeout = priorities, timeout
        self._message_times = {}
        self._publisher = harness.node.create_publisher(Twist, "cmd_vel", 10)
        for topic in priorities:
            harness.node.create_subscription(Twist, topic, self._make_callback(topic), 10)

    def _make_callback(self, topic):
        def forward_message(message):
            now = self._message_times[topic] = time.monotonic()
            active = [t for t, then in self._message_times.items() if now - then < self._timeout]
            if topic == max(active, key=self._priorities.get):
                self._publisher.publish(message)

        return forward_message


@pytest.mark.parametrize("is_enabled", [True, False])
def test_palm_holds_a_navigating_robot_until_it_is_lowered(harness, is_enabled):
    FakeTwistMux(harness, {"gesture_vel": 50, "nav_vel": 10})
    navigation, command = harness.node.create_publisher(Twist, "nav_vel", 1), Twist()
    command.linear.x = FORWARD[0]
    harness.start_repeater(lambda: navigation.publish(command), rate=20)
    harness.launch_nodes(nodes="mapper", robot="twist_mux")
    robot, driver = FakeRobot(harness), LabelDriver(harness)
    zeros = harness.record_topic("gesture_vel", Twist)
    driver.set_enabled(is_enabled)
    harness.wait_until(lambda: zeros, "the mapper")
    robot.wait_for_velocity(FORWARD)
    driver.show_label("palm")
    robot.wait_for_velocity(ZERO_VELOCITY)
    start_time = time.monotonic()
    harness.wait_until(lambda: len(zeros.get_since(start_time)) >= 30, "1.5 s of zeros")
    assert {get_velocity(each) for each in robot.commands.get_since(start_time)} == {ZERO_VELOCITY}
    driver.show_label("none")
    robot.wait_for_velocity(FORWARD)
