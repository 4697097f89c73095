import os
import time

import cv2
import numpy as np
import pytest

from gesture_hri.errors import GestureError
from gesture_hri.faults import FaultCode
from gesture_hri.sources.camera import Camera
from gesture_hri.sources.devices import CaptureMode, select_mode
from gesture_hri.sources.streams import BacklogEstimator
from support.media import write_video
from support.stream_server import StreamServer


def make_gray_frame(level):
    return np.full((120, 160, 3), level, np.uint8)


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


def read_level(camera):
    frame = camera.read(0.05)
    return -1 if frame is None else frame.mean()


@pytest.fixture
def video(tmp_path):
    frames = [make_gray_frame(10 * index) for index in range(20)]
    return write_video(tmp_path / "a.avi", frames, 50).rename(
        tmp_path / os.fsdecode(b"k\xfcche.avi")
    )


def test_slow_reader_gets_newest_frame_once(video):
    with Camera(video) as camera:
        wait_until(lambda: camera.ended)
        assert camera.read().mean() == pytest.approx(190, abs=3)
        assert camera.read(timeout=60) is None
        assert (camera.dropped, camera.fps, camera.fault.code) == (19, 50, FaultCode.END_OF_VIDEO)


def test_file_plays_no_faster_than_its_rate(video):
    start_time = time.monotonic()
    with Camera(video) as camera:
        wait_until(lambda: camera.ended)
    assert time.monotonic() - start_time >= 19 / 50


def test_missing_file_is_rejected(tmp_path):
    with pytest.raises(GestureError, match="not a device, a video file or a URL"):
        Camera(tmp_path / "nothing.mp4")


def test_invalid_video_file_is_reported(tmp_path):
    (tmp_path / "notes.mp4").write_text("hello")
    with Camera(tmp_path / "notes.mp4") as camera:
        assert camera.read(timeout=20) is None
        assert camera.fault.code == FaultCode.NO_CAMERA
        assert "notes.mp4: not a readable video" in camera.fault.message


def test_unplugged_device_is_retried_without_changing_environment():
    environment = dict(os.environ)
    with Camera(987) as camera:
        wait_until(lambda: "/dev/video987 is not plugged in" in str(camera.fault))
        assert not camera.ended
    assert os.environ == environment


def test_closed_connection_is_reopened_and_password_stays_out_of_messages():
    with StreamServer(make_gray_frame(50)) as server:
        server.frames_per_connection = 5
        with Camera(server.url.replace("//", "//me:secret@") + "?key=secret") as camera:
            assert "secret" not in wait_until(lambda: camera.fault).message
            assert camera.name == server.url
            server.image = make_gray_frame(200)
            wait_until(lambda: read_level(camera) > 150)


class ClockScene:
    """A scene whose gray level is the index of its capture time."""

    def __init__(self):
        self.start_time = time.monotonic()

    def __call__(self):
        return make_gray_frame(20 + min(int(10 * (time.monotonic() - self.start_time)), 220))

    def read_ages(self, camera, duration):
        """Return the age in seconds of each frame that `camera` delivers within `duration`."""
        ages, end_time = [], time.monotonic() + duration
        while time.monotonic() < end_time:
            if (level := read_level(camera)) > 0:
                ages.append(time.monotonic() - self.start_time - (level - 20) / 10)
        return ages


@pytest.mark.parametrize(
    ("codec", "is_single_client", "is_slow_from_start"),
    [("mjpeg", False, True), ("mjpeg", True, False), ("mpegts", False, False)],
)
def test_link_at_half_rate_builds_no_backlog(codec, is_single_client, is_slow_from_start):
    scene = ClockScene()
    with StreamServer(scene, codec, is_single_client) as server:
        server.link_rate = 15 if is_slow_from_start else 1000
        with Camera(server.url) as camera:
            wait_until(lambda: read_level(camera) > 0)
            scene.read_ages(camera, 0 if is_slow_from_start else 2)
            server.link_rate = 15
            ages = scene.read_ages(camera, 5 if is_slow_from_start else 3.5)
    # Without protection the age would reach half of the duration.
    assert max(ages) < 1.5
    assert server.connection_count > 1


