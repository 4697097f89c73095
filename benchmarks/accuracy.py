"""The bundled models on test images and clips: unaltered, at a distance and degraded."""

import tempfile
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np

from benchmarks import image_dataset, peer
from benchmarks.conditions import DEGRADATIONS, Condition, make_distance_condition, rotate_image
from benchmarks.data import DATA, list_recordings, read_frames
from benchmarks.image_dataset import (
    HAGRID,
    LAB,
    STRANGERS,
    LabeledImage,
    get_detector,
    load_bundled_model,
    load_class,
    load_scored_images,
    predict_label,
)
from benchmarks.report import BenchmarkRun, print_table
from gesture_hri.classifiers.registry import CLASSIFIERS
from gesture_hri.labels import RESERVED
from gesture_hri.recognition.model import Model
from gesture_hri.recognition.stage import RecognitionStage
from gesture_hri.results import Box, Detections
from gesture_hri.sources.pictures import read_picture
from tools import build_models

HEIGHTS = (720, 360, 240)
MOTION_LABELS = ("thumb_up", "thumb_down", "thumb_left", "thumb_right")
MIN_HELD_FRAMES = 3
# In the American manual alphabet, A is a fist with the thumb extended along its side.
COMMAND_LIKE_LETTERS = ("A",)


def measure_rates(model: Model, images: Sequence[LabeledImage]) -> list[float]:
    """Return the recall, and the fractions of other poses accepted and read as motion."""
    pairs = [(image.label, predict_label(model, image.detections)) for image in images]
    others = [predicted for expected, predicted in pairs if expected is None]
    outcomes = (
        [predicted == expected for expected, predicted in pairs if expected],
        [predicted not in RESERVED for predicted in others],
        [predicted in MOTION_LABELS for predicted in others],
    )
    return [float(np.mean(each)) if each else np.nan for each in outcomes]


def report_images(_: BenchmarkRun) -> None:
    rows = {
        f"{directory}, {name}": measure_rates(
            load_bundled_model(name), load_scored_images(directory)
        )
        for directory in (STRANGERS, HAGRID, LAB)
        for name in CLASSIFIERS
    }
    print_table("Test images", ("recall", "other poses accepted", "read as motion"), rows, ".1%")
    letters = [
        image
        for image in load_scored_images("views/letters")
        if image.path.parent.name not in COMMAND_LIKE_LETTERS
    ]
    rates = [measure_rates(load_bundled_model(name), letters)[2] for name in CLASSIFIERS]
    print_table("Sign letters", list(CLASSIFIERS), {"read as motion": rates}, ".2%")


def track_clip(path: Path, is_mirrored: bool = False, width: int = 0) -> list[Detections]:
    """Return the detections of a clip, optionally mirrored and enlarged to `width` pixels."""
    detector, detections = get_detector(), []
    detector.reset()
    for timestamp, frame in read_frames(path):
        scale = max(width / frame.shape[1], 1)
        frame = cv2.resize(frame[:, ::-1] if is_mirrored else frame, None, fx=scale, fy=scale)
        detections.append(detector.detect_frame(frame, timestamp))
    return detections


def find_held_labels(model: Model, clip: Iterable[Detections]) -> set[str]:
    """Return the labels that the stream gives for MIN_HELD_FRAMES consecutive frames."""
    stage = RecognitionStage(model)
    runs = groupby(stage.process_frame(detections).label for detections in clip)
    return {label for label, run in runs if len(list(run)) >= MIN_HELD_FRAMES}


def report_clips(_: BenchmarkRun) -> None:
    models = [load_bundled_model(name) for name in CLASSIFIERS]
    clips = [
        (label, track_clip(path))
        for label in ("palm", "thumb_up", "thumb_down")
        for path in sorted((DATA / "strangers/clips" / label).glob("*.mp4"))
    ]
    recalls = [fmean(x in find_held_labels(model, c) for x, c in clips) for model in models]
    print_table(
        "Label held for three frames", list(CLASSIFIERS), {"strangers/clips": recalls}, ".1%"
    )

    far = sorted(path for path in (DATA / "moving/far").glob("*/*"))
    groups = {
        "moving/far": [track_clip(path) for path in far],
        "moving/far, mirrored and enlarged": [track_clip(path, True, 1280) for path in far],
        **{
            f"clips/{n}": [track_clip(path) for path in list_recordings(n)]
            for n in ("daily", "room")
        },
    }
    rows = {
        f"{name} ({len(group)})": [
            sum(not find_held_labels(model, clip).isdisjoint(MOTION_LABELS) for clip in group)
            for model in models
        ]
        for name, group in groups.items()
    }
    print_table("Clips with a motion label held for three frames", list(CLASSIFIERS), rows, "d")


