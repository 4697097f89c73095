"""Standardization and principal components: equations 7 to 9 of Zhong, He and Tan."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np

from gesture_hri.classifiers import checks

# Up to this size one full eigendecomposition is quicker than searching for the leading part.
MAX_EXACT_SIZE = 600
INITIAL_COMPONENT_COUNT = 128
OVERSAMPLING = 16
POWER_ITERATIONS = 4


@dataclass(frozen=True, eq=False)
class Projection:
    """mean: (features,). axes: (features, components), with the z-scores' scale folded in.

    share: the fraction of the variance that the components hold.
    """

    mean: np.ndarray
    axes: np.ndarray
    share: float

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        """Return the (n, components) scores of (n, features) vectors."""
        return ((vectors - self.mean) @ self.axes).astype(np.float32, copy=False)


def fit_projection(
    vectors: np.ndarray, components: float, standardize: bool = True, seed: int = 0
) -> Projection:
    """Keep a number of components (an int), or enough for a fraction of the variance (a float).

    Directions in which the vectors do not vary are never kept.
    """
    by_count = isinstance(components, Integral)
    if by_count:
        checks.check_count("components", components)
    else:
        checks.check_number(
            "components, as a fraction of the variance,", components, 1, allow_zero=False
        )
    mean = vectors.mean(axis=0, dtype=np.float64).astype(vectors.dtype)
    centered = vectors - mean
    scale = _compute_scales(centered, mean, standardize)
    scores = (centered / scale).astype(np.float32, copy=False)
    total = float(np.einsum("ij,ij->i", scores, scores).sum(dtype=np.float64))
    if total == 0:
        return Projection(mean, np.zeros((len(mean), 1), vectors.dtype), 1.0)
    requested = int(components) if by_count else INITIAL_COMPONENT_COUNT
    while True:
        eigenvalues, directions = _compute_leading_eigenvectors(scores, requested, seed)
        fractions = np.cumsum(eigenvalues) / total
        if by_count or len(eigenvalues) != requested or fractions[-1] >= components:
            break
        requested *= 4
    count = requested if by_count else int(np.searchsorted(fractions, components)) + 1
    axes = directions[:, :count] / scale[:, None]
    return Projection(mean, axes.astype(vectors.dtype), min(float(fractions[:count][-1]), 1.0))


def _compute_scales(centered: np.ndarray, mean: np.ndarray, standardize: bool) -> np.ndarray:
    """Each feature's standard deviation, or one for all; infinite for a constant feature."""
    peak = np.abs(centered).max(axis=0)
    varies = peak > 4 * np.finfo(centered.dtype).eps * np.abs(mean)
    bounded = centered / np.where(varies, peak, np.inf).astype(centered.dtype)
    deviation = peak * np.sqrt(np.einsum("ij,ij->j", bounded, bounded) / len(centered))
    return np.where(varies, deviation if standardize else deviation.max(), np.inf)


def _compute_leading_eigenvectors(
    scores: np.ndarray, count: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return at least `count` eigenvalues of scoresᵀ·scores, if it has them, and their vectors."""
    if min(scores.shape) <= max(MAX_EXACT_SIZE, 4 * count):
        return _compute_eigenvectors(scores)
    # Randomized subspace iteration (Halko, Martinsson and Tropp, 2011).
    shape = (len(scores), count + OVERSAMPLING)
    basis = np.random.default_rng(seed).standard_normal(shape, np.float32)
    for _ in range(POWER_ITERATIONS):
        basis = np.linalg.qr(scores @ (scores.T @ basis))[0]
    eigenvalues, directions = _compute_eigenvectors(basis.T @ scores)
    return eigenvalues[:count], directions[:, :count]


def _compute_eigenvectors(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    wide = scores.shape[0] < scores.shape[1]
    eigenvalues, vectors = np.linalg.eigh(scores @ scores.T if wide else scores.T @ scores)
    real = np.flatnonzero(eigenvalues > 1e-6 * eigenvalues[-1])[::-1]
    eigenvalues, vectors = eigenvalues[real], vectors[:, real]
    return eigenvalues, scores.T @ vectors / np.sqrt(eigenvalues) if wide else vectors
