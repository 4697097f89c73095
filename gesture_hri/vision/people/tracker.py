"""Tracks the people of a stream on a fixed budget of network runs per frame.

Control is bound to a person's id, so any doubt gives a new one. Every person is followed in every
frame by a template. The networks go to whichever person or search tile is the most overdue.
"""

from collections.abc import Callable, Iterator
from functools import partial
from operator import itemgetter

import numpy as np

from gesture_hri.results import Person
from gesture_hri.vision.people.appearance import measure_appearance
from gesture_hri.vision.people.body import Body
from gesture_hri.vision.people.estimators import MIN_PRESENCE, Candidate, PoseNetworks
from gesture_hri.vision.people.search import (
    TILE_INTERVALS_S,
    SearchTile,
    create_search_tiles,
    merge_candidates,
)
from gesture_hri.vision.people.track import PersonTrack
from gesture_hri.vision.roi import RotatedRoi

MAX_PEOPLE = 8
LOST_TIMEOUT_S = 2.0
# After a longer gap in the stream, every person must be identified as if lost.
MAX_FRAME_INTERVAL_S = 0.4

# A token bucket of network runs. The operator's runs are outside it, and reduce its refill.
TOKENS_PER_EMPTY_FRAME = 0.75
TOKENS_PER_FRAME = 0.48
TOKENS_PER_OPERATOR_FRAME = 0.15
MAX_TOKENS = 4.0
INITIAL_TOKENS = 16.0
MAX_RUNS_PER_FRAME = 2

# The target seconds between two runs of the keypoint network: while moving, and while still.
OPERATOR_INTERVALS_S = (0.06, 0.19)
RAISED_ARM_INTERVALS_S = (0.08, 0.25)
FRONT_VIEW_INTERVALS_S = (0.15, 0.6)
OTHER_VIEW_INTERVALS_S = (0.4, 0.8)
UNMATCHED_INTERVAL_S = 0.08
LOST_INTERVAL_S = 0.3
MIN_FRONT_VIEW_FACING = 0.2
CANDIDATE_URGENCY = 4.0
SEARCH_WEIGHT_WITH_PEOPLE = 0.5
# People who approach the operator must be known before they overlap.
OPERATOR_TILE_INTERVALS_S = (0.17, 1.2)
SURROUNDINGS_SIDE = 8.0  # Torso lengths.
REJECTION_TIMEOUT_S = 1.5
# A body that resembles a lost person this much may be that person, half occluded. It gets no new
# id, which would block the old one, while the operator is lost or for the first seconds otherwise.
MAX_HALF_OCCLUDED_COLOR_DIFFERENCE = 13.0
HALF_OCCLUSION_TIMEOUT_S = 0.4


