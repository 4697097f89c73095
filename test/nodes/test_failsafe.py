"""The failsafe alone, with a process in the mapper's role that no launcher restarts."""

import signal
import subprocess
import sys
import time

import pytest
from geometry_msgs.msg import Twist, TwistStamped

from gesture_hri.nodes.support import failsafe
from gesture_hri.startup.plan import make_plan
from support.fake_robot import ZERO_VELOCITY, FakeRobot

ROBOT_PROGRAM = """
import sys, rclpy
from geometry_msgs.msg import Twist
rclpy.init()
node = rclpy.create_node("base")
node.create_subscription(Twist, sys.argv[1], lambda m: print("speed", m.linear.x, flush=True), 1)
rclpy.spin(node)
"""


def start_watched_process(harness, remappings=(), **arguments):
    plan = make_plan(arguments, parent_namespace=harness.namespace)
    publisher = failsafe.FailsafeStopPublisher(plan, remappings)
    harness.callback(publisher.close)
    process = harness.enter_context(
        subprocess.Popen(["sh", "-c", "read status; exit $status"], stdin=subprocess.PIPE)
    )
    publisher.watch_process(process.pid)
    return process, publisher


@pytest.mark.parametrize(
    ("cmd_vel_topic", "remappings", "expected_topic", "message_type"),
    [
        ("cmd_vel", [("cmd_vel", "base/cmd_vel")], "base/cmd_vel", TwistStamped),
        ("cmd_vel", [("other:cmd_vel", "a"), ("gesture_mapper:cmd_vel", "b")], "b", Twist),
        ("~/velocity", [], "gesture_mapper/velocity", Twist),
    ],
)
def test_zeros_follow_namespace_and_remaps(
    harness, cmd_vel_topic, remappings, expected_topic, message_type
):
    robot = FakeRobot(harness, message_type, expected_topic)
    other_robots = [FakeRobot(harness, topic=topic) for topic in ("/cmd_vel", "cmd_vel", "a")]
    process, _ = start_watched_process(harness, remappings, cmd_vel_topic=cmd_vel_topic)
    process.kill()
    robot.wait_for_velocity(ZERO_VELOCITY)
    assert not any(other.commands for other in other_robots)


def test_crash_publishes_zeros(harness):
    robot = FakeRobot(harness)
    process, _ = start_watched_process(harness)
    process.communicate(b"1\n")
    robot.wait_for_velocity(ZERO_VELOCITY)


def test_clean_exit_publishes_nothing(harness):
    robot = FakeRobot(harness)
    process, publisher = start_watched_process(harness)
    process.stdin.write(b"0\n")
    process.stdin.flush()
    publisher.close()
    assert not robot.commands


def test_unresponsive_robot_receives_a_zero_when_it_resumes(harness, capfd):
    topic = f"{harness.namespace}/cmd_vel"
    robot = harness.start_process([sys.executable, "-c", ROBOT_PROGRAM, topic])
    harness.callback(robot.kill)
    process, publisher = start_watched_process(harness)
    harness.wait_until(lambda: publisher._discovery_node.count_subscribers(topic))
    robot.send_signal(signal.SIGSTOP)
    process.kill()
    time.sleep(3)
    assert "sent zeros" not in capfd.readouterr().err
    robot.send_signal(signal.SIGCONT)
    harness.wait_for_log("speed 0.0")


def test_late_subscriber_receives_zeros(harness):
    process, _ = start_watched_process(harness)
    process.kill()
    time.sleep(2)
    FakeRobot(harness).wait_for_velocity(ZERO_VELOCITY)


def test_missing_subscriber_is_logged_as_an_error(harness, capfd, monkeypatch):
    monkeypatch.setattr(failsafe, "DELIVERY_TIMEOUT_S", 0.2)
    process, publisher = start_watched_process(harness)
    process.kill()
    publisher.close()
    log = capfd.readouterr().err
    assert "may still be moving: nobody is subscribed" in log
    assert "sent zeros" not in log
