"""Accuracy from a few images: training from scratch, rejection, and adding to the bundled model."""

import time
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import combinations

import numpy as np
from sklearn.svm import SVC

from benchmarks.image_dataset import (
    HAGRID,
    LabeledImage,
    list_classes,
    load_bundled_model,
    load_class,
    predict_label,
)
from benchmarks.report import BenchmarkRun, print_table
from gesture_hri.classifiers.registry import CLASSIFIERS
from gesture_hri.labels import RESERVED
from gesture_hri.recognition.model import Model
from gesture_hri.recognition.model_config import ModelConfig
from gesture_hri.results import Hand
from gesture_hri.training.trainer import PoseConflictError, train_model

type ImageSet = Mapping[str, Sequence[LabeledImage]]

# Each pair differs only in the gap between the fingers or in where the hand is held.
SAME_SHAPE = (
    {"one", "mute"},
    {"palm", "stop"},
    {"peace", "two_up"},
    {"peace_inverted", "two_up_inverted"},
)
LETTERS = "CEGLOPQRXYFI"
# HaGRID's other gestures that are not a bundled one seen from behind.
ADDED_CLASSES = ("call", "four", "ok", "rock", "three", "three2")
EXAMPLE_COUNT = 5


def load_hagrid() -> tuple[ImageSet, ImageSet]:
    """Return the images to draw examples from, and the test images."""
    names = list_classes(HAGRID)
    train, test = ({n: load_class(d, n) for n in names} for d in ("hagrid-frames/train", HAGRID))
    return train, test


def load_letters() -> tuple[ImageSet, ImageSet]:
    """Like `load_hagrid`, for poses that are new to the embedding: two people and three others."""
    images = {letter: load_class("hgm4", letter) for letter in LETTERS}
    return (
        {letter: [i for i in each if i.path.name < "P3"] for letter, each in images.items()},
        {letter: [i for i in each if i.path.name >= "P3"] for letter, each in images.items()},
    )


def draw_examples(
    pool: ImageSet, names: Sequence[str], count: int, rng: np.random.Generator
) -> dict[str, list[Hand]]:
    """Return `count` random hands per class."""
    examples = {}
    for name in names:
        hands = [hand for image in pool[name] if (hand := image.detections.main_hand)]
        examples[name] = [hands[index] for index in rng.choice(len(hands), count, replace=False)]
    return examples


def predict_labels(model: Model, images: Sequence[LabeledImage]) -> np.ndarray:
    return np.array([predict_label(model, image.detections) for image in images])


def measure_recall(model: Model, test: ImageSet, names: Sequence[str]) -> float:
    return float(np.concatenate([predict_labels(model, test[n]) == n for n in names]).mean())


def measure_all_classes(
    pool: ImageSet, test: ImageSet, classifier: str, count: int, draw_count: int
) -> list[float]:
    """Return our accuracy and an SVM's; `unknown` and a missed hand are errors."""
    names, rng, scores = list(test), np.random.default_rng(0), []
    found = [(n, hand) for n in names for i in test[n] if (hand := i.detections.main_hand)]
    expected, hands = zip(*found, strict=True)
    for _ in range(draw_count):
        examples = draw_examples(pool, names, count, rng)
        model = train_model(examples, ModelConfig(classifier=classifier))
        vectors = model.features.compute_vectors([hand for n in names for hand in examples[n]])
        svm = SVC(C=10).fit(vectors, np.repeat(names, count))
        correct_count = (svm.predict(model.features.compute_vectors(hands)) == expected).sum()
        total = sum(map(len, test.values()))
        scores.append([measure_recall(model, test, names), correct_count / total])
    return np.mean(scores, axis=0).tolist()


