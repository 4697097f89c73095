"""The grid of square cells that HOG and LBP count in."""

from functools import lru_cache

import numpy as np

# Of the L2 normalization of histograms, as in scikit-image.
EPSILON = 1e-5


def compute_cell_histograms(
    bins: np.ndarray, bin_count: int, cell_size: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """Count each pixel's bin into (rows, columns, bin_count); partial cells are left out."""
    rows, columns = bins.shape[0] // cell_size, bins.shape[1] // cell_size
    bin_indices = _compute_bin_offsets(bins.shape, bin_count, cell_size) + bins
    size = rows * columns * bin_count
    counts = np.bincount(bin_indices.ravel(), None if weights is None else weights.ravel(), size)
    return counts[:size].reshape(rows, columns, bin_count).astype(np.float32)


@lru_cache(maxsize=8)
def _compute_bin_offsets(shape: tuple[int, int], bin_count: int, cell_size: int) -> np.ndarray:
    rows, columns = shape[0] // cell_size, shape[1] // cell_size
    row, column = np.indices(shape) // cell_size
    whole = (row < rows) & (column < columns)
    return np.where(whole, row * columns + column, rows * columns) * bin_count
