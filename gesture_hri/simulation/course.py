"""Runs a demo's steps, each with a target to show and the motion expected of the robot."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from gesture_hri.control.state import State
from gesture_hri.simulation.robot import Robot

MAX_REENGAGE_COUNT = 3


class Progress(NamedTuple):
    """Changes since a step began: `distance` along the initial heading, `angle` to the left."""

    elapsed_s: float
    distance: float
    angle: float
    robot: Robot
    state: State
    movement: str


@dataclass(frozen=True)
class Step[Target]:
    """One step of the course. `find_violation` describes forbidden motion, or returns ""."""

    caption: str
    get_target: Callable[[Progress], Target]
    is_complete: Callable[[Progress], bool]
    find_violation: Callable[[Progress], str]
    timeout: float = 10.0
    requires_control: bool = False


def describe_motion(progress: Progress) -> str:
    degrees = math.degrees(progress.angle)
    return f"the robot moved {progress.distance:+.2f} m and rotated {degrees:+.0f}°"


class Course[Target]:
    """Runs `steps` in a closed loop on the robot's pose and the mapper's state.

    `engage_step` replaces a step that has lost control. `final_target` is shown after the end.

    Attributes:
        failure: Why the course failed, or "".
        movement: The label of the last movement event in this step, or ""; the caller sets it.
        reengage_count: How often control was lost, as on an overloaded machine.
    """

    def __init__(
        self, steps: Iterable[Step[Target]], engage_step: Step[Target], final_target: Target
    ) -> None:
        self.failure = self.movement = ""
        self.reengage_count = 0
        self._steps = list(steps)
        self._engage_step, self._final_target = engage_step, final_target
        self._start_pose: Robot | None = None
        self._start_time = 0.0
        self._is_reengaging = False

    @property
    def is_finished(self) -> bool:
        return bool(self.failure) or not self._steps

    @property
    def caption(self) -> str:
        if self._is_reengaging:
            return "Control was lost; engaging again"
        return self._steps[0].caption if self._steps else "Done"

    def update_target(self, robot: Robot, state: State, time: float) -> Target:
        """Advance the course to `time` and return the target to show."""
        if self.is_finished:
            return self._final_target
        step = self._steps[0]
        if self._start_pose is None:
            self._start_pose, self._start_time = replace(robot), time
            self.movement = ""
        is_reengaging = step.requires_control and state == State.IDLE
        if is_reengaging != self._is_reengaging:
            self._is_reengaging, self._start_time = is_reengaging, time
            self.reengage_count += is_reengaging
        progress = self._compute_progress(self._start_pose, robot, state, time)
        if failure := self._find_failure(step, progress):
            self.failure = f'at "{step.caption}", {failure}'
        elif step.is_complete(progress):
            self._steps.pop(0)
            self._start_pose, self._is_reengaging = None, False
        return (self._engage_step if is_reengaging else step).get_target(progress)

    def _compute_progress(self, start: Robot, robot: Robot, state: State, time: float) -> Progress:
        dx, dy = robot.x - start.x, robot.y - start.y
        distance = dx * math.cos(start.heading) + dy * math.sin(start.heading)
        angle = robot.heading - start.heading
        return Progress(time - self._start_time, distance, angle, robot, state, self.movement)

    def _find_failure(self, step: Step[Target], progress: Progress) -> str:
        if self.reengage_count > MAX_REENGAGE_COUNT:
            return f"control was lost {self.reengage_count} times; the CPU may be overloaded"
        if progress.elapsed_s > step.timeout:
            motion = describe_motion(progress)
            return f"timed out after {step.timeout:g} s in state {progress.state}: {motion}"
        return step.find_violation(progress)
