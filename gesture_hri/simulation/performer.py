"""Animation of a rendered hand."""

import math
from dataclasses import replace
from typing import NamedTuple

from gesture_hri.labels import NONE
from gesture_hri.simulation.hand import PosedHand

POSE_TRANSITION_TIME_S = 0.3
MOTION_TIME_CONSTANT_S = 0.12
ASPECT_RATIO = 4 / 3


class PoseTarget(NamedTuple):
    """A pose or `none`, moved up by `lift` and right by `shift` hand lengths; `tilt` is degrees."""

    pose: str
    lift: float = 0.0
    tilt: float = 0.0
    shift: float = 0.0


class Performer:
    """Interpolates a hand toward targets relative to `rest`, with a sway scaled by `sway`."""

    def __init__(self, rest: PosedHand, sway: float = 1.0) -> None:
        self.rest = rest
        self._sway = sway
        self._current = PoseTarget(NONE)
        self._previous_pose = NONE
        self._transition_start = self._time = -math.inf

    def perform(self, target: PoseTarget, time: float) -> list[PosedHand]:
        """Return the hand at `time`, in seconds, as a list for `render`; empty for `none`."""
        pose, lift, tilt, shift = self._current
        if target.pose != pose and time - self._transition_start >= POSE_TRANSITION_TIME_S:
            self._previous_pose, pose, self._transition_start = pose, target.pose, time
        alpha = 1 - math.exp((self._time - time) / MOTION_TIME_CONSTANT_S)
        lift, tilt = lift + alpha * (target.lift - lift), tilt + alpha * (target.tilt - tilt)
        shift += alpha * (target.shift - shift)
        self._current, self._time = PoseTarget(pose, lift, tilt, shift), time
        if pose == NONE:
            return []
        rest, sway = self.rest, self._sway
        hand = replace(
            rest,
            pose=pose,
            previous=None if self._previous_pose == NONE else self._previous_pose,
            change=min((time - self._transition_start) / POSE_TRANSITION_TIME_S, 1.0),
            x=rest.x + rest.size * (0.02 * sway * math.sin(1.1 * time) + shift / ASPECT_RATIO),
            y=rest.y + rest.size * (0.01 * sway * math.sin(1.7 * time) - lift),
            tilt=rest.tilt + tilt + 1.5 * sway * math.sin(1.4 * time),
        )
        return [hand]
