"""Run a pipeline over the inputs of `gesture-hri predict`."""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gesture_hri.cli import options
from gesture_hri.errors import GestureError
from gesture_hri.pipeline import Pipeline
from gesture_hri.results import FrameResult
from gesture_hri.sources.camera import Camera
from gesture_hri.sources.encodings import orient_frame
from gesture_hri.sources.inputs import find_sources
from gesture_hri.sources.scan import BatchProcessor

CAMERA_TIMEOUT_S = 5.0
_CAMERA_POLL_PERIOD_S = 0.1


class Prediction(NamedTuple):
    """One frame and its result; `location` names the frame for people."""

    source: str
    location: str
    frame_index: int
    time: float
    fps: float
    image: np.ndarray
    result: FrameResult


def is_camera(name: str) -> bool:
    """Return whether `name` is a device or URL. A file or directory named like a number wins."""
    is_device = name.startswith(("/dev/video", "/dev/v4l/"))
    return is_device or ((name.isdecimal() or "://" in name) and not Path(name).exists())


def predict_camera(
    arguments: argparse.Namespace,
    make_pipeline: Callable[[], Pipeline],
    write_prediction: Callable[[Prediction], None],
) -> int:
    """Label the newest frame until Ctrl-C, or raise GestureError when the frames stop."""
    pipeline, read_options = make_pipeline(), options.get_read_options(arguments)
    with Camera(arguments.inputs[0]) as camera:
        start_time = time.monotonic()
        for index in count():
            deadline = time.monotonic() + CAMERA_TIMEOUT_S
            while (frame := camera.read(_CAMERA_POLL_PERIOD_S)) is None:
                if time.monotonic() > deadline:
                    raise GestureError(str(camera.fault or f"{camera.name} gives no frames"))
            seconds, name = time.monotonic() - start_time, camera.name
            image = orient_frame(frame, read_options.mirror, read_options.rotate)
            result = pipeline.stream(image, seconds)
            location = f"{name} frame {index}"
            write_prediction(Prediction(name, location, index, seconds, camera.fps, image, result))
    return 0


def _append_final_events(pipeline: Pipeline, result: FrameResult) -> FrameResult:
    return replace(result, events=(*result.events, *pipeline.end_stream()))


def predict_files(
    arguments: argparse.Namespace,
    make_pipeline: Callable[[], Pipeline],
    write_prediction: Callable[[Prediction], None],
) -> int:
    """Label every frame, print what could not be read, and return the exit status."""
    paths = [options.parse_user_path(name) for name in arguments.inputs]
    sources = {path: find_sources(path, sequence=arguments.sequence) for path in paths}
    batch = BatchProcessor(
        [source for path in paths for source in sources[path]],
        make_pipeline,
        options.get_read_options(arguments),
        parallel=True,
        progress=True,
        finish_stream=_append_final_events,
    )
    read_sources, frame_count, empty_count = set(), 0, 0
    for frame, result in batch.process_frames():
        location = frame.location
        names = str(location.path), str(location)
        write_prediction(
            Prediction(*names, location.index, frame.time, frame.fps, frame.image, result)
        )
        read_sources.add(location.source)
        frame_count += 1
        empty_count += not result.hands
    options.print_warnings(batch.get_warnings())
    if empty_count and frame_count > 1:
        options.print_warnings([f"No hand found in {empty_count} of {frame_count} frames"])
    unread = [path for path in sources if read_sources.isdisjoint(sources[path])]
    options.print_warnings(f"gesture-hri: no frame could be read from {path}" for path in unread)
    return 1 if unread else 0
