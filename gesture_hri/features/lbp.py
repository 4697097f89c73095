"""Uniform local binary patterns (Ojala, Pietikäinen and Mäenpää, 2002).

Patterns are numbered as in scikit-image's `nri_uniform`, for 8 neighbors at a radius of 1.
"""

from functools import cache

import numpy as np

from gesture_hri.features.cells import EPSILON, compute_cell_histograms
from gesture_hri.features.vectors import normalize_l2

PATTERN_COUNT = 59
NEIGHBOR_OFFSETS = ((0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1))
# On the unit circle a diagonal neighbor blends the corner pixel with the two beside it.
CORNER_WEIGHT = np.float32(1 + np.sqrt(2))


def compute_lbp(image: np.ndarray, cell_size: int) -> np.ndarray:
    """Return a unit-length histogram of 59 patterns per cell of a uint8 gray image."""
    histograms = compute_cell_histograms(compute_uniform_patterns(image), PATTERN_COUNT, cell_size)
    return normalize_l2(histograms, EPSILON).ravel()


def compute_uniform_patterns(image: np.ndarray) -> np.ndarray:
    """Return each pixel's pattern number; what lies outside the image counts as black."""
    height, width = image.shape
    padded = np.zeros((height + 2, width + 2), np.float32)
    padded[1:-1, 1:-1] = image
    differences = [
        padded[1 + dy : 1 + dy + height, 1 + dx : 1 + dx + width] - padded[1:-1, 1:-1]
        for dy, dx in NEIGHBOR_OFFSETS
    ]
    codes = np.zeros(image.shape, np.uint8)
    for bit, difference in enumerate(differences):
        if bit % 2:
            difference = (
                CORNER_WEIGHT * difference + differences[bit - 1] + differences[(bit + 1) % 8]
            )
        codes += (difference >= 0).view(np.uint8) * np.uint8(1 << bit)
    return _make_pattern_table().take(codes)


@cache
def _make_pattern_table() -> np.ndarray:
    """A uniform pattern is one run of ones round the circle; all others share the last number."""
    numbers = np.full(256, PATTERN_COUNT - 1, np.uint8)
    numbers[0], numbers[255] = 0, PATTERN_COUNT - 2
    for ones in range(1, 8):
        for rotation in range(8):
            code = sum(1 << (bit - rotation) % 8 for bit in range(ones))
            numbers[code] = 1 + (ones - 1) * 8 + rotation
    return numbers
