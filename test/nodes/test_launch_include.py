"""robot.launch.py as part of a larger bring-up."""

import os
import signal
import time
from pathlib import Path

import pytest

from support.fake_robot import ZERO_VELOCITY, CameraDriver, FakeRobot, LabelDriver
from support.launchers import (
    HAS_LAUNCH,
    find_node_processes,
    make_launch_command,
    start_process_group,
)

pytestmark = pytest.mark.skipif(not HAS_LAUNCH, reason="launch_ros is not installed")

EXAMPLE_PATH = Path(__file__).parents[2] / "examples" / "bringup.launch.py"
PARENT_TEMPLATE = """
from launch import LaunchDescription
from launch.actions import *
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import PushRosNamespace, SetParameter
from launch_ros.substitutions import FindPackageShare

def include(**arguments):
    path = PathJoinSubstitution([FindPackageShare("gesture_hri"), "launch", "robot.launch.py"])
    return IncludeLaunchDescription(path, launch_arguments=arguments.items())

def generate_launch_description():
    base_driver = ExecuteProcess(cmd=["sleep", "600"], name="base_driver")
    return LaunchDescription([base_driver, PushRosNamespace({namespace!r}), {actions}])
"""
SLOW_FORWARD = (0.05, 0, 0)


def start_parent(harness, actions, **arguments):
    path = harness.directory / "parent.launch.py"
    path.write_text(PARENT_TEMPLATE.format(namespace=harness.namespace, actions=actions))
    return start_launch_file(harness, path, **arguments)


def start_launch_file(harness, path, **arguments):
    process = start_process_group(harness, make_launch_command(path, **arguments))
    harness.callback(os.killpg, process.pid, signal.SIGKILL)
    return process


def test_example_drives_and_a_killed_mapper_stops_only_its_own_robot(harness):
    process = start_launch_file(harness, EXAMPLE_PATH, robot_name=harness.namespace)
    robot = FakeRobot(harness, topic="base/cmd_vel")
    other_robots = [FakeRobot(harness, topic=topic) for topic in ("/cmd_vel", "cmd_vel")]
    CameraDriver(harness).drive_robot(robot, velocity=(0.1, 0, 0))
    (mapper_pid,) = (
        pid for pid, line in find_node_processes(process).items() if b"gesture_mapper" in line
    )
    os.kill(mapper_pid, signal.SIGKILL)
    robot.wait_for_velocity(ZERO_VELOCITY)
    harness.wait_for_log(f"sent zeros on {harness.namespace}/base/cmd_vel")
    assert not any(other.commands for other in other_robots)


def test_section_of_the_pushed_namespace_applies(harness):
    path = harness.directory / "fleet.yaml"
    path.write_text(
        f"{harness.namespace}/gesture_mapper: {{ros__parameters: {{max_linear: 0.05}}}}\n"
        "/robot2/gesture_mapper: {ros__parameters: {max_linear: 0.1}}"
    )
    start_parent(harness, f"include(nodes='mapper', params_file='{path}')")
    LabelDriver(harness).drive_robot(FakeRobot(harness), velocity=SLOW_FORWARD)


def test_set_parameter_applies_through_a_delayed_include(harness):
    actions = """
        SetParameter("max_linear", 0.05), SetParameter("wheel_radius", 0.03),
        TimerAction(period=0.1, actions=[include(nodes="mapper")]),
    """
    start_parent(harness, actions)
    LabelDriver(harness).drive_robot(FakeRobot(harness), velocity=SLOW_FORWARD)


def test_parents_arguments_are_ignored_and_undeclared_ones_forwarded(harness):
    path = harness.directory / "nav2.yaml"
    path.write_text("amcl: {ros__parameters: {alpha1: 0.2}}")
    actions = f"""
        DeclareLaunchArgument("model", default_value="standard"),
        DeclareLaunchArgument("camera", default_value="0"),
        DeclareLaunchArgument("params_file", default_value="{path}"),
        include(),
    """
    start_parent(harness, actions, model="lite", cmd_vel_topic="forwarded")
    CameraDriver(harness).drive_robot(FakeRobot(harness, topic="forwarded"))
    assert "Ignoring the parent's model:=lite" in harness.log


def test_defaults_do_not_leak_into_later_actions(harness):
    actions = """
        SetParameter("wheel_radius", 0.03),
        include(nodes="mapper"),
        DeclareLaunchArgument("params_file", default_value="nav2.yaml"),
        DeclareLaunchArgument("use_sim_time", default_value="true"),
        OpaqueFunction(function=lambda context: [LogInfo(msg=str(context.launch_configurations))]),
    """
    start_parent(harness, actions)
    harness.wait_for_log("'params_file': 'nav2.yaml', 'use_sim_time': 'true'")
    assert f"'ros_namespace': '{harness.namespace}'" in harness.log
    assert "('wheel_radius', 0.03)" in harness.log


@pytest.mark.parametrize(
    "arguments",
    ["max_liner='0.05'", "robot='burger'", "camera='nothing.mp4'", "cmd_vel_topic='a-b'"],
)
def test_error_stops_our_nodes_but_not_the_parent(harness, arguments):
    process = start_parent(harness, f"include({arguments})")
    harness.wait_for_log("Gesture control is off")
    harness.wait_until(lambda: not find_node_processes(process), "the gesture nodes' exit")
    time.sleep(1)  # longer than the respawn delay
    assert not find_node_processes(process)
    assert process.poll() is None
    assert harness.log.count("[base_driver-1]") == 1  # its start
    assert "Traceback" not in harness.log
