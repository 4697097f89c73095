"""The velocity that keeps a forward-facing camera at a set distance from the operator."""

import math

from gesture_hri.parameters.mapper import Velocity
from gesture_hri.results import Position

# Per second. With LINEAR_GAIN below 1, a position that is a second old still cannot overshoot.
LINEAR_GAIN = 0.8
ANGULAR_GAIN = 1.5
DISTANCE_DEAD_ZONE_M = 0.1
BEARING_DEAD_ZONE_RAD = math.radians(3)


def compute_follow_velocity(position: Position, follow_distance: float) -> Velocity:
    """Return a forward or zero speed and a turn toward `position`, before the speed limits."""
    x, _, depth = position
    bearing = math.atan2(-x, depth)
    # The depth along the optical axis is never more than the range.
    distance_error = max(depth - follow_distance - DISTANCE_DEAD_ZONE_M, 0.0)
    bearing_error = math.copysign(max(abs(bearing) - BEARING_DEAD_ZONE_RAD, 0.0), bearing)
    return Velocity(LINEAR_GAIN * distance_error, 0.0, ANGULAR_GAIN * bearing_error)
