"""Follows a person between two runs of the keypoint network, at a few percent of its cost."""

from typing import NamedTuple

import cv2
import numpy as np

from gesture_hri.vision.people.body import Body
from gesture_hri.vision.roi import RotatedRoi
from gesture_hri.vision.tracking.subpixel import interpolate_subpixel_offset

# The crop is centered on the neck. All sizes are in its pixels.
PIXELS_PER_TORSO = 12
SEARCH_RADIUS = 7
ARM_REGION_SIZE = 36
CROP_SIZE = ARM_REGION_SIZE + 2 * SEARCH_RADIUS
# The rows and columns of the head and the torso in the arm region.
_TOP, _BOTTOM, _LEFT, _RIGHT = 11, 29, 13, 23
# In gray levels.
MIN_MISMATCH_RMS = 12.0
MISMATCH_PER_CONTRAST = 0.65
MIN_ARM_CHANGE = 28


class TemplateMatch(NamedTuple):
    """The torso's offset in pixels from the prediction, and whether the arms may have moved."""

    dx: float
    dy: float
    has_changed: bool


class BodyTemplate:
    """A low-resolution image of the upper body."""

    def __init__(self, frame: np.ndarray, body: Body) -> None:
        inner = slice(SEARCH_RADIUS, -SEARCH_RADIUS)
        self._arm_region = _crop_body(frame, body)[inner, inner]
        self._torso = self._arm_region[_TOP:_BOTTOM, _LEFT:_RIGHT]
        contrast = float(cv2.meanStdDev(self._torso)[1].mean())
        max_rms = max(MIN_MISMATCH_RMS, MISMATCH_PER_CONTRAST * contrast)
        self._max_cost = max_rms**2 * self._torso.size

    def match_frame(self, frame: np.ndarray, predicted: Body) -> TemplateMatch | None:
        """Find the torso near `predicted`; None if it is occluded or looks different."""
        crop, margin = _crop_body(frame, predicted), 2 * SEARCH_RADIUS
        costs = cv2.matchTemplate(
            crop[_TOP : _BOTTOM + margin, _LEFT : _RIGHT + margin], self._torso, cv2.TM_SQDIFF
        )
        cost, _, (column, row), _ = cv2.minMaxLoc(costs)
        if cost > self._max_cost or not (0 < column < margin and 0 < row < margin):
            return None
        x = column - SEARCH_RADIUS + interpolate_subpixel_offset(costs[row], column)
        y = row - SEARCH_RADIUS + interpolate_subpixel_offset(costs[:, column], row)
        center = (CROP_SIZE - 1) / 2
        aligned = cv2.getRectSubPix(crop, (ARM_REGION_SIZE,) * 2, (center + x, center + y))
        difference = cv2.subtract(aligned, self._arm_region, dtype=cv2.CV_16S)
        change = cv2.norm(cv2.blur(difference, (2, 2)), cv2.NORM_INF)
        scale = predicted.torso_length / PIXELS_PER_TORSO
        return TemplateMatch(x * scale, y * scale, change >= MIN_ARM_CHANGE)


def _crop_body(frame: np.ndarray, body: Body) -> np.ndarray:
    x, y = body.neck.tolist()
    roi = RotatedRoi(x, y, body.torso_length * CROP_SIZE / PIXELS_PER_TORSO)
    return roi.crop_image(frame, CROP_SIZE)
