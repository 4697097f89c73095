"""Tells a live hand from a picture of one, such as a poster. docs/vision.md states the rule."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gesture_hri.vision.hands.landmarks import HandObservation
from gesture_hri.vision.hands.template import HandTemplate
from gesture_hri.vision.tracking.camera_motion import CameraMotion
from gesture_hri.vision.tracking.track import Track

PICTURE_TIMEOUT_S = 8.0
MOVED_HAND_TIMEOUT_S = 90.0
PICTURE_MEMORY_S = 60.0
CHECK_INTERVAL_S = 0.2
# Displacements, in ROI sides. Tremor restarts the timeout. A picture is allowed more, because a
# camera that starts to move displaces it before the optical flow shows that.
TREMOR_DISTANCE, PICTURE_DISTANCE = 0.002, 0.08
MIN_TREMOR_PX = 0.2
# A deliberate movement or change of pose, in ROI sides, measured with at least this score.
MOVED_DISTANCE, CHANGED_SHAPE_DISTANCE, MIN_EVIDENCE_SCORE = 0.5, 0.1, 0.9


@dataclass(eq=False)
class _Stillness:
    """For how long a hand has looked like `template`, which was taken at `camera_offset`."""

    template: HandTemplate
    camera_offset: tuple[float, float]
    check_time: float
    duration: float = 0.0
    is_picture: bool = False
    has_camera_moved: bool = False


class PictureFilter:
    """Classifies a hand as a picture once it has been rigid, before a camera at rest, for long."""

    def __init__(self, camera: CameraMotion) -> None:
        self._camera = camera
        self._stillness: dict[Track[HandObservation], _Stillness] = {}
        self._occluded_pictures: list[_Stillness] = []
        # By track id: the hand as first seen, or None once it has moved deliberately.
        self._origins: dict[int, HandObservation | None] = {}

    def select_live_tracks(
        self,
        frame: np.ndarray,
        timestamp: float,
        tracks: Sequence[Track[HandObservation]],
        priority_id: int | None,
    ) -> list[Track[HandObservation]]:
        """Return the tracks that are not known to be pictures."""
        self._origins = {track.id: self._get_origin(track) for track in tracks}
        previous = self._stillness
        self._stillness = {
            track: self._check_hand(frame, timestamp, track, previous.get(track), priority_id)
            for track in tracks
        }
        self._occluded_pictures = [
            each
            for each in (*self._occluded_pictures, *previous.values())
            if each.is_picture
            and each not in self._stillness.values()
            and timestamp - each.check_time < PICTURE_MEMORY_S
            and (self._camera.is_moving or not self._camera.has_scene_changed)
        ]
        return [track for track in tracks if not self._stillness[track].is_picture]

    def _get_origin(self, track: Track[HandObservation]) -> HandObservation | None:
        hand = track.observation
        origin = self._origins.get(track.id, hand)
        if origin is None or hand.score < MIN_EVIDENCE_SCORE or track.occluders:
            return origin
        if self._camera.is_moving or origin.score < MIN_EVIDENCE_SCORE:
            return hand
        has_moved = hand.roi.compute_distance(origin.roi) > MOVED_DISTANCE * hand.roi.side
        return (
            None
            if has_moved or hand.compute_shape_distance(origin) > CHANGED_SHAPE_DISTANCE
            else origin
        )

    def _check_hand(
        self,
        frame: np.ndarray,
        timestamp: float,
        track: Track[HandObservation],
        state: _Stillness | None,
        priority_id: int | None,
    ) -> _Stillness:
        if state and not state.is_picture and timestamp - state.check_time < CHECK_INTERVAL_S:
            return state
        hand, has_moved = track.observation, self._origins[track.id] is None
        if not (state and state.is_picture) and not has_moved:
            state = self._find_picture(frame, hand) or state

        def start_interval() -> _Stillness:
            return _Stillness(HandTemplate(frame, hand), self._camera.offset, timestamp)

        if state is None:
            return start_interval()
        interval, state.check_time = timestamp - state.check_time, timestamp
        side = hand.roi.side
        if self._camera.is_moving or state.has_camera_moved:
            # Parallax and blur hide a tremor, so the time does not count; only the pose is checked.
            if _compare_poses(hand, state) > CHANGED_SHAPE_DISTANCE:
                return start_interval()
            state.has_camera_moved = self._camera.is_moving
            if not self._camera.is_moving:
                state.template, state.camera_offset = HandTemplate(frame, hand), self._camera.offset
            return state
        dx, dy, is_unchanged = state.template.match(frame, 0, 0)
        tremor = max(TREMOR_DISTANCE * side, MIN_TREMOR_PX)
        has_shifted = math.hypot(dx, dy) > (PICTURE_DISTANCE * side if state.is_picture else tremor)
        if has_shifted or not is_unchanged:
            # A changed picture may be occluded and is remembered; one that has shifted is a hand.
            state.is_picture &= not is_unchanged
            return start_interval()
        state.duration += min(interval, 1.0)
        if not (has_moved and track.id == priority_id):
            timeout = MOVED_HAND_TIMEOUT_S if has_moved else PICTURE_TIMEOUT_S
            state.is_picture |= state.duration >= timeout
        return state

    def _find_picture(self, frame: np.ndarray, hand: HandObservation) -> _Stillness | None:
        """Return the remembered picture that has this hand's position and pixels."""
        for picture in self._occluded_pictures:
            roi = picture.template.hand.roi
            dx, dy = hand.roi.x - roi.x, hand.roi.y - roi.y
            camera_shift = np.subtract(self._camera.offset, picture.camera_offset)
            tolerance = PICTURE_DISTANCE * roi.side + math.hypot(*camera_shift) / 4
            if (
                math.dist((dx, dy), camera_shift) < tolerance
                and picture.template.match(frame, dx, dy).is_unchanged
            ):
                self._occluded_pictures.remove(picture)
                return replace(picture, has_camera_moved=True)
        return None


def _compare_poses(hand: HandObservation, state: _Stillness) -> float:
    """Return the shape distance from the template's hand, at equal size."""
    reference = state.template.hand
    scaled = hand.landmarks * (reference.roi.side / hand.roi.side)
    return reference.compute_shape_distance(replace(reference, landmarks=scaled))
