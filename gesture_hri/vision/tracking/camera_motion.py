"""The camera's own motion, and the change in the image that it does not explain."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from gesture_hri.results import Box
from gesture_hri.vision.tracking.timing import is_recent

THUMBNAIL_SIDE = 160
NOISE_LEVEL = 3  # Gray levels in the thumbnail.
MIN_CORNER_COUNT = 6
MIN_CORNER_SPAN = 0.6  # As a fraction of the width; a person's corners span less.
MIN_FLOW = 0.25  # Thumbnail pixels.
MAX_FLOW_ERROR = 5  # Gray levels; a corner with more has been occluded.
KEYFRAME_TIMEOUT_S = 1.0
SETTLING_TIME_S = 0.3
_KERNEL = np.ones((3, 3), np.uint8)


class CameraMotion:
    """Estimates the background's translation by sparse optical flow from a keyframe.

    Attributes:
        frame_size: Width and height in pixels.
        thumbnail: The frame in gray, THUMBNAIL_SIDE pixels on its longer side.
        change: The thumbnail's change since the last frame, apart from `shift` and noise.
        shift: The background's x and y displacement in this frame, in the frame's pixels.
        offset: The sum of all shifts.
        is_moving: Whether the camera moved, in any direction, in the last SETTLING_TIME_S.
    """

    def __init__(self, frame: np.ndarray) -> None:
        self.frame_size = width, height = frame.shape[1], frame.shape[0]
        self._scale = max(width, height) / THUMBNAIL_SIDE
        self._size = max(round(width / self._scale), 8), max(round(height / self._scale), 8)
        self.thumbnail = self._keyframe = self._make_thumbnail(frame)
        self._corners: np.ndarray = np.empty((0, 2), np.float32)
        self._keyframe_time = self._motion_time = -math.inf
        self.shift = self.offset = (0.0, 0.0)
        self.is_moving = False

    @property
    def has_scene_changed(self) -> bool:
        """Whether much of the image was replaced, as by a cut or a switched light."""
        return cv2.countNonZero(self.change) > 0.5 * self.change.size

    def update(self, frame: np.ndarray, timestamp: float, foreground: Iterable[Box]) -> None:
        """Process the next frame, ignoring the corners around the `foreground` boxes."""
        previous_texture = self.compute_texture()
        previous, self.thumbnail = self.thumbnail, self._make_thumbnail(frame)
        change = cv2.absdiff(self.thumbnail, previous)
        self.shift = (0.0, 0.0)
        if flow := self._estimate_flow():
            self._motion_time = timestamp
            self.shift = flow[0] * self._scale, flow[1] * self._scale
            self.offset = self.offset[0] + self.shift[0], self.offset[1] + self.shift[1]
            center = (self._size[0] - 1) / 2 - flow[0], (self._size[1] - 1) / 2 - flow[1]
            residual = cv2.absdiff(self.thumbnail, cv2.getRectSubPix(previous, self._size, center))
            change = cv2.min(change, residual)
        # A quarter of the local contrast is what a shift of half a pixel changes.
        self.change = _suppress_noise(cv2.subtract(change, previous_texture // 4))
        self.is_moving = is_recent(self._motion_time, timestamp, SETTLING_TIME_S)
        if flow or not is_recent(self._keyframe_time, timestamp, KEYFRAME_TIMEOUT_S):
            self._set_keyframe(timestamp, foreground)

    def compute_texture(self) -> np.ndarray:
        """Return the thumbnail's local contrast above the noise."""
        return _suppress_noise(cv2.morphologyEx(self.thumbnail, cv2.MORPH_GRADIENT, _KERNEL))

    def _make_thumbnail(self, frame: np.ndarray) -> np.ndarray:
        # Oversampling limits the aliasing, which a pan would turn into change.
        oversampled = cv2.resize(frame, (2 * self._size[0], 2 * self._size[1]))
        return cv2.pyrDown(cv2.cvtColor(oversampled, cv2.COLOR_BGR2GRAY))

    def _set_keyframe(self, timestamp: float, foreground: Iterable[Box]) -> None:
        self._keyframe, self._keyframe_time = self.thumbnail, timestamp
        mask = self.compute_texture()
        for box in foreground:
            left, top, width, height = (value / self._scale for value in box)
            padded = left - width / 2, top - height / 2, 2 * width, 2 * height
            cv2.rectangle(mask, [round(value) for value in padded], (0,), cv2.FILLED)
        found = cv2.goodFeaturesToTrack(self.thumbnail, 24, 0.01, THUMBNAIL_SIDE / 10, mask=mask)
        self._corners = self._corners[:0] if found is None else found.reshape(-1, 2)
        self._corner_index = tuple(self._corners.T[::-1].astype(int))

    def _estimate_flow(self) -> tuple[float, float] | None:
        """Return the median flow since the keyframe, or None unless nearly all corners moved."""
        if len(self._corners) < MIN_CORNER_COUNT:
            return None
        change = cv2.dilate(cv2.absdiff(self.thumbnail, self._keyframe), _KERNEL)
        if np.count_nonzero(change[self._corner_index] > NOISE_LEVEL) < 0.6 * len(self._corners):
            return None
        moved, status, error = cv2.calcOpticalFlowPyrLK(
            self._keyframe, self.thumbnail, self._corners, self._corners.copy(), winSize=(9, 9)
        )
        is_tracked = (status.ravel() > 0) & (error.ravel() < MAX_FLOW_ERROR)
        flow = (moved - self._corners)[is_tracked]
        columns = self._corners[is_tracked, 0][np.hypot(*flow.T) > MIN_FLOW]
        if len(columns) < max(0.75 * len(flow), MIN_CORNER_COUNT):
            return None
        if np.ptp(columns) < MIN_CORNER_SPAN * self._size[0]:
            return None
        dx, dy = np.sort(flow, axis=0)[len(flow) // 2].tolist()
        return dx, dy


def _suppress_noise(image: np.ndarray) -> np.ndarray:
    return cv2.threshold(image, NOISE_LEVEL, 0, cv2.THRESH_TOZERO)[1]
