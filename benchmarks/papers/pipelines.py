"""The package's own pipelines on the papers' data, beside the papers' pipelines."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.data import DATA
from benchmarks.papers.images import HGM_LETTERS, MARCEL_SIZE, MARCEL_TESTS, ImageSet, draw_rows
from benchmarks.report import BenchmarkRun, print_table
from gesture_hri.classifiers.l12 import L12Classifier
from gesture_hri.classifiers.pca_lvq import PcaLvqClassifier
from gesture_hri.classifiers.registry import CLASSIFIERS
from gesture_hri.features.image import image_features
from gesture_hri.labels import NONE, UNKNOWN
from gesture_hri.recognition.model_config import ModelConfig
from gesture_hri.results import Hand
from gesture_hri.sources.pictures import read_picture
from gesture_hri.training.trainer import train_model
from gesture_hri.vision.detector import Detector

DRAWS = 5
IMAGES_PER_CLASS = 60
OUTCOMES = ("correct", "no hand", "unknown", "wrong")

HandDetector = Callable[[Path], Hand | None]


def report_pipelines(run: BenchmarkRun) -> None:
    detectors = {name: _make_hand_detector(name) for name in ("learned", "silhouette")}
    _report_hgm(run, detectors)
    _report_marcel(run, detectors["learned"])
    _report_marcel_whole_images(run)
    _report_silhouettes(detectors["silhouette"])


def _make_hand_detector(name: str) -> HandDetector:
    frontend = Detector(name)
    return cache(lambda path: frontend.detect_image(read_picture(path)).main_hand)


def _measure_outcomes(
    model_config: ModelConfig, detect: HandDetector, taught: ImageSet, *tests: ImageSet
) -> np.ndarray:
    """Train as `gesture-hri train` does, and return each test's fractions of OUTCOMES."""
    examples = defaultdict(list)
    for path, label in zip(taught.paths, taught.labels.tolist(), strict=True):
        if hand := detect(path):
            examples[label].append(hand)
    model = train_model(examples, model_config)
    fractions = []
    for test in tests:
        hands = map(detect, test.paths)
        predicted = np.array(
            [model.classify_hands([hand])[0].label if hand else NONE for hand in hands]
        )
        is_correct, missed, unknown = (
            predicted == test.labels,
            predicted == NONE,
            predicted == UNKNOWN,
        )
        fractions.append(
            np.mean([is_correct, missed, unknown, ~(is_correct | missed | unknown)], axis=1)
        )
    return np.array(fractions)


def _report_hgm(run: BenchmarkRun, detectors: dict[str, HandDetector]) -> None:
    hgm = ImageSet.from_directory(DATA / "hgm4", HGM_LETTERS)
    splits = [
        (hgm.select(hgm.people != p), hgm.select(hgm.people == p)) for p in np.unique(hgm.people)
    ]
    rows = {}
    for frontend, features in (("learned", "landmarks"), ("silhouette", "hog")):
        for classifier in CLASSIFIERS:
            model_config = ModelConfig(frontend, features, classifier)
            fractions = [
                _measure_outcomes(model_config, detectors[frontend], *split)[0] for split in splits
            ]
            rows[f"{frontend}, {features}, {classifier}"] = np.mean(fractions, axis=0)
    print_table("HGM-4 A, B, C, D, W, each person left out in turn", OUTCOMES, rows)


def _report_marcel(run: BenchmarkRun, detect: HandDetector) -> None:
    pools, tests = _load_marcel(run)
    rows = {}
    for classifier in CLASSIFIERS:
        model_config = ModelConfig(classifier=classifier)
        fractions = np.array(
            [_measure_outcomes(model_config, detect, pool, *tests) for pool in pools]
        )
        for name, own in zip(MARCEL_TESTS, fractions.swapaxes(0, 1), strict=True):
            rows[f"{classifier}, {name}"] = [*own.mean(axis=0), own[:, 0].min()]
    print_table("Marcel from 60 images per class, landmarks", [*OUTCOMES, "worst draw"], rows)


def _report_marcel_whole_images(run: BenchmarkRun) -> None:
    pools, tests = _load_marcel(run)
    classifiers: dict[str, Any] = {
        "ℓ1−2": L12Classifier(),
        "PCA-LVQ as printed": PcaLvqClassifier(components=8, units=8, batch_size=1),
        "PCA-LVQ, defaults": PcaLvqClassifier(),
    }
    rows: dict[str, Sequence[float]] = {}
    for feature in ("raw", "hog"):
        taught, queries = (
            [
                (image_features(part.read_gray(MARCEL_SIZE), [feature]), part.labels)
                for part in parts
            ]
            for parts in (pools, tests)
        )
        for name, classifier in classifiers.items():
            fitted = (classifier.fit(*pool) for pool in taught)
            scores = [[np.mean(each.predict(X) == y) for X, y in queries] for each in fitted]
            rows[f"{feature}, {name}"] = np.mean(scores, axis=0)
    print_table("Marcel from 60 images per class, whole images", MARCEL_TESTS, rows)


def _load_marcel(run: BenchmarkRun) -> tuple[list[ImageSet], list[ImageSet]]:
    pool, *tests = (
        ImageSet.from_directory(DATA / "marcel" / part) for part in ("train", *MARCEL_TESTS)
    )
    seeds = range(run.get_repeat_count(DRAWS))
    return [pool.select(draw_rows(pool.labels, IMAGES_PER_CLASS, seed)) for seed in seeds], tests


def _report_silhouettes(detect: HandDetector) -> None:
    rows = {}
    for name in ("silhouettes", "silhouettes-28"):
        pool, test = (ImageSet.from_directory(DATA / name / part) for part in ("train", "test"))
        for classifier in CLASSIFIERS:
            model_config = ModelConfig("silhouette", "hog", classifier)
            rows[f"{name}, {classifier}"] = _measure_outcomes(model_config, detect, pool, test)[0]
    print_table("The silhouette front end with HOG, from train to test", OUTCOMES, rows)
