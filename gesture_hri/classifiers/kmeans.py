"""Lloyd's k-means with greedy k-means++ seeding (Arthur and Vassilvitskii, 2007)."""

from typing import Any

import numpy as np

from gesture_hri.classifiers.checks import check_count, validate_vectors
from gesture_hri.errors import GestureError

MAX_ITERATIONS = 30
SEED_CANDIDATE_COUNT = 4


def fit_kmeans(X: Any, k: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Return the (k, features) centers and, for each row of X, the index of its center.

    No center is left without rows, so there are fewer than k when X has fewer distinct rows.
    """
    vectors = validate_vectors(X)
    check_count("k", k)
    if not len(vectors):
        raise GestureError("there are no rows to cluster")
    # Centered and scaled, so that rounding does not depend on the features' offset or units.
    origin = vectors.mean(axis=0)
    scale = np.abs(vectors - origin).max() or 1.0
    points = (vectors - origin) / scale
    centers = points[_select_seeds(points, k, np.random.default_rng(seed))]
    assignment = np.full(len(points), -1)
    for _ in range(MAX_ITERATIONS):
        nearest = compute_squared_distances(points, centers).argmin(axis=1)
        if np.array_equal(nearest, assignment):
            break
        _, assignment, sizes = np.unique(nearest, return_inverse=True, return_counts=True)
        members = np.arange(len(sizes))[:, None] == assignment
        centers = (members.astype(points.dtype) @ points) / sizes[:, None].astype(points.dtype)
    return centers * scale + origin, assignment


def compute_squared_distances(points: np.ndarray, centers: np.ndarray) -> np.ndarray:
    """Return the (points, centers) squared Euclidean distances."""
    squares = (-2 * points) @ centers.T
    squares += np.einsum("ij,ij->i", centers, centers)
    squares += np.einsum("ij,ij->i", points, points)[:, None]
    return np.maximum(squares, 0, out=squares)


def _select_seeds(points: np.ndarray, k: int, random: np.random.Generator) -> list[int]:
    """Draw a few candidates far from the seeds so far, and keep the one that covers most."""
    norms = np.einsum("ij,ij->i", points, points)
    # A little short, so that rounding cannot set a row apart from its duplicate.
    norms *= 1 - 32 * np.finfo(points.dtype).eps
    doubled = np.ascontiguousarray(-2 * points.T)
    min_distances = np.full(len(points), np.inf, points.dtype)
    candidates = random.integers(len(points), size=1)
    seeds = []
    for draws in random.random((min(k, len(points)), SEED_CANDIDATE_COUNT)):
        trials = np.minimum(
            points[candidates] @ doubled + norms + norms[candidates, None], min_distances
        )
        best = trials.sum(axis=1).argmin()
        seeds.append(int(candidates[best]))
        min_distances = np.maximum(trials[best], 0)
        cumulative = min_distances.cumsum(dtype=np.float64)
        if cumulative[-1] == 0:
            break
        candidates = cumulative.searchsorted(draws * cumulative[-1], side="right")
    return seeds
