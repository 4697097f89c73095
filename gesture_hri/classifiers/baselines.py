"""The two classifiers that Zhong, He and Tan compare PCA-LVQ with, from scikit-learn.

They get the same principal components as PCA-LVQ, so that only the classifier differs.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from gesture_hri.classifiers import checks
from gesture_hri.classifiers.estimator import Estimator
from gesture_hri.classifiers.kmeans import compute_squared_distances
from gesture_hri.classifiers.pca import fit_projection
from gesture_hri.extras import require_extra


@dataclass(eq=False)
class Baseline(Estimator, ABC):
    """The parameters mean what they do for PcaLvqClassifier."""

    components: float = 0.95
    units: int = 48
    standardize: bool = True
    seed: int = 0

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from (n, features) examples and their (n,) labels."""
        require_extra("baselines")
        vectors = checks.validate_vectors(X)
        checks.check_count("units", self.units)
        self.classes_, labels = checks.encode_labels(y, len(vectors))
        self.projection_ = fit_projection(vectors, self.components, self.standardize, self.seed)
        self._fit_components(self.projection_(vectors), labels)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return the (n,) labels of (n, features) queries."""
        checks.check_fitted(self)
        points = self.projection_(checks.validate_vectors(X, len(self.projection_.mean)))
        return self.classes_[self._predict_indices(points)] if len(points) else self.classes_[:0]

    @abstractmethod
    def _fit_components(self, points: np.ndarray, labels: np.ndarray) -> None: ...

    @abstractmethod
    def _predict_indices(self, points: np.ndarray) -> np.ndarray: ...


class KMeansBaseline(Baseline):
    """`units` clusters, found without the labels; each takes its members' most frequent label."""

    def _fit_components(self, points: np.ndarray, labels: np.ndarray) -> None:
        from sklearn.cluster import KMeans

        count = min(self.units, len(points))
        clusters = KMeans(count, n_init=1, random_state=self.seed).fit(points)
        votes = np.zeros((count, len(self.classes_)), int)
        np.add.at(votes, (clusters.labels_, labels), 1)
        used = votes.any(axis=1)
        self.centers_, self.center_labels_ = (
            clusters.cluster_centers_[used],
            votes[used].argmax(axis=1),
        )

    def _predict_indices(self, points: np.ndarray) -> np.ndarray:
        return self.center_labels_[compute_squared_distances(points, self.centers_).argmin(axis=1)]


class BackPropagationBaseline(Baseline):
    """A network with one hidden layer of `units` neurons, trained until its loss converges."""

    def _fit_components(self, points: np.ndarray, labels: np.ndarray) -> None:
        from sklearn.neural_network import MLPClassifier

        self.network_ = MLPClassifier((self.units,), random_state=self.seed).fit(points, labels)

    def _predict_indices(self, points: np.ndarray) -> np.ndarray:
        return self.network_.predict(points)
