"""The nodes behind a network camera whose link is slow or stalls."""

import time

import pytest

from gesture_hri.nodes.support import topics
from support.fake_camera import render_frames
from support.fake_robot import ZERO_VELOCITY, FakeRobot, LabelDriver
from support.ros_harness import RosTestHarness
from support.stream_server import StreamServer

IMAGES = {label: render_frames(label)[0] for label in (None, "palm", "thumb_up")}


class StreamDriver(LabelDriver):
    """Shows gestures to an MJPEG camera."""

    def _start_source(self):
        self.server = self.harness.enter_context(StreamServer(IMAGES[None]))
        self.robot, self.labels = FakeRobot(self.harness), self.harness.record_values(topics.LABELS)
        self.harness.launch_nodes(camera=self.server.url)

    def show_label(self, label, duration=0):
        self.server.image = IMAGES[label]
        time.sleep(duration)


@pytest.fixture(scope="module")
def driver():
    with RosTestHarness() as harness:
        yield StreamDriver(harness)


def test_link_at_half_rate_does_not_delay_stop(driver):
    driver.server.link_rate = 15
    driver.drive_robot(driver.robot)
    time.sleep(4)
    driver.drive_robot(driver.robot)
    label_count = len(driver.labels)
    driver.show_label("palm")
    driver.harness.wait_until(lambda: driver.labels.last == "palm")
    # The backlog would be over 60 frames by now.
    assert driver.labels[label_count:].count("thumb_up") < 30
    driver.robot.wait_for_velocity(ZERO_VELOCITY)


def test_backlog_of_stall_does_not_take_control(driver):
    driver.server.link_rate = 1000
    driver.show_label(None)
    driver.harness.wait_until(lambda: driver.labels.last == "none")
    driver.server.link_rate = 0
    for label, seconds in (None, 0.2), ("palm", 1.5), ("thumb_up", 1.8), (None, 0.5):
        driver.show_label(label, seconds)
    start_time, driver.server.link_rate = time.monotonic(), 40
    driver.harness.wait_until(lambda: len(driver.labels.get_since(start_time)) > 90)
    assert not driver.robot.has_moved_since(start_time)
    assert "thumb_up" not in driver.labels.get_since(start_time)
