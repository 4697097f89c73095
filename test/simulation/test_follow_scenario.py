import cmath

import pytest

from gesture_hri.control.following import compute_follow_velocity
from gesture_hri.control.state import State
from gesture_hri.simulation.follow_scenario import MAX_ROBOT_SPEED, FollowScenario
from gesture_hri.simulation.robot import Robot


def get_camera_position(person, robot):
    offset = complex(person.x - robot.x, person.y - robot.y) * cmath.exp(-1j * robot.heading)
    return -offset.imag, 0.0, offset.real


def run_scenario(distance=1.5, sees_occlusion=True, min_speed=0.0, stall_frame=None):
    """Run the course against a mapper that knows the true poses and positions."""
    robot, state = Robot(), State.IDLE
    scenario = FollowScenario(robot)
    frame_index = 0
    while not scenario.is_finished:
        frame_index += 1
        scenario.advance_time(state, frame_index / 30)
        pose = scenario.people[0].pose
        position, *others = (get_camera_position(person, robot) for person in scenario.people)
        is_occluded = sees_occlusion and any(abs(other[0]) < 0.3 for other in others)
        if is_occluded or frame_index == stall_frame:
            state = State.IDLE
        elif pose == "arms_up":
            state = State.IDLE if state == State.DRIVING else State.ENGAGED
        elif pose == "hands_on_head" and state.has_operator:
            state = State.DRIVING
        linear, _, angular = compute_follow_velocity(position, distance)
        velocity = (min(linear + min_speed, MAX_ROBOT_SPEED), angular)
        robot.command(*(velocity if state == State.DRIVING else (0, 0)), frame_index / 30)
    return scenario.course


@pytest.mark.parametrize("stall_frame", [None, 60, 150, 250])
def test_ideal_follower_completes_course(stall_frame):
    course = run_scenario(stall_frame=stall_frame)
    assert (course.failure, course.reengage_count) == ("", stall_frame is not None)


@pytest.mark.parametrize(
    ("defect", "failure"),
    [
        ({"distance": 0.5}, "within 1 m"),
        ({"sees_occlusion": False}, "after the operator was hidden"),
        ({"min_speed": -1.0}, "reversed"),
    ],
)
def test_unsafe_follower_fails_course(defect, failure):
    assert failure in run_scenario(**defect).failure
