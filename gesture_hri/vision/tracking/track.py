"""The state and the motion model of one tracked object."""

import math

from gesture_hri.vision.tracking.observation import Observation

CONFIRMATION_FRAME_COUNT = 4
HANDEDNESS_GAIN = 0.3
VELOCITY_GAIN = 0.7
MAX_EXTRAPOLATION_S = 0.12


class Track[T: Observation]:
    """One hand or person.

    Attributes:
        id: Replaced whenever the object may be another one.
        observation: The latest measurement.
        predicted: The last accepted measurement, moved to where it is expected in this frame.
        unoccluded: The last accepted measurement with no occluder.
        occluders: Overlapping track -> expiry time in seconds.
        right_hand_probability: The moving average of the measurements'.
        last_seen_time: The time of the last accepted measurement, in seconds.
        travel: The predicted displacement since `last_seen_time`, the camera's too, in pixels.
        is_ambiguous: Whether another object was near while this one was lost.
    """

    _anchor: T
    _camera_travel: float
    _velocity: tuple[float, float]
    _frame_count: int

    def __init__(self, track_id: int, observation: T, timestamp: float) -> None:
        self.observation = observation
        self.occluders: dict[Track[T], float] = {}
        self.restart(track_id, timestamp)

    @property
    def is_confirmed(self) -> bool:
        """Whether it has lasted longer than a typical false detection."""
        return self._frame_count >= CONFIRMATION_FRAME_COUNT

    def predict(self, timestamp: float, camera_shift: tuple[float, float]) -> None:
        """Extrapolate at constant velocity, on top of the background's shift in this frame."""
        self._anchor = self._anchor.translate(*camera_shift)
        self._camera_travel += math.hypot(*camera_shift)
        interval = min(timestamp - self.last_seen_time, MAX_EXTRAPOLATION_S)
        dx, dy = self._velocity[0] * interval, self._velocity[1] * interval
        self.predicted = self._anchor.translate(dx, dy)
        self.travel = math.hypot(dx, dy) + self._camera_travel

    def accept(self, timestamp: float) -> None:
        """Take `observation` as the same object."""
        if (interval := timestamp - self.last_seen_time) > 0:
            roi, previous = self.observation.roi, self._anchor.roi
            x, y = self._velocity
            x += VELOCITY_GAIN * ((roi.x - previous.x) / interval - x)
            y += VELOCITY_GAIN * ((roi.y - previous.y) / interval - y)
            # Under 1% of the side per frame is measurement noise.
            self._velocity = (x, y) if math.hypot(x, y) * interval > 0.01 * roi.side else (0, 0)
        error = self.observation.right_hand_probability - self.right_hand_probability
        self.right_hand_probability += HANDEDNESS_GAIN * error
        self._frame_count += 1
        self._set_anchor(timestamp)
        if not self.occluders:
            self.unoccluded = self.observation

    def restart(self, track_id: int, timestamp: float) -> None:
        """Take `observation` as a new object."""
        self.id, self.unoccluded = track_id, self.observation
        self.right_hand_probability: float = self.observation.right_hand_probability
        self._velocity = (0, 0)
        self._frame_count = 1
        self._set_anchor(timestamp)

    def _set_anchor(self, timestamp: float) -> None:
        self._anchor = self.observation
        self.predicted = self.observation
        self.last_seen_time: float = timestamp
        self.travel = self._camera_travel = 0.0
        self.is_ambiguous = False
