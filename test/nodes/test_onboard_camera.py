import time

from gesture_hri.simulation.hand import PosedHand
from gesture_hri.simulation.onboard_camera import LIFE_SIZE, OnboardCamera
from gesture_hri.simulation.performer import PoseTarget
from support.simulated_scene import SimulatedHand, SimulatedScene


def test_the_robots_own_motion_does_not_grow_a_held_command(harness):
    # From a low camera the hand rises as the robot nears it, which looks like "faster".
    scene = SimulatedScene(harness, OnboardCamera().view, steering=True)
    scene.run_scenario(lambda: check_held_command(scene))


def check_held_command(scene):
    scene.reset()
    operator = SimulatedHand(PosedHand("palm", y=0.6, size=LIFE_SIZE))
    scene.hands = [operator]
    scene.wait_for_state("engaged")
    operator.pose_target = PoseTarget("point")
    scene.wait_seconds(1.0)
    operator.pose_target = PoseTarget("point", lift=0.5)
    scene.wait_seconds(0.8)
    hold_time, first = time.monotonic(), scene.speed
    assert 0.05 < first < 0.18, "the command must have room to grow"

    scene.harness.wait_until(lambda: scene.robot.x > 0.45, "the robot to near the hand")
    assert max(scene.get_speeds_since(hold_time)) <= 1.1 * first
