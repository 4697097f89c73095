"""`gesture-hri run`, and `ros2 launch` wherever it is installed."""

import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import cv2
import pytest
import yaml
from geometry_msgs.msg import TwistStamped
from rcl_interfaces.srv import GetParameters, ListParameters
from rclpy.parameter import parameter_value_to_python

from gesture_hri.startup.config import MAPPER, PREPROCESSOR, RECOGNIZER
from gesture_hri.startup.processes import EXIT_CONFIG_ERROR
from gesture_hri.startup.supervisor import make_node_command
from support.fake_camera import make_image_messages
from support.fake_robot import ZERO_VELOCITY, CameraDriver, FakeRobot, LabelDriver
from support.launchers import (
    HAS_LAUNCH,
    find_node_processes,
    make_launch_command,
    make_run_command,
    start_launcher,
)

needs_launch = pytest.mark.skipif(not HAS_LAUNCH, reason="launch_ros is not installed")
with_each_launcher = pytest.mark.parametrize(
    "make_command", [make_run_command, pytest.param(make_launch_command, marks=needs_launch)]
)
SLOW_FORWARD = (0.05, 0, 0)
EXIT_TIMEOUT_S = 90


def write_section(harness, section, parameters):
    path = harness.directory / "parameters.yaml"
    path.write_text(f"{section}: {{ros__parameters: {{{parameters}}}}}\n")
    return path


@with_each_launcher
def test_ctrl_c_stops_the_robot_and_all_nodes(harness, make_command):
    process = start_launcher(harness, make_command)
    robot = FakeRobot(harness)
    CameraDriver(harness).drive_robot(robot)
    assert len(find_node_processes(process)) == 3
    assert "cv2" not in Path(f"/proc/{process.pid}/maps").read_text()
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait(EXIT_TIMEOUT_S) == 0
    robot.wait_for_velocity(ZERO_VELOCITY)
    assert not find_node_processes(process)
    assert "Traceback" not in harness.log


@with_each_launcher
def test_real_frames_drive_within_the_speed_limit_argument(harness, make_command, data):
    def load_messages(pattern):
        (path,) = (data / "lab" / "train").glob(pattern)
        image = cv2.imread(str(path))
        return make_image_messages([image, image])  # FakeCamera adds noise to each

    start_launcher(harness, make_command, max_linear=0.05)
    robot, driver = FakeRobot(harness), CameraDriver(harness)
    # The hand is at the same position in both images, so it keeps its track and control.
    messages = {"palm": load_messages("palm/08b82e73*"), "thumb_up": load_messages("up/0015e013*")}
    with driver.use_messages(messages):
        driver.drive_robot(robot, velocity=SLOW_FORWARD, timeout=120)
        driver.show_label("palm")
        robot.wait_for_velocity(ZERO_VELOCITY)


@pytest.mark.parametrize("delay", [0, 0.4])
def test_ctrl_c_during_startup_prints_no_exception(harness, delay):
    process = start_launcher(harness, make_run_command)
    harness.wait_until(lambda: len(find_node_processes(process)) == 3)
    time.sleep(delay)
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait(EXIT_TIMEOUT_S) == 0
    assert "Error" not in harness.log
    assert "Traceback" not in harness.log


@with_each_launcher
def test_killed_mapper_restarts_and_exits_with_its_launcher(harness, make_command):
    path = harness.directory / "robot.yaml"
    path.write_bytes(
        b"\xef\xbb\xbfgesture_mapper:\r\n  ros__parameters:\r\n"
        b"    gestures: {fist: {angular: {z: 1}}}\r\n"
    )
    process = start_launcher(
        harness, make_command, nodes="mapper", robot="twist_mux", params_file=path
    )
    robot, driver = FakeRobot(harness, TwistStamped, "gesture_vel"), LabelDriver(harness)
    driver.drive_robot(robot, "fist", (0, 0, 1))
    (mapper_pid,) = find_node_processes(process)
    os.kill(mapper_pid, signal.SIGKILL)
    robot.wait_for_velocity(ZERO_VELOCITY)
    harness.wait_for_log(f"sent zeros on {harness.namespace}/gesture_vel")

    driver.wait_for_state("idle")
    driver.drive_robot(robot)
    process.kill()
    robot.wait_for_velocity(ZERO_VELOCITY)
    harness.wait_until(lambda: not find_node_processes(process), "the mapper's exit")