def report_tilted_points(_: BenchmarkRun) -> None:
    images = [read_picture(image.path) for image in load_class(HAGRID, "one")]
    model, angles = load_bundled_model("l12"), (-35, -20, 20, 35)
    recalls = [
        fmean(
            [
                predict_label(model, get_detector().detect_image(rotate_image(image, angle)))
                == "point"
                for image in images
            ]
        )
        for angle in angles
    ]
    print_table("`one` images by degrees of rotation", angles, {"labeled point": recalls}, ".1%")


def report_unseen_classes(_: BenchmarkRun) -> None:
    hands = build_models.detect_training_hands(DATA)
    negatives = [image for image in load_scored_images(HAGRID) if image.label is None]
    rows, sizes = {}, []
    for name, group in groupby(negatives, lambda image: image.path.parent.name):
        images = list(group)
        models = build_models.build_models(hands, without=[name])
        rows[name] = [measure_rates(model, images)[1] for model in models.values()]
        sizes.append(len(images))
    rows["all"] = np.average(list(rows.values()), 0, sizes).tolist()
    print_table(
        "Poses accepted if their class is left out of training", list(CLASSIFIERS), rows, ".1%"
    )


def report_distance(run: BenchmarkRun) -> None:
    images = image_dataset.sample_six_classes()
    rows = {f"{h} px": _measure_condition(make_distance_condition(h), images) for h in HEIGHTS}
    _print_conditions("By the image's height in a gray 1280x720 frame", rows)
    ours, _, theirs = zip(*rows.values(), strict=True)
    curves = {"gesture_hri labels the gesture": ours, "MediaPipe detects any hand": theirs}
    run.save_plot("reach", {"Distant people": (HEIGHTS, curves)}, ("image height, px", "fraction"))


def report_degradations(_: BenchmarkRun) -> None:
    images = [image for image in load_scored_images(HAGRID) if image.label]
    conditions: dict[str, Condition] = {"clean": lambda image, *_: image, **DEGRADATIONS}
    rows = {name: _measure_condition(condition, images) for name, condition in conditions.items()}
    _print_conditions("Degraded images", rows)


def _apply_condition(condition: Condition, labeled: LabeledImage) -> np.ndarray:
    """An image in which no hand was detected is altered as a whole."""
    image = read_picture(labeled.path)
    hand = RecognitionStage(load_bundled_model("l12")).process_image(labeled.detections).hand
    box = hand.box if hand else Box(0, 0, image.shape[1], image.shape[0])
    return condition(image, box, np.random.default_rng(0))


def _measure_condition(condition: Condition, images: Sequence[LabeledImage]) -> list[float]:
    models = [load_bundled_model(name) for name in CLASSIFIERS]
    is_correct = []
    with tempfile.TemporaryDirectory() as directory:
        for index, labeled in enumerate(images):
            image = _apply_condition(condition, labeled)
            cv2.imwrite(str(Path(directory) / f"{index}.bmp"), image)
            detections = get_detector().detect_image(image)
            is_correct.append([predict_label(m, detections) == labeled.label for m in models])
        peer_recall = peer.run_mediapipe("detect", directory=directory)["recall"]
    return [*np.mean(is_correct, axis=0), peer_recall]


def _print_conditions(title: str, rows: dict[str, list[float]]) -> None:
    print_table(title, (*CLASSIFIERS, "MediaPipe detects any hand"), rows, ".1%")


PARTS = {
    "accuracy": (report_images, report_clips, report_tilted_points),
    "unseen": (report_unseen_classes,),
    "far": (report_distance,),
    "harder": (report_degradations,),
}
