"""Exposure and color correction of the networks' inputs."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

_GAIN_STEPS = 32
_TARGET_LEVEL, _MAX_GAIN = 120, 6.0
_SHADOW_SIDE_PX = 15
_MIN_WARM_FRACTION = 0.003
_BLUR_PER_GAIN = 0.08
_GLOVE_RATIO = 1.25  # Blue or green over red, above which a hand is taken to be gloved.
_SKIN_COLOR = np.array([0.66, 0.77, 1.0])
_SKIN_TONES = (255 * np.linspace(0, 1, 256)[None, :, None] ** (1.3, 1.0, 0.6)).astype(np.uint8)


@cache
def _make_gain_table(target_level: int) -> np.ndarray:
    """Return for each gray level the gain, in steps, that raises it to `target_level`."""
    return (np.clip(target_level / np.arange(1, 257), 1, _MAX_GAIN) * _GAIN_STEPS).astype(np.uint8)


def brighten_shadows(
    image: np.ndarray, target_level: int = _TARGET_LEVEL, downscale: int = 1
) -> np.ndarray:
    """Apply a local gain, which also corrects a backlit hand. `downscale` makes it coarser."""
    blue, green, red = cv2.split(cv2.resize(image, None, fx=1 / downscale, fy=1 / downscale))
    kernel = np.ones((_SHADOW_SIDE_PX // downscale,) * 2, np.uint8)
    # Closing fills dark details but keeps the edges of wide shadows sharp.
    light = cv2.morphologyEx(cv2.max(cv2.max(blue, green), red), cv2.MORPH_CLOSE, kernel)
    light = cv2.blur(light, (len(kernel) // 2,) * 2)
    gains = cv2.resize(cv2.LUT(light, _make_gain_table(target_level)), image.shape[1::-1])
    return cv2.multiply(image, cv2.cvtColor(gains, cv2.COLOR_GRAY2BGR), scale=1 / _GAIN_STEPS)


def expose_for_center(crop: np.ndarray, zoom: float) -> np.ndarray:
    """Brighten a crop, enlarged `zoom` times, until the hand in its center is well exposed."""
    gain = _compute_gain(max(_measure_center_color(crop)))
    if gain > 2:
        # The gain would raise the sensor's noise too.
        crop = cv2.GaussianBlur(crop, (0, 0), min(_BLUR_PER_GAIN * gain * max(zoom, 1), 4))
    return cv2.convertScaleAbs(crop, alpha=gain) if gain > 1 else crop


def convert_glove_to_skin(crop: np.ndarray) -> np.ndarray:
    """Fold the hues of a crop whose center is blue or green."""
    blue, green, red = _measure_center_color(crop)
    return fold_hues(crop) if max(blue, green) > _GLOVE_RATIO * red else crop


def _compute_gain(level: float) -> float:
    return min(max(_TARGET_LEVEL / (level + 1), 1), _MAX_GAIN)


def _measure_center_color(crop: np.ndarray) -> Sequence[float]:
    third = len(crop) // 3
    return cv2.mean(crop[third:-third, third:-third])[:3]


def balance_to_skin(image: np.ndarray) -> np.ndarray:
    """White-balance the center of a crop to skin, for gray cameras, colored light and shade."""
    third = len(image) // 3
    color = np.median(image[third:-third:3, third:-third:3].reshape(-1, 3), axis=0) + 1
    balance = np.clip(_SKIN_COLOR * color[2] / color, 0.6, 1.6)
    return cv2.transform(image, np.diag(balance * _compute_gain(color.max())))


def colorize_gray(image: np.ndarray) -> np.ndarray:
    """Give a gray or bluish image the tones of skin, which the palm detector relies on."""
    blue, _, red = cv2.split(image[::4, ::4])
    is_warm = cv2.subtract(red, blue) > red // 8 + 2
    return cv2.LUT(image, _SKIN_TONES) if is_warm.mean() < _MIN_WARM_FRACTION else image


def fold_hues(image: np.ndarray) -> np.ndarray:
    """Sort each pixel's channels, which maps a glove of any hue to that of skin and keeps skin."""
    blue, green, red = cv2.split(image)
    low, high = cv2.min(blue, green), cv2.max(blue, green)
    return cv2.merge([cv2.min(low, red), cv2.max(low, cv2.min(high, red)), cv2.max(high, red)])
