"""Algorithm 1 of Qin, Ashley and Xie, for many classes and queries at once.

Equation numbers are the paper's.
"""

import numpy as np


class ProximalOperator:
    """Minimizes ½‖u − v‖² + θ(‖u‖₁ − β‖u‖₂) over u, for each row of a v of one shape.

    This is equation 5 wherever shrinkage leaves something. Elsewhere only the entry of largest
    magnitude survives (Lou and Yan, "Fast L1-L2 minimization via a proximal operator").
    """

    def __init__(self, theta: float, beta: float, shape: tuple[int, ...], dtype: np.dtype):
        # On arrays this small a call costs more than its arithmetic, and more again with a
        # scalar operand, so the constants are spread into arrays once.
        self._upper = np.full(shape, theta, dtype)
        self._lower = -self._upper
        self._growth = np.full(shape[0], beta * theta, dtype)
        self._row_starts = np.arange(shape[0]) * shape[1]
        self._beta, self._theta = beta, theta

    def __call__(self, v: np.ndarray) -> np.ndarray:
        """Return the proximal points of the (rows, entries) array v."""
        z = np.minimum(v, self._upper)
        np.maximum(z, self._lower, out=z)
        np.subtract(v, z, out=z)
        if not self._beta:
            return z
        norms = np.sqrt(compute_squared_norms(z))
        if np.count_nonzero(norms) == len(norms):
            z *= ((norms + self._growth) / norms)[:, None]
            return z
        is_zero = norms == 0
        norms[is_zero] = 1
        z *= ((norms + self._growth) / norms)[:, None]
        largest = (np.abs(v).argmax(axis=1) + self._row_starts)[is_zero]
        peaks = v.take(largest)
        if self._beta < 1:
            loss = (1 - self._beta) * self._theta
            peaks -= peaks.clip(-loss, loss)
        z.put(largest, peaks)
        return z


def compute_ridge_inverse(gram: np.ndarray, rho: float) -> np.ndarray:
    """Return ρ(AᵀA + ρI)⁻¹ for each class: the part of equation 4 that no query changes."""
    inverse = np.linalg.inv(gram.astype(np.float64) + rho * np.eye(gram.shape[-1]))
    return (rho * inverse).astype(gram.dtype)


def solve_coefficients(
    correlations: np.ndarray,
    inverse: np.ndarray,
    *,
    lam: float,
    rho: float,
    beta: float,
    max_iterations: int,
    tolerance: float,
) -> np.ndarray:
    """Return x, given Aᵀb as (classes, queries, atoms) and `compute_ridge_inverse`."""
    shape = correlations.shape
    start = ((correlations / rho) @ inverse).reshape(-1, shape[-1])
    proximal = ProximalOperator(lam / rho, beta, start.shape, start.dtype)
    x, dual = start, np.zeros_like(start)
    stopped: np.ndarray | None = None
    for _ in range(max_iterations - 1):
        dual += x
        y = proximal(dual)
        dual -= y
        y -= dual
        previous, x = x, (y.reshape(shape) @ inverse).reshape(start.shape)
        x += start
        if stopped is not None:
            x[stopped] = previous[stopped]
        if tolerance:
            # Equation 6, multiplied out so that x = 0 divides nothing.
            met = (
                compute_squared_norms(x - previous)
                <= compute_squared_norms(previous) * tolerance**2
            )
            if count := np.count_nonzero(met):
                stopped = met
                if count == len(met):
                    break
    return x.reshape(shape)


def compute_squared_norms(rows: np.ndarray) -> np.ndarray:
    """Return each row's squared length; as a stack of products it takes one pass of BLAS."""
    return (rows[:, None] @ rows[:, :, None]).ravel()
