"""When to publish a velocity, and how fast it may rise."""

import math

from gesture_hri.parameters.mapper import ZERO_VELOCITY, MapperParameters, Velocity

PUBLISH_PERIOD_S = 0.05
# Enough to survive a lossy link. Endless zeros would starve the other inputs of a twist_mux.
STOP_COMMAND_COUNT = 5


class VelocitySmoother:
    """Emits 20 commands per second while moving, a few zeros after a stop, and then nothing.

    Attributes:
        velocity: The last command.
        deadline: When the next command is due.
    """

    def __init__(self) -> None:
        self.velocity = ZERO_VELOCITY
        self.deadline = math.inf
        self._publish_time = -math.inf
        self._remaining_count = 0

    def request_stop(self, timestamp: float) -> None:
        """Emit STOP_COMMAND_COUNT more zeros, even if the last command was zero."""
        if self.velocity != ZERO_VELOCITY or math.isinf(self.deadline):
            self.deadline = timestamp
        self.velocity, self._remaining_count = ZERO_VELOCITY, STOP_COMMAND_COUNT

    def compute_command(
        self, target: Velocity, timestamp: float, parameters: MapperParameters
    ) -> Velocity | None:
        """Return the command that is due at `timestamp`, if any."""
        is_stopping, was_stopped = target == ZERO_VELOCITY, self.velocity == ZERO_VELOCITY
        if is_stopping and not was_stopped:
            self.request_stop(timestamp)
        elif was_stopped and not is_stopping:
            self.deadline = timestamp
        if timestamp < self.deadline:
            return None
        interval = min(timestamp - self._publish_time, PUBLISH_PERIOD_S)
        self.velocity = _limit_acceleration(self.velocity, target, interval, parameters)
        self._publish_time = timestamp
        self._remaining_count = self._remaining_count - 1 if is_stopping else STOP_COMMAND_COUNT
        next_time = max(self.deadline + PUBLISH_PERIOD_S, timestamp + PUBLISH_PERIOD_S / 2)
        self.deadline = next_time if self._remaining_count else math.inf
        return self.velocity


def _limit_acceleration(
    current: Velocity, target: Velocity, interval: float, parameters: MapperParameters
) -> Velocity:
    """Decelerate at once; accelerate within the limits."""
    x, y, angular_z = (
        goal - sorted((0.0, value, goal))[1] for value, goal in zip(current, target, strict=True)
    )
    linear = _compute_shortfall(math.hypot(x, y), parameters.linear_acceleration * interval)
    angular = _compute_shortfall(abs(angular_z), parameters.angular_acceleration * interval)
    return Velocity(
        target.linear_x - x * linear,
        target.linear_y - y * linear,
        target.angular_z - angular_z * angular,
    )


def _compute_shortfall(error: float, max_step: float) -> float:
    """Return the fraction of `error` that remains after one step."""
    return 1 - max_step / error if error > max_step else 0.0
