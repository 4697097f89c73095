"""gesture-hri predict: label images, directories, videos, bags or a live camera."""

import argparse
import json
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

import cv2
from tqdm import tqdm

from gesture_hri.classifiers.registry import CLASSIFIERS
from gesture_hri.cli import options
from gesture_hri.cli.predict_inputs import Prediction, is_camera, predict_camera, predict_files
from gesture_hri.drawing import Overlay, draw_overlay
from gesture_hri.errors import GestureError
from gesture_hri.pipeline import Pipeline
from gesture_hri.recognition.serialization import serialize_event, serialize_subjects
from gesture_hri.sources.videos import open_video_writer
from gesture_hri.text import escape_unprintable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="INPUT",
        help="an image, video, bag or directory of them; or one camera, such as 0 or a URL",
    )
    parser.add_argument("--model", help="a model file (default: the bundled model)")
    parser.add_argument("--classifier", choices=CLASSIFIERS, help="which bundled model")
    parser.add_argument("--people", action="store_true", help="also label people's arm gestures")
    parser.add_argument("--json", action="store_true", help="print one JSON object per frame")
    parser.add_argument(
        "--annotate",
        type=options.parse_user_path,
        metavar="OUT.mp4",
        help="write a video of the frames with their skeletons and labels",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace OUT.mp4 if it exists")
    options.add_input_options(parser)


def run(arguments: argparse.Namespace) -> int:
    cv2.setNumThreads(1)  # On single frames, OpenCV's threads spin more than they work.
    cameras = list(filter(is_camera, arguments.inputs))
    if cameras and len(arguments.inputs) > 1:
        raise GestureError("a live camera must be the only input")
    if arguments.annotate:
        options.check_output(arguments.annotate, arguments.overwrite)
    model = options.open_model(arguments.model, arguments.classifier)
    detector_options = options.get_detector_options(arguments)
    make_pipeline = partial(Pipeline, model, people=arguments.people, **detector_options)
    # Lines must go above the progress bar when the two share a terminal.
    write_line: Callable[[str], None] = (
        tqdm.write if sys.stdout.isatty() else partial(print, flush=bool(cameras))
    )
    format_prediction = _format_json if arguments.json else _format_text
    write_frame = None

    with ExitStack() as stack:

        def write_prediction(prediction: Prediction) -> None:
            nonlocal write_frame
            write_line(format_prediction(prediction))
            if arguments.annotate:
                if write_frame is None:
                    arguments.annotate.parent.mkdir(parents=True, exist_ok=True)
                    writer = open_video_writer(arguments.annotate, prediction.fps)
                    write_frame = stack.enter_context(writer)
                write_frame(draw_overlay(prediction.image, Overlay(prediction.result)))

        predict = predict_camera if cameras else predict_files
        try:
            status = predict(arguments, make_pipeline, write_prediction)
            sys.stdout.flush()
        except BrokenPipeError:  # As after `| head`; Python would flush once more at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 0
    return status


def _format_text(prediction: Prediction) -> str:
    result = prediction.result
    fault = f"  ({result.fault})" if result.fault else ""
    line = f"{result.label:<12} {result.confidence:.2f}  {prediction.location}{fault}"
    return escape_unprintable(line)


def _format_json(prediction: Prediction) -> str:
    result = prediction.result
    return json.dumps(
        {
            "source": prediction.source,
            "frame": prediction.frame_index,
            "time": round(prediction.time, 6),
            "label": result.label,
            "confidence": round(float(result.confidence), 4),
            **serialize_subjects(result),
            "events": [serialize_event(event) for event in result.events],
        }
    )