class PersonTracker:
    """Tracks frames of one size, with timestamps that do not decrease."""

    def __init__(self, networks: PoseNetworks, ids: Iterator[int], size: tuple[int, int]) -> None:
        self.size, self.timestamp = size, -np.inf
        self._networks, self._ids = networks, ids
        self._tracks: list[PersonTrack] = []
        self._operator: PersonTrack | None = None
        self._tiles = create_search_tiles(*size)
        self._operator_tile = SearchTile(self._tiles[0].roi, OPERATOR_TILE_INTERVALS_S)
        self._extra_tile: SearchTile | None = None
        self._candidates: list[Candidate] = []
        self._rejections: list[tuple[float, Candidate]] = []
        self._tokens = INITIAL_TOKENS

    def update(
        self,
        frame: np.ndarray,
        timestamp: float,
        operator_id: int | None,
        camera_shift: tuple[float, float],
    ) -> list[Person]:
        """Return the people who are visible in the next frame."""
        self._predict(frame, timestamp, camera_shift)
        self._operator = next((track for track in self._tracks if track.id == operator_id), None)
        run_count = self._networks.run_count
        refill = TOKENS_PER_FRAME if self._tracks else TOKENS_PER_EMPTY_FRAME
        if self._operator and self._get_urgency(self._operator) >= 1:
            self._measure_track(frame, self._operator)
            refill = TOKENS_PER_OPERATOR_FRAME
        self._tokens = max(self._tokens, min(self._tokens + refill, MAX_TOKENS))
        while self._tokens > 0 and self._networks.run_count - run_count < MAX_RUNS_PER_FRAME:
            urgency, run_job = max(self._list_jobs(frame), key=itemgetter(0))
            if urgency < 1:
                break
            previous_run_count = self._networks.run_count
            run_job()
            self._tokens -= self._networks.run_count - previous_run_count
        return self.list_people()

    def list_people(self) -> list[Person]:
        visible = (track for track in self._tracks if track.is_visible(self.timestamp))
        return [track.body.to_person(track.id, self.size) for track in visible]

    def add_body(self, frame: np.ndarray, body: Body) -> bool:
        """Resume a lost track or start a new one; return False if `body` is not worth a retry."""
        if any(track.body.coincides_with(body) for track in self._tracks if not track.is_lost):
            return False
        appearance, now = measure_appearance(frame, body), self.timestamp
        lost = [t for t in self._tracks if t.is_lost and t.is_within_gate(body, now)]
        matches = [track for track in lost if track.is_same_person(body, appearance, now)]
        if len(matches) == 1:
            matches[0].accept(frame, body, appearance, now)
            return True
        if any(
            (track is self._operator or now - track.lost_time < HALF_OCCLUSION_TIMEOUT_S)
            and track.appearance.compute_distance(appearance) < MAX_HALF_OCCLUDED_COLOR_DIFFERENCE
            for track in lost
        ):
            return True
        track = PersonTrack(next(self._ids), frame, body, appearance, now)
        self._tracks.append(track)
        active = [t for t in self._tracks if not t.is_lost and t is not self._operator]
        if len(active) > MAX_PEOPLE:
            self._tracks.remove(min(active, key=lambda t: t.body.prominence))
        return track in self._tracks

    def _predict(self, frame: np.ndarray, timestamp: float, shift: tuple[float, float]) -> None:
        interval, self.timestamp = timestamp - self.timestamp, timestamp
        self._tracks = [t for t in self._tracks if timestamp - t.last_seen_time < LOST_TIMEOUT_S]
        for track in self._tracks:
            if interval > MAX_FRAME_INTERVAL_S:
                track.mark_lost(self.timestamp)
            track.predict(frame, interval, shift)
        for track in self._tracks:
            track.update_occluders(self._tracks, timestamp)
        self._candidates = [candidate.translate(*shift) for candidate in self._candidates]
        self._rejections = [
            (expiry_time, candidate.translate(*shift))
            for expiry_time, candidate in self._rejections
            if timestamp < expiry_time
        ]

    def _list_jobs(self, frame: np.ndarray) -> Iterator[tuple[float, Callable[[], None]]]:
        """Yield each use of a network with its urgency; a job is due from an urgency of 1."""
        for track in self._tracks:
            yield self._get_urgency(track), partial(self._measure_track, frame, track)
        tiles = [*self._tiles, *filter(None, [self._extra_tile])]
        if self._operator:
            self._operator_tile.roi = self._get_surroundings(self._operator.body)
            tiles.append(self._operator_tile)
        weight = SEARCH_WEIGHT_WITH_PEOPLE if self._tracks else 1.0
        for tile in tiles:
            urgency = tile.compute_urgency(frame, self.timestamp)
            yield weight * urgency, partial(self._search_tile, frame, tile)
        if self._candidates:
            yield CANDIDATE_URGENCY, partial(self._confirm_candidate, frame)

    def _get_urgency(self, track: PersonTrack) -> float:
        age, body = self.timestamp - track.inference_time, track.body
        if not (0 <= body.neck[0] < self.size[0]) and not track.is_matched:
            return 0.0
        if track is self._operator:
            if not (track.is_matched or track.is_lost):
                return np.inf
            intervals = OPERATOR_INTERVALS_S
        elif not track.is_matched:
            return age / (LOST_INTERVAL_S if track.is_lost else UNMATCHED_INTERVAL_S)
        elif body.facing < MIN_FRONT_VIEW_FACING:
            intervals = OTHER_VIEW_INTERVALS_S
        else:
            intervals = RAISED_ARM_INTERVALS_S if body.has_raised_arm else FRONT_VIEW_INTERVALS_S
        return age / intervals[not (track.has_changed or track.is_lost)]

    def _measure_track(self, frame: np.ndarray, track: PersonTrack) -> None:
        track.inference_time = self.timestamp
        body = self._networks.estimate_body(frame, track.body.roi)
        appearance = measure_appearance(frame, body)
        others = [t for t in self._tracks if t is not track and t.body.coincides_with(body)]
        is_tracked = any(other.is_matched for other in others)
        if (
            body.score >= MIN_PRESENCE
            and track.is_same_person(body, appearance, self.timestamp)
            and not (track.is_lost and is_tracked)
        ):
            track.accept(frame, body, appearance, self.timestamp)
            for other in others:
                other.mark_lost(self.timestamp)
            return
        track.mark_lost(self.timestamp)
        if body.score >= MIN_PRESENCE and not is_tracked and track is not self._operator:
            # Somebody else may be standing here, who needs an id of their own.
            self._extra_tile = SearchTile(self._get_surroundings(body), TILE_INTERVALS_S)

    def _get_surroundings(self, body: Body) -> RotatedRoi:
        x, y = body.neck.tolist()
        return RotatedRoi(x, y, min(SURROUNDINGS_SIDE * body.torso_length, max(self.size)))

    def _search_tile(self, frame: np.ndarray, tile: SearchTile) -> None:
        roi = tile.start_search(frame, self.timestamp)
        if tile is self._extra_tile:
            self._extra_tile = None
        detected = filter(self._is_new, self._networks.detect_candidates(frame, roi))
        self._candidates = merge_candidates([*self._candidates, *detected])[:MAX_PEOPLE]

    def _is_new(self, candidate: Candidate) -> bool:
        return not (
            any(candidate.is_part_of(track.body) for track in self._tracks if not track.is_lost)
            or any(candidate.is_duplicate_of(other) for _, other in self._rejections)
        )

    def _confirm_candidate(self, frame: np.ndarray) -> None:
        candidate = self._candidates.pop(0)
        if not self._is_new(candidate):
            return
        body = self._networks.confirm_candidate(frame, candidate)
        if body is None or not self.add_body(frame, body):
            self._rejections.append((self.timestamp + REJECTION_TIMEOUT_S, candidate))
