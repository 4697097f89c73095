"""The camera that `teach` records from, configured as the running nodes have it."""

import argparse
from typing import TYPE_CHECKING, Any

import numpy as np

from gesture_hri.cli import options
from gesture_hri.errors import GestureError
from gesture_hri.faults import Fault
from gesture_hri.sources.camera import Camera
from gesture_hri.sources.camera_topics import select_color_topics
from gesture_hri.sources.encodings import orient_frame
from gesture_hri.startup.config import PREPROCESSOR
from gesture_hri.training.recorder import FrameSource

if TYPE_CHECKING:
    from gesture_hri.nodes.support.robot_discovery import RobotDiscovery

AUTO = "auto"

_SHARED_PARAMETERS = ("mirror", "rotate", *options.FRONTEND_OPTIONS)


class TeachingCamera:
    """A `FrameSource` of upright frames from --camera or a topic, opened at the first read.

    A running preprocessor on the same camera supplies the parameters that the options omit.
    Otherwise a gesture taught through a mirror that the nodes undo would point the wrong way.
    """

    def __init__(self, arguments: argparse.Namespace, robots: "RobotDiscovery | None") -> None:
        self._robots = robots
        self._device, self._topic = arguments.camera, arguments.image_topic or AUTO
        self._options = options.get_specified_options(arguments, _SHARED_PARAMETERS)
        self._source: FrameSource | None = None
        self._known_namespaces: list[str] = []
        self._namespace: str | None = None
        self._parameters: dict[str, Any] = {}
        self._find_preprocessor()

    @property
    def detector_options(self) -> dict[str, Any]:
        return {
            name: value for name in options.FRONTEND_OPTIONS if (value := self._get_value(name))
        }

    @property
    def fault(self) -> Fault | None:
        return self._source.fault if self._source else None

    def read(self, timeout: float = 0.0) -> np.ndarray | None:
        self._find_preprocessor()
        self._source = self._source or self._open_source()
        frame = self._source.read(timeout)
        if frame is None or self._parameters.get("camera"):
            return frame
        return orient_frame(frame, *self._get_orientation())

    def discard_frame(self) -> None:
        """Drop the buffered frame, which may show the previous gesture."""
        if self._source:
            self._source.read()

    def close(self) -> None:
        if self._source:
            self._source.close()
        self._source = None

    def _get_value(self, name: str) -> Any:
        return self._options.get(name, self._parameters.get(name))

    def _get_orientation(self) -> tuple[bool, int]:
        return bool(self._get_value("mirror")), self._get_value("rotate") or 0

    def _open_source(self) -> FrameSource:
        if self._device and not self._parameters.get("camera"):
            camera = Camera(self._device)
            camera.start()
            return camera
        assert self._robots
        client = self._robots.get_client(self._namespace)
        if self._parameters.get("camera"):
            # A device cannot be opened twice, so the preprocessor forwards its upright frames.
            return client.open_camera()
        is_auto = self._topic == AUTO
        return client.open_camera(
            self._parameters.get("image_topic", AUTO) if is_auto else self._topic
        )

    def _find_preprocessor(self) -> None:
        """Search again whenever one appears, because discovery is never known to be complete."""
        if self._parameters or not self._robots:
            return
        if (namespaces := self._robots.find_namespaces(PREPROCESSOR)) == self._known_namespaces:
            return
        self._known_namespaces = namespaces
        matches = {}
        for namespace in namespaces:
            parameters = self._robots.get_client(namespace).get_parameters(PREPROCESSOR)
            if self._is_same_camera(namespace, parameters):
                matches[namespace] = parameters
        if len(matches) > 1:
            raise GestureError(f"several robots run; choose with --namespace: {', '.join(matches)}")
        if matches:
            self._namespace, self._parameters = matches.popitem()
            self.close()  # An open source was chosen without these parameters.
            mirror, rotate = self._get_orientation()
            orientation = f"mirror {str(mirror).lower()}, rotate {rotate}"
            options.print_warnings([f"Using the camera of the running nodes, with {orientation}"])

    def _is_same_camera(self, namespace: str, parameters: dict[str, Any]) -> bool:
        if self._device:
            return _get_device_path(self._device) == _get_device_path(parameters["camera"])
        if self._topic == AUTO or parameters["camera"]:
            return self._topic == AUTO
        prefix = namespace.rstrip("/") + "/"
        topics = [
            topic if topic.startswith("/") else prefix + topic
            for topic in (self._topic, parameters["image_topic"])
        ]
        if parameters["image_topic"] == AUTO:
            return topics[0].startswith(prefix)
        return len(select_color_topics(topics)) == 1


def _get_device_path(camera: str) -> str:
    return f"/dev/video{camera}" if camera.isdecimal() else camera
