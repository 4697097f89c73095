"""The unsaved model that the console has the recognizer try."""

from collections.abc import Callable

from rclpy.node import Node

from gesture_hri.errors import GestureError
from gesture_hri.nodes.support import topics
from gesture_hri.nodes.support.runner import create_steady_timer

# The path of the trial model; empty for none.
TRIAL_MODEL = topics.make_text_topic("gesture/trial_model", topics.LATCHED_QOS)
GRAPH_POLL_PERIOD_S = 0.25


class TrialModelSubscriber:
    """Calls `switch_model` with each new trial path, and with "" once its publisher is gone.

    Attributes:
        path: The last path that `switch_model` accepted.
    """

    def __init__(self, node: Node, switch_model: Callable[[str], None]) -> None:
        self.path = ""
        self._node = node
        self._switch_model = switch_model
        self._timer = create_steady_timer(node, GRAPH_POLL_PERIOD_S, self._poll_graph)
        self._timer.cancel()
        TRIAL_MODEL.subscribe(node, self._set_path)

    def _poll_graph(self) -> None:
        if not self._node.count_publishers(TRIAL_MODEL.name):
            self._set_path("")

    def _set_path(self, path: str) -> None:
        if path == self.path:
            return
        try:
            self._switch_model(path)
        except GestureError as error:
            self._node.get_logger().error(str(error), throttle_duration_sec=10.0)
            return
        self.path = path
        if path:
            self._timer.reset()
        else:
            self._timer.cancel()
