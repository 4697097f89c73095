"""The PCA-LVQ classifier of Zhong, He and Tan: z-scores, principal components, prototypes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from gesture_hri.classifiers import checks
from gesture_hri.classifiers.estimator import Estimator
from gesture_hri.classifiers.kmeans import compute_squared_distances, fit_kmeans
from gesture_hri.classifiers.lvq import apply_lvq1_step, apply_lvq21_step
from gesture_hri.classifiers.pca import Projection, fit_projection
from gesture_hri.errors import GestureError

RULES = ("lvq1", "lvq2.1")
UNITS_PER_CLASS = 8
QUERY_BATCH_SIZE = 128


@dataclass(eq=False)
class PcaLvqClassifier(Estimator):
    """A query takes the class of the nearest prototype in the space of principal components.

    components: how many to keep (an int), or the fraction of the variance to keep (a float).
    units: prototypes in all, shared evenly among the classes; None gives each class eight.
        A class never has more than it has distinct examples.
    rule: "lvq1", as in the paper, or "lvq2.1", whose relative window is `window`.
    learning_rate: the first step's rate. It falls to zero over `epochs` passes.
    batch_size: examples that share one search for winners; 1 is the paper's rule exactly.
    standardize: give every feature unit variance first, as the paper does.
    """

    components: float = 0.95
    units: int | None = None
    rule: str = "lvq1"
    learning_rate: float = 0.1
    epochs: int = 5
    window: float = 0.3
    batch_size: int = 64
    standardize: bool = True
    seed: int = 0

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from (n, features) examples and their (n,) labels."""
        vectors = checks.validate_vectors(X)
        classes, labels = checks.encode_labels(y, len(vectors))
        self._check_parameters(len(classes))
        self.projection_ = fit_projection(vectors, self.components, self.standardize, self.seed)
        points = self.projection_(vectors)
        # Prototypes that start outside their class are pushed away for ever, so cluster first.
        clusters = [
            fit_kmeans(points[labels == label], units, self.seed)[0]
            for label, units in enumerate(self._allocate_units(np.bincount(labels)))
        ]
        self.classes_ = classes
        self.sizes_ = np.array([len(centers) for centers in clusters])
        self.prototypes_ = np.concatenate(clusters)
        self._train_prototypes(points, labels)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return the (n,) labels of (n, features) queries."""
        nearest = self.distances(X).argmin(axis=1)
        return self.classes_[nearest]

    def distances(self, X: Any) -> np.ndarray:
        """Return the (n, classes) distances to each class's nearest prototype."""
        points = self.transform(X)
        return self._compute_distances(self.prototypes_, points)

    def transform(self, X: Any) -> np.ndarray:
        """Return the (n, components) principal components of (n, features) vectors."""
        checks.check_fitted(self)
        return self.projection_(checks.validate_vectors(X, len(self.projection_.mean)))

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return all that `from_arrays` needs, as plain arrays."""
        checks.check_fitted(self)
        return {
            "classes": self.classes_,
            "sizes": self.sizes_,
            "prototypes": self.prototypes_,
            "mean": self.projection_.mean,
            "axes": self.projection_.axes,
            "share": np.asarray(self.projection_.share),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        """Load a fitted classifier; the parameters, which only training uses, are not kept."""
        classifier = cls()
        axes = checks.validate_vectors(checks.get_saved_array(arrays, "axes", 2))
        mean = checks.validate_vectors(checks.get_saved_array(arrays, "mean", 1)[None], len(axes))[
            0
        ]
        share = checks.get_saved_array(arrays, "share", 0).item()
        checks.check_number("the saved share", share, 1)
        classifier.projection_ = Projection(mean, axes, share)
        prototypes = checks.validate_vectors(
            checks.get_saved_array(arrays, "prototypes", 2), axes.shape[1]
        )
        classifier.prototypes_ = prototypes
        classifier.classes_, classifier.sizes_ = checks.get_saved_classes(arrays, len(prototypes))
        return classifier

    @classmethod
    def from_model_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        """See `Classifier`. The file's size limit already bounds the cost."""
        return cls.from_arrays(arrays)

    @classmethod
    def fit_clusters(
        cls, prototypes: Mapping[int, np.ndarray], examples: Mapping[int, np.ndarray]
    ) -> Self:
        """See `Classifier`. A cluster without examples is trained on its prototypes."""
        vectors = [examples.get(index, rows) for index, rows in prototypes.items()]
        units = sum(map(len, prototypes.values()))
        # The features already share one scale, which z-scores would distort.
        classifier = cls(0.99, units, learning_rate=0.03, standardize=False)
        return classifier.fit(np.vstack(vectors), np.repeat(list(prototypes), [*map(len, vectors)]))

    @classmethod
    def compute_prototype_distances(
        cls, prototypes: Sequence[np.ndarray], vectors: np.ndarray
    ) -> np.ndarray:
        """See `Classifier`."""
        squares = [compute_squared_distances(vectors, rows).min(axis=1) for rows in prototypes]
        return np.sqrt(np.transpose(squares))

    def compute_cluster_distances(self, vectors: np.ndarray) -> np.ndarray:
        """See `Classifier`. The distance from the principal subspace counts too.

        An unknown pose may differ from a known one only outside that subspace.
        """
        # Without standardization, all axes have one length.
        scale = float(np.linalg.norm(self.projection_.axes[:, 0])) or 1.0
        points = self.projection_(vectors)
        total = np.square(vectors - self.projection_.mean).sum(axis=1)
        residual = np.maximum(total - np.square(points / scale).sum(axis=1), 0)
        distances = self._compute_distances(self.prototypes_, points) / scale
        return np.sqrt(np.square(distances) + residual[:, None])

    def _check_parameters(self, classes: int) -> None:
        checks.check_choice("rule", self.rule, RULES)
        checks.check_number("learning_rate", self.learning_rate, 1, allow_zero=False)
        checks.check_number("window", self.window, 1, allow_zero=False)
        checks.check_count("epochs", self.epochs, 0)
        checks.check_count("batch_size", self.batch_size)
        if self.units is not None:
            checks.check_count("units", self.units)
            if self.units < classes:
                raise GestureError(f"{self.units} units are too few for {classes} classes")

    def _allocate_units(self, examples: np.ndarray) -> list[int]:
        if self.units is None:
            return [UNITS_PER_CLASS] * len(examples)
        unit_counts, remaining = [0] * len(examples), self.units
        # Smallest class first, so that what it cannot use goes to the larger ones.
        for position, label in enumerate(np.argsort(examples, kind="stable")):
            unit_counts[label] = min(int(examples[label]), remaining // (len(examples) - position))
            remaining -= unit_counts[label]
        return unit_counts

    def _train_prototypes(self, points: np.ndarray, labels: np.ndarray) -> None:
        """Both rules can diverge where classes overlap, so keep the epoch with fewest errors."""
        prototype_labels = np.repeat(np.arange(len(self.sizes_)), self.sizes_)
        random = np.random.default_rng(self.seed)
        moving = self.prototypes_.copy()
        min_errors = np.sum(self._compute_distances(moving, points).argmin(axis=1) != labels)
        for epoch in range(self.epochs):
            order = random.permutation(len(points))
            for first in range(0, len(order), self.batch_size):
                batch = order[first : first + self.batch_size]
                rate = self.learning_rate * (1 - (epoch + first / len(order)) / self.epochs)
                if self.rule == "lvq1":
                    apply_lvq1_step(moving, prototype_labels, points[batch], labels[batch], rate)
                else:
                    apply_lvq21_step(
                        moving, prototype_labels, points[batch], labels[batch], rate, self.window
                    )
            errors = np.sum(self._compute_distances(moving, points).argmin(axis=1) != labels)
            if errors <= min_errors:
                min_errors, self.prototypes_ = errors, moving.copy()

    def _compute_distances(self, prototypes: np.ndarray, points: np.ndarray) -> np.ndarray:
        starts = np.cumsum(self.sizes_) - self.sizes_
        nearest = np.empty((len(points), len(starts)))
        for first in range(0, len(points), QUERY_BATCH_SIZE):
            rows = slice(first, first + QUERY_BATCH_SIZE)
            squares = compute_squared_distances(points[rows], prototypes)
            nearest[rows] = np.minimum.reduceat(squares, starts, axis=1)
        return np.sqrt(nearest)
