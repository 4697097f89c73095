"""Start a node, spin it, and close it while it can still publish."""

import os
import select
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.timer import Timer

from gesture_hri.errors import GestureError
from gesture_hri.nodes.support.executor import WaitSetExecutor
from gesture_hri.nodes.support.nonblocking_output import use_nonblocking_output
from gesture_hri.nodes.support.parameters import reject_unknown_parameters
from gesture_hri.startup.processes import (
    EXIT_CONFIG_ERROR,
    PARENT_PID,
    STOP_SIGNALS,
    SUPERVISED_VARIABLE,
)

_PARENT_POLL_PERIOD_S = 0.2


def create_steady_timer(node: Node, period: float, callback: Callable[[], None]) -> Timer:
    """Return a timer that a paused or jumping /clock does not affect."""
    return node.create_timer(period, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


def run_node(make_node: Callable[[], Node], *, is_stage: bool = False) -> int:
    """Run a node until a signal ends it, and return the exit status.

    If the node has a `close()` method, it runs before context shutdown so that it can publish a
    zero velocity. Nodes must not override `destroy_node()`: Kilted's rclpy also calls that on a
    node whose constructor raised. A GestureError is printed and returns EXIT_CONFIG_ERROR.

    Args:
        make_node: Constructs the node.
        is_stage: True for the nodes between the camera and the robot. They run on the
            `WaitSetExecutor`, never block on output, and write no log file.
    """
    try:
        _set_stop_handler(_abort_startup)
        with ExitStack() as stack:
            if is_stage:
                stack.enter_context(use_nonblocking_output())
            _initialize_ros(has_log_file=not is_stage)
            stack.callback(rclpy.try_shutdown)
            node = make_node()
            stack.callback(node.destroy_node)
            if hasattr(node, "close"):
                stack.callback(node.close)
            reject_unknown_parameters(node)
            _spin_until_stopped(node, WaitSetExecutor() if is_stage else SingleThreadedExecutor())
    except (GestureError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return EXIT_CONFIG_ERROR
    except KeyboardInterrupt:
        pass
    finally:
        _set_stop_handler(signal.SIG_IGN)
    return 0


def _abort_startup(*_: object) -> None:
    # A second signal must not interrupt the clean-up. SIG_IGN would fail on a pending one.
    _set_stop_handler(lambda *_: None)
    raise KeyboardInterrupt


def _initialize_ros(has_log_file: bool) -> None:
    arguments = [] if has_log_file else ["--ros-args", "--disable-external-lib-logs", "--"]
    try:
        # rclpy's own signal handlers would shut the context down before the last zero is sent.
        rclpy.init(
            args=[*sys.argv[:1], *arguments, *sys.argv[1:]],
            signal_handler_options=SignalHandlerOptions.NO,
        )
    except RuntimeError as error:  # Invalid --ros-args, or a parameter file that does not parse.
        raise GestureError(" ".join(str(error).split())) from error


def _set_stop_handler(handler: Callable[..., object] | signal.Handlers) -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, handler)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)


def _spin_until_stopped(node: Node, executor: SingleThreadedExecutor) -> None:
    executor.add_node(node)
    stop_event = threading.Event()
    # The executor waits in C, where Python runs no signal handler, so a thread must wake it.
    stop_guard = node.create_guard_condition(stop_event.set)
    read_end, write_end = os.pipe()
    os.set_blocking(write_end, False)
    signal.set_wakeup_fd(write_end)
    _set_stop_handler(lambda *_: None)

    def wait_for_stop() -> None:
        while not (SUPERVISED_VARIABLE in os.environ and os.getppid() != PARENT_PID):
            is_ready = select.select([read_end], [], [], _PARENT_POLL_PERIOD_S)[0]
            if is_ready and os.read(read_end, 1)[0] in STOP_SIGNALS:
                break
        with suppress(Exception):  # The node may be destroyed already.
            stop_guard.trigger()

    threading.Thread(target=wait_for_stop, daemon=True).start()
    while not stop_event.is_set():
        executor.spin_once()
