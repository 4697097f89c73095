"""Vector arithmetic that all feature types share."""

import numpy as np


def normalize_l2(vectors: np.ndarray, epsilon: float = 1e-9) -> np.ndarray:
    """Scale to unit length along the last axis; `epsilon` keeps a zero vector at zero."""
    squares = np.einsum("...i,...i->...", vectors, vectors)
    return vectors / np.sqrt(squares + epsilon**2)[..., None]
