"""MediaPipe's palm detector, which is ten times as slow as our detector and misses less."""

import math
from functools import cache, partial

import cv2
import numpy as np

from gesture_hri.vision.hands.exposure import (
    balance_to_skin,
    brighten_shadows,
    colorize_gray,
    fold_hues,
)
from gesture_hri.vision.hands.proposals import Proposal
from gesture_hri.vision.hands.stripes import remove_stripes
from gesture_hri.vision.inference import Network
from gesture_hri.vision.network_editing import resize_network
from gesture_hri.vision.roi import RotatedRoi, compute_heading

MIN_SCORE = 0.12
MAX_PROPOSALS = 12
ROI_SIDE_PER_PALM = 2.6
# The input for a tile of a still image, for one of a stream and around a ROI, in pixels.
STILL_SIZE, STREAM_SIZE, LOCAL_SIZE = 192, 128, 96
NOMINAL_MS_PER_PIXEL = 3e-4
LOCAL_SPAN = 1.5  # ROI sides.


class PalmDetector:
    """Runs the detector. The best proposal is first.

    Attributes:
        cost: The work of all runs so far, in nominal milliseconds.
    """

    def __init__(self, content: bytes) -> None:
        self.cost = 0.0
        self._load_network = cache(partial(_load_network, content))
        for size in (STREAM_SIZE, LOCAL_SIZE):  # Loading them on demand would delay a frame.
            self._load_network(size)

    def propose_in_tile(
        self, image: np.ndarray, tile: RotatedRoi, size: int, is_gloved: bool = False
    ) -> list[Proposal]:
        """Search `tile` at `size` pixels; `is_gloved` folds the hues."""
        crop = tile.crop_image(image, size, cv2.BORDER_CONSTANT)
        filtered = remove_stripes(crop, size)
        crop = crop if filtered is None else filtered
        crop = colorize_gray(fold_hues(crop) if is_gloved else crop)
        return self._propose_rois(brighten_shadows(crop), tile)

    def propose_near(self, image: np.ndarray, roi: RotatedRoi) -> list[Proposal]:
        """Return the best proposal, if any, for a hand that is in `roi`."""
        tile = RotatedRoi(roi.x, roi.y, LOCAL_SPAN * roi.side)
        crop = tile.crop_image(image, LOCAL_SIZE, cv2.BORDER_CONSTANT)
        return self._propose_rois(balance_to_skin(crop), tile)[:1]

    def _propose_rois(self, crop: np.ndarray, tile: RotatedRoi) -> list[Proposal]:
        size = len(crop)
        self.cost += NOMINAL_MS_PER_PIXEL * size**2
        boxes, logits = self._load_network(size).run(crop)
        indices = np.flatnonzero(logits[:, 0] > math.log(MIN_SCORE / (1 - MIN_SCORE)))
        scores = 1 / (1 + np.exp(-logits[indices, 0]))
        # Rows of center, size and seven keypoints, all but the size relative to the anchor.
        shapes = boxes[indices].reshape(-1, 9, 2).astype(float)
        sizes = shapes[:, 1].max(axis=1) * tile.side / size
        matrix = tile.get_crop_to_image_matrix(size)
        points = (shapes + _make_anchors(size)[indices, None]) @ matrix[:, :2].T + matrix[:, 2]
        proposals: list[Proposal] = []
        scores[sizes < 1] = 0
        while scores.any() and len(proposals) < MAX_PROPOSALS:
            best = scores.argmax()
            is_near = np.linalg.norm(points[:, 0] - points[best, 0], axis=1) < sizes[best] / 2
            weights = scores * is_near / (scores * is_near).sum()
            roi = _frame_palm(np.tensordot(weights, points, 1), float(weights @ sizes))
            proposals.append(Proposal(float(scores[best]), roi, is_from_palm=True))
            scores[is_near] = 0
        return proposals


def _load_network(content: bytes, size: int) -> Network:
    return Network(resize_network(content, size), ("Identity", "Identity_1"))


@cache
def _make_anchors(size: int) -> np.ndarray:
    levels = []
    for stride, count_per_cell in ((8, 2), (16, 6)):
        steps = np.arange(stride / 2, size, stride)
        levels.append(np.dstack(np.meshgrid(steps, steps)).reshape(-1, 2).repeat(count_per_cell, 0))
    return np.vstack(levels)


def _frame_palm(points: np.ndarray, size: float) -> RotatedRoi:
    center, wrist, middle_knuckle = points[0], points[2], points[4]
    angle = compute_heading(wrist, middle_knuckle)
    x, y = center[0] + size / 2 * math.sin(angle), center[1] - size / 2 * math.cos(angle)
    return RotatedRoi(float(x), float(y), ROI_SIDE_PER_PALM * size, angle)
