"""Random labels, gaps, hand movements and service calls, checked against the documented rules."""

import math
from itertools import groupby, pairwise

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from gesture_hri.control.state import ReasonCode
from gesture_hri.parameters.mapper import ZERO_VELOCITY
from support.teleop import NEUTRAL, TeleopHarness

TABLE = {
    "steering": True,
    "gears": [1, 3],
    "gestures.slide.linear.x": 1,
    "gestures.slide.linear.y": -1,
    "gestures.slide.angular.z": 5,
    "gestures.victory.service": "dock",
    "gestures.fist.action": "next_gear",
    "gestures.wave.action": "release",
}
MOTIONS = ("thumb_up", "thumb_down", "thumb_left", "slide", "point")
LABELS = st.sampled_from((*MOTIONS, "palm", "victory", "fist", "wave", "none", "unknown"))
GAPS = st.sampled_from((1 / 30, 0.001, 0.01, 0.1, 0.13, 0.2))
POSES = st.builds(NEUTRAL._replace, y=st.floats(0, 480), tilt=st.floats(-3, 3))
EPSILON = 1e-9


def get_runs(frames):
    """Each unbroken run's label, first time, last time and number of frames."""
    for label, group in groupby(frames, key=lambda frame: frame[1]):
        times = [time for time, _ in group]
        yield label, times[0], times[-1], len(times)


class TeleopModel(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.harness = TeleopHarness(**TABLE)
        self.frames = []  # since control was last certainly lost
        self.pose_time = -math.inf
        self.is_enabled, self.is_teaching = True, False
        self.has_called_service = False

    @rule(label=LABELS, count=st.integers(1, 70), gap=GAPS)
    def show_label(self, label, count, gap):
        for _ in range(count):
            self.send_frame(label, gap, NEUTRAL)

    @rule(labels=st.lists(LABELS, min_size=1, max_size=4), repeats=st.integers(1, 5), gap=GAPS)
    def alternate_labels(self, labels, repeats, gap):
        for label in labels * repeats:
            self.send_frame(label, gap, NEUTRAL)

    @rule(poses=st.lists(st.none() | POSES, min_size=1, max_size=4), count=st.integers(1, 12))
    def send_poses(self, poses, count):
        for pose in poses:
            for _ in range(count):
                self.send_frame("point", 1 / 30, pose)

    @rule(label=st.sampled_from(MOTIONS))
    def engage_and_drive(self, label):
        self.show_label("palm", 17, 1 / 30)
        self.show_label(label, 7, 1 / 30)
        for _ in range(4):
            self.send_frame(label, 1 / 30, NEUTRAL._replace(y=100))
        assert (self.harness.velocity != ZERO_VELOCITY) == (
            self.is_enabled and not self.is_teaching
        )

    @rule(palms=st.integers(10, 20), label=LABELS, count=st.sampled_from((1, 2, 17, 63, 155)))
    def drive_with_an_interruption(self, palms, label, count):
        for shown_time, frames in (("palm", palms), ("slide", 8), (label, count), ("slide", 8)):
            self.show_label(shown_time, frames, 1 / 30)

    @rule(duration=st.floats(0, 6))
    def skip_time(self, duration):
        for _ in range(round(duration / 0.04)):
            self.advance_time(0.04)

    @rule(is_enabled=st.sampled_from((True, True, False)))
    def set_enabled(self, is_enabled):
        self.is_enabled = is_enabled
        self.harness.controller.set_enabled(is_enabled, self.harness.time)
        self.harness.publish_command()

    @rule(is_teaching=st.sampled_from((False, False, True)))
    def set_teaching(self, is_teaching):
        self.is_teaching = is_teaching
        self.harness.controller.set_interlock(ReasonCode.HOLD, "teaching" if is_teaching else "")
        self.harness.publish_command()

    def advance_time(self, duration):
        self.harness.advance_time(duration)
        self.check_motion_is_allowed()

    def send_frame(self, label, gap, pose):
        self.advance_time(gap)
        calls = len(self.harness.service_calls)
        self.harness.send_label(label, pose)
        self.frames.append((self.harness.time, label))
        if pose and label == "point":
            self.pose_time = self.harness.time
        self.has_called_service &= label == "victory"
        if len(self.harness.service_calls) > calls:
            assert label == "victory" and self.may_be_engaged() and not self.has_called_service
            self.has_called_service = True
        self.check_motion_is_allowed()

    def may_be_engaged(self):
        now, engaged, commanded = self.harness.time, False, -math.inf
        if (
            not self.is_enabled
            or self.is_teaching
            or (self.frames and now - self.frames[-1][0] >= 0.3)
        ):
            self.frames = []
        for label, first, last, count in get_runs(self.frames):
            if label == "palm" or label in MOTIONS:
                engaged &= first - commanded <= 5 + EPSILON
                commanded = last
            engaged |= label == "palm" and last - first >= 0.5
            engaged &= not (label == "none" and last - first >= 2)
            engaged &= not (label == "wave" and last - first >= 0.5 and count >= 3)
        return engaged and now - commanded <= 5 + EPSILON

    def get_justified_label(self):
        """The motion gesture that the latest frames still justify, if any."""
        deviations = []
        for label, first, last, count in reversed(list(get_runs(self.frames))):
            if label in MOTIONS and last - first >= 0.15 and count >= 3:
                deviations = [
                    frame for frame in self.frames if frame[0] > last and frame[1] != label
                ]
                break
        else:
            return None
        times = [time for time, _ in deviations]
        flickering = any(b - a < 0.4 for a, b in pairwise(times))
        overdue = self.frames[-1] in deviations and self.harness.time - times[-1] >= 0.2
        stopped = flickering or overdue or any(deviation == "palm" for _, deviation in deviations)
        return None if stopped else label

    @invariant()
    def check_motion_is_allowed(self):
        engaged, controller, robot = (
            self.may_be_engaged(),
            self.harness.controller,
            self.harness.velocity,
        )
        assert (controller.state == "disabled") == (not self.is_enabled)
        assert engaged or (self.harness.machine.held_label, self.harness.machine.stick) == (
            None,
            None,
        )
        if robot != ZERO_VELOCITY:
            assert engaged and controller.state == "driving"
            assert self.get_justified_label() == self.harness.machine.held_label
            assert (
                self.harness.machine.held_label != "point"
                or self.harness.time - self.pose_time < 0.3
            )

    @invariant()
    def check_limits(self):
        for (then, old), (now, new) in pairwise(
            [(-math.inf, ZERO_VELOCITY), *self.harness.commands]
        ):
            assert math.hypot(new.linear_x, new.linear_y) <= 0.22 + EPSILON
            assert abs(new.angular_z) <= 1 + EPSILON
            x, y, turn = (
                max(abs(b) - (abs(a) if a * b > 0 else 0), 0) for a, b in zip(old, new, strict=True)
            )
            assert math.hypot(x, y) <= 0.5 * min(now - then, 0.05) + EPSILON
            assert turn <= 2 * min(now - then, 0.05) + EPSILON
            assert old == ZERO_VELOCITY or now - then <= 0.05 + EPSILON


TeleopModel.TestCase.settings = settings(max_examples=60, stateful_step_count=25)
TestRules = TeleopModel.TestCase
