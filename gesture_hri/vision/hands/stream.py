"""The hands of a stream: measures the tracked ones and searches for new ones."""

from collections.abc import Iterator, Sequence

import numpy as np

from gesture_hri.results import Box
from gesture_hri.vision.hands.detector import MAX_HANDS, HandDetector
from gesture_hri.vision.hands.follower import HandFollower
from gesture_hri.vision.hands.landmarks import HandObservation
from gesture_hri.vision.hands.liveness import PictureFilter
from gesture_hri.vision.hands.scheduler import SearchSettings
from gesture_hri.vision.hands.search import StreamSearch
from gesture_hri.vision.roi import RotatedRoi
from gesture_hri.vision.tracking import association
from gesture_hri.vision.tracking.camera_motion import CameraMotion
from gesture_hri.vision.tracking.track import Track
from gesture_hri.vision.tracking.tracker import Tracker

# The longest time without a run of the landmark network. A changed hand in control has none.
CHANGED_INTERVAL_S = 0.05
POINTING_DOWN_INTERVAL_S = 0.15
MAX_EXPECTED_DISTANCE = 0.1  # ROI sides between a prediction and its measurement.
MIN_MOVING_TRAVEL = 0.05  # ROI sides.
MIN_VISIBLE_FRACTION = 0.25  # Of a hand's box.

type HandTrack = Track[HandObservation]


class HandStream:
    """Processes the frames of `camera`, which the caller updates first; `frame` is the first."""

    def __init__(
        self,
        detector: HandDetector,
        camera: CameraMotion,
        ids: Iterator[int],
        settings: SearchSettings,
        frame: np.ndarray,
    ) -> None:
        self.tracker = Tracker[HandObservation](ids)
        self._camera, self._pictures = camera, PictureFilter(camera)
        self._search = StreamSearch(detector, self.tracker, camera, settings, frame)
        self._followers: dict[HandTrack, HandFollower] = {}

    def process_frame(
        self,
        frame: np.ndarray,
        timestamp: float,
        priority_id: int | None,
        hints: Sequence[RotatedRoi] = (),
    ) -> list[HandTrack]:
        """Return the live hands, the most prominent first. `hints` are likely ROIs of hands."""
        self._frame, self._timestamp, self._priority_id = frame, timestamp, priority_id
        tracker = self.tracker
        tracker.predict(timestamp, self._camera.shift)
        tracker.update(self._measure_tracks())
        self._followers = {
            track: self._followers[track] for track in tracker.tracks + tracker.lost_tracks
        }
        self._search.start_frame(frame, timestamp, priority_id is not None)
        self._recover_lost_track()
        for follower in self._search.find_new_hands(hints):
            self._add_hand(follower)
        tracks = self._pictures.select_live_tracks(frame, timestamp, tracker.tracks, priority_id)
        return sorted(tracks, key=lambda track: -track.observation.prominence)

    def _measure_tracks(self) -> dict[HandTrack, HandObservation | None]:
        """Measure the hand in control first. If it is in doubt, no changed hand may wait."""
        in_control = [track for track in self.tracker.tracks if track.id == self._priority_id]
        hands = {track: self._measure_track(track, 0) for track in in_control}
        is_in_doubt = any(
            hand is None or hand.compute_mean_distance(track.predicted) > MAX_EXPECTED_DISTANCE
            for track, hand in hands.items()
        )
        for track in self.tracker.tracks:
            if is_in_doubt or association.find_neighbors(track, in_control):
                interval = 0.0
            else:
                is_idle = track.observation.is_pointing_down
                interval = POINTING_DOWN_INTERVAL_S if is_idle else CHANGED_INTERVAL_S
            if track not in hands:
                hands[track] = self._measure_track(track, interval)
        return hands

    def _measure_track(self, track: HandTrack, changed_interval: float) -> HandObservation | None:
        hand = self._followers[track].measure_hand(
            self._frame, self._timestamp, track.predicted.roi, changed_interval
        )
        if hand is None:
            return None
        # Beyond the frame the crops replicate its border, which matches any earlier such crop.
        visible_area = hand.box.compute_intersection_area(Box(0, 0, *self._camera.frame_size))
        return hand if visible_area >= MIN_VISIBLE_FRACTION * hand.box.area else None

    def _recover_lost_track(self) -> None:
        """Search around the lost hand in control, or else the latest, a raised one first."""
        if not self.tracker.lost_tracks:
            return
        track = min(
            reversed(self.tracker.lost_tracks),
            key=lambda t: (t.id != self._priority_id, t.observation.is_pointing_down),
        )
        predecessor = self._followers[track]
        is_moving = track.travel > MIN_MOVING_TRAVEL * track.predicted.roi.side
        is_resumable = is_moving and predecessor.is_within_deadline(self._timestamp)
        if is_resumable and track.id != self._priority_id:
            follower = self._search.resume_hand(track.predicted.roi, predecessor)
        else:
            follower = self._search.find_hand_near(track.predicted.roi)
        if follower:
            self._add_hand(follower)

    def _add_hand(self, follower: HandFollower) -> None:
        tracks = self.tracker.tracks
        if len(tracks) >= MAX_HANDS:
            # A new hand is always admitted, since it may stop the robot. Open hands go last.
            tracks.remove(
                min(tracks, key=lambda t: (t.id == self._priority_id, t.observation.is_open, t.id))
            )
        self._followers[self.tracker.add(follower.hand)] = follower
