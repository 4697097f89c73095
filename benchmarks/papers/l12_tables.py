"""Tables I to IV of Qin, Ashley and Xie."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from benchmarks.data import DATA
from benchmarks.papers.images import BINARY_SIZE, HGM_LETTERS, HGM_SIZE, ImageSet, draw_rows
from benchmarks.report import BenchmarkRun, print_table
from gesture_hri.classifiers.l12 import L12Classifier
from gesture_hri.features.augment import PAPER_ANGLES, with_rotations
from gesture_hri.features.image import IMAGE_FEATURES, image_features

TRIALS = 50
QUERIES_PER_CLASS = 10
BINARY_ATOMS = (100, 150, 200, 250)
GRAY_ATOMS = (50, 100, 150, 190)  # 40 images and their copies leave 190, not the paper's 200.
CELL_SIZES = (8, 12, 16, 20)
DEFAULT = L12Classifier()
PRINTED = L12Classifier(lam=1, rho=1000, unit_queries=False)

TABLE_1 = {
    "raw": (0.8060, 0.8453, 0.8800, 0.8953),
    "hog": (0.9080, 0.9393, 0.9520, 0.9667),
    "lbp": (0.7373, 0.7633, 0.8053, 0.8460),
}
TABLE_2 = {
    "raw": (0.7124, 0.9100, 0.9756, 0.9956),
    "hog": (0.7360, 0.9140, 0.9832, 0.9972),
    "lbp": (0.7140, 0.8940, 0.9664, 0.9936),
}
TABLE_4 = {"ℓ1": (0.6620, 0.8940, 0.9640, 0.9920), "ℓ1−2": (0.6640, 0.8980, 0.9640, 0.9940)}


def report_tables(run: BenchmarkRun) -> None:
    panels = {
        f"Table I, stand-in {name}": (BINARY_ATOMS, _report_table_1(run, name))
        for name in ("silhouettes-28", "silhouettes")
    }
    panels["Table II, HGM-4"] = (GRAY_ATOMS, _report_tables_2_and_4(run))
    _report_table_3()
    run.save_plot("l12-accuracy", panels, ("atoms per class", "recognition rate"))


def _report_table_1(run: BenchmarkRun, name: str) -> dict[str, Sequence[float]]:
    train, test = (ImageSet.from_directory(DATA / name / part) for part in ("train", "test"))
    images = np.concatenate([train.read_binary(), test.read_binary()])
    labels = np.concatenate([train.labels, test.labels])
    test_rows = np.arange(len(train.labels), len(labels))
    rows: dict[str, Sequence[float]] = {}
    for feature in IMAGE_FEATURES:
        vectors = project_onto_span(image_features(images, [feature]))
        rows[f"{feature}, published"] = TABLE_1[feature]
        for setting, classifier in (("printed λ and ρ", PRINTED), ("defaults", DEFAULT)):
            rows[f"{feature}, {setting}"] = [
                _measure_paper_protocol(run, classifier, vectors, train.labels, atoms)
                for atoms in BINARY_ATOMS
            ]
        seeds = range(run.get_repeat_count(TRIALS // 5))
        rows[f"{feature}, test directory"] = [
            _measure_accuracy(
                DEFAULT,
                vectors,
                labels,
                [(draw_rows(train.labels, n, s), test_rows) for s in seeds],
            )
            for n in BINARY_ATOMS
        ]
    print_table(f"Table I on the stand-in {name}, by atoms per class", BINARY_ATOMS, rows)
    return {k: v for k, v in rows.items() if k.endswith(("published", "test directory"))}


def _report_tables_2_and_4(run: BenchmarkRun) -> dict[str, Sequence[float]]:
    hgm = ImageSet.from_directory(DATA / "hgm4", HGM_LETTERS)
    images = with_rotations(hgm.read_gray(HGM_SIZE))
    copies = 1 + len(PAPER_ANGLES)
    labels, people = np.repeat(hgm.labels, copies), np.repeat(hgm.people, copies)
    vectors = {
        name: project_onto_span(image_features(images, name)) for name in (*TABLE_2, "hog+lbp")
    }

    def rates(classifier: L12Classifier, feature: str) -> list[float]:
        return [
            _measure_paper_protocol(run, classifier, vectors[feature], labels, atoms)
            for atoms in GRAY_ATOMS
        ]

    rows: dict[str, Sequence[float]] = {}
    for feature, published in TABLE_2.items():
        rows[f"{feature}, published"] = published
        rows[f"{feature}, printed λ and ρ"] = rates(PRINTED, feature)
        rows[f"{feature}, defaults"] = rates(DEFAULT, feature)
    plotted = {name: values for name, values in rows.items() if "printed" not in name}
    rows["raw, printed λ, ρ = 1"] = rates(replace(PRINTED, rho=1), "raw")
    rows["hog, defaults, cosine metric"] = rates(replace(DEFAULT, metric="cosine"), "hog")
    rows["hog+lbp, defaults"] = rates(DEFAULT, "hog+lbp")
    columns = (*GRAY_ATOMS[:-1], "190 (published: 200)")
    print_table("Table II, by atoms per class", columns, rows)

    rows = {}
    for penalty, beta in (("ℓ1", 0), ("ℓ1−2", 1)):
        rows[f"{penalty}, published"] = TABLE_4[penalty]
        rows[f"{penalty}, printed λ and ρ"] = rates(replace(PRINTED, beta=beta), "lbp")
        rows[f"{penalty}, defaults"] = rates(replace(DEFAULT, beta=beta), "lbp")
    print_table("Table IV (LBP), by atoms per class", columns, rows)

    original = np.arange(len(labels)) % copies == 0
    splits = [(people != person, (people == person) & original) for person in np.unique(people)]
    rows = {
        feature: [_measure_accuracy(DEFAULT, own, labels, splits)]
        for feature, own in vectors.items()
    }
    print_table("HGM-4, whole images, each person left out in turn", ["rate"], rows)
    return plotted


def _report_table_3() -> None:
    rows = {
        f"{feature}, {width} × {height}": [
            image_features(np.zeros((1, height, width), np.uint8), [feature], size).shape[1]
            for size in CELL_SIZES
        ]
        for width, height in (BINARY_SIZE, HGM_SIZE)
        for feature in ("hog", "lbp")
    }
    print_table("Table III, features by cell size", CELL_SIZES, rows, "d")


def _measure_paper_protocol(
    run: BenchmarkRun,
    classifier: L12Classifier,
    vectors: np.ndarray,
    labels: np.ndarray,
    atoms: int,
) -> float:
    """The paper's protocol: ten random queries per class, and atoms drawn from the rest."""
    splits = [
        (
            draw_rows(labels, atoms, seed, skip=QUERIES_PER_CLASS),
            draw_rows(labels, QUERIES_PER_CLASS, seed),
        )
        for seed in range(run.get_repeat_count(TRIALS))
    ]
    return _measure_accuracy(classifier, vectors, labels, splits)


def _measure_accuracy(
    classifier: L12Classifier,
    vectors: np.ndarray,
    labels: np.ndarray,
    splits: list[tuple[np.ndarray, np.ndarray]],
) -> float:
    """Return the mean recognition rate over pairs of atoms' and queries' rows."""
    rates = []
    for atoms, queries in splits:
        classifier.fit(vectors[atoms], labels[atoms])
        rates.append(np.mean(classifier.predict(vectors[queries]) == labels[queries]))
    return float(np.mean(rates))


def project_onto_span(vectors: np.ndarray) -> np.ndarray:
    """Shorten n vectors to n entries with the same inner products, all that Algorithm 1 uses."""
    precise = vectors.astype(np.float64)
    gram = precise @ precise.T
    gram[np.diag_indices_from(gram)] *= 1 + 1e-9  # Duplicates would make it singular.
    return np.linalg.cholesky(gram).astype(np.float32)
