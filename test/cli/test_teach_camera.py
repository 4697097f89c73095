"""Which preprocessor's parameters `teach` takes, given the nodes that it has discovered."""

import argparse
from types import SimpleNamespace

import numpy as np
import pytest

from gesture_hri.cli import teach
from gesture_hri.cli.teach_camera import TeachingCamera
from gesture_hri.errors import GestureError
from support.media import render_shape

FRAME = render_shape("west")
PARAMETERS = {"camera": "", "image_topic": "auto", "mirror": True, "rotate": 0, "threshold": 40}


class FakeDiscovery:
    """`parameters` holds each preprocessor's parameters, by namespace."""

    def __init__(self, parameters):
        self.parameters = parameters

    def find_namespaces(self, node_name):
        return sorted(self.parameters)

    def get_client(self, namespace):
        def open_camera(topic):
            self.subscription = topic, namespace
            return SimpleNamespace(read=lambda timeout: FRAME, close=lambda: None)

        return SimpleNamespace(
            get_parameters=lambda _: self.parameters[namespace], open_camera=open_camera
        )


def make_camera(words, discovery):
    parser = argparse.ArgumentParser()
    teach.add_arguments(parser)
    return TeachingCamera(parser.parse_args(words), discovery)


@pytest.mark.parametrize(
    ("options", "parameters", "is_same_camera"),
    [
        ("", {"camera": "0"}, True),
        ("--camera /dev/video0", {"camera": "0"}, True),
        ("--camera 1", {"camera": "0"}, False),
        ("--camera 0", {}, False),
        ("--image-topic /a/front/image_raw", {}, True),
        ("--image-topic /b/front/image_raw", {}, False),
        ("--image-topic /a/front/image_raw/compressed", {"image_topic": "front/image_raw"}, True),
        ("--image-topic /a/rear/image_raw", {"image_topic": "front/image_raw"}, False),
    ],
)
def test_parameters_come_only_from_the_same_camera(options, parameters, is_same_camera):
    camera = make_camera(options.split(), FakeDiscovery({"/a": PARAMETERS | parameters}))
    assert camera.detector_options == ({"threshold": 40} if is_same_camera else {})


def test_option_overrides_running_parameter():
    camera = make_camera(["--threshold", "9"], FakeDiscovery({"/a": PARAMETERS}))
    assert camera.detector_options == {"threshold": 9}


def test_two_robots_require_namespace():
    with pytest.raises(GestureError, match="--namespace: /a, /b"):
        make_camera([], FakeDiscovery({"/a": PARAMETERS, "/b": PARAMETERS}))


def test_late_preprocessor_is_used():
    discovery = FakeDiscovery({})
    camera = make_camera([], discovery)
    assert np.array_equal(camera.read(), FRAME)
    discovery.parameters["/a"] = PARAMETERS | {"image_topic": "front/image_raw"}
    assert np.array_equal(camera.read(), FRAME[:, ::-1])
    assert discovery.subscription == ("front/image_raw", "/a")
