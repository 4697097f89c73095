"""Camera sensor noise."""

import cv2
import numpy as np

NOISE_OFFSET_COUNT = 1 << 20


class Sensor:
    """Adds Gaussian noise of `sigma` gray levels, so that a static scene is not a frozen camera."""

    def __init__(self, seed: int = 0, sigma: float = 2.0) -> None:
        self._random = np.random.default_rng(seed)
        self._sigma = sigma
        self._noise = np.empty(0, np.int8)

    def capture(self, frame: np.ndarray) -> np.ndarray:
        """Return a copy of the uint8 `frame` with different noise in every call."""
        # Sampling noise per frame would cost more than recognition, so one buffer is reused at a
        # random offset.
        if self._noise.size < frame.size + NOISE_OFFSET_COUNT:
            noise = self._random.standard_normal(frame.size + NOISE_OFFSET_COUNT, np.float32)
            self._noise = np.rint(noise * self._sigma).astype(np.int8)
        offset = self._random.integers(NOISE_OFFSET_COUNT)
        frame_noise = self._noise[offset : offset + frame.size].reshape(frame.shape)
        return cv2.add(frame, frame_noise, dtype=cv2.CV_8U)
