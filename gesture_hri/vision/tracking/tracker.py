"""Assigns ids over a stream. Control is bound to an id, so any doubt gives a new one."""

import math
from collections.abc import Iterator, Mapping

from gesture_hri.vision.tracking import association
from gesture_hri.vision.tracking.observation import Observation
from gesture_hri.vision.tracking.timing import is_recent
from gesture_hri.vision.tracking.track import Track

OCCLUSION_TIMEOUT_S = 1.0
# An object that passes behind another disturbs its landmarks for a frame or two.
MISMATCH_TOLERANCE_S = 0.08


class Tracker[T: Observation]:
    """For each frame call `predict`, measure the tracks, call `update`, then `add` new objects.

    Args:
        ids: The source of new ids.
        lost_timeout: How long a lost track can be resumed, in seconds.

    Attributes:
        tracks: The objects in view.
        lost_tracks: The objects that `add` can resume.
    """

    def __init__(self, ids: Iterator[int], lost_timeout: float = 0.35) -> None:
        self.tracks: list[Track[T]] = []
        self.lost_tracks: list[Track[T]] = []
        self._ids, self._lost_timeout = ids, lost_timeout
        self._timestamp = -math.inf

    def predict(self, timestamp: float, camera_shift: tuple[float, float] = (0.0, 0.0)) -> None:
        """Set each track's `predicted`; `camera_shift` is the background's motion in pixels."""
        self._timestamp = timestamp
        self.lost_tracks = [
            track
            for track in self.lost_tracks
            if is_recent(track.last_seen_time, timestamp, self._lost_timeout)
        ]
        for track in self.tracks + self.lost_tracks:
            track.predict(timestamp, camera_shift)

    def update(self, observations: Mapping[Track[T], T | None]) -> None:
        """Take what was measured at each track's prediction. A track with None is lost."""
        visible, lost = list[Track[T]](), list[Track[T]]()
        for track in self.tracks:
            observation = observations.get(track)
            track.observation = observation or track.observation
            (visible if observation else lost).append(track)
        for track in visible:
            self._update_occluders(track, visible, lost)
        preserved = {t for t in visible if association.is_identity_preserved(t, visible)}
        self.tracks = []
        self.lost_tracks += lost
        # Of two tracks on one object, one remains: under a new id if both match it.
        for track in sorted(visible, key=lambda t: (t not in preserved, not t.is_confirmed)):
            if original := self._find_duplicate(track.observation):
                self.lost_tracks.append(track)
                if track in preserved and track.is_confirmed:
                    original.restart(next(self._ids), self._timestamp)
                continue
            self.tracks.append(track)
            if track in preserved:
                track.accept(self._timestamp)
            elif not track.occluders or (
                self._timestamp - track.last_seen_time >= MISMATCH_TOLERANCE_S
            ):
                track.restart(next(self._ids), self._timestamp)
        for track in self.lost_tracks:
            neighbors = association.find_neighbors(track, self.tracks + self.lost_tracks)
            track.is_ambiguous |= bool(neighbors or track.occluders)

    def add(self, observation: T) -> Track[T]:
        """Return the track of a detection: a tracked duplicate, a resumed one or a new one."""
        if track := self._find_duplicate(observation):
            return track
        matches = [t for t in self.lost_tracks if association.is_within_gate(t, observation)]
        self.lost_tracks = [track for track in self.lost_tracks if track not in matches]
        if len(matches) == 1 and self._is_resumable(matches[0], observation):
            track = matches[0]
            track.observation = observation
            track.accept(self._timestamp)
        else:
            track = Track(next(self._ids), observation, self._timestamp)
        self.tracks.append(track)
        return track

    def _is_resumable(self, track: Track[T], observation: T) -> bool:
        # Another object that vanished at the same time may be the one that has reappeared.
        return not track.is_ambiguous and not any(
            other.is_confirmed
            and abs(other.last_seen_time - track.last_seen_time) < MISMATCH_TOLERANCE_S
            and other.predicted.compute_shape_distance(observation)
            < track.predicted.compute_shape_distance(observation) + association.MIN_COST_MARGIN
            for other in self.lost_tracks
        )

    def _find_duplicate(self, observation: T) -> Track[T] | None:
        duplicates = (
            t for t in self.tracks if association.is_duplicate(observation, t.observation)
        )
        return next(duplicates, None)

    def _update_occluders(
        self, track: Track[T], visible: list[Track[T]], lost: list[Track[T]]
    ) -> None:
        """Occluders overlap the track, or did so recently and have not been seen since."""
        occluders = {
            other: expiry_time
            for other, expiry_time in track.occluders.items()
            if self._timestamp < expiry_time and other not in visible
        }
        for other in visible + lost:
            if other is not track and (other.is_confirmed or other in track.occluders):
                if track.predicted.box.compute_intersection_area(other.predicted.box):
                    occluders[other] = self._timestamp + OCCLUSION_TIMEOUT_S
                elif other in lost:
                    # After dropped frames, an object that vanished anywhere may now be here.
                    occluders[other] = self._timestamp + 2 * MISMATCH_TOLERANCE_S
        track.occluders = occluders
