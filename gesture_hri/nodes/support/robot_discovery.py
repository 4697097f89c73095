"""Finds the robots in the ROS graph for `gesture-hri teach`, and holds each of them still."""

import threading
import time
from contextlib import ExitStack

import rclpy
from rclpy.context import Context
from rclpy.exceptions import InvalidNamespaceException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from gesture_hri.control.state import State
from gesture_hri.errors import GestureError
from gesture_hri.nodes.support import topics
from gesture_hri.nodes.support.messages import ModelInfo
from gesture_hri.nodes.support.robot_client import RobotClient, wait_until
from gesture_hri.nodes.support.runner import create_steady_timer
from gesture_hri.startup.config import PREPROCESSOR, RECOGNIZER

NODE_NAME = "gesture_teach"
HOLD_REASON = "someone is teaching a gesture"
GRAPH_POLL_PERIOD_S = 0.2
MIN_DISCOVERY_TIME_S = 1.0
# A node that missed our first announcements receives the next one; Fast DDS sends it after 3 s.
DISCOVERY_TIMEOUT_S = 3.5


class RobotDiscovery(ExitStack):
    """Spins a ROS context of its own in a thread, and holds the robots until it is closed.

    Args:
        namespace: The one robot to hold. None holds every robot, because any may see the user.
    """

    def __init__(self, namespace: str | None) -> None:
        super().__init__()
        self._namespace = None if namespace is None else "/" + namespace.strip("/")
        self._clients: dict[str, RobotClient] = {}
        self._lock = threading.Lock()
        self._context = Context()

    def __enter__(self) -> "RobotDiscovery":
        with ExitStack() as stack:
            rclpy.init(args=[], context=self._context)
            stack.callback(self._context.try_shutdown)
            self._executor = SingleThreadedExecutor(context=self._context)
            try:
                self._node = self.get_client().node
            except InvalidNamespaceException as error:
                raise GestureError(f"{self._namespace!r} is not a ROS namespace") from error
            create_steady_timer(self._node, GRAPH_POLL_PERIOD_S, self._hold_robots)
            is_closed = threading.Event()
            thread = threading.Thread(target=self._spin, args=(is_closed,), daemon=True)
            thread.start()
            stack.callback(thread.join)
            stack.callback(is_closed.set)
            time.sleep(MIN_DISCOVERY_TIME_S)
            wait_until(self._is_discovery_complete, DISCOVERY_TIMEOUT_S)
            self.push(stack.pop_all())
        return self

    def get_client(self, namespace: str | None = None) -> RobotClient:
        """Return the client of a namespace, whose robot is held from then on."""
        namespace = namespace or self._namespace or "/"
        with self._lock:
            if namespace not in self._clients:
                node = Node(
                    NODE_NAME,
                    namespace=namespace,
                    context=self._context,
                    start_parameter_services=False,
                )
                self._clients[namespace] = RobotClient(node)
                self._clients[namespace].set_hold(HOLD_REASON)
                self._executor.add_node(node)
            return self._clients[namespace]

    def find_namespaces(self, node_name: str) -> list[str]:
        """Return the namespaces in which a node of that name runs."""
        nodes = self._node.get_node_names_and_namespaces()
        return self._select_namespaces({space for name, space in nodes if name == node_name})

    def wait_until_still(self) -> list[str]:
        """Return the namespaces of the robots once each mapper reports that it is not in control.

        Raises:
            GestureError: A mapper does not confirm it in time.
        """

        def find_unconfirmed() -> list[str]:
            states = {name: self.get_client(name).state for name in self._find_robots()}
            return [name for name in states if states[name] not in (State.IDLE, State.DISABLED)]

        if not wait_until(lambda: not find_unconfirmed()):
            raise GestureError(
                f"the mapper in {', '.join(find_unconfirmed())} does not confirm that its robot "
                "stands still; stop it, then teach"
            )
        return self._find_robots()

    def get_running_model(self) -> ModelInfo | None:
        """Return the recognizer's model, if exactly one recognizer runs."""
        if len(namespaces := self.find_namespaces(RECOGNIZER)) != 1:
            return None
        client = self.get_client(namespaces[0])
        wait_until(lambda: client.model)
        return client.model

    def find_recognizer_client(self) -> RobotClient:
        """Return the client of the only recognizer; raise GestureError for none or several."""
        wait_until(lambda: self.find_namespaces(RECOGNIZER), DISCOVERY_TIMEOUT_S)
        if not (namespaces := self.find_namespaces(RECOGNIZER)):
            raise GestureError("no recognizer runs")
        if len(namespaces) > 1:
            raise GestureError(f"choose a recognizer with --namespace: {', '.join(namespaces)}")
        return self.get_client(namespaces[0])

    def _spin(self, is_closed: threading.Event) -> None:
        while not is_closed.is_set():
            self._executor.spin_once()  # The graph timer bounds the wait.

    def _hold_robots(self) -> None:
        for namespace in self._find_robots():
            self.get_client(namespace)

    def _find_robots(self) -> list[str]:
        """Return the namespaces with a mapper, identified by topic because it can be renamed."""
        suffix = f"/{topics.STATE}"
        return self._select_namespaces(
            {
                topic.removesuffix(suffix) or "/"
                for topic, _ in self._node.get_topic_names_and_types()
                if topic.endswith(suffix) and self._node.count_publishers(topic)
            }
        )

    def _select_namespaces(self, namespaces: set[str]) -> list[str]:
        return sorted(each for each in namespaces if self._namespace in (None, each))

    def _is_discovery_complete(self) -> bool:
        """On a busy machine or network, one node of a robot appears seconds after the others."""
        namespaces = self.find_namespaces(PREPROCESSOR)
        has_recognizers = namespaces == self.find_namespaces(RECOGNIZER)
        return bool(namespaces) and has_recognizers and set(self._find_robots()) <= set(namespaces)
