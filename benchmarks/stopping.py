"""The time from a fault to the first zero command, on real nodes.

    python -m benchmarks.stopping [--repeats 20] [--only WORD]

A rendered hand drives a TwistStamped robot that keeps its last velocity. The nodes are started and
watched by the harness of the node tests.
"""

# ruff: noqa: E402
import argparse
import os
import random
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from statistics import median

from gesture_hri.startup.config import MAPPER, PREPROCESSOR, RECOGNIZER
from gesture_hri.startup.isolation import isolate_ros_domain

isolate_ros_domain()  # Before rclpy is imported.
sys.path.append(str(Path(__file__).parents[1] / "test"))

from geometry_msgs.msg import TwistStamped

from support import launchers
from support.fake_robot import RAISE_ON_FIST, ZERO_VELOCITY, CameraDriver, FakeRobot, LabelDriver
from support.ros_harness import RosTestHarness

# Engaging and ramping up sooner shortens the run, and has no part in stopping.
FAST_START_PARAMETERS = {MAPPER: {"engage_time": 0.2, "linear_acceleration": 20.0}}


class StopHarness:
    def __init__(self, harness: RosTestHarness, driver: LabelDriver) -> None:
        self.harness, self.driver, self.robot = harness, driver, FakeRobot(harness, TwistStamped)

    def measure_stop_time(
        self, fault: Callable[["StopHarness"], AbstractContextManager[None]]
    ) -> float:
        while True:
            self.driver.drive_robot(self.robot)
            time.sleep(random.uniform(0, 0.1))  # any phase of the camera and the commands
            if self.robot.velocity != ZERO_VELOCITY:
                break
        start_time = time.monotonic()
        with fault(self):
            return self.robot.measure_stop_time(start_time)


@contextmanager
def show_palm(stop_harness: StopHarness) -> Iterator[None]:
    stop_harness.driver.show_label("palm")
    yield


@contextmanager
def show_fist(stop_harness: StopHarness) -> Iterator[None]:
    stop_harness.driver.show_label("fist")
    yield


@contextmanager
def unplug_camera(stop_harness: StopHarness) -> Iterator[None]:
    with stop_harness.driver.unplug_camera():
        yield


@contextmanager
def freeze_camera(stop_harness: StopHarness) -> Iterator[None]:
    stop_harness.driver.camera.messages = stop_harness.driver.camera.messages[:1]
    yield


@contextmanager
def send_signal(node: str, number: int, stop_harness: StopHarness) -> Iterator[None]:
    process = stop_harness.harness.supervisor.processes[node]
    process.send_signal(number)
    yield
    process.send_signal(signal.SIGCONT)
    stop_harness.driver.wait_for_state("idle")


def measure_in_one_run(fault: Callable, repeats: int) -> Iterator[float]:
    with RosTestHarness() as harness:
        harness.start_repeater(harness.launch_nodes(FAST_START_PARAMETERS).poll, rate=20)
        stop_harness = StopHarness(harness, CameraDriver(harness))
        for _ in range(repeats):
            yield stop_harness.measure_stop_time(fault)


def measure_mapper_exception(repeats: int) -> Iterator[float]:
    with RosTestHarness() as harness:
        stop_harness = StopHarness(harness, LabelDriver(harness))
        for _ in range(repeats):
            mapper = harness.start_patched(MAPPER, RAISE_ON_FIST)
            yield stop_harness.measure_stop_time(show_fist)
            mapper.wait()
            stop_harness.driver.show_label("none")


def measure_mapper_kill(command: Callable, repeats: int) -> Iterator[float]:
    @contextmanager
    def kill(stop_harness: StopHarness) -> Iterator[None]:
        os.kill(mapper, signal.SIGKILL)
        yield
        stop_harness.driver.wait_for_state("idle")

    with RosTestHarness() as harness:
        process = launchers.start_launcher(harness, command, nodes="mapper")
        stop_harness = StopHarness(harness, LabelDriver(harness))
        for _ in range(repeats):
            (mapper,) = harness.wait_until(lambda: launchers.find_node_processes(process))
            yield stop_harness.measure_stop_time(kill)


def measure_ctrl_c(command: Callable, repeats: int) -> Iterator[float]:
    @contextmanager
    def interrupt(_: StopHarness) -> Iterator[None]:
        os.killpg(process.pid, signal.SIGINT)
        yield

    with RosTestHarness() as harness:
        stop_harness = StopHarness(harness, CameraDriver(harness))
        for _ in range(repeats):
            process = launchers.start_launcher(harness, command)
            yield stop_harness.measure_stop_time(interrupt)
            assert process.wait(30) == 0 and "Traceback" not in harness.log, harness.log


def list_trials() -> Iterator[tuple[str, float, Callable[[int], Iterator[float]]]]:
    """Each fault's name, its target in seconds, and how to repeat it."""
    faults = [
        ("the hand shows palm", 0.3, show_palm),
        ("the hand shows another gesture", 0.3, show_fist),
        ("the camera stops", 0.3, unplug_camera),
        ("the camera freezes", 0.8, freeze_camera),
    ]
    signals = [(node, name) for node in (PREPROCESSOR, RECOGNIZER) for name in ("KILL", "STOP")]
    for node, name in signals + [(MAPPER, name) for name in ("INT", "TERM", "HUP")]:
        fault = partial(send_signal, node, signal.Signals[f"SIG{name}"])
        faults.append((f"{node} gets SIG{name}", 0.3, fault))
    for name, target, fault in faults:
        yield name, target, partial(measure_in_one_run, fault)
    yield f"{MAPPER} raises", 0.3, measure_mapper_exception
    commands = {"gesture-hri run": launchers.make_run_command}
    commands |= {"ros2 launch": launchers.make_launch_command} if launchers.HAS_LAUNCH else {}
    for name, command in commands.items():
        yield f"{MAPPER} gets SIGKILL under {name}", 3.0, partial(measure_mapper_kill, command)
        yield f"Ctrl-C on {name}", 0.3, partial(measure_ctrl_c, command)


def main() -> int:
    parser = argparse.ArgumentParser(description="The time from a fault to a zero command.")
    parser.add_argument("--repeats", type=int, default=20)
    parser.add_argument("--only", default="", help="only the faults whose name holds this")
    arguments = parser.parse_args()
    is_late = False
    print("| Fault | Median (s) | Worst (s) | Target (s) |\n|---|---|---|---|")
    for name, target, trial in list_trials():
        if arguments.only in name:
            times = list(trial(arguments.repeats))
            is_late |= max(times) > target
            print(f"| {name} | {median(times):.3f} | {max(times):.3f} | {target:g} |", flush=True)
    return int(is_late)


if __name__ == "__main__":
    sys.exit(main())
