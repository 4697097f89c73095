"""A pointing hand as a joystick.

A camera on the robot sees a still hand move: from a low camera the hand rises as the
robot approaches, which would command more speed. So a deflection may not grow by what the robot's
own motion can explain; the neutral point moves along instead. Two bounds keep this from
canceling what the operator intends. The hand's movement must be slow enough for the commanded
speed to cause it, and the hand's size must have changed to match, which at a desk it has not.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from gesture_hri.control.pose import HandPose
from gesture_hri.parameters.mapper import Velocity

# Height is in palm lengths and tilt in radians.
HEIGHT_DEAD_ZONE, HEIGHT_FULL_SCALE = 0.25, 1.25
TILT_DEAD_ZONE, TILT_FULL_SCALE = math.radians(10), math.radians(35)
CUBIC_FRACTION = 0.4  # Of the response.

PALM_LENGTH_M = 0.09
MAX_ELEVATION_RATIO = 1.1  # The hand's height above the camera, divided by its distance.
HORIZON_OFFSETS = (-0.3, 0.9)  # Focal lengths below the center row, pitched down and up.
SIZE_ERROR = (0.01, 2.0)  # The uncertainty of a change in size: a fraction, plus pixels.
# The largest relative approach per relative change in size. Foreshortening scales the growth of an
# upright palm by 1 - tan(elevation) * tan(camera pitch), and the landmarks' depth misses that.
FORESHORTENING_GAIN = 2.0
COAST_TIME_S = 0.5  # The time constant with which a real robot decelerates.
MAX_BUDGET_TIME_S = 0.3  # Unused shift that carries over, since trackers move in steps.


class JoystickState(NamedTuple):
    """Both axes run from -1 to 1; the rest is for drawing, in pixels and radians."""

    forward: float
    turn: float
    neutral_x: float
    neutral_y: float
    neutral_tilt: float
    x: float
    y: float
    tilt: float
    dead_zone: float


class OneEuroFilter:
    """The 1€ filter (Casiez, Roussel and Vogel, 2012): smooths at rest, hardly at all in motion."""

    MIN_CUTOFF_HZ, DERIVATIVE_CUTOFF_HZ, BETA = 1.5, 2.0, 5.0

    def __init__(self, value: float) -> None:
        self.value = value
        self._speed = 0.0

    def update_value(self, value: float, interval: float, unit: float) -> float:
        speed = (value - self.value) / unit / interval
        self._speed += _compute_alpha(self.DERIVATIVE_CUTOFF_HZ, interval) * (speed - self._speed)
        cutoff = self.MIN_CUTOFF_HZ + self.BETA * abs(self._speed)
        self.value += _compute_alpha(cutoff, interval) * (value - self.value)
        return self.value


def _compute_alpha(cutoff: float, interval: float) -> float:
    return 1 - math.exp(-math.tau * cutoff * interval)


class _Axis:
    """One deflection from a neutral point that shifts with the robot's own motion."""

    def __init__(self, start: float, dead_zone: float, full_scale: float) -> None:
        self.neutral = self._start = start
        self.filter = OneEuroFilter(start)
        self._dead_zone, self._full_scale = dead_zone, full_scale
        self._commanded_deflection = 0.0  # Known not to come from the robot.
        self._shift_budget = 0.0

    def update_value(
        self, value: float, interval: float, unit: float, rate: float, shifts: Sequence[float]
    ) -> float:
        """Return the signal. Neutral moves at most `rate` units per second, within `shifts`."""
        value = self.filter.update_value(value, interval, unit * self._full_scale)
        self._shift_budget = min(
            self._shift_budget + rate * interval, rate * max(MAX_BUDGET_TIME_S, interval)
        )
        offset = (value - self.neutral) / unit
        growth = min(max(abs(offset) - self._commanded_deflection, 0), self._shift_budget)
        self._shift_budget -= growth
        neutral_shift = self.neutral - self._start
        # Only forward: moving the neutral point back would make the deflection grow.
        max_shift = max(
            max(shifts) - neutral_shift if offset > 0 else neutral_shift - min(shifts), 0
        )
        self.neutral += math.copysign(min(growth * unit, max_shift), offset)
        offset = (value - self.neutral) / unit
        # The margin keeps jitter from ratcheting the deflection down.
        self._commanded_deflection = min(
            max(self._commanded_deflection, abs(offset)), abs(offset) + self._dead_zone / 2
        )
        deflection = min(
            max(abs(offset) - self._dead_zone, 0) / (self._full_scale - self._dead_zone), 1
        )
        return (
            math.copysign(
                (1 - CUBIC_FRACTION) * deflection + CUBIC_FRACTION * deflection**3, offset
            )
            if deflection
            else 0.0
        )


