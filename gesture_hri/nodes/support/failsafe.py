"""Stopping the robot from the launcher's process when the mapper dies."""

import os
import re
import threading
import time
from collections.abc import Iterable
from contextlib import suppress

from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter

from gesture_hri.control.smoother import PUBLISH_PERIOD_S
from gesture_hri.errors import GestureError
from gesture_hri.nodes.support.parameters import validate_ros_name
from gesture_hri.parameters.mapper import ZERO_VELOCITY
from gesture_hri.startup.config import MAPPER
from gesture_hri.startup.plan import LaunchPlan
from gesture_hri.startup.processes import EXIT_CONFIG_ERROR

DELIVERY_TIMEOUT_S = 30.0
# How long zeros continue after a subscriber matches. It may match our publisher later than we do.
STOP_DURATION_S = 1.0
SHUTDOWN_TIMEOUT_S = 5.0


class FailsafeStopPublisher:
    """Publishes zero velocities when a mapper process dies, and nothing otherwise.

    A restarted mapper publishes zeros too, but DDS may take 3 s to discover the robot from a new
    process. This object joins the network in advance. It works in threads of its own, so it
    neither blocks the launcher nor waits for the launcher's log output.

    Args:
        plan: A plan that includes the mapper.
        remappings: The mapper's remap rules, as (source, target).

    Raises:
        GestureError: ROS cannot be initialized, or a remap rule or `cmd_vel_topic` is invalid.
    """

    def __init__(self, plan: LaunchPlan, remappings: Iterable[tuple[str, str]] = ()) -> None:
        self._parameters = plan.parameters[MAPPER]
        self._threads: list[threading.Thread] = []
        self._stop_lock = threading.Lock()
        self._has_new_exit = threading.Event()
        # As on the mapper's command line, where the first matching rule wins.
        rules = [("__ns", f"/{plan.namespace}")] if plan.namespace else []
        arguments = ["--ros-args"]
        for source, target in [*rules, *remappings]:
            source = _expand_private_name(source.removeprefix(f"{MAPPER}:"))
            if source not in ("__node", "__name"):
                arguments += ["-r", f"{source}:={_expand_private_name(target)}"]
        self._context = Context()
        try:
            self._context.init(args=arguments, initialize_logging=False)
        except RuntimeError as error:
            raise GestureError(" ".join(str(error).split())) from error
        self._discovery_node = self._create_node("_gesture_failsafe", use_sim_time=False)
        topic = _expand_private_name(self._parameters["cmd_vel_topic"])
        self._topic = validate_ros_name(self._discovery_node, "cmd_vel_topic", topic)

    def watch_process(self, pid: int) -> None:
        """Stop the robot if the mapper with this `pid`, a child of this process, dies."""
        thread = threading.Thread(target=self._wait_for_exit, args=(pid,), daemon=True)
        self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
        thread.start()

    def close(self) -> None:
        """Wait for a stop that is in progress. Call this after the mapper has exited."""
        deadline = time.monotonic() + SHUTDOWN_TIMEOUT_S
        for thread in self._threads:
            thread.join(deadline - time.monotonic())

    def _wait_for_exit(self, pid: int) -> None:
        # If the launcher has reaped the process first, its status is unknown: assume a failure.
        with suppress(ChildProcessError):
            result = os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
            assert result is not None
            if result.si_code == os.CLD_EXITED and result.si_status in (0, EXIT_CONFIG_ERROR):
                return
        self._has_new_exit.set()  # ends a stop that is only waiting for acknowledgments
        with self._stop_lock:
            self._has_new_exit.clear()
            self._stop_robot()

    def _stop_robot(self) -> None:
        # Imported late: geometry_msgs loads NumPy, which the launcher otherwise does not need.
        from gesture_hri.nodes.support.twist_publisher import TwistPublisher

        parameters = self._parameters
        node = self._create_node("_gesture_failsafe_stop", parameters.get("use_sim_time", False))
        publisher = TwistPublisher(node, self._topic, parameters["stamped"], parameters["frame_id"])
        executor = SingleThreadedExecutor(context=self._context)
        executor.add_node(node)
        start_time = match_time = time.monotonic()
        is_delivered = False
        while not is_delivered and time.monotonic() - start_time < DELIVERY_TIMEOUT_S:
            if self._has_new_exit.is_set():
                break
            executor.spin_once(timeout_sec=0)  # receives /clock
            if publisher.poll_subscribers():
                match_time = time.monotonic()
            if publisher.warning or time.monotonic() - match_time < STOP_DURATION_S:
                publisher.publish(ZERO_VELOCITY)
            else:
                is_delivered = publisher.flush(0.001)  # brief, because it holds the GIL
            time.sleep(PUBLISH_PERIOD_S)
        if is_delivered:
            node.get_logger().warning(f"{MAPPER} exited; sent zeros on {publisher.topic_name}")
        elif not self._has_new_exit.is_set():
            cause = publisher.warning or f"a subscriber of {publisher.topic_name} does not respond"
            node.get_logger().error(f"{MAPPER} exited and the robot may still be moving: {cause}")
        publisher.close()
        executor.shutdown()
        node.destroy_node()

    def _create_node(self, name: str, use_sim_time: bool) -> Node:
        return Node(
            name,
            context=self._context,
            enable_rosout=False,
            start_parameter_services=False,
            parameter_overrides=[
                Parameter("use_sim_time", value=use_sim_time),
                Parameter("start_type_description_service", value=False),
            ],
        )


def _expand_private_name(name: str) -> str:
    """Make a topic name independent of the node that resolves it."""
    return re.sub(r"^~|\{node\}", MAPPER, name)
