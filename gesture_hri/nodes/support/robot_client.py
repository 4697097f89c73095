"""The ROS client of `teach` and the console: one robot's nodes, callable from any thread."""

import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from rcl_interfaces.srv import GetParameters, ListParameters, SetParametersAtomically
from rclpy.node import Node
from rclpy.parameter import Parameter, parameter_value_to_python
from std_srvs.srv import SetBool, Trigger

from gesture_hri.errors import GestureError
from gesture_hri.faults import Fault
from gesture_hri.nodes.support import topics
from gesture_hri.nodes.support.hold import Hold
from gesture_hri.nodes.support.messages import MappingInfo, ModelInfo
from gesture_hri.nodes.support.trial_model import TRIAL_MODEL
from gesture_hri.startup.config import MAPPER, PREPROCESSOR, RECOGNIZER

RESPONSE_TIMEOUT_S = 10.0
# Short, because the user must learn quickly that the robot was not stopped.
ENABLE_TIMEOUT_S = 1.5
POLL_PERIOD_S = 0.01


def wait_until(condition: Callable[[], object], timeout: float = RESPONSE_TIMEOUT_S) -> bool:
    """Poll `condition`, and return whether it became true within `timeout` seconds."""
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() >= deadline:
            return False
        time.sleep(POLL_PERIOD_S)
    return True


class RobotClient:
    """The nodes in the namespace of `node`, which another thread must spin.

    Methods block, so they are not for the executor's thread. They raise GestureError if a node
    does not respond or rejects the request.

    Attributes:
        model, mapping, state: The last message of each latched topic, or None.
    """

    def __init__(self, node: Node) -> None:
        self.node = node
        self.model: ModelInfo | None = None
        self.mapping: MappingInfo | None = None
        self.state: str | None = None
        self._hold: Hold | None = None
        self._trial_publisher: topics.TypedPublisher[str] | None = None
        self._jobs: deque[Callable[[], None]] = deque()
        self._guard_condition = node.create_guard_condition(self._run_jobs)
        # Created in advance, so that a stop does not wait for discovery.
        self._clients: dict[str, Any] = {topics.ENABLE: node.create_client(SetBool, topics.ENABLE)}
        topics.MODEL.subscribe(node, partial(setattr, self, "model"))
        topics.MAPPING.subscribe(node, partial(setattr, self, "mapping"))
        topics.STATES.subscribe(node, partial(setattr, self, "state"))

    def run_on_executor[T](self, function: Callable[[], T]) -> Future[T]:
        """Queue `function` for the executor, which alone may create and destroy entities."""
        future: Future[T] = Future()

        def run_job() -> None:
            try:
                future.set_result(function())
            except GestureError as error:
                future.set_exception(error)

        self._jobs.append(run_job)
        self._guard_condition.trigger()
        return future

    def get_parameters(self, node_name: str) -> dict[str, Any]:
        """Return all parameters of one of the nodes."""
        names = self._call(node_name, ListParameters, f"{node_name}/list_parameters").result.names
        response = self._call(node_name, GetParameters, f"{node_name}/get_parameters", names=names)
        return dict(zip(names, map(parameter_value_to_python, response.values), strict=True))

    def set_parameters(self, node_name: str, values: Mapping[str, Any]) -> None:
        """Set parameters of one of the nodes, all or none."""
        changes = [Parameter(key, value=value).to_parameter_msg() for key, value in values.items()]
        service = f"{node_name}/set_parameters_atomically"
        result = self._call(node_name, SetParametersAtomically, service, parameters=changes).result
        if not result.successful:
            raise GestureError(result.reason)

    def load_profile(self, directory: Path) -> None:
        """Have the recognizer read a profile anew, in place of any explicit model."""
        self.set_parameters(RECOGNIZER, {"profile": str(directory), "model": ""})

    def set_trial_model(self, path: Path | None) -> None:
        """Have the recognizer use an unsaved model until None is passed or this process ends."""

        def publish_path() -> None:
            self._trial_publisher = self._trial_publisher or TRIAL_MODEL.create_publisher(self.node)
            self._trial_publisher.publish(str(path or ""))

        self.run_on_executor(publish_path)
        if path and not wait_until(lambda: self.model and self.model.path == str(path)):
            raise GestureError(f"{RECOGNIZER} has not loaded the trained model; see its log")

    def set_enabled(self, is_enabled: bool) -> None:
        """Allow or forbid driving."""
        self._call(MAPPER, SetBool, topics.ENABLE, ENABLE_TIMEOUT_S, data=is_enabled)

    def set_hold(self, reason: str | None) -> None:
        """Keep the robot still, whether or not it is enabled; None releases it. Never blocks."""

        def replace_hold() -> None:
            if self._hold:
                self._hold.release()
            self._hold = Hold(self.node, reason) if reason else None

        self.run_on_executor(replace_hold)

    def learn_background(self) -> None:
        """Have the silhouette front end learn its background anew."""
        if not (response := self._call(PREPROCESSOR, Trigger, topics.LEARN_BACKGROUND)).success:
            raise GestureError(response.message)

    def open_camera(self, topic: str = topics.FRAME) -> "TopicCamera":
        """Subscribe to an image topic; by default to the preprocessor's upright frames."""
        return TopicCamera(self, topic)

    def _call(
        self,
        node_name: str,
        service_type: Any,
        name: str,
        timeout: float = RESPONSE_TIMEOUT_S,
        **fields: Any,
    ) -> Any:
        if name not in self._clients:
            create_client = partial(self.node.create_client, service_type, name)
            self._clients[name] = self.run_on_executor(create_client).result(RESPONSE_TIMEOUT_S)
        client = self._clients[name]
        if wait_until(client.service_is_ready, timeout):
            future = client.call_async(service_type.Request(**fields))
            if wait_until(future.done, timeout):
                return future.result()
            client.remove_pending_request(future)
        raise GestureError(f"{node_name} does not respond; is it running?")

    def _run_jobs(self) -> None:
        while self._jobs:
            self._jobs.popleft()()


class TopicCamera:
    """An image topic as a `FrameSource`."""

    def __init__(self, client: RobotClient, topic: str) -> None:
        # Imported here because it loads OpenCV, which an idle console does without.
        from gesture_hri.nodes.support.camera_subscriber import CameraSubscriber

        self._client = client
        self._frame: np.ndarray | None = None
        self._frame_arrived = threading.Condition()
        subscribe = partial(CameraSubscriber, client.node, topic, self._on_frame)
        self._subscriber = client.run_on_executor(subscribe).result(RESPONSE_TIMEOUT_S)

    @property
    def fault(self) -> Fault | None:
        return self._subscriber.fault

    def read(self, timeout: float = 0.0) -> np.ndarray | None:
        with self._frame_arrived:
            self._frame_arrived.wait_for(lambda: self._frame is not None, timeout)
            frame, self._frame = self._frame, None
        return frame

    def close(self) -> None:
        self._client.run_on_executor(self._subscriber.close)

    def _on_frame(self, _: object, frame: np.ndarray) -> None:
        with self._frame_arrived:
            self._frame = frame
            self._frame_arrived.notify()
