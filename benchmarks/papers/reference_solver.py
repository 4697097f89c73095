"""Algorithm 1 as printed, one query and one class at a time: the reference for the fast solver.

Only what is undefined in print is corrected: the proximal point when shrinkage leaves nothing, the
stopping rule at x = 0, and the cosine, which is upside down.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import cho_solve

from gesture_hri.classifiers.l12 import L12Classifier


def compute_proximal_point(v: np.ndarray, theta: float, beta: float) -> np.ndarray:
    """Equation 5."""
    z = np.sign(v) * np.maximum(np.abs(v) - theta, 0)
    if z.any():
        return z + beta * theta * z / np.linalg.norm(z)
    i = np.abs(v).argmax()
    z[i] = np.sign(v[i]) * max(abs(v[i]) - (1 - beta) * theta, 0)
    return z


def run_algorithm_1(
    dictionaries: Sequence[np.ndarray], b: np.ndarray, settings: L12Classifier
) -> np.ndarray:
    """Return r_i(b) for each (features, atoms) dictionary D_i, whose columns have unit length."""
    lam, rho = settings.lam, settings.rho
    r = []
    for A in dictionaries:
        n = A.shape[1]
        L = np.linalg.cholesky(A.T @ A + rho * np.eye(n))
        x, y, y_hat = np.zeros(n), np.zeros(n), np.zeros(n)
        for _ in range(settings.max_iterations):
            previous = x
            x = cho_solve((L, True), A.T @ b + rho * y - rho * y_hat)
            y = compute_proximal_point(x + y_hat, lam / rho, settings.beta)
            y_hat = x - y + y_hat
            if np.linalg.norm(x - previous) < settings.tolerance * np.linalg.norm(previous):
                break
        if settings.metric == "residual":
            r.append(np.linalg.norm(b - A @ x))
        else:
            r.append(1 - b @ (A @ x) / (np.linalg.norm(b) * np.linalg.norm(A @ x)))
    return np.array(r)


def make_unit_dictionaries(vectors: np.ndarray, labels: np.ndarray) -> list[np.ndarray]:
    """Return each class's examples as columns of unit length, in the order of the labels."""
    columns = [vectors[labels == label].T.astype(float) for label in np.unique(labels)]
    return [A / np.linalg.norm(A, axis=0) for A in columns]
