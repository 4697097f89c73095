"""The console's server by itself, with a fake robot."""

import asyncio
import http.client
import shutil
import socket
from dataclasses import replace
from urllib.parse import urlsplit

import aiohttp
import numpy as np
import pytest

from gesture_hri.console import access, server, websocket_hub
from gesture_hri.errors import GestureError
from gesture_hri.labels import HAND_LABELS
from gesture_hri.nodes.support.messages import MappingInfo, ModelInfo
from gesture_hri.parameters.console import ConsoleParameters
from gesture_hri.profile.store import Profile
from gesture_hri.results import Box, Hand
from gesture_hri.sources.encodings import decode_compressed
from gesture_hri.startup.config import get_default_parameters
from gesture_hri.training.model_file import load_model, save_model, shipped_model
from gesture_hri.training.trainer import train_model
from support.teaching import RELEASED_DIRECTORY, load_selection

ROUTES = [
    ("GET", "/"),
    ("GET", "/static/live.js"),
    ("GET", "/live"),
    ("GET", "/card"),
    ("GET", "/sample"),
    ("POST", "/stop"),
    ("POST", "/enable"),
    ("POST", "/teach/begin"),
]


class FakeRobot:
    """Both the `Robot` and the `Monitor`."""

    image = b"jpeg"
    model = ModelInfo(HAND_LABELS, "learned", False, str(shipped_model()))
    mapping = MappingInfo("palm", "palm", 0.5, {}, fixed_labels=["fist"])

    def __init__(self):
        self.enable_calls, self.hold_reason, self.on_image = [], None, None
        self.parameters = {}

    def set_image_callback(self, on_image):
        self.on_image = on_image

    def get_readings(self):
        return {"state": "idle"}

    def set_enabled(self, is_enabled):
        self.enable_calls.append(is_enabled)

    def set_hold(self, reason):
        self.hold_reason = reason

    def set_trial_model(self, path):
        pass

    def load_profile(self, directory):
        pass

    def get_parameters(self, node_name):
        return get_default_parameters()[node_name] | self.parameters


class ConsoleHarness:
    def __init__(self, directory, port=0):
        self.robot, self.profile = FakeRobot(), Profile(directory)
        parameters = ConsoleParameters(port=port, recordings=str(directory))
        self.server = server.ConsoleServer(self.robot, self.robot, parameters)
        self.port = urlsplit(self.server.url).port

    def send_request(self, method, path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)
        connection.request(method, path, body, {k.replace("_", "-"): v for k, v in headers.items()})
        self.response = connection.getresponse()
        self.body = self.response.read()
        connection.close()
        return self.response.status

    def run_viewers(self, scenario):
        """Run `scenario(connect)`, where `connect()` gives one more viewer."""

        async def run():
            async with aiohttp.ClientSession() as session:
                await scenario(lambda: session.ws_connect(f"{self.server.url}live"))

        asyncio.run(asyncio.wait_for(run(), 30))


@pytest.fixture
def console(tmp_path):
    console = ConsoleHarness(tmp_path / "recordings")
    yield console
    console.server.close()


@pytest.fixture
def public_console(tmp_path, monkeypatch):
    """Under the rules for a public address, though it listens on loopback."""
    monkeypatch.setattr(server, "AccessPolicy", lambda _: access.AccessPolicy("0.0.0.0"))
    console = ConsoleHarness(tmp_path)
    yield console
    console.server.close()


async def wait_until(condition):
    while not condition():
        await asyncio.sleep(0.01)


def test_on_loopback_the_page_needs_no_token_and_loads_nothing_from_elsewhere(console):
    assert console.server.url == f"http://127.0.0.1:{console.port}/"
    assert console.send_request("GET", "/") == 200
    policy = console.response.headers["Content-Security-Policy"]
    assert "default-src 'self'" in policy
    assert "frame-ancestors 'none'" in policy


def test_stop_and_enable_reach_the_robot(console):
    origin = f"http://127.0.0.1:{console.port}"
    assert [console.send_request("POST", path, Origin=origin) for path in ("/stop", "/enable")] == [
        200,
        200,
    ]
    assert console.send_request("GET", "/enable") == 405
    assert console.robot.enable_calls == [False, True]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "localhost.other.example", "Origin": "http://localhost.other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "cross-site", "Sec_Fetch_Dest": "image"},
    ],
)
def test_other_origins_and_foreign_hosts_are_rejected(console, headers):
    assert {console.send_request(*route, **headers) for route in ROUTES} == {403}
    assert console.robot.enable_calls == []


