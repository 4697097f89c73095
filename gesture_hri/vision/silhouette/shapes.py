"""From a difference image to hand shapes: section 2 of Zhong, He and Tan, then the crop."""

from dataclasses import dataclass

import cv2
import numpy as np

from gesture_hri.results import CROP_SIDE, Box

MEDIAN_WINDOW = 3
KERNEL = np.ones((3, 3), np.uint8)
MAX_SHAPES = 4
MIN_SHAPE_AREA = 0.005  # As a fraction of the view's area.
# A finger that partly matches the background is a separate fragment; these limits reattach it.
MIN_FRAGMENT_AREA = 0.01  # As a fraction of the shape's area.
MAX_FRAGMENT_GAP = 0.12  # As a fraction of the shape's longer side.
CROP_MARGIN = 2


@dataclass(frozen=True, eq=False)
class Shape:
    """A box in the view's pixels, and a mask of 0 and 255 of the same size."""

    box: Box
    mask: np.ndarray

    @property
    def slices(self) -> tuple[slice, slice]:
        """The box as an index into the view."""
        left, top, width, height = map(int, self.box)
        return slice(top, top + height), slice(left, left + width)

    def make_crop(self) -> np.ndarray:
        """Return the shape white on black, centered in its bounding square."""
        height, width = self.mask.shape
        side = max(height, width)
        square = np.zeros((side, side), np.uint8)
        top, left = (side - height) // 2, (side - width) // 2
        square[top : top + height, left : left + width] = self.mask
        inner_side = CROP_SIDE - 2 * CROP_MARGIN
        crop = np.zeros((CROP_SIDE, CROP_SIDE), np.uint8)
        crop[CROP_MARGIN:-CROP_MARGIN, CROP_MARGIN:-CROP_MARGIN] = resize_image(
            square, inner_side, inner_side
        )
        return crop


def resize_image(image: np.ndarray, width: int, height: int) -> np.ndarray:
    """Scale without aliasing."""
    method = cv2.INTER_AREA if width < image.shape[1] else cv2.INTER_LINEAR
    return cv2.resize(image, (width, height), interpolation=method)


def compute_foreground_mask(difference: np.ndarray, threshold: float) -> np.ndarray:
    """Threshold, median filter, opening and closing: a mask of 0 and 255."""
    mask = cv2.threshold(difference, threshold, 255, cv2.THRESH_BINARY)[1]
    mask = cv2.medianBlur(mask, MEDIAN_WINDOW)
    mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, KERNEL)
    return cv2.morphologyEx(mask, cv2.MORPH_CLOSE, KERNEL)


def find_shapes(mask: np.ndarray) -> list[Shape]:
    """Return the mask's large components, largest first, each with its nearby fragments."""
    if cv2.countNonZero(mask) < MIN_SHAPE_AREA * mask.size:
        return []
    _, components, stats, _ = cv2.connectedComponentsWithStats(mask)
    areas = stats[:, cv2.CC_STAT_AREA].copy()
    areas[0] = 0
    shapes: list[Shape] = []
    while len(shapes) < MAX_SHAPES and areas.max() >= MIN_SHAPE_AREA * mask.size:
        members = _group_fragments(int(areas.argmax()), components, stats, areas)
        left, top = stats[members, :2].min(axis=0).tolist()
        right, bottom = (stats[members, :2] + stats[members, 2:4]).max(axis=0).tolist()
        shape_mask = (members * np.uint8(255)).take(components[top:bottom, left:right])
        shapes.append(Shape(Box(left, top, right - left, bottom - top), shape_mask))
        areas[members] = 0
    return shapes


def _group_fragments(
    main_index: int, components: np.ndarray, stats: np.ndarray, areas: np.ndarray
) -> np.ndarray:
    members = np.arange(len(areas)) == main_index
    candidates = ~members & (areas >= MIN_FRAGMENT_AREA * areas[main_index])
    max_gap = MAX_FRAGMENT_GAP * stats[main_index, 2:4].max()
    while candidates.any():
        distance = cv2.distanceTransform((~members).view(np.uint8).take(components), cv2.DIST_L2, 3)
        near = candidates & (np.bincount(components[distance <= max_gap], minlength=len(areas)) > 0)
        if not near.any():
            break
        members |= near
        candidates &= ~near
    return members
