"""Image degradations: distance, darkness, blur, camera angle, gloves and artificial light."""

from collections.abc import Callable

import cv2
import numpy as np

from gesture_hri.results import Box, Hand
from gesture_hri.vision.hands import skeleton

# Maps an image, the box of its hand and a random generator to a degraded image.
type Condition = Callable[[np.ndarray, Box, np.random.Generator], np.ndarray]


def shrink_into_frame(image: np.ndarray, height: int) -> np.ndarray:
    """Return the image scaled to `height`, centered in a gray 1280x720 frame."""
    width = min(round(image.shape[1] * height / image.shape[0]), 1280)
    frame = np.full((720, 1280, 3), 128, np.uint8)
    left, top = (1280 - width) // 2, (720 - height) // 2
    resized = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
    frame[top : top + height, left : left + width] = resized
    return frame


def make_distance_condition(height: int) -> Condition:
    return lambda image, *_: shrink_into_frame(image, height)


def get_padded_slices(box: Box, margin: float) -> tuple[slice, slice]:
    """Return the rows and columns of `box`, padded by `margin` times its longer side."""
    left, top, width, height = box
    padding = margin * max(width, height)
    rows = slice(max(round(top - padding), 0), round(top + height + padding))
    return rows, slice(max(round(left - padding), 0), round(left + width + padding))


def rotate_image(image: np.ndarray, degrees: float) -> np.ndarray:
    """Rotate about the center, on a canvas large enough for the corners."""
    height, width = image.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    size = abs(matrix[:, :2]) @ (width, height)
    matrix[:, 2] = matrix[:, 2] + (size - (width, height)) / 2
    return cv2.warpAffine(image, matrix, (int(size[0]), int(size[1])))


def paint_hand_blue(image: np.ndarray, hand: Hand) -> np.ndarray:
    """Recolor the pixels around the hand's skeleton like a nitrile glove, keeping the shading."""
    assert hand.landmarks is not None
    points = hand.landmarks[:, :2].round().astype(np.int32)
    thickness = max(round(0.3 * np.linalg.norm(points[0] - points[skeleton.MIDDLE_KNUCKLE])), 2)
    mask = np.zeros(image.shape[:2], np.uint8)
    cv2.polylines(mask, list(points[np.array(skeleton.BONES)]), False, (255,), thickness)
    cv2.fillConvexPoly(mask, cv2.convexHull(points[[1, 2, *skeleton.PALM]]), (255,))
    blue = cv2.transform(image, np.outer((1.4, 0.8, 0.3), (0.11, 0.59, 0.3)))
    return cv2.copyTo(blue, mask, image.copy())


def simulate_infrared(image: np.ndarray, _: Hand) -> np.ndarray:
    """Use the red channel, in which skin is pale, with the falloff of an on-axis illuminator."""
    rows, columns = (np.linspace(-1, 1, count) ** 2 for count in image.shape[:2])
    gray = 255 * (image[..., 2] / 255) ** 0.7 * (1 - 0.3 * (rows[:, None] + columns))
    return cv2.cvtColor(gray.astype(np.uint8), cv2.COLOR_GRAY2BGR)


def project_stripes(image: np.ndarray, hand: Hand) -> np.ndarray:
    """Light the image in slanted bright and dark stripes, five periods across the hand."""
    rows, columns = np.indices(image.shape[:2])
    phase = (columns + rows / 3) * 5 / max(hand.box.width, hand.box.height) % 1
    light = cv2.blur(np.where(phase < 0.5, 1.15, 0.45), (2, 2))
    return cv2.convertScaleAbs(image * light[..., None])


def _darken_with_noise(image: np.ndarray, _: Box, random: np.random.Generator) -> np.ndarray:
    noise = 3 * random.standard_normal(image.shape, np.float32)
    return cv2.addWeighted(image, 0.2, noise, 1, 0, dtype=cv2.CV_8U)


def _darken_hand(image: np.ndarray, box: Box, _: np.random.Generator) -> np.ndarray:
    result = image.copy()
    result[get_padded_slices(box, 0.15)] //= 5
    return result


def _crop_to_hand(image: np.ndarray, box: Box, _: np.random.Generator) -> np.ndarray:
    crop = image[get_padded_slices(box, 0.12)]
    scale = 480 / max(crop.shape)
    return cv2.resize(crop, None, fx=scale, fy=scale)


DEGRADATIONS: dict[str, Condition] = {
    "a fifth of the light, with noise": _darken_with_noise,
    "the hand at a fifth, the rest bright": _darken_hand,
    "9 px of motion blur": lambda image, *_: cv2.blur(image, (9, 1)),
    "rotated +20°": lambda image, *_: rotate_image(image, 20),
    "rotated -20°": lambda image, *_: rotate_image(image, -20),
    "squeezed to 70% height": lambda image, *_: cv2.resize(image, None, fx=1, fy=0.7),
    "the hand fills the frame": _crop_to_hand,
}
APPEARANCES: dict[str, Callable[[np.ndarray, Hand], np.ndarray]] = {
    "hand painted blue": paint_hand_blue,
    "infrared-like gray": simulate_infrared,
    "projected stripes": project_stripes,
}
