"""Template matching: how far a hand has moved, and whether it still looks the same."""

from typing import NamedTuple

import cv2
import numpy as np

from gesture_hri.vision.hands.landmarks import HandObservation
from gesture_hri.vision.hands.skeleton import BONES
from gesture_hri.vision.roi import RotatedRoi
from gesture_hri.vision.tracking.subpixel import interpolate_subpixel_offset

TEMPLATE_SIZE = 32
SEARCH_RADIUS = 5
# A change must exceed both the sensor noise, in gray levels, and this fraction of the contrast.
NOISE_LEVEL, CONTRAST_FRACTION = 5.0, 0.9
FINGER_WIDTH = 0.08  # ROI sides, with a small margin.
_BONES = np.array(BONES)
# The rim is background, which must not determine the alignment.
_INTERIOR = (slice(TEMPLATE_SIZE // 8, -TEMPLATE_SIZE // 8),) * 2


class TemplateMatch(NamedTuple):
    """The displacement in pixels since the template was taken."""

    dx: float
    dy: float
    is_unchanged: bool


class HandTemplate:
    """A small gray image of `hand`. A finger cannot move without changing the pixels under it."""

    def __init__(self, frame: np.ndarray, hand: HandObservation) -> None:
        self.hand = hand
        self._center = hand.box.center
        self._step = 1.35 * max(hand.box.width, hand.box.height, 1) / TEMPLATE_SIZE
        points = (hand.landmarks[:, :2] - self._center) / self._step + TEMPLATE_SIZE / 2
        self._mask = np.zeros((TEMPLATE_SIZE, TEMPLATE_SIZE), np.uint8)
        thickness = max(round(FINGER_WIDTH * hand.roi.side / self._step), 1)
        cv2.polylines(self._mask, list(points.astype(np.int32)[_BONES]), False, (1,), thickness)
        self._image = self._crop_gray(frame, 0, 0, TEMPLATE_SIZE)
        contrast = float(cv2.meanStdDev(self._image, mask=self._mask)[1][0, 0])
        self._max_change = max(NOISE_LEVEL, CONTRAST_FRACTION * contrast)

    def match(self, frame: np.ndarray, dx: float, dy: float) -> TemplateMatch:
        """Search `frame` around the expected displacement `dx`, `dy`."""
        size = TEMPLATE_SIZE + 2 * SEARCH_RADIUS
        area = self._crop_gray(frame, dx, dy, size)
        costs = cv2.matchTemplate(area[_INTERIOR], self._image[_INTERIOR], cv2.TM_SQDIFF)
        _, _, (column, row), _ = cv2.minMaxLoc(costs)
        x = column + interpolate_subpixel_offset(costs[row], column) - SEARCH_RADIUS
        y = row + interpolate_subpixel_offset(costs[:, column], row) - SEARCH_RADIUS
        center = (size - 1) / 2
        aligned = cv2.getRectSubPix(area, (TEMPLATE_SIZE, TEMPLATE_SIZE), (center + x, center + y))
        # A uniform difference is the camera's exposure control.
        low, high, _, _ = cv2.minMaxLoc(cv2.blur(aligned - self._image, (2, 2)), self._mask)
        change = max(high - min(max(low, 0), high), min(high, 0) - low)
        return TemplateMatch(dx + x * self._step, dy + y * self._step, change < self._max_change)

    def _crop_gray(self, frame: np.ndarray, dx: float, dy: float, size: int) -> np.ndarray:
        roi = RotatedRoi(self._center[0] + dx, self._center[1] + dy, size * self._step)
        gray = cv2.cvtColor(roi.sample_image(frame, 2 * size), cv2.COLOR_BGR2GRAY)
        return cv2.resize(gray.astype(np.float32), (size, size), interpolation=cv2.INTER_AREA)
