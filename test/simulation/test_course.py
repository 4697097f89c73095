import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from gesture_hri.cli.main import main
from gesture_hri.control.state import State
from gesture_hri.simulation import slalom
from gesture_hri.simulation.animation import Animation
from gesture_hri.simulation.hand_course import make_hand_course
from gesture_hri.simulation.hand_scenario import HandScenario
from gesture_hri.simulation.robot import Robot

VELOCITIES = {
    "thumb_up": (0.15, 0),
    "thumb_down": (-0.1, 0),
    "thumb_left": (0, 0.6),
    "thumb_right": (0, -0.6),
}


def simulate_ideal_mapper(target):
    return (0.17, target.tilt / -40) if target.lift else VELOCITIES.get(target.pose, (0, 0))


def run_course(get_velocity, requires_control=True, disengage_ticks=(), swipe_label="swipe_left"):
    """Run the course against a mapper that commands `get_velocity(target)`."""
    course, robot, state, tick = make_hand_course(), Robot(), State.IDLE, 0
    while not course.is_finished:
        tick += 1
        target = course.update_target(robot, state, tick / 20)
        if target.shift > 0:
            course.movement = swipe_label
        state = {"palm": State.ENGAGED, "none": State.IDLE}.get(target.pose, state)
        state = State.IDLE if tick in disengage_ticks else state
        robot.command(
            *((0, 0) if requires_control and state == State.IDLE else get_velocity(target)),
            tick / 20,
        )
    return course


@given(st.floats(-1, 1), st.floats(-3, 3), st.integers(1, 30))
def test_robot_path_is_independent_of_step_count(linear, angular, steps):
    single_step, multi_step = (Robot(linear=linear, angular=angular, time=0) for _ in range(2))
    single_step.advance(2)
    for step in range(steps):
        multi_step.advance(2 * (step + 1) / steps)
    assert vars(multi_step) == pytest.approx(vars(single_step), abs=1e-9)


def test_positive_angular_velocity_drives_counterclockwise_arc():
    robot = Robot()
    robot.command(0.2, 0.5, time=0)
    robot.advance(math.pi)
    assert (robot.x, robot.y, robot.heading) == pytest.approx((0.4, 0.4, math.pi / 2))


def test_ideal_mapper_completes_course():
    assert run_course(simulate_ideal_mapper).failure == ""


@pytest.mark.parametrize(
    ("pose", "velocity", "failure"),
    [
        ("thumb_up", (0, 0), "timed out"),
        ("thumb_up", (0.15, 0.3), 'Thumb up: forward", the robot moved'),
        ("thumb_left", (0, -0.6), 'turn left", the robot moved'),
        ("palm", (0.01, 0), "the robot moved"),
        ("point", (0.2, 0), "hit cone 1"),
    ],
)
def test_wrong_velocity_for_one_gesture_fails_course(pose, velocity, failure):
    assert (
        failure
        in run_course(
            lambda target: velocity if target.pose == pose else simulate_ideal_mapper(target)
        ).failure
    )


def test_motion_before_engagement_fails_course():
    assert "Nobody has control" in run_course(simulate_ideal_mapper, requires_control=False).failure


def test_wrong_swipe_event_fails_course():
    assert "A swipe" in run_course(simulate_ideal_mapper, swipe_label="swipe_right").failure


def test_course_reengages_up_to_limit():
    course = run_course(simulate_ideal_mapper, disengage_ticks={40})
    assert (course.failure, course.reengage_count) == ("", 1)
    assert (
        "control was lost"
        in run_course(simulate_ideal_mapper, disengage_ticks=range(40, 400, 5)).failure
    )


@pytest.mark.parametrize(("cone", "side"), [(0, -1), (1, 1), (2, -1)])
def test_passing_cone_on_wrong_side_is_violation(cone, side):
    assert "wrong side" in slalom.find_violation(
        Robot(slalom.CONES_X[cone], slalom.ROW_Y + 0.3 * side)
    )
    assert slalom.find_violation(Robot(slalom.CONES_X[cone], slalom.ROW_Y - 0.3 * side)) == ""


def test_looping_scenario_restarts_after_lesson():
    robot = Robot(x=1.0)
    scenario = HandScenario(robot, is_looping=True)
    scenario.render_frame(State.IDLE, is_teaching=True, time=0)
    assert "teach" in scenario.caption
    scenario.render_frame(State.IDLE, is_teaching=False, time=1)
    assert (scenario.caption, robot.x) == (make_hand_course().caption, 0)


def test_animation_plays_in_real_time_for_portrait_camera(tmp_path):
    animation = Animation(has_cones=True)
    for tick in range(30):
        animation.add_frame(
            np.zeros((640, 360, 3), np.uint8), Robot(x=tick / 30), (), "a", 0.01 + tick / 30
        )
    animation.save_gif(tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as gif:
        assert (gif.n_frames, gif.info["duration"]) == (10, 100)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-o", "notes.txt"], "GIF"),
        (["--mirror"], "--camera"),
        (["--port", "9000"], "--console"),
        (["--follow", "--camera"], "--follow"),
    ],
)
def test_demo_rejects_invalid_options(capsys, arguments, cause):
    assert main(["demo", *arguments]) == 1
    assert cause in capsys.readouterr().err
