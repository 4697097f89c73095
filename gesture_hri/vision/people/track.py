"""The state of one tracked person, and the test of whether a measurement is that person.

Distances are in torso lengths, and color differences are `Appearance.compute_distance`.
"""

import math

import numpy as np

from gesture_hri.vision.people.appearance import Appearance
from gesture_hri.vision.people.body import Body
from gesture_hri.vision.people.skeleton import HIPS, MIN_VISIBILITY, VISIBILITY
from gesture_hri.vision.people.template import BodyTemplate

GATE_RADIUS = 0.5
GATE_GROWTH_PER_S = 0.4
MAX_SCALE_RATIO = 1.2
# Without the hips in view, the torso length is the network's guess.
MAX_SCALE_RATIO_WITHOUT_HIPS = 1.45
SCALE_RATIO_GROWTH_PER_S = 0.1
# Small changes of size must not add up to a faster approach or retreat than this, in torso lengths
# per second (2.5 m/s), with the frame's longer side as the focal length.
MAX_RANGE_RATE = 4.8
MAX_COLOR_DIFFERENCE = 9.0
# A lost person must match within this multiple of their own usual difference, kept in this range.
# A fixed limit would accept any dark coat for another.
LOST_COLOR_RATIO, LOST_COLOR_RANGE = 2.0, (3.5, 6.5)
USUAL_DIFFERENCE_GAIN = 0.2
MAX_FACING_CHANGE_WHEN_LOST = 0.4
FACING_CHANGE_PER_S = 1.2
# A measurement must be this much closer in color to its own track than to each occluder.
COLOR_RATIO, COLOR_MARGIN = 1.5, 1.0
OCCLUDER_DISTANCE = 0.8
MAX_OCCLUDER_SCALE_RATIO = 1.5
APPEARANCE_TIME_CONSTANT_S = 0.7
VELOCITY_TIME_CONSTANT_S = 0.25
# A pose is not reported for longer than this without the keypoint network.
MAX_POSE_AGE_S = 1.5


