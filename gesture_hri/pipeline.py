"""The Python API: frames in, labeled hands out, with no ROS."""

import math
import os
from pathlib import Path
from time import monotonic

import numpy as np

from gesture_hri.errors import GestureError
from gesture_hri.recognition.model import Model
from gesture_hri.recognition.stage import RecognitionStage
from gesture_hri.results import FrameResult, GestureEvent
from gesture_hri.training.model_file import load_model, shipped_model
from gesture_hri.vision.detector import Detector


class Pipeline:
    """The preprocessor's `Detector` followed by the recognizer's `RecognitionStage`.

    Frames are uint8 BGR, BGRA or gray arrays, upright and not mirrored. An instance serves one
    stream, from one thread at a time.

    Args:
        model: A `Model` or the path of a model file. The default is the bundled model.
        networks_dir: A directory filled by `fetch-networks`, instead of the cache.
        region: The silhouette search area: left, top, width and height as fractions of the frame.
        threshold: The gray levels by which a silhouette must differ from the background.
        people: Whether to track people and recognize arm gestures too.

    Raises:
        GestureError: The model cannot be loaded, or an option is invalid.
    """

    def __init__(
        self,
        model: Model | str | os.PathLike[str] | None = None,
        networks_dir: str | Path | None = None,
        region: tuple[float, float, float, float] | None = None,
        threshold: int | None = None,
        *,
        people: bool = False,
    ) -> None:
        if model is None or isinstance(model, str | os.PathLike):
            model = load_model(shipped_model() if model is None else Path(model))
        if not isinstance(model, Model):
            raise GestureError(f"model must be a Model, a path or None; got {type(model).__name__}")
        self.model = model
        self.detector = Detector(
            model.model_config.frontend,
            crops=model.model_config.needs_crops,
            networks_dir=networks_dir,
            region=region,
            threshold=threshold,
            people=people,
        )
        self.stage = RecognitionStage(model)
        self._person_id: int | None = None

    def still(self, image: np.ndarray) -> FrameResult:
        """Label one image, without affecting the stream.

        Raises:
            GestureError: `image` is not a uint8 BGR, BGRA or gray array.
        """
        return self.stage.process_image(self.detector.detect_image(image))

    def stream(self, frame: np.ndarray, time: float | None = None) -> FrameResult:
        """Label the next frame of a stream, as the nodes do while nobody has control.

        Args:
            frame: The image.
            time: The frame's time in seconds. The default, the monotonic clock, suits a live
                camera; pass the frame's own time for a recording.

        Raises:
            GestureError: `frame` is not a uint8 BGR, BGRA or gray array, or `time` is not finite.
        """
        timestamp = monotonic() if time is None else time
        if not (isinstance(timestamp, int | float | np.number) and math.isfinite(timestamp)):
            raise GestureError(f"time must be a finite number of seconds; got {time!r}")
        detections = self.detector.detect_frame(frame, float(timestamp), None, self._person_id)
        result = self.stage.process_frame(detections)
        self._person_id = result.person.id if result.person else None
        return result

    def end_stream(self) -> list[GestureEvent]:
        """Return the events of the gestures that are still under way, and start a new stream."""
        self.detector.reset()
        return self.stage.end_stream()

    def reset(self) -> None:
        """Start a new stream."""
        self.end_stream()
