"""Histograms of oriented gradients (Dalal and Triggs, 2005), equal to scikit-image's."""

from functools import cache

import numpy as np

from gesture_hri.features.cells import EPSILON, compute_cell_histograms
from gesture_hri.features.vectors import normalize_l2

ORIENTATIONS = 9
CLIP = 0.2
MAX_GRADIENT = 255
GRADIENT_COUNT = 2 * MAX_GRADIENT + 1


def compute_hog(image: np.ndarray, cell_size: int) -> np.ndarray:
    """Return 9 orientations of a uint8 gray image in overlapping blocks of 2 × 2 cells."""
    orientations, magnitudes = _make_gradient_tables()
    gradients = _encode_gradients(image)
    cells = compute_cell_histograms(
        orientations.take(gradients), ORIENTATIONS, cell_size, magnitudes.take(gradients)
    )
    blocks = np.concatenate([cells[:-1, :-1], cells[:-1, 1:], cells[1:, :-1], cells[1:, 1:]], 2)
    return normalize_l2(np.minimum(normalize_l2(blocks, EPSILON), CLIP), EPSILON).ravel()


def _encode_gradients(image: np.ndarray) -> np.ndarray:
    """Pack each pixel's two central differences into one index of the tables."""
    gray = image.astype(np.int32)
    codes = np.full(image.shape, MAX_GRADIENT * GRADIENT_COUNT + MAX_GRADIENT, np.int32)
    codes[1:-1] += (gray[2:] - gray[:-2]) * GRADIENT_COUNT
    codes[:, 1:-1] += gray[:, 2:] - gray[:, :-2]
    return codes.astype(np.intp)


@cache
def _make_gradient_tables() -> tuple[np.ndarray, np.ndarray]:
    """Bytes allow only 511² gradients, so a look-up replaces the arctangent and the root."""
    dy, dx = np.ogrid[-MAX_GRADIENT : MAX_GRADIENT + 1, -MAX_GRADIENT : MAX_GRADIENT + 1]
    degrees = np.degrees(np.arctan2(dy, dx)) % 180
    orientations = (degrees * (ORIENTATIONS / 180)).astype(np.uint8)
    return orientations.ravel(), np.hypot(dy, dx).astype(np.float32).ravel()
