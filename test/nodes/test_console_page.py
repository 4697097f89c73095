"""The page in Chromium against the real nodes. The hands are rendered: this proves wiring only.

The tests share one set of nodes, and each leaves the profile without changes.
"""

import shutil
import signal
import time

import pytest
from selenium.webdriver.common.keys import Keys

from gesture_hri.labels import HAND_LABELS
from gesture_hri.profile.store import Profile
from gesture_hri.startup.config import CONSOLE, MAPPER, RECOGNIZER
from support.browser import DESKTOP_SIZE, PHONE_SIZE, open_chromium
from support.console import ConsoleHarness
from support.ros_harness import RosTestHarness

# It would show as `rock & röll` if the page parsed it as markup.
NAME = "rock &amp; röll"


@pytest.fixture(scope="module")
def shared_console(tmp_path_factory):
    profile = Profile(tmp_path_factory.mktemp("console") / "parent" / "profile")
    with RosTestHarness() as harness, open_chromium() as page:
        console = ConsoleHarness(harness, page, profile=profile.directory)
        console.profile = profile
        yield console


@pytest.fixture
def console(shared_console):
    yield shared_console
    shared_console.show_pose(None)
    shared_console.page.driver.execute_script("return requestStep('cancel')")
    shared_console.page.resize(DESKTOP_SIZE)
    if shared_console.profile.directory.parent.is_dir():
        shutil.rmtree(shared_console.profile.directory.parent)
        shared_console.harness.set_parameters(RECOGNIZER, model="")


@pytest.fixture
def page(console):
    return console.page


def get_highlighted_labels(page):
    return [card.text for card in page.find_all('#cards [aria-current="true"] strong')]


def is_palm_ignored(console):
    console.show_pose("palm")
    console.harness.wait_until(lambda: console.labels.last == "palm")
    time.sleep(0.8)
    return console.states.last in ("idle", "disabled")


def assert_touch_targets(page):
    controls = [each for each in page.find_all("button, input, select") if each.is_displayed()]
    assert min(side for each in controls for side in each.size.values()) >= 44


def test_page_shows_live_view_and_readings(console, page):
    console.show_pose("victory")
    page.wait_until(lambda: get_highlighted_labels(page) == ["victory"])
    assert page["#label"].text == "victory"
    page.wait_until(lambda: page["#view"].get_property("naturalWidth") == 320)
    first_url = page["#view"].get_property("src")
    page.wait_until(lambda: page["#view"].get_property("src") != first_url)
    page.wait_until(  # The cards are rebuilt when the mapping arrives.
        lambda: all(image.get_property("naturalWidth") for image in page.find_all("#cards img"))
    )
    for selector, text in (("#rate", "fps"), ("#latency", "ms"), ("#gear", "1×")):
        page.wait_for_text(selector, text)
    page.wait_for_text("#events", "victory")
    assert console.get_cards()["thumb_up"] == "forward 0.15 m/s"
    assert str(console.profile.directory) in page["#profile"].text
    assert f"Profile {console.profile.directory}" in console.harness.log
    assert [entry for entry in page.driver.get_log("browser") if "blob:" not in str(entry)] == []


@pytest.mark.parametrize("size", [DESKTOP_SIZE, (1280, 400), PHONE_SIZE])
def test_stop_is_on_screen_at_every_scroll_position(page, size):
    page.resize(size)
    assert page["html"].get_property("scrollWidth") <= size[0]
    assert_touch_targets(page)
    for position in (9999, 300, 0):
        page.driver.execute_script(f"scrollTo(0, {position})")
        assert page.is_in_viewport("#stop")


def test_stop_disables_driving_and_reports_a_timeout_until_it_succeeds(console, page):
    console.drive("thumb_up", linear=0.15)
    page["#name"].send_keys(Keys.ESCAPE)
    page.wait_for_text("#reason", "Enable driving")
    page.wait_for_text("#command", "stand still")
    assert is_palm_ignored(console)
    page["#stop"].send_keys(Keys.TAB)
    page.press_keys(Keys.ENTER)
    console.drive("thumb_left", angular=0.6)

    for node in (MAPPER, CONSOLE):
        process = console.harness.supervisor.processes[node]
        process.send_signal(signal.SIGSTOP)
        try:
            page.click("#stop")
            page.wait_for_text("#stop-error", "not stopped")
            if node == CONSOLE:
                page.wait_for_text("#offline", "connection lost")
        finally:
            process.send_signal(signal.SIGCONT)
        page.wait_until(lambda: not page["#offline"].is_displayed())
        page.click("#stop")
        page.wait_for_text("#state", "disabled")
        assert not page["#stop-error"].is_displayed()
        page.click("#enable")
        page.wait_until(lambda: page["#state"].text.lower() != "disabled")