class PersonTrack:
    """One person, in view or recently lost.

    Attributes:
        body: The last accepted measurement, moved to where the person is in this frame.
        appearance: The moving average of the colors, frozen while there are occluders.
        occluders: People of similar size who overlap this one, or did since it was lost.
        is_lost: Whether the keypoint network has failed to find this person since `lost_time`.
        is_matched: Whether the template or the network found this person in this frame.
        has_changed: Whether the arms may have moved since the last run of the network.
        start_time, last_seen_time, inference_time: The times in seconds of the first and last
            accepted measurements, and of the last run of the network.
    """

    body: Body
    is_lost: bool
    has_changed: bool
    _template: BodyTemplate
    _uncertain_travel: float

    def __init__(
        self, track_id: int, frame: np.ndarray, body: Body, appearance: Appearance, timestamp: float
    ) -> None:
        self.id, self.appearance, self.start_time = track_id, appearance, timestamp
        self.occluders: set[PersonTrack] = set()
        self.lost_time = math.inf
        self._velocity = np.zeros(2)
        self._focal_length = max(frame.shape)
        self._range = self._focal_length / body.torso_length
        self._usual_difference = LOST_COLOR_RANGE[0] / LOST_COLOR_RATIO
        self._set_body(frame, body, timestamp)

    def is_visible(self, timestamp: float) -> bool:
        return self.is_matched and timestamp - self.last_seen_time <= MAX_POSE_AGE_S

    def predict(
        self, frame: np.ndarray, interval: float, camera_shift: tuple[float, float]
    ) -> None:
        """Move `body` into the next frame, `interval` seconds later."""
        step = self._velocity * interval
        self._uncertain_travel += math.hypot(*step) / self.body.torso_length
        self.body = self.body.translate(*(step + camera_shift).tolist())
        match = None if self.is_lost else self._template.match_frame(frame, self.body)
        self.is_matched = match is not None
        if match:
            self.body = self.body.translate(match.dx, match.dy)
            self._correct_velocity(np.array([match.dx, match.dy]), interval)
            self._uncertain_travel = 0.0
            self.has_changed |= match.has_changed

    def update_occluders(self, tracks: "list[PersonTrack]", timestamp: float) -> None:
        if self.is_matched:
            self.occluders = set()
        radius = OCCLUDER_DISTANCE + self._get_gate_radius(timestamp) - GATE_RADIUS
        self.occluders.update(
            other
            for other in tracks
            if other is not self
            and (other.is_matched or other.last_seen_time >= self.start_time)
            and self.body.compute_neck_distance(other.body) < radius
            and self.body.compute_scale_ratio(other.body) < MAX_OCCLUDER_SCALE_RATIO
        )

    def is_within_gate(self, body: Body, timestamp: float) -> bool:
        """Return whether the position and the size of `body` match the prediction."""
        has_hips = all(
            measurement.landmarks[HIPS[0], VISIBILITY] >= MIN_VISIBILITY
            for measurement in (body, self.body)
        )
        max_ratio = MAX_SCALE_RATIO if has_hips else MAX_SCALE_RATIO_WITHOUT_HIPS
        max_ratio += SCALE_RATIO_GROWTH_PER_S * (timestamp - self.last_seen_time)
        plausible_length = self._focal_length / self._limit_range(body, timestamp)
        return (
            self.body.compute_neck_distance(body) < self._get_gate_radius(timestamp)
            and 1 / max_ratio < body.torso_length / plausible_length < max_ratio
            and self.body.compute_scale_ratio(body) < max_ratio
        )

    def is_same_person(self, body: Body, appearance: Appearance, timestamp: float) -> bool:
        """Return whether a measurement is certainly this person."""
        difference = self.appearance.compute_distance(appearance)
        max_turn = MAX_FACING_CHANGE_WHEN_LOST + FACING_CHANGE_PER_S * (
            timestamp - self.last_seen_time
        )
        if self.is_lost and (
            difference > np.clip(LOST_COLOR_RATIO * self._usual_difference, *LOST_COLOR_RANGE)
            or abs(body.facing - self.body.facing) > max_turn
        ):
            return False
        return (
            self.is_within_gate(body, timestamp)
            and difference < MAX_COLOR_DIFFERENCE
            and all(
                COLOR_RATIO * difference + COLOR_MARGIN
                < occluder.appearance.compute_distance(appearance)
                for occluder in self.occluders
            )
        )

    def accept(
        self, frame: np.ndarray, body: Body, appearance: Appearance, timestamp: float
    ) -> None:
        """Take a measurement for which `is_same_person` holds."""
        interval = timestamp - self.last_seen_time
        self._range = self._limit_range(body, timestamp)
        if not self.is_matched:
            self._correct_velocity(body.neck - self.body.neck, interval)
        if not (self.occluders or self.is_lost):
            difference = self.appearance.compute_distance(appearance)
            self._usual_difference += USUAL_DIFFERENCE_GAIN * (difference - self._usual_difference)
            gain = min(1 - math.exp(-interval / APPEARANCE_TIME_CONSTANT_S), 0.5)
            self.appearance = self.appearance.blend(appearance, gain)
        self._set_body(frame, body, timestamp)

    def mark_lost(self, timestamp: float) -> None:
        if not self.is_lost:
            self.lost_time = timestamp
        self.is_lost, self.is_matched = True, False

    def _set_body(self, frame: np.ndarray, body: Body, timestamp: float) -> None:
        self.body, self._template = body, BodyTemplate(frame, body)
        self.last_seen_time = self.inference_time = timestamp
        self.is_lost, self.is_matched, self.has_changed = False, True, False
        self._uncertain_travel = 0.0

    def _limit_range(self, body: Body, timestamp: float) -> float:
        """Return the range of `body` in torso lengths, as far as the person can have moved."""
        max_step = MAX_RANGE_RATE * (timestamp - self.last_seen_time)
        step = self._focal_length / body.torso_length - self._range
        return self._range + min(max(step, -max_step), max_step)

    def _get_gate_radius(self, timestamp: float) -> float:
        if self.is_matched:
            return GATE_RADIUS
        growth = GATE_GROWTH_PER_S * (timestamp - self.last_seen_time)
        return GATE_RADIUS + growth + min(self._uncertain_travel / 4, 0.5)

    def _correct_velocity(self, error: np.ndarray, interval: float) -> None:
        self._velocity += error / (interval + VELOCITY_TIME_CONSTANT_S)
