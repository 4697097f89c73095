"""The detector network: the ROIs that may contain a hand. docs/networks.md has its format."""

import math
from collections.abc import Iterable
from functools import lru_cache, partial
from typing import NamedTuple

import cv2
import numpy as np

from gesture_hri.vision.hands.exposure import brighten_shadows
from gesture_hri.vision.inference import Network
from gesture_hri.vision.roi import RotatedRoi

MIN_SCORE = 0.25
MAX_PROPOSALS = 24
STRIDE, SIZE_MULTIPLE, REFERENCE_SIDE_PX = 8, 32, 64
NOMINAL_MS_PER_PIXEL = 2.6e-5
# The input for a whole frame, for near hands in it, for a tile and around a ROI, in pixels.
WHOLE_SIZE, NEAR_SIZE, TILE_SIZE, LOCAL_SIZE = 160, 96, 128, 96
LOCAL_SPAN = 3.0  # ROI sides.
# A proposal within this many ROI sides of a known hand is that hand.
COVERED_DISTANCE = 0.25
_KERNEL = np.ones((3, 3), np.uint8)


class Proposal(NamedTuple):
    """`is_from_palm` marks a proposal of MediaPipe's palm detector."""

    score: float
    roi: RotatedRoi
    is_from_palm: bool = False


class ProposalNetwork:
    """Detects hands whose ROI measures 14 to 72 pixels in its input. The best proposal is first.

    Attributes:
        cost: The work of all runs so far, in nominal milliseconds.
    """

    def __init__(self, content: bytes) -> None:
        self.cost = 0.0
        # One interpreter per input size.
        self._get_network = lru_cache(maxsize=5)(partial(Network, content, None))

    def propose_in_image(self, image: np.ndarray, long_side: int = WHOLE_SIZE) -> list[Proposal]:
        """Search all of `image`, resized to `long_side` pixels on its longer side."""
        scale = max(image.shape[:2]) / long_side
        width, height = (max(round(length / scale), 1) for length in image.shape[1::-1])
        if scale > 2:
            image = cv2.resize(image, (2 * width, 2 * height))
        image = cv2.resize(image, (width, height))
        padding_x, padding_y = (max(96 - n, -n % SIZE_MULTIPLE) for n in (width, height))
        left, top = padding_x // 2, padding_y // 2
        borders = top, padding_y - top, left, padding_x - left
        image = cv2.copyMakeBorder(image, *borders, cv2.BORDER_CONSTANT)
        return self._propose_rois(image, -left * scale, -top * scale, scale)

    def propose_near(self, image: np.ndarray, roi: RotatedRoi) -> list[Proposal]:
        """Search around `roi` for a hand of about its size."""
        tile = RotatedRoi(roi.x, roi.y, LOCAL_SPAN * roi.side)
        return self.propose_in_tile(image, tile, LOCAL_SIZE)

    def propose_in_tile(
        self, image: np.ndarray, tile: RotatedRoi, size: int = TILE_SIZE
    ) -> list[Proposal]:
        """Search the upright `tile`, resized to `size` pixels, a multiple of SIZE_MULTIPLE."""
        crop, half = tile.sample_image(image, size, cv2.BORDER_CONSTANT), tile.side / 2
        return self._propose_rois(crop, tile.x - half, tile.y - half, tile.side / size)

    def _propose_rois(
        self, crop: np.ndarray, left: float, top: float, scale: float
    ) -> list[Proposal]:
        height, width = crop.shape[:2]
        self.cost += NOMINAL_MS_PER_PIXEL * width * height
        crop = brighten_shadows(crop, target_level=150, downscale=4)
        (output,) = self._get_network((width, height)).run(crop)
        logits = np.ascontiguousarray(output[..., 0])
        floor = np.maximum(cv2.dilate(logits, _KERNEL), math.log(MIN_SCORE / (1 - MIN_SCORE)))
        rows, columns = np.nonzero(logits >= floor)
        peaks = zip(output[rows, columns].tolist(), rows.tolist(), columns.tolist(), strict=True)
        proposals = []
        for (logit, dx, dy, log_side, cos, sin), row, column in peaks:
            side = scale * REFERENCE_SIDE_PX * math.exp(log_side)
            x, y = left + scale * STRIDE * (column + 0.5), top + scale * STRIDE * (row + 0.5)
            roi = RotatedRoi(x + dx * side, y + dy * side, side, math.atan2(sin, cos))
            proposals.append(Proposal(1 / (1 + math.exp(-logit)), roi))
        return suppress_duplicates(proposals)


def suppress_duplicates(proposals: Iterable[Proposal]) -> list[Proposal]:
    """Return the best MAX_PROPOSALS of distinct positions or sizes, the best first."""
    kept: list[Proposal] = []
    for proposal in sorted(proposals, reverse=True):
        if len(kept) < MAX_PROPOSALS and not any(is_duplicate(proposal.roi, k.roi) for k in kept):
            kept.append(proposal)
    return kept


def select_nearby_roi(proposals: Iterable[Proposal], roi: RotatedRoi) -> RotatedRoi:
    """Return the ROI of the first proposal for the hand in `roi`, or else `roi`."""
    rois = (proposal.roi for proposal in proposals)
    return next((each for each in rois if each.compute_distance(roi) < roi.side / 3), roi)


def is_duplicate(roi: RotatedRoi, other: RotatedRoi) -> bool:
    """Return whether both have about the same center and size."""
    return 0.6 < other.side / roi.side < 1.67 and is_covered(roi, (other,))


def is_covered(roi: RotatedRoi, others: Iterable[RotatedRoi]) -> bool:
    """Return whether one of `others` has about the same center."""
    return any(roi.compute_distance(other) < COVERED_DISTANCE * other.side for other in others)
