"""A differential-drive robot on a flat floor."""

import math
from dataclasses import dataclass

# In meters; about that of a TurtleBot3 Burger.
RADIUS = 0.09


@dataclass
class Robot:
    """Keeps its last command until it gets another, as a TurtleBot3 does.

    x, y are in meters, heading in radians counterclockwise from x, linear in m/s and angular in
    rad/s. The heading is not wrapped, so that it counts full rotations.
    """

    x: float = 0.0
    y: float = 0.0
    heading: float = 0.0
    linear: float = 0.0
    angular: float = 0.0
    time: float | None = None

    @property
    def is_moving(self) -> bool:
        return bool(self.linear or self.angular)

    def command(self, linear: float, angular: float, time: float) -> None:
        """Apply a new velocity from `time` on."""
        self.advance(time)
        self.linear, self.angular = linear, angular

    def advance(self, time: float) -> None:
        """Integrate the current velocity exactly until `time`, in seconds."""
        elapsed = 0.0 if self.time is None else time - self.time
        half_angle = self.angular * elapsed / 2
        chord = self.linear * elapsed * (math.sin(half_angle) / half_angle if half_angle else 1.0)
        self.x += chord * math.cos(self.heading + half_angle)
        self.y += chord * math.sin(self.heading + half_angle)
        self.heading += 2 * half_angle
        self.time = time
