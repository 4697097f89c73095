"""The hand demo's steps: the poses that the hand shows and the motion expected of the robot."""

import math
from collections.abc import Callable

from gesture_hri.control.state import State
from gesture_hri.labels import NONE
from gesture_hri.simulation import slalom
from gesture_hri.simulation.course import Course, Progress, Step, describe_motion
from gesture_hri.simulation.performer import PoseTarget

# Tolerated motion in a direction that a step does not command.
DISTANCE_TOLERANCE_M, ANGLE_TOLERANCE_RAD = 0.04, 0.15
NEUTRAL_HOLD_TIME_S = 0.8
# The swipe repeats with this period until it is recognized. It spans 3.2 palm lengths.
SWIPE_PERIOD_S, SWIPE_AMPLITUDE = 3.3, 0.8


def _find_motion(progress: Progress) -> str:
    return "the robot moved" if progress.robot.is_moving else ""


def _make_stationary_step(
    caption: str, pose: str, is_complete: Callable[[Progress], bool]
) -> Step[PoseTarget]:
    return Step(caption, lambda _: PoseTarget(pose), is_complete, _find_motion)


def _make_motion_step(
    caption: str, pose: str, meters: float = 0.0, degrees: float = 0.0
) -> Step[PoseTarget]:
    radians = math.radians(degrees)

    def is_complete(progress: Progress) -> bool:
        return (progress.distance / meters if meters else progress.angle / radians) >= 1

    def find_violation(progress: Progress) -> str:
        axes = (
            (progress.distance, meters, DISTANCE_TOLERANCE_M),
            (progress.angle, radians, ANGLE_TOLERANCE_RAD),
        )
        if any(abs(actual) > tolerance and actual * goal <= 0 for actual, goal, tolerance in axes):
            return describe_motion(progress)
        return ""

    return Step(
        caption, lambda _: PoseTarget(pose), is_complete, find_violation, requires_control=True
    )


def _get_slalom_target(progress: Progress) -> PoseTarget:
    # The joystick's neutral point is where the gesture begins, so the hand waits there first.
    if progress.elapsed_s > NEUTRAL_HOLD_TIME_S:
        return slalom.compute_pose_target(progress.robot)
    return PoseTarget("point")


def _get_swipe_target(progress: Progress) -> PoseTarget:
    """Enter the frame, rest, swipe to the operator's left, and rest again."""
    phase_s = progress.elapsed_s % SWIPE_PERIOD_S
    fraction = min(max((phase_s - 1.8) / 0.35, 0.0), 1.0)
    return PoseTarget(NONE if phase_s < 0.6 else "palm", shift=SWIPE_AMPLITUDE * (2 * fraction - 1))


ENGAGE = _make_stationary_step(
    "A palm, held, takes control", "palm", lambda progress: progress.state != State.IDLE
)
STOP = Step(
    "A palm stops",
    lambda _: PoseTarget("palm"),
    lambda progress: progress.elapsed_s > 0.6 and not progress.robot.is_moving,
    lambda _: "",
    timeout=1.5,
)
SLALOM = Step(
    "Point to steer: raise for speed, lean to turn",
    _get_slalom_target,
    lambda progress: progress.robot.x > slalom.FINISH_X,
    lambda progress: slalom.find_violation(progress.robot),
    timeout=45.0,
    requires_control=True,
)
# Rotations end at 80° because the robot keeps rotating while the hand opens.
STEPS = (
    _make_stationary_step(
        "Nobody has control, so nothing moves",
        "thumb_up",
        lambda progress: progress.elapsed_s > 1.2,
    ),
    ENGAGE,
    _make_motion_step("Thumb up: forward", "thumb_up", meters=0.3),
    STOP,
    _make_motion_step("Thumb to the operator's left: turn left", "thumb_left", degrees=80),
    STOP,
    _make_motion_step("Thumb down: backward", "thumb_down", meters=-0.15),
    STOP,
    _make_motion_step("Thumb to the operator's right: turn right", "thumb_right", degrees=-80),
    STOP,
    SLALOM,
    STOP,
    _make_stationary_step(
        "Without a hand, control times out", NONE, lambda progress: progress.state == State.IDLE
    ),
    Step(
        "A swipe is an event, and moves nothing",
        _get_swipe_target,
        lambda progress: progress.movement == "swipe_left",
        _find_motion,
    ),
)


def make_hand_course() -> Course[PoseTarget]:
    return Course(STEPS, ENGAGE, PoseTarget(NONE))
