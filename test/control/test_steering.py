import math
import random
from statistics import pstdev

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.steering import compute_joystick_states, measure_clip
from gesture_hri.control.pose import HandPose, compute_hand_pose
from gesture_hri.parameters.mapper import ZERO_VELOCITY
from gesture_hri.results import Hand
from support.teleop import NEUTRAL, TeleopHarness


def move_hand(rise=0.0, tilt_change=0.0, pose=NEUTRAL):
    return pose._replace(y=pose.y - rise * pose.size, tilt=math.radians(tilt_change))


def start_steering(pose=NEUTRAL, **changes):
    return TeleopHarness(steering=True, **changes).engage().hold_label("point", 0.4, pose=pose)


def test_without_steering_a_point_stops():
    harness = TeleopHarness().engage().hold_label("point", 0.4, pose=NEUTRAL)
    assert not harness.hold_label("point", 1, pose=move_hand(1)).has_moved


@pytest.mark.parametrize(
    ("rise", "tilt_change", "velocity"),
    [
        (0.24, 9.5, ZERO_VELOCITY),
        (-0.24, -9.5, ZERO_VELOCITY),
        (2, 0, (0.22, 0, 0)),
        (-2, 0, (-0.1, 0, 0)),
        (0, 45, (0, 0, 1)),
        (2, -45, (0.22, 0, -1)),
    ],
)
def test_height_sets_the_speed_and_tilt_the_turn(rise, tilt_change, velocity):
    assert start_steering().hold_label(
        "point", 1, pose=move_hand(rise, tilt_change)
    ).velocity == pytest.approx(velocity)


def test_it_feels_the_same_anywhere_in_the_image_and_at_any_distance():
    far = NEUTRAL._replace(x=100, y=90, size=25)
    signals = [
        compute_joystick_states([pose] + [move_hand(0.7, 20, pose)] * 20)[-1][:2]
        for pose in (NEUTRAL, far)
    ]
    assert signals[0] == pytest.approx(signals[1])
    assert 0.2 < signals[0][0] < 0.45


def test_each_showing_has_its_own_neutral():
    harness = start_steering().hold_label("point", 1, pose=move_hand(1)).hold_label("palm", 0.3)
    assert harness.hold_label("point", 1, pose=move_hand(1)).velocity == ZERO_VELOCITY


def test_stale_steering_stops_the_robot_although_labels_go_on():
    harness = start_steering().hold_label("point", 1, pose=move_hand(1))
    assert harness.velocity != ZERO_VELOCITY
    assert harness.hold_label("point", 0.27).velocity == ZERO_VELOCITY


def test_the_filter_removes_jitter():
    noise = random.Random(0)
    poses = [move_hand(noise.gauss(0, 0.02)) for _ in range(300)]
    assert pstdev(stick.y for stick in compute_joystick_states(poses)) < 0.6 * pstdev(
        pose.y for pose in poses
    )


@pytest.mark.parametrize(
    ("rise", "tilt_change"), [(0.35, 0), (-0.6, 0), (1.2, 0), (0, 13), (0, -35)]
)
def test_a_step_gives_nine_tenths_of_its_signal_within_four_frames(rise, tilt_change):
    sticks = compute_joystick_states([NEUTRAL] * 10 + [move_hand(rise, tilt_change)] * 30)[9:]
    signal = [abs(stick.forward + stick.turn) for stick in sticks]
    assert signal[3] >= 0.9 * signal[-1] > 0


@pytest.mark.parametrize(("fixed", "rise"), [(False, 1.55), (True, 1.3)])
def test_at_a_desk_a_slow_rise_reaches_full_speed(fixed, rise):
    harness = start_steering(camera_fixed=fixed)
    for height in np.linspace(0, rise, 150):
        harness.send_labels(["point"], pose=move_hand(height))
    assert harness.velocity.linear_x == pytest.approx(0.22)


class OnboardCameraHarness:
    """A pinhole camera on the robot, before a hand `height` metres above it."""

    def __init__(self, pitch, height, distance, focal):
        self.pitch, self.height, self.focal = math.radians(pitch), height, focal
        self.ahead, self.left = distance, 0.0

    def move_camera(self, velocity, duration):
        turn, ahead = velocity.angular_z * duration, self.ahead - velocity.linear_x * duration
        self.ahead = ahead * math.cos(turn) + self.left * math.sin(turn)
        self.left = self.left * math.cos(turn) - ahead * math.sin(turn)

    def project_point(self, up, right=0.0):
        up, cos, sin = self.height + up, math.cos(self.pitch), math.sin(self.pitch)
        scale = self.focal / (self.ahead * cos + up * sin)
        return 320 + (right - self.left) * scale, 240 - (up * cos - self.ahead * sin) * scale, scale

    def get_hand_pose(self, rise, tilt_change):
        x, y, scale = self.project_point(0.09 * rise)
        tip = self.project_point(
            0.09 * rise + 0.1 * math.cos(tilt_change), 0.1 * math.sin(tilt_change)
        )
        return HandPose(x, y, 0.09 * scale, math.atan2(tip[0] - x, y - tip[1]), 640, 240)


@settings(max_examples=60)
@given(
    pitch=st.floats(0, 35),
    above_axis=st.floats(-5, 15),
    distance=st.floats(1, 2.5),
    focal=st.floats(350, 700),
    rise=st.sampled_from((-1.0, -0.6, 0.0, 0.6, 0.8, 1.2)),
    tilt_change=st.sampled_from((0.0, 0.35, -0.45)),
)
def test_the_robot_s_own_motion_does_not_make_the_command_grow(
    pitch, above_axis, distance, focal, rise, tilt_change
):
    height = distance * math.tan(math.radians(max(pitch + above_axis, 0)))
    camera = OnboardCameraHarness(pitch, height, distance, focal)
    harness, commands = start_steering(camera.get_hand_pose(0, 0)), []
    for _ in range(240):
        pose = camera.get_hand_pose(rise, tilt_change)
        if not (0 < pose.x < 640 and pose.y > 0 and camera.ahead > 0.4):
            break
        camera.move_camera(harness.send_labels(["point"], pose=pose).velocity, 1 / 30)
        commands.append(harness.machine.target_velocity)
    sizes = np.abs(commands)
    assert np.all(sizes[5:] <= 1.1 * sizes[:5].max(axis=0) + 1e-3)


def test_onboard_camera_keeps_the_command_and_still_obeys():
    camera = OnboardCameraHarness(pitch=20, height=0.6, distance=2.0, focal=500)
    harness, speeds = start_steering(camera.get_hand_pose(0, 0)), []
    for rise in [0.8] * 90 + [1.5] * 15 + [0.0] * 15:
        camera.move_camera(
            harness.send_labels(["point"], pose=camera.get_hand_pose(rise, 0)).velocity, 1 / 30
        )
        speeds.append(harness.velocity.linear_x)
    assert speeds[89] == pytest.approx(speeds[15], rel=0.05)
    assert speeds[104] > 1.3 * speeds[89] > 0
    assert speeds[-1] <= 0


def test_a_hand_without_usable_landmarks_has_no_pose():
    for landmarks in (None, np.zeros((21, 3)), np.full((21, 3), np.nan)):
        assert compute_hand_pose(Hand(1, (0, 0, 1, 1), landmarks), 640, 480) is None


@pytest.mark.parametrize("clip", ["fist-a", "fist-b", "palm-a", "palm-b"])
def test_a_real_hand_held_still_stays_in_the_dead_zone(data, clip):
    result = measure_clip(data / "clips" / "held" / clip)
    assert result.frame_count > 0
    assert result.signal_count == 0
    assert result.lag <= 0.15
