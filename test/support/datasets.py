"""Vectors that any classifier should separate."""

import numpy as np


def make_clusters(sizes, width=30, seed=0):
    """Return noisy vectors and their labels; the classes' centers do not depend on the seed."""
    labels = np.repeat(np.arange(len(sizes)), sizes)
    centers = np.random.default_rng(99).normal(size=(len(sizes), width))
    noise = np.random.default_rng(seed).normal(size=(len(labels), width))
    return centers[labels] + 0.4 * noise, labels
