"""Subpixel refinement of a template match."""

import numpy as np


def interpolate_subpixel_offset(costs: np.ndarray, index: int) -> float:
    """Return the offset of the minimum of a parabola through `costs[index]` and its neighbors."""
    if not 0 < index < len(costs) - 1:
        return 0.0
    previous, current, following = costs[index - 1 : index + 2].tolist()
    return (previous - following) / (2 * (previous - 2 * current + following) + 1e-6)
