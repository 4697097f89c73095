"""Chooses where to search a stream for new hands, within a fixed budget per frame."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from gesture_hri.vision.hands.landmarks import HandObservation
from gesture_hri.vision.roi import RotatedRoi
from gesture_hri.vision.tracking.camera_motion import CameraMotion

CELL_SIDE = 4  # Thumbnail pixels.
FULL_CHANGE = 6  # The mean change of a cell, in gray levels, that counts in full.
HAND_SIDE = 0.22  # A typical hand at any scale, in tile sides.
ACTIVITY_RISE_S, ACTIVITY_DECAY_S, CHANGE_DECAY_S = 0.1, 2.0, 0.8
# A priority is in seconds of unsearched change. A cell gains it at these rates without change
# and with novelty, and NOVELTY_PRIORITY_S at once when the novelty appears.
STATIC_RATE, NOVELTY_RATE, NOVELTY_PRIORITY_S = 0.02, 2.0, 1.0
# The first frame has no change, so its texture and skin color set the order of the search.
TEXTURE_PRIORITY_S, SKIN_PRIORITY_S = 0.3, 1.0
MIN_TILE_NOVELTY, MIN_CELL_NOVELTY = 0.05, 0.5
_KERNEL = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class SearchSettings:
    """The search's settings. Costs are in the nominal milliseconds of `inference_cost`.

    Attributes:
        budget_ms: The cost added to a token bucket per frame; up to double below 30 fps.
        tracking_budget_ms: The same for the bucket's upper half, while a hand is raised but none
            is in control.
        burst_ms: The capacity of that bucket.
        max_frame_ms: No further step of the search starts in a frame that has cost this much.
        min_priority_s: The priority that a tile needs with a full and with an empty bucket.
        min_score: The score that a proposal needs with a full and with an empty bucket.
        tile_sides: The side of the tiles at each scale, in longer sides of the frame. One
            above 1 adds the margin that the detector needs around a hand that fills the frame.
        scale_weights: The factor on the priorities at each of those scales.
        min_tile_px: The least side of a tile.
        min_frame_change: The changed fraction of a frame from which it is searched for near hands.
        min_hand_change: The changed fraction of a proposal from which it counts as moving.
        rejection_timeouts_s: How long a position is not tried again, after one failed proposal
            and after several.
        palm_intervals_s: The least time between runs of MediaPipe's palm detector on a tile with
            novelty and on one without. Ours does all other searches.
        hint_interval_s: The least time between searches at a raised wrist that has no hand.
    """

    budget_ms: float = 0.6
    tracking_budget_ms: float = 0.3
    burst_ms: float = 80.0
    max_frame_ms: float = 4.0
    min_priority_s: tuple[float, float] = (0.1, 1.5)
    min_score: tuple[float, float] = (0.3, 0.45)
    tile_sides: tuple[float, ...] = (1.0, 2.2, 0.36, 0.14)
    scale_weights: tuple[float, ...] = (1.0, 0.2, 0.6, 0.6)
    min_tile_px: float = 128.0
    min_frame_change: float = 0.015
    min_hand_change: float = 0.3
    rejection_timeouts_s: tuple[float, float] = (0.05, 2.0)
    palm_intervals_s: tuple[float, float] = (0.5, 3.0)
    hint_interval_s: float = 0.15


class SearchScheduler:
    """Keeps, per scale and cell of the frame, the priority gained since the cell's last search.

    The gain never stops, so activity elsewhere delays a cell's search but never prevents it.
    """

    def __init__(self, settings: SearchSettings, camera: CameraMotion, frame: np.ndarray) -> None:
        self._tokens = settings.burst_ms
        self._settings, self._camera = settings, camera
        long_side = max(camera.frame_size)
        sides = (max(each * long_side, settings.min_tile_px) for each in settings.tile_sides)
        # Scales that a small frame makes equal are merged, with the larger weight.
        self._weights = dict(sorted(zip(sides, settings.scale_weights, strict=True)))
        self._grid_size = tuple(max(n // CELL_SIDE, 1) for n in camera.thumbnail.shape[::-1])
        self._cell_side = long_side / max(self._grid_size)
        texture = self._pool_cells(camera.compute_texture())
        # Per cell: its accumulated change, its recent change, and its recent novelty.
        self._activity, self._motion, self._novelty = np.zeros((3, *texture.shape), np.float32)
        blue, green, red = cv2.split(cv2.resize(frame, self._grid_size).astype(np.float32))
        is_skin = (red > 1.08 * green) & (red < 1.9 * green) & (green > 0.85 * blue)
        initial = texture * (TEXTURE_PRIORITY_S + SKIN_PRIORITY_S * is_skin).astype(np.float32)
        self._priorities = {side: initial.copy() for side in self._weights}

    @property
    def min_score(self) -> float:
        """The score that a proposal needs: weak ones are mostly faces and sleeves."""
        full, empty = self._settings.min_score
        return empty + (full - empty) * self._tokens / self._settings.burst_ms

    def observe_frame(
        self, interval: float, hands: Sequence[HandObservation], is_in_control: bool
    ) -> None:
        """Add the budget and the change of a new frame, `interval` seconds after the last."""
        is_urgent = is_in_control or all(hand.is_pointing_down for hand in hands)
        is_urgent |= self._tokens < self._settings.burst_ms / 2
        budget = self._settings.budget_ms if is_urgent else self._settings.tracking_budget_ms
        budget *= min(max(30 * interval, 1), 2)
        self._tokens = min(self._tokens + budget, self._settings.burst_ms)
        self._change = change = self._pool_cells(self._camera.change)
        for hand in hands:
            self._discard_change(self._get_cells(hand.roi))
        # Novelty is change in a cell that has been static, unlike that of a fidgeting person.
        novelty = change * np.maximum(1 - self._activity, 0)
        self._is_new = novelty > MIN_CELL_NOVELTY
        self._activity *= math.exp(-interval / ACTIVITY_DECAY_S)
        self._activity += cv2.dilate(change, _KERNEL) * (interval / ACTIVITY_RISE_S)
        np.minimum(self._activity, 2, out=self._activity)
        decay = math.exp(-interval / CHANGE_DECAY_S)
        self._novelty = np.maximum(decay * self._novelty, novelty)
        self._motion = np.maximum(decay * self._motion, change)
        rate = STATIC_RATE + self._motion + NOVELTY_RATE * self._novelty
        gain = interval * rate + NOVELTY_PRIORITY_S * novelty
        for priorities in self._priorities.values():
            priorities += gain

    def get_changed_fraction(self, roi: RotatedRoi | None = None) -> float:
        """Return how much of the frame, or of `roi`'s core, has just changed outside hands."""
        cells = self._change[self._get_cells(roi, 0.5)] if roi else self._change
        return float(cells.sum()) / max(cells.size, 1)

    def has_new_content(self, roi: RotatedRoi) -> bool:
        """Return whether the image at `roi`'s center, static until now, has just changed."""
        row, column = int(roi.y / self._cell_side), int(roi.x / self._cell_side)
        is_inside = 0 <= column < self._grid_size[0] and 0 <= row < self._grid_size[1]
        return is_inside and bool(self._is_new[row, column])

    def select_tile(self) -> tuple[RotatedRoi, bool] | None:
        """Return the most urgent tile and whether it shows novelty; None if no tile is due."""
        if self._tokens <= 0:
            return None
        priority, side, (column, row) = max(map(self._find_peak, self._weights))
        # The emptier the bucket, the more urgent a tile must be, which keeps a reserve.
        full, empty = self._settings.min_priority_s
        if priority < empty * (full / empty) ** (self._tokens / self._settings.burst_ms):
            return None
        x, y = (
            _center_tile((cell + 0.5) * self._cell_side, side, length)
            for cell, length in zip((column, row), self._camera.frame_size, strict=True)
        )
        tile = RotatedRoi(x, y, side)
        self._priorities[side][self._get_cells(tile)] = 0
        return tile, bool(self._novelty[row, column] > MIN_TILE_NOVELTY)

    def spend_tokens(self, cost_ms: float) -> None:
        """Debt is limited, so that a series of false proposals does not suspend the search."""
        self._tokens = max(self._tokens - cost_ms, -self._settings.max_frame_ms)

    def explain_change(self, hand: HandObservation) -> None:
        """Discard the change and the priority that the newly found `hand` has caused."""
        self._discard_change(cells := self._get_cells(hand.roi))
        for priorities in self._priorities.values():
            priorities[cells] = 0

    def _discard_change(self, cells: tuple[slice, slice]) -> None:
        self._change[cells] = self._motion[cells] = self._novelty[cells] = 0

    def _find_peak(self, side: float) -> tuple[float, float, Sequence[int]]:
        """Return the priority, `side` and the center cell of that scale's most urgent area."""
        size = 2 * int(HAND_SIDE * side / self._cell_side / 2) + 1
        _, priority, _, cell = cv2.minMaxLoc(cv2.blur(self._priorities[side], (size, size)))
        return priority * self._weights[side], side, cell

    def _pool_cells(self, thumbnail: np.ndarray) -> np.ndarray:
        cells = cv2.resize(thumbnail, self._grid_size, interpolation=cv2.INTER_AREA)
        return np.minimum(cells * np.float32(1 / FULL_CHANGE), 1)

    def _get_cells(self, roi: RotatedRoi, fraction: float = 1.0) -> tuple[slice, slice]:
        """Return the rows and columns under the central `fraction` of an upright `roi`."""
        x, y, half = (value / self._cell_side for value in (roi.x, roi.y, fraction * roi.side / 2))
        rows = slice(max(int(y - half), 0), max(math.ceil(y + half), 0))
        return rows, slice(max(int(x - half), 0), max(math.ceil(x + half), 0))


def _center_tile(position: float, side: float, length: int) -> float:
    """Return the center nearest to `position` at which a tile covers the most of `length`."""
    margin = min(side, length) / 2
    return min(max(position, margin), length - margin)
