"""Checks of what is handed to a classifier: vectors, labels, parameters and saved arrays."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from gesture_hri.errors import GestureError


def validate_vectors(rows: Any, width: int | None = None) -> np.ndarray:
    """Return `rows` as a finite (n, width) array of floats."""
    try:
        vectors = np.asarray(rows)
        if vectors.dtype != np.float32:
            vectors = vectors.astype(np.float64, casting="same_kind", copy=False)
    except (TypeError, ValueError) as error:
        raise GestureError("features must be rows of real numbers, all of one length") from error
    if width is not None and vectors.shape == (0,):
        return vectors.reshape(0, width)
    if vectors.ndim != 2 or vectors.shape[1] == 0:
        raise GestureError(f"features must have the shape (rows, features), not {vectors.shape}")
    if width is not None and vectors.shape[1] != width:
        raise GestureError(f"expected {width} features per row, got {vectors.shape[1]}")
    if not np.isfinite(vectors).all():
        row = np.argmin(np.isfinite(vectors).all(axis=1))
        raise GestureError(f"row {row} of the features holds NaN or infinity")
    return vectors


def encode_labels(labels: Any, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted classes, and the index among them of each row's label."""
    labels = np.asarray(labels)
    if rows == 0:
        raise GestureError("there are no examples to learn from")
    if labels.shape != (rows,):
        raise GestureError(f"expected {rows} labels, one per row, got the shape {labels.shape}")
    if labels.dtype == object:
        labels = np.array(labels.tolist())
    if labels.dtype == object or (labels != labels).any():
        raise GestureError("labels must be numbers or text, and not None or NaN")
    return np.unique(labels, return_inverse=True)


def check_count(name: str, value: Any, minimum: int = 1) -> None:
    """Reject a parameter that is not an integer of at least `minimum`."""
    if not isinstance(value, Integral) or value < minimum:
        raise GestureError(f"{name} must be an integer of at least {minimum}, not {value!r}")


def check_number(
    name: str, value: Any, maximum: float = np.inf, *, allow_zero: bool = True
) -> None:
    """Reject a parameter outside 0..maximum; `allow_zero` includes 0."""
    finite = isinstance(value, Real) and np.isfinite(float(value))
    if not finite or not 0 <= value <= maximum or (value == 0 and not allow_zero):
        span = ("at least 0" if allow_zero else "above 0") + (
            f" and at most {maximum}" * (maximum < np.inf)
        )
        raise GestureError(f"{name} must be a number {span}, not {value!r}")


def check_choice(name: str, value: Any, choices: tuple[str, ...]) -> None:
    """Reject a parameter that is not one of `choices`."""
    if value not in choices:
        raise GestureError(f"{name} must be {' or '.join(choices)}, not {value!r}")


def check_fitted(classifier: object) -> None:
    """Reject a classifier that has learned nothing yet."""
    if not hasattr(classifier, "classes_"):
        raise GestureError(f"{type(classifier).__name__} has not been fitted; call fit first")


def get_saved_array(arrays: Mapping[str, np.ndarray], name: str, dimensions: int) -> np.ndarray:
    """Return one array of a saved classifier."""
    if name not in arrays or np.ndim(arrays[name]) != dimensions:
        raise GestureError(f"the saved classifier's {name!r} is missing or corrupt")
    return np.asarray(arrays[name])


def get_saved_classes(arrays: Mapping[str, np.ndarray], rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a saved classifier's classes, and how many of its `rows` vectors each one owns."""
    classes, sizes = get_saved_array(arrays, "classes", 1), get_saved_array(arrays, "sizes", 1)
    counted = sizes.dtype.kind == "i" and (sizes > 0).all() and sum(sizes.tolist()) == rows
    if not (counted and len(sizes) == len(classes) > 0):
        raise GestureError("the saved classifier's vectors do not match its classes")
    return classes, sizes
