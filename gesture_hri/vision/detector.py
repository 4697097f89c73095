"""The first stage: a frame in, `Detections` out."""

from dataclasses import replace
from itertools import count
from pathlib import Path

import cv2
import numpy as np
import numpy.ma  # np.median would import it on first use, which delays a frame.

from gesture_hri.errors import GestureError
from gesture_hri.faults import Fault
from gesture_hri.results import Box, Detections
from gesture_hri.vision.frontends import (
    DEFAULT_FRONTEND,
    FrontEndOptions,
    Priority,
    get_frontend_spec,
)

_CONVERSIONS = {1: cv2.COLOR_GRAY2BGR, 4: cv2.COLOR_BGRA2BGR}


class Detector:
    """Validates frames, runs a front end on them and indexes its output.

    Args:
        frontend: One of `FRONTENDS`.
        crops: Whether the learned front end also fills `Hand.crop`.
        people: Whether the learned front end also detects people.
        hands: False skips the learned front end's search for hands in `detect_image`.
        networks_dir: A directory of pose networks from `fetch-networks`, instead of the cache.
        region: The silhouette search area: left, top, width and height as fractions of the frame.
        threshold: The gray levels by which a silhouette must differ from the background.

    Attributes:
        spec: The front end's capabilities.

    Raises:
        GestureError: An option is invalid, or a network cannot be loaded.
    """

    def __init__(
        self,
        frontend: str = DEFAULT_FRONTEND,
        *,
        crops: bool = False,
        people: bool = False,
        hands: bool = True,
        networks_dir: str | Path | None = None,
        region: tuple[float, float, float, float] | None = None,
        threshold: int | None = None,
    ) -> None:
        self.spec = get_frontend_spec(frontend)
        if people and not self.spec.has_landmarks:
            raise GestureError(f"people needs the {DEFAULT_FRONTEND} front end; got {frontend}")
        options = FrontEndOptions(crops, people, hands, networks_dir, region, threshold)
        self.frontend = self.spec.create_frontend(options)
        self._frame_indices = count()

    @property
    def region(self) -> Box | None:
        """The search area in fractions of the frame, or None if the front end has none."""
        return self.frontend.region

    def detect_image(self, image: np.ndarray) -> Detections:
        """Search one image exhaustively, without affecting the stream."""
        image = convert_to_bgr(image)
        return replace(self.frontend.detect_image(image), image_size=_get_size(image))

    def detect_frame(
        self,
        frame: np.ndarray,
        timestamp: float,
        priority_id: int | None = None,
        priority_person_id: int | None = None,
    ) -> Detections:
        """Track the next frame of a stream; the ids are those of the hand and person in control."""
        frame = convert_to_bgr(frame)
        return replace(
            self.frontend.detect_frame(frame, timestamp, Priority(priority_id, priority_person_id)),
            frame_index=next(self._frame_indices),
            timestamp=timestamp,
            image_size=_get_size(frame),
        )

    def reject_frame(self, frame: np.ndarray, timestamp: float, fault: Fault) -> Detections:
        """Index a frame that must not be searched, such as a frozen one."""
        return Detections((), (), fault, next(self._frame_indices), timestamp, _get_size(frame))

    def reset(self) -> None:
        """Start a new stream."""
        self.frontend.reset()
        self._frame_indices = count()


def convert_to_bgr(frame: object) -> np.ndarray:
    """Return a uint8 BGR, BGRA or gray array as BGR; raise GestureError for anything else."""
    if not isinstance(frame, np.ndarray):
        cause = "None (did reading it fail?)" if frame is None else type(frame).__name__
        raise GestureError(f"the frame must be a NumPy array; got {cause}")
    channel_count = 1 if frame.ndim == 2 else frame.shape[2] if frame.ndim == 3 else 0
    if frame.dtype != np.uint8 or channel_count not in (1, 3, 4) or not frame.size:
        raise GestureError(
            "the frame must be a non-empty uint8 BGR, BGRA or gray image; "
            f"got {frame.dtype} with shape {frame.shape}"
        )
    if channel_count == 3:
        return np.ascontiguousarray(frame)
    return cv2.cvtColor(frame, _CONVERSIONS[channel_count])


def _get_size(frame: np.ndarray) -> tuple[int, int]:
    return frame.shape[1], frame.shape[0]
