"""Open-set recognition: the label of the nearest prototype cluster, or `unknown`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gesture_hri.classifiers.registry import Classifier
from gesture_hri.features.feature_type import Side
from gesture_hri.labels import UNKNOWN


class Prediction(NamedTuple):
    """`confidence` is 0.5 at the decision boundary and approaches 1 far from it."""

    label: str
    confidence: float


@dataclass(frozen=True, eq=False)
class PrototypeCluster:
    """One shape. Several clusters may share a label, such as `unknown`.

    Attributes:
        labels: The label on each `Side`; "" where the cluster does not apply.
        prototypes: (n, dimension) unit vectors.
        spread: The typical distance of a new example from the prototypes.
        weight: Multiplies the cluster's distances before clusters are compared.
        threshold: The largest unweighted distance that the cluster accepts.
        is_named: False for a mixture, such as idle hands, which no taught gesture takes over.
    """

    labels: tuple[str, str]
    prototypes: np.ndarray
    spread: float
    weight: float
    threshold: float
    is_named: bool = True


class OpenSetClassifier:
    """Adds rejection to a classifier of one side, whose classes are indices into `clusters`."""

    def __init__(
        self, classifier: Classifier, clusters: Sequence[PrototypeCluster], side: Side
    ) -> None:
        members = [clusters[index] for index in classifier.classes_]
        self._classifier = classifier
        self._labels = [cluster.labels[side] for cluster in members]
        self._weights = np.array([cluster.weight for cluster in members])
        self._thresholds = [cluster.threshold for cluster in members]

    def predict(self, vectors: np.ndarray) -> list[Prediction]:
        """Return one prediction per unit vector."""
        return [self._decide(row) for row in self._classifier.compute_cluster_distances(vectors)]

    def _decide(self, distances: np.ndarray) -> Prediction:
        weighted = distances * self._weights
        best, *others = weighted.argsort(kind="stable").tolist()
        label = self._labels[best]
        rival_distance = next(
            (weighted.item(i) for i in others if self._labels[i] != label), np.inf
        )
        distance_ratio = weighted.item(best) / (rival_distance + 1e-9)
        if label != UNKNOWN:
            distance_ratio = max(distance_ratio, distances.item(best) / self._thresholds[best])
        if distance_ratio > 1:
            label, distance_ratio = UNKNOWN, 1 / distance_ratio
        return Prediction(label, 1 / (1 + distance_ratio**3))
