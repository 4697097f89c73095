"""gesture-hri run: the launch file's nodes and arguments, without ros2 launch."""

import argparse
import signal
import time
from contextlib import ExitStack
from importlib.util import find_spec

from gesture_hri.errors import GestureError
from gesture_hri.startup.arguments import ARGUMENTS, add_parameter_flags
from gesture_hri.startup.config import CONSOLE, MAPPER
from gesture_hri.startup.plan import make_plan
from gesture_hri.startup.processes import STOP_SIGNALS
from gesture_hri.startup.supervisor import Supervisor

POLL_PERIOD_S = 0.05


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_parameter_flags(parser, *ARGUMENTS, has_boolean_values=True)


def run(arguments: argparse.Namespace) -> int:
    plan = make_plan({name: getattr(arguments, name) for name in ARGUMENTS})
    if find_spec("rclpy") is None:
        raise GestureError(
            "run needs ROS 2: source its setup.bash, or install the standalone extra"
        )
    received_signals: list[int] = []
    for number in STOP_SIGNALS:
        signal.signal(number, lambda received, _: received_signals.append(received))
    # The failsafe outlives the supervisor, which kills a mapper that does not terminate.
    with ExitStack() as stack, Supervisor(plan, optional_nodes=[CONSOLE]) as supervisor:
        failsafe = None
        if MAPPER in plan.parameters:
            # Imported here, so that rclpy loads while the nodes start.
            from gesture_hri.nodes.support.failsafe import FailsafeStopPublisher

            failsafe = FailsafeStopPublisher(plan)
            stack.callback(failsafe.close)
            failsafe.watch_process(supervisor.processes[MAPPER].pid)
        while not received_signals:
            if MAPPER in supervisor.poll() and failsafe:
                failsafe.watch_process(supervisor.processes[MAPPER].pid)
            time.sleep(POLL_PERIOD_S)
    return 0
