"""The follow-me demo: an operator walks ahead of the robot, and a passer-by crosses between."""

import cmath
import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gesture_hri.control.state import State
from gesture_hri.labels import ARMS_UP
from gesture_hri.simulation.course import Course, Progress, Step
from gesture_hri.simulation.person import RoomCamera, SimulatedPerson
from gesture_hri.simulation.robot import Robot
from gesture_hri.simulation.sensor import Sensor

CAMERA = RoomCamera()
FIELD_OF_VIEW = math.degrees(2 * math.atan(CAMERA.width / 2 / CAMERA.focal_length))
FOLLOW_LABEL = "hands_on_head"
MAX_ROBOT_SPEED = 0.5

MIN_DISTANCE_M = 1.0
MAX_STOP_DELAY_S = 0.3
# Nearer than this, raised arms leave the frame.
MIN_GESTURE_DISTANCE_M = 2.2
WALK_SPEED, PASSER_BY_SPEED = 0.4, 0.7
CURVE_LENGTH_M, CURVE_ANGLE_RAD = 2.5, math.radians(60)
MAX_TURN_RATE = math.pi
MAX_TIME_STEP_S = 0.1
# The passer-by walks from this far left of the line of sight to as far right of it.
CROSSING_HALF_WIDTH_M = 2.0
# A passer-by this close to the line of sight hides the operator's torso.
OCCLUSION_OFFSET_M = 0.1


class PersonTarget(NamedTuple):
    """The operator's arm pose, and whether to walk along the curve instead of facing the robot."""

    pose: str = "idle"
    is_walking: bool = False


