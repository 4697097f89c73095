"""Image augmentation by rotation."""

from collections.abc import Sequence

import cv2
import numpy as np

from gesture_hri.errors import GestureError
from gesture_hri.features.image import validate_gray_images

PAPER_ANGLES = (-2.0, -1.0, 1.0, 2.0)


def with_rotations(pictures: np.ndarray, angles: Sequence[float] = PAPER_ANGLES) -> np.ndarray:
    """Return each (height, width) image followed by copies rotated counterclockwise in degrees.

    `np.repeat(labels, 1 + len(angles))` labels the result. The corners repeat the image's
    edge, since black ones would add gradients of their own.
    """
    images = validate_gray_images(pictures)
    if not np.isfinite(angles).all():
        raise GestureError(f"rotation angles must be finite, not {list(angles)}")
    count, height, width = images.shape
    copies = np.repeat(images[:, None], 1 + len(angles), axis=1)
    for column, angle in enumerate(angles, start=1):
        rotation = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), float(angle), 1)
        for row in range(count):
            copies[row, column] = cv2.warpAffine(
                images[row], rotation, (width, height), borderMode=cv2.BORDER_REPLICATE
            )
    return copies.reshape(-1, height, width)