@with_each_launcher
def test_configuration_error_of_one_node_stops_all(harness, make_command):
    model = harness.directory / "empty.npz"
    model.touch()
    process = start_launcher(harness, make_command, model=model)
    assert process.wait(EXIT_TIMEOUT_S) == 1
    assert "empty.npz" in harness.log
    assert "Traceback" not in harness.log
    assert not find_node_processes(process)


@with_each_launcher
def test_busy_console_port_leaves_the_mapper_driving(harness, make_command):
    with socket.create_server(("127.0.0.1", 0)) as server:
        path = write_section(harness, "gesture_console", f"port: {server.getsockname()[1]}")
        process = start_launcher(
            harness, make_command, nodes="mapper", console=True, params_file=path
        )
        harness.wait_for_log("The other nodes keep running")
    LabelDriver(harness).drive_robot(FakeRobot(harness))
    assert len(find_node_processes(process)) == 1


@with_each_launcher
@pytest.mark.parametrize("name", ["max_liner", "stop_label"])
def test_unknown_argument_starts_no_node(harness, make_command, name):
    assert start_launcher(harness, make_command, **{name: "0.05"}).wait(EXIT_TIMEOUT_S) != 0
    assert name in harness.log.replace("-", "_")
    assert "process started" not in harness.log


@with_each_launcher
def test_misspelled_section_starts_no_node(harness, make_command):
    path = write_section(harness, "mapper", "max_linear: 0.05")
    assert start_launcher(harness, make_command, params_file=path).wait(EXIT_TIMEOUT_S) == 1
    assert "did you mean 'gesture_mapper'" in harness.log


@pytest.mark.parametrize(
    ("section", "name", "expected"),
    [("mapper", "max_linear", MAPPER), ("/**", "max_liner", "max_linear")],
)
def test_single_node_rejects_a_misspelled_file(harness, section, name, expected):
    path = write_section(harness, section, f"{name}: 0.05")
    process = harness.start_process(make_node_command(MAPPER, "--params-file", str(path)))
    assert process.wait(EXIT_TIMEOUT_S) == EXIT_CONFIG_ERROR
    assert f"did you mean {expected!r}" in harness.log


def test_single_node_accepts_a_shared_section(harness):
    path = write_section(harness, "/**", "max_linear: 0.05, wheel_radius: 0.03")
    arguments = ["-r", f"__ns:={harness.namespace}", "--params-file", str(path)]
    harness.start_process(make_node_command(MAPPER, *arguments))
    LabelDriver(harness).drive_robot(FakeRobot(harness), velocity=SLOW_FORWARD)


def dump_parameters(harness, node):
    """Return a node's parameters as `ros2 param dump` does, without starting its daemon."""
    names = harness.call_service(ListParameters, f"{node}/list_parameters").result.names
    values = harness.call_service(GetParameters, f"{node}/get_parameters", names=names).values
    parameters = dict(zip(names, map(parameter_value_to_python, values), strict=True))
    return {f"{harness.namespace}/{node}": {"ros__parameters": parameters}}


def test_parameter_dump_is_a_valid_params_file(harness):
    process = start_launcher(harness, make_run_command, max_linear=0.05)
    path = harness.directory / "dump.yaml"
    dumps = [dump_parameters(harness, node) for node in (MAPPER, RECOGNIZER, PREPROCESSOR)]
    path.write_text("".join(map(yaml.safe_dump, dumps)))
    process.terminate()
    assert process.wait(EXIT_TIMEOUT_S) == 0

    start_launcher(harness, make_run_command, params_file=path)
    CameraDriver(harness).drive_robot(FakeRobot(harness), velocity=SLOW_FORWARD)


def test_isolation_replaces_zenoh_in_a_real_node(monkeypatch):
    monkeypatch.setenv("RMW_IMPLEMENTATION", "rmw_zenoh_cpp")
    code = """
from gesture_hri.startup.isolation import isolate_ros_domain
isolate_ros_domain()
import rclpy
rclpy.init()
rclpy.create_node("isolated")
print(rclpy.get_rmw_implementation_identifier())
"""
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"rmw_fastrtps_cpp"