def test_link_or_a_forwarded_port_may_open_the_page(console):
    link = {"Sec_Fetch_Site": "cross-site", "Sec_Fetch_Dest": "document"}
    assert console.send_request("GET", "/", Host="localhost:9000", **link) == 200


@pytest.mark.parametrize("query", ["", "?token=", "?token=wrong", "?token=%C3%A9"])
def test_public_console_rejects_every_route_without_its_token(public_console, query):
    assert {public_console.send_request(method, path + query) for method, path in ROUTES} == {403}


def test_public_console_serves_the_address_that_it_prints(public_console):
    url = urlsplit(public_console.server.url)
    assert public_console.send_request("GET", f"/?{url.query}", Host=url.netloc) == 200
    assert f"static/live.js?{url.query}".encode() in public_console.body
    assert public_console.send_request("GET", f"/?{url.query}", Host="other.example") == 403


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.7", "robot.local"])
def test_every_address_but_loopback_gets_a_new_token(host):
    tokens = {access.AccessPolicy(host).token for _ in range(2)}
    assert len(tokens) == 2
    assert min(map(len, tokens)) >= 22


def test_oversized_request_is_rejected(console):
    assert console.send_request("POST", "/enable", b"x" * (server.MAX_REQUEST_BYTES + 1)) == 413
    assert console.robot.enable_calls == []


def test_busy_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        with pytest.raises(GestureError, match=f"cannot listen on 127.0.0.1:{port}"):
            ConsoleHarness(tmp_path, port)


@pytest.mark.parametrize("name", ["../up", "/tmp/x", "a/b", "..", "a\\b", "none", "", "a\0b"])
def test_name_never_becomes_a_path(console, tmp_path, name):
    assert console.send_request("POST", "/teach/begin", name.encode()) == 409
    assert not console.robot.hold_reason
    assert list(tmp_path.iterdir()) == []


def test_only_recorded_samples_can_be_read_or_deleted(console, tmp_path):
    (tmp_path / "private.jpg").write_bytes(b"private")
    assert console.send_request("POST", "/teach/begin", b"rock") == 200
    assert console.send_request("GET", "/sample?name=../../private.jpg") == 409
    assert console.send_request("POST", "/teach/delete", b"../../private.jpg") == 409
    assert console.send_request("GET", "/static/../server.py") in (403, 404)
    assert (tmp_path / "private.jpg").exists()


def test_robot_is_held_from_naming_until_cancelling(console):
    console.send_request("POST", "/teach/begin", "café".encode())
    for step in ("begin", "train", "save"):
        assert console.send_request("POST", f"/teach/{step}", b"forward") == 409
        assert "café" in console.body.decode()
        assert console.robot.hold_reason
    assert console.send_request("POST", "/teach/cancel") == 200
    assert not console.robot.hold_reason
    assert console.robot.enable_calls == []


def test_gesture_with_no_recording_gets_a_card_of_its_landmarks(console, tmp_path):
    bundled = load_model(shipped_model())
    landmarks = 100 * bundled.pose("victory") / np.abs(bundled.pose("victory")).max() + 200
    model = train_model({"two": [Hand(0, Box(100, 100, 200, 200), landmarks)]})
    save_model(model, tmp_path / "two.npz")
    console.robot.model = replace(console.robot.model, path=str(tmp_path / "two.npz"))
    assert console.send_request("GET", "/card?label=two") == 200
    assert (decode_compressed(console.body).max(axis=2) < 60).mean() > 0.01


def test_monitor_subscribes_only_while_there_is_a_viewer(console):
    async def scenario(connect):
        assert console.robot.on_image is None
        viewer = await connect()
        await wait_until(lambda: console.robot.on_image)
        console.robot.on_image()
        await viewer.send_str("next")
        assert await viewer.receive_bytes() == b"jpeg"
        assert (await viewer.receive_json())["state"] == "idle"
        await viewer.close()
        await wait_until(lambda: console.robot.on_image is None)

    console.run_viewers(scenario)


