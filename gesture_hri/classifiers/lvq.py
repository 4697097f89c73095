"""Kohonen's learning vector quantization: LVQ1 and LVQ2.1."""

import numpy as np

from gesture_hri.classifiers.kmeans import compute_squared_distances


def apply_lvq1_step(
    prototypes: np.ndarray,
    prototype_labels: np.ndarray,
    points: np.ndarray,
    labels: np.ndarray,
    rate: float,
) -> None:
    """Attract each point's nearest prototype if their classes agree, else repel it."""
    winners = compute_squared_distances(points, prototypes).argmin(axis=1)
    _update_prototypes(
        prototypes, winners, points, np.where(prototype_labels[winners] == labels, rate, -rate)
    )


def apply_lvq21_step(
    prototypes: np.ndarray,
    prototype_labels: np.ndarray,
    points: np.ndarray,
    labels: np.ndarray,
    rate: float,
    window: float,
) -> None:
    """Move a point's two nearest prototypes if it is near their border and only one is correct."""
    if len(prototypes) < 2:
        return
    squares = compute_squared_distances(points, prototypes)
    pairs = np.argpartition(squares, 1, axis=1)[:, :2]
    nearer, farther = np.take_along_axis(squares, pairs, axis=1).T
    is_correct = prototype_labels[pairs] == labels[:, None]
    is_in_window = nearer > ((1 - window) / (1 + window)) ** 2 * farther
    used = is_in_window & (is_correct[:, 0] != is_correct[:, 1])
    rates = np.where(is_correct[used], rate, -rate).ravel()
    _update_prototypes(prototypes, pairs[used].ravel(), np.repeat(points[used], 2, axis=0), rates)


def _update_prototypes(
    prototypes: np.ndarray, chosen: np.ndarray, points: np.ndarray, rates: np.ndarray
) -> None:
    moved = np.flatnonzero(np.bincount(chosen))
    weights = (moved[:, None] == chosen) * rates.astype(prototypes.dtype)
    # Steps of one batch add up; unchecked, they could carry a prototype past its points.
    weights /= np.maximum(np.abs(weights).sum(axis=1, keepdims=True), 1)
    prototypes[moved] += weights @ (points - prototypes[chosen])
