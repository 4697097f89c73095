"""Capture from a Video4Linux device, in its best mode."""

import os
from collections.abc import Generator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from gesture_hri.errors import GestureError
from gesture_hri.faults import Fault, FaultCode
from gesture_hri.sources.encodings import decode_compressed

# Above this rate, a larger size is preferred to a higher rate.
MIN_USABLE_FPS = 15.0

# The driver answers each request with its nearest size.
_FALLBACK_SIZES = ((1280, 720), (1024, 576), (800, 600), (640, 480), (320, 240))
# YUYV needs no decoding, but over USB 2 most webcams reach 30 fps at 720p only as MJPG.
_YUYV, _MJPG = cv2.VideoWriter.fourcc(*"YUYV"), cv2.VideoWriter.fourcc(*"MJPG")
_MODE_PROPERTIES = cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FPS


class CaptureMode(NamedTuple):
    """A frame size in pixels and a frame rate."""

    width: int = 1280
    height: int = 720
    fps: float = 30.0


class Device:
    """A device such as /dev/video0. `fps` is the rate of its mode once it delivers frames."""

    def __init__(self, path: str, limit: CaptureMode) -> None:
        self.fps = limit.fps
        self._path = path
        self._limit = limit

    def read_frames(self) -> Generator[np.ndarray | Fault]:
        """Open the device and yield BGR frames until it fails, then the cause."""
        if not Path(self._path).exists():
            cause = f"{self._path} is not plugged in; waiting for it"
        elif not os.access(self._path, os.R_OK | os.W_OK):
            cause = f"no permission to open {self._path}; add your user to the 'video' group"
        else:
            cause = f"{self._path} gives no frames; is another program using it?"
            capture = cv2.VideoCapture(self._path, cv2.CAP_V4L2)
            try:
                yield from self._read_capture(capture)
            finally:
                capture.release()
        yield Fault(FaultCode.NO_CAMERA, f"no camera: {cause}")

    def _read_capture(self, capture: cv2.VideoCapture) -> Generator[np.ndarray | Fault]:
        self.fps = select_mode(capture, self._limit).fps
        if capture.get(cv2.CAP_PROP_FOURCC) == _MJPG:
            # OpenCV's decoder would accept corrupt frames, and print a warning for each.
            capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)
        while (frame := capture.read()[1]) is not None:
            try:
                yield frame if frame.ndim == 3 else decode_compressed(frame.ravel(), "jpeg")
            except GestureError as error:
                yield Fault(FaultCode.INVALID_FRAME, f"cannot use {self._path}: {error}")


def select_mode(capture: cv2.VideoCapture, limit: CaptureMode) -> CaptureMode:
    """Set and return the largest mode within the size of `limit` that has a usable rate."""

    def request_mode(fourcc: int, mode: CaptureMode) -> CaptureMode:
        capture.set(cv2.CAP_PROP_FOURCC, fourcc)
        for property_id, value in zip(_MODE_PROPERTIES, mode, strict=True):
            capture.set(property_id, value)
        width, height, fps = map(capture.get, _MODE_PROPERTIES)
        # Some drivers do not report a rate.
        return CaptureMode(int(width), int(height), fps if fps > 0 else limit.fps)

    def rank_mode(mode: CaptureMode) -> tuple[float, ...]:
        excess = max(mode.width - limit.width, mode.height - limit.height, 0)
        fps = round(min(mode.fps, limit.fps))
        return min(fps, MIN_USABLE_FPS), -excess, mode.width * mode.height, fps

    ranks = {}
    sizes = [size for size in _FALLBACK_SIZES if size[0] * size[1] < limit.width * limit.height]
    for size in (limit.width, limit.height), *sizes:
        for fourcc in _YUYV, _MJPG:
            request = fourcc, CaptureMode(*size, limit.fps)
            ranks[request] = rank_mode(mode := request_mode(*request))
            if ranks[request] == rank_mode(limit):
                return mode
    return request_mode(*max(ranks, key=ranks.__getitem__))
