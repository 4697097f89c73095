"""Where and when to run the person detector."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from gesture_hri.vision.people.estimators import DETECTOR_SIZE, Candidate
from gesture_hri.vision.roi import RotatedRoi

# A tile shows an 80 px person at 68 px. Above 720p the tiles grow, so that their count does not.
MIN_TILE_SIDE = DETECTOR_SIZE / 0.85
MAX_FRAME_SIDE_IN_TILES = 4.85
TILE_OVERLAP = 0.13
# The seconds between two searches of a tile that has changed, and of one that has not.
TILE_INTERVALS_S = (0.8, 2.5)
WHOLE_FRAME_INTERVALS_S = (0.4, 2.0)
# In clutter the detector misses the same person in the same tile every time, so repeated searches
# cycle through these shifts in x and y (fractions of the side) and scales.
TILE_VARIANTS = ((0, 0, 1), (0.05, -0.035, 1), (-0.03, 0.05, 1.25), (-0.05, -0.02, 1.05))
INITIAL_URGENCY = 3.0
THUMBNAIL_SIZE = 32
MIN_GRAY_LEVEL_CHANGE = 14


def create_tiles(width: int, height: int) -> list[RotatedRoi]:
    """Return the whole frame, then overlapping tiles from the center row outward."""
    longer_side = max(width, height)
    whole_frame = RotatedRoi(width / 2, height / 2, longer_side)
    side = max(MIN_TILE_SIDE, longer_side / MAX_FRAME_SIDE_IN_TILES)
    if longer_side < 1.2 * side:
        return [whole_frame]

    def get_centers(length: int) -> list[float]:
        count = 1 + math.ceil((length - side) / (side * (1 - TILE_OVERLAP)))
        return (
            np.linspace(side / 2, length - side / 2, count).tolist() if count > 1 else [length / 2]
        )

    tiles = [RotatedRoi(x, y, side) for y in get_centers(height) for x in get_centers(width)]
    tiles.sort(key=lambda tile: (round(abs(tile.y - height / 2)), abs(tile.x - width / 2)))
    return [whole_frame, *tiles]


def vary_tile(tile: RotatedRoi, search_index: int) -> RotatedRoi:
    dx, dy, scale = TILE_VARIANTS[search_index % len(TILE_VARIANTS)]
    return RotatedRoi(tile.x + dx * tile.side, tile.y + dy * tile.side, scale * tile.side)


def merge_candidates(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Return the best detection of each head, the best first."""
    merged: list[Candidate] = []
    for candidate in sorted(candidates, reverse=True):
        if not any(candidate.is_duplicate_of(other) for other in merged):
            merged.append(candidate)
    return merged


@dataclass(eq=False)
class SearchTile:
    """A tile of a stream; it is searched more often while its content changes."""

    roi: RotatedRoi
    intervals: tuple[float, float]
    _search_count: int = 0
    _search_time: float = -math.inf
    _comparison_time: float = -math.inf
    _thumbnail: np.ndarray | None = None
    _has_changed: bool = True

    def compute_urgency(self, frame: np.ndarray, timestamp: float) -> float:
        """Return the time since the last search, in intervals; a search is due from 1."""
        if self._thumbnail is None:
            return INITIAL_URGENCY
        age = timestamp - self._search_time
        if not self._has_changed and timestamp - self._comparison_time >= self.intervals[0] / 2:
            change = cv2.norm(self._create_thumbnail(frame), self._thumbnail, cv2.NORM_INF)
            self._has_changed, self._comparison_time = change >= MIN_GRAY_LEVEL_CHANGE, timestamp
        return age / self.intervals[not self._has_changed]

    def start_search(self, frame: np.ndarray, timestamp: float) -> RotatedRoi:
        """Return the ROI to search now."""
        self._search_count += 1
        self._search_time = self._comparison_time = timestamp
        self._has_changed = False
        self._thumbnail = self._create_thumbnail(frame)
        return vary_tile(self.roi, self._search_count - 1)

    def _create_thumbnail(self, frame: np.ndarray) -> np.ndarray:
        return cv2.cvtColor(self.roi.crop_image(frame, THUMBNAIL_SIZE), cv2.COLOR_BGR2GRAY)


def create_search_tiles(width: int, height: int) -> list[SearchTile]:
    whole_frame, *tiles = create_tiles(width, height)
    return [
        SearchTile(whole_frame, WHOLE_FRAME_INTERVALS_S),
        *(SearchTile(tile, TILE_INTERVALS_S) for tile in tiles),
    ]
