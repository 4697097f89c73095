"""What the console costs the other nodes, and how they cope without it."""

import asyncio
import re
import socket
import time

import aiohttp

from gesture_hri.nodes.support import topics
from gesture_hri.nodes.support.trial_model import TRIAL_MODEL
from gesture_hri.startup.config import CONSOLE, RECOGNIZER
from gesture_hri.startup.processes import EXIT_CONFIG_ERROR
from gesture_hri.training.model_file import shipped_model
from support.fake_camera import FakeCamera, make_image_messages, render_frames


def test_console_subscribes_only_for_a_viewer_and_a_stalled_one_delays_nothing(harness):
    labels, states = harness.record_values(topics.LABELS), harness.record_values(topics.STATES)
    FakeCamera(harness, make_image_messages(render_frames("palm")), rate=15)
    harness.launch_nodes({CONSOLE: {"port": 0}}, console=True, image_topic="camera/image_raw")
    url = harness.wait_until(lambda: re.search(r"console is at (\S+)", harness.log))[1]
    harness.wait_until(lambda: labels and states)
    harness.wait_until(
        lambda: (CONSOLE, harness.namespace) in harness.node.get_node_names_and_namespaces()
    )

    def get_subscribed_topics():
        pairs = harness.node.get_subscriber_names_and_types_by_node(CONSOLE, harness.namespace)
        return {name.removeprefix(f"{harness.namespace}/") for name, _ in pairs}

    latched_topics = {topics.MODEL.name, topics.MAPPING.name, topics.STATES.name}
    harness.wait_until(lambda: get_subscribed_topics() == latched_topics)

    async def stall_viewer():
        async with aiohttp.ClientSession() as session, session.ws_connect(f"{url}live") as viewer:
            for _ in range(20):
                await viewer.send_str("next")
            # These waits block the viewer's loop, so it reads nothing.
            harness.wait_until(lambda: topics.COMPRESSED_IMAGE in get_subscribed_topics())
            start_time = time.monotonic()
            harness.wait_until(lambda: len(labels.get_since(start_time)) > 20)
            async with session.post(f"{url}stop") as response:
                assert response.status == 200
            harness.wait_until(lambda: states.last == "disabled")

    asyncio.run(stall_viewer())
    harness.wait_until(lambda: get_subscribed_topics() == latched_topics)


def test_trial_ends_when_its_publisher_is_gone(harness):
    models = harness.record_values(topics.MODEL)
    harness.start_node(RECOGNIZER)
    publisher = harness.node.create_publisher(
        TRIAL_MODEL.message_type, TRIAL_MODEL.name, TRIAL_MODEL.qos
    )
    publisher.publish(TRIAL_MODEL.serialize(str(shipped_model("pca_lvq"))))
    harness.wait_until(lambda: models and models.last.origin == "trial")
    harness.node.destroy_publisher(publisher)
    harness.wait_until(lambda: models.last.path == str(shipped_model()))


def test_busy_port_is_one_error(harness):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        assert harness.start_node(CONSOLE, port=port).wait(30) == EXIT_CONFIG_ERROR
    assert len(harness.log.splitlines()) == 1
    assert f"cannot listen on 127.0.0.1:{port} (Address already in use)" in harness.log
