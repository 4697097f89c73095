"""Kilted's rclpy destroys half-constructed nodes at shutdown, so CI runs these on Kilted too."""

import subprocess

import pytest

from gesture_hri.startup.config import MAPPER, PREPROCESSOR
from gesture_hri.startup.processes import EXIT_CONFIG_ERROR
from gesture_hri.startup.supervisor import make_node_command
from support import launchers

with_invalid_parameter = pytest.mark.parametrize(
    ("node", "name", "value"),
    [(PREPROCESSOR, "camera", "nothing.mp4"), (MAPPER, "cmd_vel_topic", "cmd-vel")],
)


def assert_exits_with_one_error(command, expected_status, value):
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    output = result.stdout + result.stderr
    assert result.returncode == expected_status, output
    assert sum(value in line for line in output.splitlines()) == 1, output
    assert "Traceback" not in output


@with_invalid_parameter
def test_node_exits_with_config_error(node, name, value):
    command = make_node_command(node, "-r", "__ns:=/refused_node", "-p", f"{name}:={value}")
    assert_exits_with_one_error(command, EXIT_CONFIG_ERROR, value)


@with_invalid_parameter
def test_launcher_exits_without_respawn(node, name, value):
    assert_exits_with_one_error(
        launchers.make_run_command(namespace="refused_run", **{name: value}), 1, value
    )
