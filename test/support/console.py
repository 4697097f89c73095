"""The console's page in Chromium, with the real nodes and a camera that shows rendered hands."""

import re
from functools import cache

from geometry_msgs.msg import Twist
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from gesture_hri.nodes.support import topics
from gesture_hri.startup.config import CONSOLE, MAPPER
from support.fake_camera import FakeCamera, make_image_messages, render_frames
from support.ros_harness import LONG_LABEL_TIMEOUT

CAMERA_RATE = 12
TILTS = (*range(-15, 15, 5), *range(15, -15, -5))


@cache
def make_pose_messages(pose, tilts=(-1, 0, 1, 0)):
    frames = [frame for tilt in tilts for frame in render_frames(pose, size=0.6, tilt=tilt)]
    return make_image_messages(frames)


class ConsoleHarness:
    def __init__(self, harness, page, **arguments):
        self.harness, self.page, self._arguments = harness, page, arguments
        self.models, self.states = (
            harness.record_values(topics.MODEL),
            harness.record_values(topics.STATES),
        )
        self.labels, self.commands = (
            harness.record_values(topics.LABELS),
            harness.record_topic("cmd_vel", Twist),
        )
        self.camera = FakeCamera(harness, make_pose_messages(None), rate=CAMERA_RATE)
        self._console_count = 0
        self._start_nodes()

    def restart_all(self):
        """End the nodes, and run the same start command again."""
        self.harness.supervisor.__exit__()
        self._start_nodes()

    def kill_node(self, name):
        """Kill one node, which the supervisor then restarts."""
        self.harness.supervisor.processes[name].kill()
        self.harness.wait_until(self.harness.supervisor.poll)

    def open_new_console(self):
        def find_urls():
            return re.findall(r"console is at (\S+)", self.harness.log)[self._console_count :]

        self.url = self.harness.wait_until(find_urls)[0]
        self._console_count += 1
        self.page.open(self.url)
        self.page.wait_for_text("#cards", "hold to take control")

    def show_pose(self, pose):
        self.camera.messages = make_pose_messages(pose)

    def get_cards(self):
        """Return each card's command, by label."""
        script = """return [...document.querySelectorAll("#cards li")].map(
            (card) => [card.dataset.label, card.querySelector("span").textContent])"""
        return {
            label: " ".join(text.split()) for label, text in self.page.driver.execute_script(script)
        }

    def drive(self, pose, **expected):
        """Take control and show `pose` until `linear` and `angular` have the expected values."""

        def is_driving():
            self.show_pose("palm" if self.states.last == "idle" else pose)
            twist = self.commands.last or Twist()
            actual = {"linear": twist.linear.x, "angular": twist.angular.z}
            return actual == {"linear": 0, "angular": 0} | expected

        self.harness.wait_until(is_driving, f"{pose} to drive", 60)

    def begin_lesson(self, name):
        self.page.wait_until(self.page["#name"].is_displayed)
        self.page["#name"].clear()
        self.page["#name"].send_keys(name, Keys.ENTER)
        self.page.wait_until(self.page["#lesson"].is_displayed)

    def record_pose(self, pose):
        """Record until five samples are kept or the take ends, and return their number."""
        self.camera.messages = make_pose_messages(pose, TILTS)
        self.page.click("#record")
        self.page.wait_for_text("#record", "finish")
        self.page.wait_until(
            lambda: (
                self.page["#record"].text != "Finish"
                or re.match(r"([5-9]|\d\d) kept", self.page["#record-hint"].text)
            )
        )
        # A click could land after the take's end, and start another.
        self.page.driver.execute_script("return requestStep('interrupt')")
        self.page.wait_until(lambda: self.page["#record"].text != "Finish")
        count = len(self.page.find_all("#samples li"))
        assert count >= 2, self.page["#lesson"].text
        return count

    def save_lesson(self, meaning="unchanged"):
        Select(self.page["#meaning"]).select_by_value(meaning)
        self.page.click("#save")
        self.page.wait_for_text("#saved", "saved")

    def _start_nodes(self):
        extra = {CONSOLE: {"port": 0}, MAPPER: LONG_LABEL_TIMEOUT}
        self.harness.launch_nodes(
            extra, console=True, image_topic="camera/image_raw", **self._arguments
        )
        self.open_new_console()