def test_lesson_of_another_viewer_holds_the_robot_and_leaves_the_focus_on_stop(console, page):
    page.driver.execute_script("document.getElementById('stop').focus()")
    for step, is_open in (("begin", True), ("cancel", False)):
        page.driver.execute_script(f"fetch('teach/{step}', {{method: 'POST', body: 'palm'}})")
        page.wait_until(lambda is_open=is_open: page["#lesson"].is_displayed() == is_open)
        assert page.driver.switch_to.active_element == page["#stop"]
        if is_open:
            assert len(page.find_all("#meaning option")) == 1
            assert not page["#remove"].is_displayed()
            page.wait_for_text("#reason", "being taught")
            assert is_palm_ignored(console)


def test_rejected_and_cancelled_recordings_change_nothing(console, page):
    for name, pose in (("wave", "palm"), ("thumb_up", "thumb_down")):
        console.begin_lesson(name)
        console.record_pose(pose)
        page.click("#save")
        page.wait_for_text("#lesson-error", f"show the pose of '{pose}'")
        page.click("#cancel")

    console.profile.directory.parent.touch()
    try:
        console.begin_lesson("rock")
        console.record_pose("rock")
        page.click("#train")
        page.wait_until(lambda: get_highlighted_labels(page) == ["rock"])
        page.click("#save")
        page.wait_for_text(
            "#lesson-error", f"cannot save the profile in {console.profile.directory}"
        )
        page.click("#cancel")
        page.wait_until(lambda: "rock" not in console.get_cards())
    finally:
        console.profile.directory.parent.unlink()
    console.drive("thumb_down", linear=-0.1)


def test_saved_gestures_survive_restarts_and_can_be_removed_reset_and_undone(console, page):
    console.begin_lesson(NAME)
    assert page["#lesson-label"].text == NAME
    count = console.record_pose("rock")
    assert_touch_targets(page)
    page.double_click("#samples button")
    page.click("#restore")
    page.wait_until(lambda: not page["#restore"].is_displayed())
    assert len(page.find_all("#samples li")) == count
    console.save_lesson("turn right")
    assert all(map(page.is_in_viewport, ("#stop", "#name", "#saved", "#undo")))
    console.drive("rock", angular=-0.6)

    console.begin_lesson("thumb_down")
    console.save_lesson("stop")
    console.kill_node(MAPPER)
    restart_time = time.monotonic()
    console.drive("rock", angular=-0.6)
    console.show_pose("thumb_down")
    page.wait_for_text("#reason", "thumb_down means stop")
    assert not any(command.linear.x for command in console.commands.get_since(restart_time))

    # A mistake: the pose `three` now drives forward.
    console.restart_all()
    console.begin_lesson("thumb_up")
    console.record_pose("three")
    console.save_lesson()
    cards = console.get_cards()
    assert (cards[NAME], cards["thumb_down"]) == ("turn right 0.6 rad/s", "stop")
    console.drive("three", linear=0.15)

    console.begin_lesson("thumb_up")
    page.click("#reset")
    page.wait_for_text("#saved", "reset thumb_up")
    console.harness.wait_until(lambda: console.labels.last == "unknown")
    console.begin_lesson(NAME)
    page.double_click("#remove")
    page.wait_until(lambda: NAME not in console.get_cards())
    console.drive("thumb_up", linear=0.15)

    console.restart_all()
    page.double_click("#undo")
    page.wait_for_text("#saved", f"undone: removed {NAME}")
    page.wait_for_text("#undo", "reset thumb_up")
    console.drive("rock", angular=-0.6)


def test_saved_model_returns_when_the_console_dies_during_a_trial(console, page):
    console.begin_lesson("rock")
    console.record_pose("rock")
    page.click("#train")
    console.harness.wait_until(lambda: console.labels.last == "rock")
    console.kill_node(CONSOLE)
    page.wait_for_text("#offline", "connection lost")
    console.harness.wait_until(lambda: console.labels.last == "unknown")
    assert tuple(console.models.last.labels) == HAND_LABELS
    assert "Traceback" not in console.harness.log