class Joystick:
    """One showing of the steering gesture, neutral at `start`."""

    def __init__(self, start: HandPose, timestamp: float) -> None:
        self._start, self._timestamp = start, timestamp
        self._size = self._min_size = self._max_size = start.size
        self._height = _Axis(-start.y, HEIGHT_DEAD_ZONE, HEIGHT_FULL_SCALE)
        self._tilt = _Axis(start.tilt, TILT_DEAD_ZONE, TILT_FULL_SCALE)
        self._speed = self._angular_speed = 0.0
        self.state = self._make_state(0.0, 0.0, start)

    def update_pose(self, pose: HandPose, timestamp: float, velocity: Velocity) -> JoystickState:
        """Update with the hand's `pose`; `velocity` is the robot's last command."""
        interval, self._timestamp = max(timestamp - self._timestamp, 1e-3), timestamp
        decay = math.exp(-interval / COAST_TIME_S)
        self._speed = max(math.hypot(velocity.linear_x, velocity.linear_y), self._speed * decay)
        self._angular_speed = max(abs(velocity.angular_z), self._angular_speed * decay)
        self._size += _compute_alpha(3.0, interval) * (pose.size - self._size)

        start = self._start
        # From the extremes, because the operator's own movements change the size too.
        self._min_size = min(self._min_size, self._size)
        self._max_size = max(self._max_size, self._size)
        size_error = SIZE_ERROR[0] + SIZE_ERROR[1] / start.size
        growth = FORESHORTENING_GAIN * (self._size / self._min_size - 1) + size_error
        shrinkage = FORESHORTENING_GAIN * (1 - self._size / self._max_size) + size_error
        distance = PALM_LENGTH_M * start.focal_length_px / self._size
        # Turning brings a hand nearer along the optical axis too, by up to half as much.
        approach_speed = self._speed + self._angular_speed * distance / 2

        # However a robot moves on a floor, a still hand's height above the horizon stays in
        # proportion to its size. We know only between which rows the horizon lies.
        heights = [
            start.horizon + offset * start.focal_length_px - start.y for offset in HORIZON_OFFSETS
        ]
        height_shifts = [height * change for height in heights for change in (growth, -shrinkage)]
        rate = MAX_ELEVATION_RATIO * approach_speed / PALM_LENGTH_M
        forward = self._height.update_value(-pose.y, interval, self._size, rate, height_shifts)

        # Perspective tilts an upright finger by less than the rotation of the view.
        view_rotation = abs(pose.x - start.x) / start.focal_length_px + max(growth, shrinkage) / 2
        tilt = start.tilt + math.remainder(pose.tilt - start.tilt, math.tau)
        turn = self._tilt.update_value(
            tilt, interval, 1.0, approach_speed / distance, (-view_rotation, view_rotation)
        )
        self.state = self._make_state(forward, turn, pose)
        return self.state

    def _make_state(self, forward: float, turn: float, pose: HandPose) -> JoystickState:
        return JoystickState(
            forward,
            turn,
            pose.x,
            -self._height.neutral,
            self._tilt.neutral,
            pose.x,
            -self._height.filter.value,
            self._tilt.filter.value,
            HEIGHT_DEAD_ZONE * self._size,
        )
