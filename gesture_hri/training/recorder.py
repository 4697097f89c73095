"""Record one take of one gesture: a countdown, then samples."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from pathlib import Path
from typing import Protocol

import numpy as np

from gesture_hri.errors import GestureError
from gesture_hri.faults import Fault, FaultCode
from gesture_hri.training.samplers import Sampler
from gesture_hri.vision.detector import Detector

MIN_SAMPLE_COUNT = 5
NO_SUBJECT_TIMEOUT_S = 15.0
NO_FRAME_TIMEOUT_S = 10.0
FRAME_POLL_PERIOD_S = 0.1
# A longer interval between frames counts as this, so that a stalled camera does not end the take.
MAX_FRAME_INTERVAL_S = 0.5


class RecordingPhase(StrEnum):
    COUNTDOWN = auto()
    RECORDING = auto()
    DONE = auto()


@dataclass(frozen=True)
class Progress:
    """The state of a take.

    Attributes:
        countdown: The seconds until recording starts.
        fraction: The completed part of the take, from 0 to 1.
        notice: Advice for the user, or empty.
    """

    phase: RecordingPhase
    countdown: float = 0.0
    fraction: float = 0.0
    sample_count: int = 0
    notice: str = ""


class FrameSource(Protocol):
    """A live camera."""

    @property
    def fault(self) -> Fault | None:
        """Why no frames arrive, or None."""

    def read(self, timeout: float = 0.0) -> np.ndarray | None:
        """Return the newest unread BGR frame, or None after `timeout` seconds without one."""

    def close(self) -> None:
        """Release the camera."""


class SampleRecorder:
    """Records until the subject was in view for `duration` seconds, or `max_samples` are saved.

    Args:
        countdown: Seconds from the first frame to the start of the recording.
    """

    def __init__(
        self,
        label: str,
        detector: Detector,
        sampler: Sampler,
        *,
        countdown: float,
        duration: float,
        max_samples: int,
    ) -> None:
        self.label = label
        self.sampler = sampler
        self._detector = detector
        self._countdown = countdown
        self._duration = duration
        self._max_samples = max_samples
        self._start_time: float | None = None
        self._last_time = self._present_time = self._absent_time = 0.0

    @property
    def paths(self) -> list[Path]:
        """The files saved so far."""
        return self.sampler.paths

    def record_source(self, source: FrameSource) -> Iterator[Progress]:
        """Feed the frames of `source`, yielding at least every FRAME_POLL_PERIOD_S until done.

        The end of a video file also ends the take. Stop iterating to interrupt it.

        Raises:
            GestureError: No frame arrived for NO_FRAME_TIMEOUT_S.
        """
        progress = Progress(RecordingPhase.COUNTDOWN, self._countdown)
        last_frame_time = time.monotonic()
        while progress.phase != RecordingPhase.DONE:
            frame, fault = source.read(FRAME_POLL_PERIOD_S), source.fault
            if frame is not None:
                progress = self.feed(frame, time.monotonic())
                last_frame_time = time.monotonic()
            elif fault and fault.code == FaultCode.END_OF_VIDEO:
                progress = self._get_result()
            elif time.monotonic() - last_frame_time > NO_FRAME_TIMEOUT_S:
                raise GestureError(f"the recording has ended: {fault or 'no frames arrive'}")
            elif fault:
                progress = replace(progress, notice=f"Waiting: {fault}")
            yield progress

    def feed(self, frame: np.ndarray, timestamp: float) -> Progress:
        """Process an upright, unmirrored frame; `timestamp` is in seconds on a monotonic clock."""
        if self._is_done():
            return self._get_result()
        if self._start_time is None:
            self._start_time = self._last_time = timestamp
        interval = min(timestamp - self._last_time, MAX_FRAME_INTERVAL_S)
        self._last_time = timestamp
        detections = self._detector.detect_frame(frame, timestamp)
        notice = self.sampler.describe_problem(detections)
        if (remaining := self._start_time + self._countdown - timestamp) > 0:
            if self._detector.spec.has_background:
                notice = "Keep your hand out of view until recording starts"
            return Progress(RecordingPhase.COUNTDOWN, remaining, notice=notice)
        if self.sampler.process_frame(frame, detections, self._present_time + interval):
            self._absent_time = 0.0
            self._present_time += interval
            notice = notice or self.sampler.get_advice(self._present_time)
        else:
            self._absent_time += interval
        if self._is_done():
            return self._get_result()
        fraction = max(self._present_time / self._duration, len(self.paths) / self._max_samples)
        return Progress(RecordingPhase.RECORDING, 0.0, fraction, len(self.paths), notice)

    def _is_done(self) -> bool:
        return (
            len(self.paths) >= self._max_samples
            or self._present_time >= self._duration
            or self._absent_time >= NO_SUBJECT_TIMEOUT_S
        )

    def _get_result(self) -> Progress:
        notice = ""
        if not self.paths:
            notice = f"No {self.sampler.subject_name} was seen, so nothing was recorded"
        elif len(self.paths) < min(MIN_SAMPLE_COUNT, self._max_samples):
            notice = f"Too few samples; record it again {self.sampler.instruction}"
        return Progress(RecordingPhase.DONE, 0.0, 1.0, len(self.paths), notice)
