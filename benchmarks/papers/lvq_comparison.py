"""Zhong, He and Tan's comparison of PCA-LVQ with k-means and back-propagation."""

from collections import defaultdict
from functools import partial
from typing import Any

import cv2
import numpy as np

from benchmarks.data import DATA
from benchmarks.papers.images import MARCEL_SIZE, MARCEL_TESTS, ImageSet, draw_rows
from benchmarks.report import BenchmarkRun, print_table
from gesture_hri.classifiers.baselines import BackPropagationBaseline, KMeansBaseline
from gesture_hri.classifiers.pca import fit_projection
from gesture_hri.classifiers.pca_lvq import PcaLvqClassifier
from gesture_hri.features.image import image_features
from gesture_hri.vision.silhouette.shapes import compute_foreground_mask

METHODS = {
    "PCA-LVQ": PcaLvqClassifier,
    "k-means": KMeansBaseline,
    "back-propagation": BackPropagationBaseline,
}
FIVE_POSTURES = ("A", "B", "C", "Five", "V")  # The paper does not say which five it took.
TRAIN_PER_CLASS, TEST_PER_CLASS = 60, 40
DRAWS = 10
UNITS = (10, 100, 300, 1000)
PAPER_COMPONENTS = 8
MORE_COMPONENTS = 40


def report_accuracy(run: BenchmarkRun) -> None:
    """The paper's protocol: five postures, 300 images to train on and 200 to test."""
    marcel = ImageSet.from_directory(DATA / "marcel" / "train", FIVE_POSTURES)
    gray, labels = marcel.read_gray(MARCEL_SIZE), marcel.labels
    inputs = {
        "binarized": image_features(np.array([_binarize(image) for image in gray]), ["raw"]),
        "raw": image_features(gray, ["raw"]),
        "hog": image_features(gray, ["hog"]),
    }
    classifiers: dict[str, Any] = {
        "PCA-LVQ, 8 units, as printed": PcaLvqClassifier(PAPER_COMPONENTS, 8, batch_size=1),
        **{
            f"{name}, 1,000 units": method(PAPER_COMPONENTS, 1000)
            for name, method in METHODS.items()
        },
        "PCA-LVQ, defaults": PcaLvqClassifier(),
        "PCA-LVQ, defaults, LVQ2.1": PcaLvqClassifier(rule="lvq2.1"),
    }
    results = defaultdict(list)
    for seed in range(run.get_repeat_count(DRAWS)):
        train = draw_rows(labels, TRAIN_PER_CLASS, seed)
        test = draw_rows(labels, TEST_PER_CLASS, seed, skip=TRAIN_PER_CLASS)
        for name, classifier in classifiers.items():
            fitted = (classifier.fit(X[train], labels[train]) for X in inputs.values())
            pairs = zip(fitted, inputs.values(), strict=True)
            results[name].append([np.mean(c.predict(X[test]) == labels[test]) for c, X in pairs])
        fractions = [fit_projection(X[train], PAPER_COMPONENTS).share for X in inputs.values()]
        results["variance held by 8 components"].append(fractions)
    rows = {name: np.mean(scores, axis=0) for name, scores in results.items()}
    print_table("Five of Marcel's postures, 300 to train and 200 to test", list(inputs), rows)


def report_training_time(run: BenchmarkRun) -> None:
    """Its Figure 5 and Table 1, on the HOG of all of marcel/train."""
    sets = [ImageSet.from_directory(DATA / "marcel" / part) for part in ("train", *MARCEL_TESTS)]
    (X, y), *tests = [(image_features(s.read_gray(MARCEL_SIZE), ["hog"]), s.labels) for s in sets]
    panels = {}
    for components in (PAPER_COMPONENTS, MORE_COMPONENTS):
        times, rows = defaultdict(list), {}
        for name, method in METHODS.items():
            for units in UNITS:
                classifier = method(components, units)
                repeats = 1 if method is BackPropagationBaseline else 5
                times[name].append(run.measure_cpu_time(partial(classifier.fit, X, y), repeats))
            scores = [
                np.mean(classifier.predict(queries) == expected) for queries, expected in tests
            ]
            rows[name] = [*times[name], *scores]
        shared = run.measure_cpu_time(partial(fit_projection, X, components), 5)
        print_table(
            f"Training on {len(y)} images, {components} components "
            f"(PCA is {shared:.3f} s of each time); accuracy at {UNITS[-1]} units",
            [*(f"{units} units, s" for units in UNITS), *MARCEL_TESTS],
            rows,
        )
        panels[f"{components} components"] = (UNITS, times)
    run.save_plot("lvq-training", panels, ("units", "training time, s"), "log")


def _binarize(image: np.ndarray) -> np.ndarray:
    """The paper's section 2; these images come with no background to subtract."""
    return compute_foreground_mask(image, cv2.threshold(image, 0, 255, cv2.THRESH_OTSU)[0])