def test_excess_viewer_is_rejected_but_can_still_stop(console):
    async def scenario(connect):
        viewers = [await connect() for _ in range(websocket_hub.MAX_VIEWERS + 1)]
        assert (await viewers[-1].receive()).data == aiohttp.WSCloseCode.TRY_AGAIN_LATER
        assert console.send_request("POST", "/stop") == 200

    console.run_viewers(scenario)


def test_stalled_viewer_delays_nobody_and_is_disconnected(console, monkeypatch):
    async def scenario(connect):
        stalled = await connect()
        await wait_until(lambda: console.robot.on_image)
        console.robot.image = bytes(3_000_000)
        for _ in range(50):
            await stalled.send_str("next")
        other = await connect()
        for _ in range(10):
            console.robot.on_image()
            await other.send_str("next")
            while (await other.receive()).type != aiohttp.WSMsgType.TEXT:
                pass
            assert console.send_request("POST", "/stop") == 200
        await other.close()
        while on_image := console.robot.on_image:
            on_image()
            await asyncio.sleep(0.01)

    monkeypatch.setattr(websocket_hub, "STALL_TIMEOUT_S", 2.0)
    console.run_viewers(scenario)


@pytest.mark.parametrize(
    ("label", "step", "argument"),
    [
        ("victory", "save", "0.5"),
        ("victory", "save", '{"linear.x": 5}'),
        ("palm", "save", "forward"),
        ("palm", "remove", ""),
        ("fist", "save", "forward"),
        ("fist", "remove", ""),
    ],
)
def test_step_that_is_not_offered_is_rejected(console, label, step, argument):
    assert console.send_request("POST", "/teach/begin", label) == 200
    assert console.send_request("POST", f"/teach/{step}", argument) == 409
    assert console.profile.read_history() == []


@pytest.mark.parametrize(
    ("parameters", "expected_status"),
    [({}, 409), ({"people": True, "camera_fixed": True}, 409), ({"people": True}, 200)],
)
def test_follow_is_offered_only_where_it_works(console, parameters, expected_status):
    console.robot.parameters = parameters
    assert console.send_request("POST", "/teach/begin", "victory") == 200
    assert console.send_request("POST", "/teach/save", "follow") == expected_status


def test_arm_pose_needs_people_and_movement_takes_no_velocity(console):
    assert console.send_request("POST", "/teach/begin-arms", "salute") == 409
    assert b"people:=true" in console.body
    assert console.send_request("POST", "/teach/begin-movements", "swipe_left") == 200
    assert console.send_request("POST", "/teach/save", "forward") == 409
    assert console.send_request("POST", "/teach/save", "change gear") == 200
    assert console.profile.read_revision().commands == {"swipe_left": {"action": "next_gear"}}
    assert console.send_request("GET", "/card?label=arms_up") == 200


def test_deleting_every_sample_of_a_released_gesture_removes_it(console):
    shutil.copytree(RELEASED_DIRECTORY, console.profile.directory)
    assert console.send_request("POST", "/teach/begin", "three") == 200

    async def scenario(connect):
        viewer = await connect()
        await viewer.send_str("next")
        lesson = (await viewer.receive_json())["lesson"]
        assert "adds the recorded rock" in lesson["sideEffects"][0]
        assert "thumb_down: stop" in lesson["sideEffects"][1]
        for name in lesson["samples"]:
            assert console.send_request("POST", "/teach/delete", name) == 200

    console.run_viewers(scenario)
    assert console.send_request("POST", "/teach/save", "unchanged") == 200
    selection = load_selection(console.profile.directory)
    assert {"rock", "three"} & set(selection.model.labels) == {"rock"}
    assert list(selection.commands) == ["thumb_down"]


def test_repeated_undo_request_undoes_one_save(console):
    for label in ("thumb_up", "thumb_down"):
        assert console.send_request("POST", "/teach/begin", label) == 200
        assert console.send_request("POST", "/teach/save", "stop") == 200

    async def scenario(connect):
        viewer = await connect()
        await viewer.send_str("next")
        version = (await viewer.receive_json())["profile"]["undo"]["version"]
        assert [console.send_request("POST", "/teach/undo", version) for _ in range(2)] == [
            200,
            409,
        ]

    console.run_viewers(scenario)
    assert console.profile.read_revision().commands == {"thumb_up": {"action": "stop"}}
