"""A rotated square region of interest (ROI), and its crop."""

import math
from typing import NamedTuple

import cv2
import numpy as np


class RotatedRoi(NamedTuple):
    """Center and side in pixels; `angle` is the clockwise rotation in radians."""

    x: float
    y: float
    side: float
    angle: float = 0.0

    def get_crop_to_image_matrix(self, size: int) -> np.ndarray:
        """Return the (2, 3) affine map from a `size` x `size` crop to the image.

        Integer coordinates are pixel corners, as for the networks.
        """
        scale = self.side / size
        cos, sin, half = scale * math.cos(self.angle), scale * math.sin(self.angle), size / 2
        return np.array(
            [[cos, -sin, self.x - half * (cos - sin)], [sin, cos, self.y - half * (sin + cos)]]
        )

    def crop_image(
        self, image: np.ndarray, size: int, border: int = cv2.BORDER_REPLICATE
    ) -> np.ndarray:
        """Resample the ROI to `size` x `size`; the cost is independent of the image's size."""
        if self.side > 1.4 * size:
            # Averaging four samples per pixel reduces aliasing and sensor noise.
            oversampled = self.sample_image(image, 2 * size, border)
            return cv2.resize(oversampled, (size, size), interpolation=cv2.INTER_AREA)
        return self.sample_image(image, size, border)

    def sample_image(
        self, image: np.ndarray, size: int, border: int = cv2.BORDER_REPLICATE
    ) -> np.ndarray:
        """Like `crop_image`, with one bilinear sample per pixel."""
        # In OpenCV, integer coordinates are pixel centers.
        scale, half = self.side / size, (size - 1) / 2
        cos, sin = scale * math.cos(self.angle), scale * math.sin(self.angle)
        x, y = self.x - 0.5 - half * (cos - sin), self.y - 0.5 - half * (sin + cos)
        matrix = np.array([[cos, -sin, x], [sin, cos, y]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(image, matrix, (size, size), flags=flags, borderMode=border)

    def compute_distance(self, other: "RotatedRoi") -> float:
        """Return the distance between the centers, in pixels."""
        return math.hypot(self.x - other.x, self.y - other.y)

    def is_close_to(self, other: "RotatedRoi", tolerance: float = 1.0) -> bool:
        """Return whether a landmark network gives about the same result for both."""
        return (
            self.compute_distance(other) < 0.08 * tolerance * self.side
            and abs(math.log(other.side / self.side)) < 0.14 * tolerance
            and math.cos(self.angle - other.angle) > math.cos(0.25 * tolerance)
        )

    def translate(self, dx: float, dy: float) -> "RotatedRoi":
        return RotatedRoi(self.x + dx, self.y + dy, self.side, self.angle)


def compute_heading(start: np.ndarray, end: np.ndarray) -> float:
    """Return the angle of a ROI whose top points from `start` to `end`."""
    return math.atan2(end[0] - start[0], start[1] - end[1])


def make_tiles(width: int, height: int, side: float) -> list[RotatedRoi]:
    """Return upright ROIs that cover an image and overlap by a quarter or more."""

    def list_centers(length: int) -> list[float]:
        if length <= side:
            return [length / 2]
        count = 1 + math.ceil((length - side) / (0.75 * side) - 0.05)
        return np.linspace(side / 2, length - side / 2, max(count, 2)).tolist()

    return [RotatedRoi(x, y, side) for y in list_centers(height) for x in list_centers(width)]
