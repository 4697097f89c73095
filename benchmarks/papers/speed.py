"""The solver against Algorithm 1 as printed and scikit-learn; HOG against scikit-image."""

from functools import partial
from typing import Any

import cv2
import numpy as np
import skimage.feature
from sklearn.decomposition import SparseCoder

from benchmarks.data import DATA
from benchmarks.papers.images import BINARY_SIZE, HGM_LETTERS, HGM_SIZE, ImageSet, draw_rows
from benchmarks.papers.l12_tables import BINARY_ATOMS, GRAY_ATOMS
from benchmarks.papers.reference_solver import make_unit_dictionaries, run_algorithm_1
from benchmarks.report import BenchmarkRun, print_table
from gesture_hri.classifiers.l12 import L12Classifier
from gesture_hri.features.augment import PAPER_ANGLES, with_rotations
from gesture_hri.features.image import IMAGE_FEATURES, image_features
from gesture_hri.vision.detector import Detector

ATOMS = 250
BATCH = 500
SINGLES = 20
ROOM_FRAMES = 300


def report_speed(run: BenchmarkRun) -> None:
    silhouettes = ImageSet.from_directory(DATA / "silhouettes" / "train")
    binary = silhouettes.read_binary()
    _report_solvers(run, "binary silhouettes", binary, silhouettes.labels)
    photographs = ImageSet.from_directory(DATA / "marcel" / "train", ("A", "C", "Five"))
    gray = photographs.read_gray(BINARY_SIZE)
    _report_solvers(run, "photographs", gray, photographs.labels)
    _report_hog(run, {"binary silhouettes": binary[:SINGLES], "photographs": gray[:SINGLES]})
    _report_frontend(run)
    hgm = ImageSet.from_directory(DATA / "hgm4", HGM_LETTERS)
    rotated = with_rotations(hgm.read_gray(HGM_SIZE)), np.repeat(hgm.labels, 1 + len(PAPER_ANGLES))
    panels = {
        "Stand-in silhouettes": _time_by_atom_count(run, binary, silhouettes.labels, BINARY_ATOMS),
        "HGM-4": _time_by_atom_count(run, *rotated, GRAY_ATOMS),
    }
    run.save_plot("l12-time", panels, ("atoms per class", "one query, ms"))


def _report_solvers(run: BenchmarkRun, name: str, images: np.ndarray, labels: np.ndarray) -> None:
    atoms, rest = draw_rows(labels, ATOMS, 0), draw_rows(labels, BATCH // 3 + 1, 0, skip=ATOMS)
    vectors = image_features(images[atoms], ["hog"])
    queries = image_features(images[np.random.default_rng(0).permutation(rest)[:BATCH]], ["hog"])
    classifier = L12Classifier().fit(vectors, labels[atoms])
    # The others get their input normalized, and in float64, where scikit-learn's batch is faster.
    dictionaries = make_unit_dictionaries(vectors, labels[atoms])
    units = queries / np.linalg.norm(queries.astype(float), axis=1, keepdims=True)
    coders = [
        SparseCoder(A.T, transform_algorithm="lasso_cd", transform_alpha=classifier.lam)
        for A in dictionaries
    ]

    def run_sparse_coder(rows: np.ndarray) -> list[np.ndarray]:
        return [np.linalg.norm(rows - c.transform(rows) @ c.dictionary, axis=1) for c in coders]

    singles = range(run.get_repeat_count(SINGLES))
    reference_times = [
        run.measure_cpu_time(partial(run_algorithm_1, dictionaries, units[i], classifier), 1)
        for i in singles
    ]
    coder = [run.measure_cpu_time(partial(run_sparse_coder, units[i : i + 1]), 1) for i in singles]
    ours = [
        run.measure_cpu_time(partial(classifier.predict, queries[i : i + 1]), 1) for i in singles
    ]
    times: dict[str, Any] = {
        "one query": np.median([ours, reference_times, coder], axis=1),
        f"batch of {BATCH}": [
            run.measure_cpu_time(partial(classifier.predict, queries), 7) / BATCH,
            np.median(reference_times),
            run.measure_cpu_time(partial(run_sparse_coder, units), 3) / BATCH,
        ],
    }
    print_table(
        f"3 × {ATOMS} atoms of {vectors.shape[1]} features from {name}, ms per query",
        ["ours", "plain", "SparseCoder", "plain / ours", "SparseCoder / ours"],
        {k: [*np.multiply(t, 1000), t[1] / t[0], t[2] / t[0]] for k, t in times.items()},
        ".2f",
    )


def _report_hog(run: BenchmarkRun, sets: dict[str, np.ndarray]) -> None:
    reference = partial(skimage.feature.hog, pixels_per_cell=(8, 8), cells_per_block=(2, 2))
    rows = {}
    for name, images in sets.items():
        ours, theirs = (
            1000
            * np.median([run.measure_cpu_time(partial(describe, image), 5) for image in images])
            for describe in (lambda image: image_features(image[None], ["hog"]), reference)
        )
        rows[name] = [ours, theirs, theirs / ours]
    print_table("HOG of one 150 × 150 image, ms", ["ours", "scikit-image", "ratio"], rows, ".2f")


def _report_frontend(run: BenchmarkRun) -> None:
    video = cv2.VideoCapture(str(DATA / "clips" / "room" / "one-by-one-person-detection.mp4"))
    track = Detector("silhouette").detect_frame
    times = [
        run.measure_cpu_time(partial(track, video.read()[1], n / 10), 1) for n in range(ROOM_FRAMES)
    ]
    print_table(
        "The silhouette front end on clips/room",
        ["ms per frame"],
        {"mean": [1000 * sum(times) / ROOM_FRAMES]},
        ".2f",
    )


def _time_by_atom_count(
    run: BenchmarkRun, images: np.ndarray, labels: np.ndarray, counts: tuple[int, ...]
) -> tuple[tuple[int, ...], dict[str, list[float]]]:
    """The first paper's Figures 2 and 6."""
    curves: dict[str, list[float]] = {feature: [] for feature in IMAGE_FEATURES}
    for feature, times in curves.items():
        query = image_features(images[draw_rows(labels, 1, 0)[:1]], [feature])
        for count in counts:
            atoms = draw_rows(labels, count, 0, skip=1)
            fitted = L12Classifier().fit(image_features(images[atoms], [feature]), labels[atoms])
            times.append(1000 * run.measure_cpu_time(partial(fitted.predict, query), SINGLES))
    return counts, curves
