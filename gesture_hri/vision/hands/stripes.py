"""Removes periodic light, as from a projector or blinds. Frequencies are in periods per image."""

import math
from functools import cache

import cv2
import numpy as np
from numpy import fft  # `np.fft` would be imported on first use, which delays a frame.

from gesture_hri.vision.tracking.subpixel import interpolate_subpixel_offset

# Lower frequencies are the outline of a hand or of furniture.
MIN_FREQUENCY = 4
# The fraction of the gradient's energy that the strongest wave must hold.
MIN_PEAK_ENERGY = 0.2
# A notch's standard deviation over the stripes' frequency. A wide one lets the stripes bend.
NOTCH_WIDTH = 0.15
HARMONICS = np.array([[-5, -4, -3, -2, -1, 1, 2, 3, 4, 5]]).T
BLACK_OFFSET = np.float32(8)  # Gray levels; limits the noise of the logarithm.


def remove_stripes(image: np.ndarray, spectrum_size: int = 64) -> np.ndarray | None:
    """Return `image` without its stripes; None if it shows none at `spectrum_size` pixels.

    Light multiplies, so the stripes and their harmonics are notched out of the image's logarithm.
    """
    if (frequency := _find_frequency(image, spectrum_size)) is None:
        return None
    height, width = image.shape[:2]
    # From here on in periods per pixel.
    x, y = frequency[0] / width, frequency[1] / height
    deviation = NOTCH_WIDTH * math.hypot(x, y)
    columns = np.exp(-0.5 * ((fft.rfftfreq(width) - HARMONICS * x) / deviation) ** 2)
    rows = np.exp(-0.5 * ((fft.fftfreq(height) - HARMONICS * y) / deviation) ** 2)
    gain = 1 - np.minimum(1.2 * rows.T @ columns, 1).astype(np.float32)
    spectrum = fft.rfft2(np.log(image.transpose(2, 0, 1) + BLACK_OFFSET))
    filtered = np.exp(fft.irfft2(spectrum * gain, (height, width))) - BLACK_OFFSET
    return np.ascontiguousarray(filtered.transpose(1, 2, 0).clip(0, 255), np.uint8)


def _find_frequency(image: np.ndarray, size: int) -> tuple[float, float] | None:
    window, weights = _make_masks(size)
    levels = cv2.log(cv2.resize(image, (size, size))[..., 1] + BLACK_OFFSET)
    spectrum = cv2.dft((levels - cv2.mean(levels)[0]) * window, flags=cv2.DFT_COMPLEX_OUTPUT)
    # The zero frequency is at the center. Each wave has two peaks, mirrored about it.
    energy = cv2.magnitude(*cv2.split(spectrum)) ** 2 * weights
    column, row = cv2.minMaxLoc(energy)[3]
    peak_energy = 2 * energy[row - 1 : row + 2, column - 1 : column + 2].sum()
    is_too_low = math.hypot(column - size // 2, row - size // 2) < MIN_FREQUENCY
    if is_too_low or peak_energy <= MIN_PEAK_ENERGY * energy.sum():
        return None
    x = column + interpolate_subpixel_offset(-np.sqrt(energy[row]), column)
    y = row + interpolate_subpixel_offset(-np.sqrt(energy[:, column]), row)
    return x - size // 2, y - size // 2


@cache
def _make_masks(size: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a Hann window whose alternating sign centers the spectrum, and spectral weights.

    The weights give the gradient's spectrum, in which a single edge has no peak.
    """
    frequencies = np.arange(size, dtype=np.float32) - size // 2
    window = np.hanning(size).astype(np.float32) * np.resize(np.float32((1, -1)), size)
    return np.outer(window, window), frequencies**2 + frequencies[:, None] ** 2
