"""The front end `none`, for images that are already cropped to one hand."""

import cv2
import numpy as np

from gesture_hri.results import CROP_SIDE, Box, Detections, Hand
from gesture_hri.vision.frontends import FrontEndOptions, Priority


class WholeImageFrontEnd:
    region = None

    def __init__(self, options: FrontEndOptions) -> None:
        """No option applies."""

    def detect_image(self, image: np.ndarray) -> Detections:
        gray = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        crop = cv2.resize(gray, (CROP_SIDE, CROP_SIDE), interpolation=cv2.INTER_AREA)
        return Detections((Hand(1, Box(0, 0, gray.shape[1], gray.shape[0]), crop=crop),))

    def detect_frame(self, frame: np.ndarray, timestamp: float, priority: Priority) -> Detections:
        return self.detect_image(frame)

    def reset(self) -> None:
        """There is no stream state."""