def measure_rejection(
    pool: ImageSet, test: ImageSet, classifier: str, draw_count: int
) -> list[float]:
    """Return the recall of six taught classes, and the fraction of the others rejected."""
    recalls: list[float] = []
    is_rejected, rng = [], np.random.default_rng(0)
    while len(recalls) < draw_count:
        taught = rng.choice(sorted(test), 6, replace=False).tolist()
        if any(set(pair) in SAME_SHAPE for pair in combinations(taught, 2)):
            continue
        examples = draw_examples(pool, taught, EXAMPLE_COUNT, rng)
        model = train_model(examples, ModelConfig(classifier=classifier))
        recalls.append(measure_recall(model, test, taught))
        for name in test.keys() - set(taught):
            if not any({name, each} in SAME_SHAPE for each in taught):
                is_rejected += np.isin(predict_labels(model, test[name]), RESERVED).tolist()
    return [float(np.mean(recalls)), float(np.mean(is_rejected))]


def measure_addition(
    pool: ImageSet, test: ImageSet, names: Sequence[str], classifier: str, draw_count: int
) -> list[float]:
    """Teach random pairs of classes on top of the bundled model, and from scratch.

    Returns:
        The recall when added and from scratch, the recall that the bundled gestures lose, the
        fraction of lessons rejected for showing a protected pose, and the CPU seconds to train.
    """
    base, rng, rows = load_bundled_model(classifier), np.random.default_rng(0), []
    bundled = [image for images in load_hagrid()[1].values() for image in images if image.label]
    expected = [image.label for image in bundled]
    base_recall = np.mean(predict_labels(base, bundled) == expected)
    for _ in range(draw_count):
        pair = rng.choice(names, 2, replace=False).tolist()
        examples, start = draw_examples(pool, pair, EXAMPLE_COUNT, rng), time.process_time()
        try:
            model = train_model(examples, base=base)
        except PoseConflictError:
            continue
        seconds = time.process_time() - start
        alone = train_model(examples, base.model_config)
        lost = base_recall - np.mean(predict_labels(model, bundled) == expected)
        rows.append([*(measure_recall(each, test, pair) for each in (model, alone)), lost, seconds])
    *recalls, seconds = np.mean(rows, axis=0)
    return [*recalls, 1 - len(rows) / draw_count, seconds]


def report_accuracy(run: BenchmarkRun) -> None:
    hagrid, letters, draw_count = load_hagrid(), load_letters(), run.get_repeat_count(20)
    rows = {
        f"{name}, {count} per class": measure_all_classes(*hagrid, name, count, draw_count)
        for name in CLASSIFIERS
        for count in (1, EXAMPLE_COUNT)
    }
    print_table("All 18 classes", ("accuracy", "SVM, same features"), rows, ".1%")
    sets = {"HaGRID": (hagrid, ADDED_CLASSES), "sign letters": (letters, list(LETTERS))}
    rows = {
        f"{name}, {title}": measure_rejection(*images, name, draw_count)
        for title, (images, _) in sets.items()
        for name in CLASSIFIERS
    }
    print_table(
        "Six classes from five images each", ("recall", "other poses rejected"), rows, ".1%"
    )
    rows = {
        f"{name}, {title}": measure_addition(*images, classes, name, draw_count)
        for title, (images, classes) in sets.items()
        for name in CLASSIFIERS
    }
    columns = ("recall", "from scratch", "bundled recall lost", "lessons rejected", "seconds")
    print_table("Two classes added to the bundled model from five images each", columns, rows)


def report_classification_time(run: BenchmarkRun) -> None:
    hands = [hand for image in load_class(HAGRID, "like") for hand in image.detections.hands]

    def classify_singly(model: Model) -> None:
        for hand in hands:
            model.classify_hands([hand])

    times = [
        1000
        * run.measure_cpu_time(partial(classify_singly, load_bundled_model(name)), 50)
        / len(hands)
        for name in CLASSIFIERS
    ]
    print_table("Classifying one hand", list(CLASSIFIERS), {"CPU ms": times})


EXPERIMENTS = (report_accuracy, report_classification_time)
