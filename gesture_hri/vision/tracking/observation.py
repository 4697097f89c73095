"""One measurement of a hand or a person."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from gesture_hri.results import Box
from gesture_hri.vision.roi import RotatedRoi


@dataclass(frozen=True, eq=False)
class Observation:
    """A landmark network's result, in the pixels of the frame.

    Attributes:
        landmarks: (count, 2 or more) float32; the first two columns are x and y.
        roi: The ROI that frames these landmarks. Its side is the tracker's unit of distance.
        score: The confidence that the object is present, from 0 to 1.
        right_hand_probability: From 0 (left) to 1 (right); 0.5 for a person.
    """

    landmarks: np.ndarray
    roi: RotatedRoi
    score: float = 1.0
    right_hand_probability: float = 0.5

    @cached_property
    def box(self) -> Box:
        x, y = self.landmarks[:, :2].T.tolist()
        left, top = min(x), min(y)
        return Box(left, top, max(x) - left, max(y) - top)

    def compute_mean_distance(self, other: "Observation") -> float:
        """Return the mean distance between corresponding landmarks, in ROI sides."""
        return self._normalize(self.landmarks - other.landmarks, other)

    def compute_shape_distance(self, other: "Observation") -> float:
        """Like `compute_mean_distance`, after aligning the centroids."""
        offsets = self.landmarks - other.landmarks
        return self._normalize(offsets - offsets.mean(axis=0), other)

    def compute_max_shape_distance(self, other: "Observation") -> float:
        """Like `compute_shape_distance`, for the landmark that differs most."""
        offsets = (self.landmarks - other.landmarks)[:, :2]
        return float(np.hypot(*(offsets - offsets.mean(axis=0)).T).max()) / self.roi.side

    def translate(self, dx: float, dy: float) -> Self:
        if not (dx or dy):
            return self
        landmarks = self.landmarks.copy()
        landmarks[:, :2] += (dx, dy)
        return replace(self, landmarks=landmarks, roi=self.roi.translate(dx, dy))

    def _normalize(self, offsets: np.ndarray, other: "Observation") -> float:
        total = cv2.sumElems(np.hypot(offsets[:, 0], offsets[:, 1]))[0]
        return total / len(offsets) / max(self.roi.side, other.roi.side)


def compute_overlap(first: Box, second: Box) -> float:
    """Return the fraction of the smaller box that lies inside the other."""
    return first.compute_intersection_area(second) / max(min(first.area, second.area), 1)
