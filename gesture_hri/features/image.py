"""Gray images to vectors: raw pixels, HOG, LBP, or several of them joined."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np

from gesture_hri.errors import GestureError
from gesture_hri.features.hog import compute_hog
from gesture_hri.features.lbp import compute_lbp
from gesture_hri.features.vectors import normalize_l2

DESCRIPTORS = {
    "raw": lambda image, _: image.ravel() / np.float32(255),
    "hog": compute_hog,
    "lbp": compute_lbp,
}
IMAGE_FEATURES = tuple(DESCRIPTORS)
MIN_CELL_COUNTS = {"hog": 2, "lbp": 1}


def image_features(pictures: np.ndarray, names: Sequence[str], cell_size: int = 8) -> np.ndarray:
    """Return the (n, features) float32 vectors of (n, height, width) uint8 images.

    Several features are each scaled to unit length before they are joined, so that they
    weigh the same.
    """
    images = validate_gray_images(pictures)
    names = names.split("+") if isinstance(names, str) else names
    _check_arguments(names, cell_size, min(images.shape[1:]))

    def compute_vector(image: np.ndarray) -> np.ndarray:
        parts = [DESCRIPTORS[name](image, cell_size) for name in names]
        return parts[0] if len(parts) == 1 else np.concatenate([normalize_l2(p) for p in parts])

    first = compute_vector(images[0] if len(images) else np.zeros(images.shape[1:], np.uint8))
    vectors = np.empty((len(images), len(first)), np.float32)
    vectors[:1] = first
    for row in range(1, len(images)):
        vectors[row] = compute_vector(images[row])
    return vectors


def validate_gray_images(images: np.ndarray) -> np.ndarray:
    """Return `images` as one (n, height, width) uint8 array, or raise GestureError."""
    if not isinstance(images, np.ndarray) and len({np.shape(p) for p in images}) > 1:
        raise GestureError("the images must all be of one size")
    stack = np.asarray(images)
    if stack.ndim != 3 or stack.dtype != np.uint8 or 0 in stack.shape[1:]:
        raise GestureError(
            f"expected gray uint8 images as (n, height, width), got {stack.dtype} {stack.shape}"
        )
    return stack


def _check_arguments(names: Sequence[str], cell_size: int, side: int) -> None:
    if not names or not set(names) <= set(IMAGE_FEATURES):
        raise GestureError(f"image features are {', '.join(IMAGE_FEATURES)}; got {list(names)}")
    for name in MIN_CELL_COUNTS.keys() & names:
        largest = side // MIN_CELL_COUNTS[name]
        if not isinstance(cell_size, Integral) or not 1 <= cell_size <= largest:
            raise GestureError(
                f"{name} needs a cell size of 1 to {largest} for these images, not {cell_size!r}"
            )