class FollowScenario:
    """Renders the frames of a camera on the robot, and checks how the robot follows."""

    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._operator = SimulatedPerson(x=2.8)
        self._passer_by: SimulatedPerson | None = None
        self._sensor = Sensor()
        self._path_length = 0.0
        self._is_following = False
        self._time = 0.0
        self._occlusion_time = math.inf
        self.course = self._make_course()

    @property
    def caption(self) -> str:
        return self.course.caption

    @property
    def is_finished(self) -> bool:
        return self.course.is_finished

    @property
    def people(self) -> list[SimulatedPerson]:
        return [self._operator, self._passer_by] if self._passer_by else [self._operator]

    def render_background(self) -> np.ndarray:
        return self._sensor.capture(CAMERA.render_view([], self._robot))

    def render_frame(self, state: State, is_teaching: bool, time: float) -> np.ndarray:
        """Return the camera frame at `time`, given the mapper's `state`."""
        self.advance_time(state, time)
        return self._sensor.capture(CAMERA.render_view(self.people, self._robot))

    def advance_time(self, state: State, time: float) -> None:
        """Update the course and move the people."""
        time_step, self._time = min(time - self._time, MAX_TIME_STEP_S), time
        self._is_following = state == State.DRIVING or (self._is_following and state.has_operator)
        self._move_operator(self.course.update_target(self._robot, state, time), time_step)
        if self._passer_by:
            self._passer_by = _move_person(self._passer_by, PASSER_BY_SPEED * time_step)
            offset = _get_offset(self._passer_by, self._robot) * abs(self._operator_offset)
            if (offset / self._operator_offset).imag < OCCLUSION_OFFSET_M:
                self._occlusion_time = min(self._occlusion_time, time)
            if self._passer_by.distance_walked > 2 * CROSSING_HALF_WIDTH_M:
                self._passer_by = None

    def _make_course(self) -> Course[PersonTarget]:
        engage = Step(
            "Both arms up, held, take control",
            lambda _: PersonTarget(ARMS_UP),
            lambda progress: progress.state.has_operator,
            self._find_violation,
        )
        start_following = Step(
            "Hands on the head start following",
            lambda _: PersonTarget(FOLLOW_LABEL),
            lambda progress: self._is_following and progress.robot.linear > 0.2,
            self._find_violation,
            requires_control=True,
        )
        steps = (
            engage,
            start_following,
            Step(
                "The robot approaches and keeps its distance",
                lambda _: self._get_following_target(is_walking=False),
                lambda progress: self._is_following and progress.robot.linear < 0.05,
                self._find_violation,
                requires_control=True,
            ),
            Step(
                "The operator walks a curve; the robot follows",
                lambda _: self._get_following_target(is_walking=True),
                lambda progress: self._path_length > CURVE_LENGTH_M and progress.distance > 1.0,
                self._find_violation,
                timeout=20.0,
                requires_control=True,
            ),
            Step(
                "A passer-by hides the operator, which ends following",
                self._start_crossing,
                lambda progress: progress.state == State.IDLE and not progress.robot.is_moving,
                self._find_violation,
            ),
            Step(
                "The passer-by does not get control",
                lambda progress: PersonTarget(is_walking=progress.elapsed_s < 1.5),
                lambda _: self._passer_by is None,
                lambda progress: "control was taken" if progress.state.has_operator else "",
                timeout=20.0,
            ),
            engage,
            start_following,
            Step(
                "Both arms up stop the robot",
                lambda _: PersonTarget(ARMS_UP),
                lambda progress: (
                    progress.elapsed_s > 0.6
                    and not (self._is_following or progress.robot.is_moving)
                ),
                self._find_violation,
                timeout=1.5,
            ),
        )
        return Course(steps, engage, PersonTarget())

    def _get_following_target(self, is_walking: bool) -> PersonTarget:
        if self._is_following:
            return PersonTarget(is_walking=is_walking)
        return PersonTarget(FOLLOW_LABEL)

    def _start_crossing(self, _: Progress) -> PersonTarget:
        if self._passer_by is None:
            # The operator walks on, so a path through their current position crosses behind them.
            left = 1j * self._operator_offset / abs(self._operator_offset)
            self._passer_by = SimulatedPerson(
                self._operator.x + CROSSING_HALF_WIDTH_M * left.real,
                self._operator.y + CROSSING_HALF_WIDTH_M * left.imag,
                heading=cmath.phase(-left),
                stature=1.8,
                shirt=(70, 150, 60),
                trousers=(60, 60, 60),
            )
        return PersonTarget(is_walking=True)

    def _find_violation(self, progress: Progress) -> str:
        robot = progress.robot
        if robot.linear < 0:
            return "the robot reversed"
        if abs(self._operator_offset) < MIN_DISTANCE_M:
            return f"the robot came within {MIN_DISTANCE_M:g} m of the operator"
        is_stop_due = self._passer_by and self._time - self._occlusion_time > MAX_STOP_DELAY_S
        if is_stop_due and robot.is_moving:
            return f"the robot still moved {MAX_STOP_DELAY_S:g} s after the operator was hidden"
        return ""

    def _move_operator(self, target: PersonTarget, time_step: float) -> None:
        if target.is_walking:
            heading = CURVE_ANGLE_RAD * min(self._path_length / CURVE_LENGTH_M, 1.0)
            distance = WALK_SPEED * time_step
        else:
            heading = cmath.phase(-self._operator_offset)
            is_too_near = abs(self._operator_offset) < MIN_GESTURE_DISTANCE_M
            distance = -WALK_SPEED * time_step if is_too_near and not self._is_following else 0.0
        error = math.remainder(heading - self._operator.heading, math.tau)
        rotation = math.copysign(min(abs(error), MAX_TURN_RATE * time_step), error)
        operator = replace(self._operator, heading=self._operator.heading + rotation)
        if abs(error) > math.pi / 4:  # Turn on the spot first, with the arms down.
            self._operator = replace(operator, pose="idle")
        else:
            self._operator = _move_person(replace(operator, pose=target.pose), distance)
            self._path_length += max(distance, 0.0)

    @property
    def _operator_offset(self) -> complex:
        return _get_offset(self._operator, self._robot)


def _get_offset(person: SimulatedPerson, robot: Robot) -> complex:
    return complex(person.x - robot.x, person.y - robot.y)


def _move_person(person: SimulatedPerson, distance: float) -> SimulatedPerson:
    return replace(
        person,
        x=person.x + distance * math.cos(person.heading),
        y=person.y + distance * math.sin(person.heading),
        distance_walked=person.distance_walked + distance if distance else 0.0,
    )
