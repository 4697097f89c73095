"""The slalom's geometry, and a path follower whose output is the pointing hand's pose."""

import math

from gesture_hri.simulation.performer import PoseTarget
from gesture_hri.simulation.robot import RADIUS, Robot

# Lengths are in meters.
ROW_Y = -0.2
CONE_SPACING = 0.75
CONES_X = (1.0, 1.0 + CONE_SPACING, 1.0 + 2 * CONE_SPACING)
CONE_RADIUS = 0.03
FINISH_X = CONES_X[-1] + 0.35
LANE_HALF_WIDTH = 0.6

PATH_AMPLITUDE = 0.28
LOOKAHEAD_DISTANCE = 0.28
CRUISE_LIFT = 0.66
MAX_TILT_DEGREES = 33.0


def compute_pose_target(robot: Robot) -> PoseTarget:
    """Tilt the finger in proportion to the heading error toward a lookahead point on the path."""
    goal_x = robot.x + LOOKAHEAD_DISTANCE
    goal_y = ROW_Y + PATH_AMPLITUDE * math.cos(math.pi * (goal_x - CONES_X[0]) / CONE_SPACING)
    error = math.degrees(math.atan2(goal_y - robot.y, LOOKAHEAD_DISTANCE) - robot.heading)
    # The first term crosses the joystick's dead zone. Clockwise is the operator's left.
    tilt = 10 * math.tanh(error / 3) + error
    return PoseTarget("point", CRUISE_LIFT, -max(-MAX_TILT_DEGREES, min(tilt, MAX_TILT_DEGREES)))


def find_violation(robot: Robot) -> str:
    """Describe the rule that the robot's position violates, or return "".

    The robot must pass the first cone on the left and then alternate.
    """
    lateral_offset = robot.y - ROW_Y
    if abs(lateral_offset) > LANE_HALF_WIDTH:
        return "the robot left the lane"
    for index, x in enumerate(CONES_X):
        if math.hypot(robot.x - x, lateral_offset) < RADIUS + CONE_RADIUS:
            return f"the robot hit cone {index + 1}"
        if abs(robot.x - x) < RADIUS and lateral_offset * (-1) ** index < 0:
            return f"the robot passed cone {index + 1} on the wrong side"
    return ""
