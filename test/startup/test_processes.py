import subprocess
import sys

import pytest

from gesture_hri.errors import GestureError
from gesture_hri.startup.processes import EXIT_CONFIG_ERROR, MAX_CRASH_COUNT, RestartPolicy


def run_python(code):
    """Return the output of `code` in a new interpreter."""
    return subprocess.check_output([sys.executable, "-c", code], text=True).strip()


def test_configuration_error_prevents_a_restart():
    with pytest.raises(GestureError, match="node rejected its configuration"):
        RestartPolicy().record_exit("node", EXIT_CONFIG_ERROR)


def test_only_consecutive_crashes_prevent_a_restart():
    policy = RestartPolicy()
    policy.record_start("node")
    crashes = [1] * (MAX_CRASH_COUNT - 1)
    for status in [*crashes, *[-9] * MAX_CRASH_COUNT, *crashes]:
        policy.record_exit("node", status)
    with pytest.raises(GestureError, match="consecutive failures"):
        policy.record_exit("node", 1)


def test_planning_needs_no_numpy_and_imports_do_not_change_the_process():
    code = """
import os, signal, sys
os.environ.clear()
os.environ["GESTURE_HRI_SUPERVISED"] = "1"
mask = signal.pthread_sigmask(signal.SIG_BLOCK, [])
import gesture_hri.cli.run, gesture_hri.nodes.__main__
gesture_hri.cli.run.make_plan({"robot": "turtlebot3", "console": True})
print("numpy" in sys.modules, len(os.environ), mask == signal.pthread_sigmask(signal.SIG_BLOCK, []))
"""
    assert run_python(code) == "False 1 True"


def test_isolation_reserves_a_distinct_domain_per_call():
    code = """
from gesture_hri.startup.isolation import isolate_ros_domain
print(len({isolate_ros_domain() for _ in range(25)}))
"""
    assert run_python(code) == "25"


@pytest.mark.parametrize(
    ("middleware", "expected"),
    [
        ("rmw_zenoh_cpp", "rmw_fastrtps_cpp"),
        ("", "rmw_fastrtps_cpp"),
        ("rmw_cyclonedds_cpp", "rmw_cyclonedds_cpp"),
    ],
)
def test_isolation_selects_middleware_that_honors_the_range(monkeypatch, middleware, expected):
    monkeypatch.setenv("RMW_IMPLEMENTATION", middleware)
    code = """
import os
from gesture_hri.startup.isolation import isolate_ros_domain
isolate_ros_domain()
print(os.environ["RMW_IMPLEMENTATION"], os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"])
"""
    assert run_python(code) == f"{expected} LOCALHOST"
