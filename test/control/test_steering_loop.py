"""Steering in a closed loop: rendered frames, the real detector and a camera on the robot."""

import pytest

from gesture_hri import Pipeline
from gesture_hri.control.pose import compute_hand_pose
from gesture_hri.simulation.hand import PosedHand
from gesture_hri.simulation.onboard_camera import LIFE_SIZE, OnboardCamera
from gesture_hri.simulation.performer import Performer, PoseTarget
from gesture_hri.simulation.robot import Robot
from support.streams import DetectorStream
from support.teleop import TeleopHarness


@pytest.mark.parametrize(("distance", "height", "pitch"), [(1.15, 0.7, 30), (1.2, 0.8, 31)])
def test_foreshortened_hand_does_not_grow_a_held_command(distance, height, pitch):
    camera, robot = OnboardCamera((distance, 0, height), pitch=pitch), Robot()
    performer = Performer(PosedHand("point", y=0.6, size=LIFE_SIZE), sway=0)
    stream, harness, speeds = DetectorStream(Pipeline()), TeleopHarness(steering=True), []
    harness.engage()
    for lift in [0.0] * 20 + [0.5] * 130:
        hands = performer.perform(PoseTarget("point", lift), stream.timestamp)
        ((stream.priority_id, label),) = stream.process_frame(camera.view(hands, robot)).items()
        pose = compute_hand_pose(stream.hands[0], camera.width, camera.height)
        speeds.append(harness.send_labels([label], pose=pose).velocity.linear_x)
        robot.command(speeds[-1], 0.0, stream.timestamp)
    held_speed = speeds[45]
    assert 0.05 < held_speed < 0.18, "the command must have room to grow"
    assert max(speeds[45:]) <= 1.1 * held_speed
