"""Selects the demo hand's pose from the course, the user's input or a running lesson."""

import math

import numpy as np

from gesture_hri.control.state import State
from gesture_hri.errors import GestureError
from gesture_hri.labels import NONE
from gesture_hri.simulation.hand import PosedHand, render
from gesture_hri.simulation.hand_course import make_hand_course
from gesture_hri.simulation.performer import Performer, PoseTarget
from gesture_hri.simulation.poses import POSES
from gesture_hri.simulation.robot import Robot
from gesture_hri.simulation.sensor import Sensor

REST_HAND = PosedHand("palm", x=0.5, y=0.68, size=0.42)
LESSON_POSE, LESSON_TILT_DEGREES = "rock", 18.0
SCRIPT_COMMAND = "script"
COMMANDS = (*POSES, NONE, SCRIPT_COMMAND)


class HandScenario:
    """Renders the demo's frames. If `is_looping`, the course repeats and can be interrupted."""

    people = ()

    def __init__(self, robot: Robot, is_looping: bool) -> None:
        self.course = make_hand_course()
        self.caption = ""
        self._robot, self._is_looping = robot, is_looping
        self._command = SCRIPT_COMMAND
        self._is_interrupted = False
        self._performer, self._sensor = Performer(REST_HAND), Sensor()

    @property
    def is_finished(self) -> bool:
        return self.course.is_finished and not self._is_looping

    def set_command(self, command: str) -> None:
        """Hold a pose, remove the hand (`none`), or restart the course (`script`)."""
        if command not in COMMANDS:
            raise GestureError(f"unknown command {command!r}; type one of {', '.join(COMMANDS)}")
        self._command = command

    def render_background(self) -> np.ndarray:
        return self._sensor.capture(render([]))

    def render_frame(self, state: State, is_teaching: bool, time: float) -> np.ndarray:
        """Return the camera frame at `time`, given the mapper's `state`."""
        target = self._select_target(state, is_teaching, time)
        if is_teaching:  # A lesson discards near-duplicate images.
            target = target._replace(tilt=LESSON_TILT_DEGREES * math.sin(2.5 * time))
        return self._sensor.capture(render(self._performer.perform(target, time)))

    def _select_target(self, state: State, is_teaching: bool, time: float) -> PoseTarget:
        if self._command != SCRIPT_COMMAND:
            return self._interrupt_course(self._command, f"Showing {self._command}, as requested")
        if self._is_looping:
            if is_teaching:
                return self._interrupt_course(LESSON_POSE, "Showing a pose for you to teach")
            if state == State.DISABLED:
                return self._interrupt_course("thumb_up", "Driving is disabled, so nothing moves")
            if self.course.failure and not self._is_interrupted:
                return self._interrupt_course(NONE, f"Restarting: {self.course.failure}")
            if self._is_interrupted or self.course.is_finished:
                if state != State.IDLE:
                    return PoseTarget(NONE)
                self._robot.x = self._robot.y = self._robot.heading = 0.0
                self.course, self._is_interrupted = make_hand_course(), False
        target = self.course.update_target(self._robot, state, time)
        self.caption = self.course.caption
        return target

    def _interrupt_course(self, pose: str, caption: str) -> PoseTarget:
        self.caption, self._is_interrupted = caption, True
        return PoseTarget(pose)
