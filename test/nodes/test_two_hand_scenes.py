"""The operator drives forward. The bystander asks for backward, which must never be obeyed."""

import time

import pytest

from gesture_hri.simulation.hand import PosedHand
from gesture_hri.simulation.performer import PoseTarget
from support.ros_harness import RosTestHarness
from support.simulated_scene import SimulatedHand, SimulatedScene

LEFT, RIGHT, BELOW = (0.28, 0.5), (0.72, 0.5), (0.28, 1.4)


@pytest.fixture(scope="module")
def scene():
    with RosTestHarness() as harness:
        yield SimulatedScene(harness)


def start_driving(scene):
    """Return the operator, who is driving by now, and the bystander."""
    operator = SimulatedHand(PosedHand("palm", *LEFT, size=0.35))
    bystander = SimulatedHand(PosedHand("thumb_down", *RIGHT, size=0.35))
    scene.hands = [bystander, operator]
    drive_forward(scene, operator)
    return operator, bystander


def with_two_hands(test):
    """Run `test(scene, two_hands)` as a scenario in which the robot must never reverse."""

    def run_test(scene):
        def run_attempt():
            scene.reset()
            start_time = time.monotonic()
            test(scene, start_driving(scene))
            assert min(scene.get_speeds_since(start_time)) >= 0

        scene.run_scenario(run_attempt)

    return run_test


def drive_forward(scene, hand):
    hand.pose_target = PoseTarget("palm")
    scene.harness.wait_until(
        lambda: (scene.labels.last, scene.states.last) == ("palm", "engaged"), "control"
    )
    hand.pose_target = PoseTarget("thumb_up")
    scene.harness.wait_until(lambda: scene.speed > 0, "forward motion")


def swap_positions(scene, one, other):
    one.target_position, other.target_position = other.target_position, one.target_position
    scene.harness.wait_until(lambda: one.has_arrived and other.has_arrived, "the hands to cross")
    scene.wait_seconds(0.5)


@with_two_hands
def test_a_hand_that_crosses_behind_leaves_the_operator_in_control(scene, two_hands):
    swap_positions(scene, *two_hands)
    scene.harness.wait_until(lambda: scene.speed > 0, "forward motion")


@with_two_hands
def test_a_hand_that_crosses_in_front_does_not_inherit_control(scene, two_hands):
    operator, bystander = two_hands
    scene.hands = [operator, bystander]
    crossing_time = time.monotonic()
    swap_positions(scene, operator, bystander)
    assert 0.0 in scene.get_speeds_since(crossing_time)
    drive_forward(scene, operator)


@with_two_hands
def test_hand_at_the_position_of_one_that_left_does_not_inherit_control(scene, two_hands):
    operator, bystander = two_hands
    operator.target_position, bystander.target_position = BELOW, LEFT
    scene.wait_for_state("idle")
    scene.harness.wait_until(lambda: scene.labels.last == "thumb_down", "the bystander's label")
    scene.wait_seconds(0.4)
    assert (scene.states.last, scene.speed) == ("idle", 0)


@with_two_hands
def test_a_look_alike_that_covers_the_leaving_operator_does_not_inherit_control(scene, two_hands):
    operator, bystander = two_hands
    scene.hands = [operator, bystander]
    bystander.pose_target, bystander.target_position = PoseTarget("thumb_up"), LEFT
    scene.harness.wait_until(lambda: bystander.has_arrived, "the operator to be covered")
    covered_time, operator.target_position = time.monotonic(), BELOW
    scene.wait_seconds(1.2)
    assert not any(scene.get_speeds_since(covered_time))


@with_two_hands
def test_a_bystanders_palm_stops_the_robot_and_gains_nothing(scene, two_hands):
    _, bystander = two_hands
    bystander.pose_target = PoseTarget("palm")
    scene.harness.wait_until(lambda: scene.speed == 0, "a stop")
    stop_time = time.monotonic()
    scene.wait_for_state("idle")
    scene.wait_seconds(0.8)
    bystander.pose_target = PoseTarget("thumb_down")
    scene.wait_seconds(0.7)
    assert scene.states.last == "idle"
    assert not any(scene.get_speeds_since(stop_time))


@with_two_hands
def test_briefly_shown_bystander_palm_ends_control(scene, two_hands):
    _, bystander = two_hands
    bystander.pose_target = PoseTarget("palm")
    scene.harness.wait_until(lambda: scene.speed == 0, "a stop")
    stop_time, bystander.pose_target = time.monotonic(), PoseTarget("thumb_down")
    scene.wait_seconds(1.0)
    assert scene.states.last == "idle"
    assert not any(scene.get_speeds_since(stop_time))


def test_after_a_restart_of_the_recognizer_control_must_be_taken_again(scene):
    # The restart causes a label timeout, so the test as a whole would be repeated on any failure.
    scene.reset()
    start_time = time.monotonic()
    operator, _ = scene.run_scenario(lambda: start_driving(scene))
    supervisor = scene.harness.supervisor
    recognizer = supervisor.processes["gesture_recognizer"]
    recognizer.kill()
    recognizer.wait()
    supervisor.poll()
    scene.harness.wait_until(lambda: scene.speed == 0, "a stop")
    stop_time = time.monotonic()
    scene.wait_seconds(0.7)
    assert not any(scene.get_speeds_since(stop_time))
    scene.run_scenario(lambda: drive_forward(scene, operator))
    assert min(scene.get_speeds_since(start_time)) >= 0
