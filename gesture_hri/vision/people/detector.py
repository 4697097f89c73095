"""Finds people in images and streams."""

from itertools import count
from pathlib import Path

import numpy as np

from gesture_hri.results import Person
from gesture_hri.vision.people.body import Body
from gesture_hri.vision.people.estimators import PoseNetworks
from gesture_hri.vision.people.search import create_tiles, merge_candidates, vary_tile
from gesture_hri.vision.people.skeleton import compute_torso_length
from gesture_hri.vision.people.tracker import PersonTracker
from gesture_hri.vision.roi import RotatedRoi

MAX_CANDIDATES_PER_IMAGE = 40


class PersonDetector:
    """Finds people from 80 px tall in frames of up to 1280 px, and in proportion above that.

    Args:
        networks_dir: A directory filled by `fetch-networks`, instead of the cache.

    Raises:
        GestureError: The networks or their runtime are not available.
    """

    def __init__(self, networks_dir: str | Path | None = None) -> None:
        self.networks = PoseNetworks(networks_dir)
        self._ids = count(1)
        self._tracker: PersonTracker | None = None

    def detect_image(self, image: np.ndarray) -> tuple[Person, ...]:
        """Search a BGR image exhaustively, without affecting the stream; the largest is first."""
        size = image.shape[1], image.shape[0]
        tiles = create_tiles(*size)
        bodies = self._find_bodies(image, tiles)
        bodies = bodies or self._find_bodies(image, [vary_tile(tile, 2) for tile in tiles])
        return _sort_by_size([body.to_person(next(self._ids), size) for body in bodies])

    def detect_frame(
        self,
        frame: np.ndarray,
        timestamp: float,
        priority_person_id: int | None = None,
        camera_shift: tuple[float, float] = (0.0, 0.0),
    ) -> tuple[Person, ...]:
        """Track the next BGR frame of a stream; the largest person is first.

        Args:
            frame: The image. A new size, or an earlier `timestamp`, starts a new stream.
            timestamp: The frame's time in seconds.
            priority_person_id: The operator, who is measured first and most often.
            camera_shift: The background's displacement in pixels since the previous frame.
        """
        size, tracker = (frame.shape[1], frame.shape[0]), self._tracker
        if tracker is None or tracker.size != size or timestamp < tracker.timestamp:
            tracker = self._tracker = PersonTracker(self.networks, self._ids, size)
        return _sort_by_size(tracker.update(frame, timestamp, priority_person_id, camera_shift))

    def reset(self) -> None:
        """Start a new stream. Ids are not reused."""
        self._tracker = None

    def _find_bodies(self, image: np.ndarray, tiles: list[RotatedRoi]) -> list[Body]:
        candidates = merge_candidates(
            candidate
            for tile in tiles
            for candidate in self.networks.detect_candidates(image, tile)
        )
        bodies: list[Body] = []
        for candidate in candidates[:MAX_CANDIDATES_PER_IMAGE]:
            if not any(map(candidate.is_part_of, bodies)):
                body = self.networks.confirm_candidate(image, candidate)
                if body and not any(map(body.coincides_with, bodies)):
                    bodies.append(body)
        return bodies


def _sort_by_size(people: list[Person]) -> tuple[Person, ...]:
    return tuple(sorted(people, key=lambda person: -compute_torso_length(person.keypoints)))
