"""The labeled images, and the hands that the learned front end detects in them."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from benchmarks.data import DATA
from gesture_hri.labels import HAND_LABELS
from gesture_hri.recognition.model import Model
from gesture_hri.recognition.stage import RecognitionStage
from gesture_hri.results import Detections
from gesture_hri.sources.pictures import read_picture
from gesture_hri.training.model_file import load_model, shipped_model
from gesture_hri.vision.detector import Detector
from tools.build_models import SHAPE_NAMES
from tools.hand_model.shapes import GESTURE_LABELS

HAGRID, LAB, STRANGERS = "hagrid-frames/test", "lab/test", "strangers/stills"
# `mute` is a `point` on the lips, and `no_class` holds thumbs and fists seen from the knuckles.
UNSCORED_CLASSES = ("mute", "no_class")


class LabeledImage(NamedTuple):
    """`label` is None for a pose that must be rejected."""

    path: Path
    label: str | None
    detections: Detections


@cache
def get_detector() -> Detector:
    return Detector()


@cache
def load_bundled_model(classifier: str) -> Model:
    return load_model(shipped_model(classifier))


def get_expected_label(class_name: str) -> str | None:
    """Return the bundled label of a data set's class, or None if it has none."""
    if class_name in HAND_LABELS:
        return class_name
    return GESTURE_LABELS.get(SHAPE_NAMES.get(class_name, class_name), (None,))[0]


@cache
def load_class(directory: str, class_name: str) -> list[LabeledImage]:
    """Return the images of one class, in the order of their file names."""
    label = get_expected_label(class_name)
    return [
        LabeledImage(path, label, get_detector().detect_image(read_picture(path)))
        for path in sorted((DATA / directory / class_name).iterdir())
    ]


def list_classes(directory: str) -> list[str]:
    return sorted(path.name for path in (DATA / directory).iterdir() if path.is_dir())


def load_scored_images(directory: str) -> list[LabeledImage]:
    names = (name for name in list_classes(directory) if name not in UNSCORED_CLASSES)
    return [image for name in names for image in load_class(directory, name)]


def sample_six_classes() -> list[LabeledImage]:
    """Return the first 25 test images of each of the six classes that MediaPipe also labels."""
    names = ("palm", "fist", "like", "dislike", "peace", "one")
    return [image for name in names for image in load_class(HAGRID, name)[:25]]


def predict_label(model: Model, detections: Detections) -> str:
    """Return the label that `Pipeline.still` gives."""
    return RecognitionStage(model).process_image(detections).label