@pytest.mark.parametrize("codec", ["mjpeg", "mpegts", "h264"])
def test_backlog_after_stall_is_not_delivered(codec):
    with StreamServer(make_gray_frame(50), codec) as server, Camera(server.url) as camera:
        wait_until(lambda: read_level(camera) > 0)
        time.sleep(0.5)
        server.link_rate = 0
        time.sleep(0.3)
        server.image = make_gray_frame(120)
        time.sleep(0.6)
        server.image = make_gray_frame(200)
        time.sleep(1.5)
        server.link_rate, levels = 45, []
        wait_until(lambda: levels.append(read_level(camera)) or levels[-1] > 190)
    assert not any(100 < level < 140 for level in levels)


@pytest.mark.parametrize("rate", [5, 15, 30, 60])
def test_steady_stream_with_jitter_has_no_backlog(rate):
    estimator = BacklogEstimator()
    arrivals = np.sort(np.arange(3000) / rate + np.random.default_rng(0).uniform(0, 0.1, 3000))
    assert max(estimator.estimate_lag(arrival) for arrival in arrivals) < 0.25


class SimulatedDriver:
    """Negotiates like V4L2: each request gets the nearest supported size and rate."""

    def __init__(self, **modes):
        self.modes = {cv2.VideoWriter.fourcc(*name): sizes for name, sizes in modes.items()}
        self.requested = {cv2.CAP_PROP_FOURCC: next(iter(self.modes))}

    def set(self, property_id, value):
        if property_id != cv2.CAP_PROP_FOURCC or value in self.modes:
            self.requested[property_id] = value

    def get(self, property_id):
        keys = cv2.CAP_PROP_FOURCC, cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT
        fourcc, width, height = (self.requested[key] for key in keys)
        mode = min(self.modes[fourcc], key=lambda m: abs(m[0] - width) + abs(m[1] - height))
        values = fourcc, *mode[:2], min(mode[2], self.requested[cv2.CAP_PROP_FPS])
        return dict(zip((*keys, cv2.CAP_PROP_FPS), values, strict=True))[property_id]


RAW_MODES = [(640, 480, 30), (800, 600, 24), (1280, 720, 10), (1920, 1080, 5)]
MJPG_MODES = [(640, 480, 30), (1280, 720, 30), (1920, 1080, 30)]


@pytest.mark.parametrize(
    ("modes", "limit", "expected"),
    [
        ({"YUYV": RAW_MODES, "MJPG": MJPG_MODES}, (), ("MJPG", 1280, 720, 30)),
        ({"YUYV": RAW_MODES, "MJPG": MJPG_MODES}, (640, 480), ("YUYV", 640, 480, 30)),
        ({"YUYV": RAW_MODES, "MJPG": MJPG_MODES}, (1920, 1080), ("MJPG", 1920, 1080, 30)),
        ({"YUYV": RAW_MODES, "MJPG": MJPG_MODES}, (1280, 720, 10), ("YUYV", 1280, 720, 10)),
        ({"YUYV": RAW_MODES}, (), ("YUYV", 800, 600, 24)),
        ({"MJPG": [(640, 480, 30), (1280, 960, 30)]}, (), ("MJPG", 640, 480, 30)),
        ({"MJPG": [(1920, 1080, 30)]}, (), ("MJPG", 1920, 1080, 30)),
        ({"GREY": [(640, 480, 0), (1280, 720, 0)]}, (), ("GREY", 1280, 720, 30)),
    ],
)
def test_device_gets_largest_mode_with_usable_rate(modes, limit, expected):
    driver = SimulatedDriver(**modes)
    assert select_mode(driver, CaptureMode(*limit)) == expected[1:]
    assert driver.get(cv2.CAP_PROP_FOURCC) == cv2.VideoWriter.fourcc(*expected[0])
    assert driver.get(cv2.CAP_PROP_FRAME_HEIGHT) == expected[2]
