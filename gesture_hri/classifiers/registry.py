"""The classifiers that a model can use, by name."""

from collections.abc import Mapping, Sequence
from typing import Protocol, Self

import numpy as np

from gesture_hri.classifiers.l12 import L12Classifier
from gesture_hri.classifiers.pca_lvq import PcaLvqClassifier


class Classifier(Protocol):
    """What a model needs of a classifier. All vectors are float32 rows of unit length."""

    classes_: np.ndarray

    @classmethod
    def fit_clusters(
        cls, prototypes: Mapping[int, np.ndarray], examples: Mapping[int, np.ndarray]
    ) -> Self:
        """Fit one class per key of `prototypes`; `examples` has training vectors for some keys."""

    @classmethod
    def compute_prototype_distances(
        cls, prototypes: Sequence[np.ndarray], vectors: np.ndarray
    ) -> np.ndarray:
        """Return the (vectors, clusters) distances to clusters given by their prototypes alone."""

    def compute_cluster_distances(self, vectors: np.ndarray) -> np.ndarray:
        """Return the (vectors, classes) distances that rejection thresholds apply to."""

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return the fitted state as plain arrays."""

    @classmethod
    def from_model_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        """Load the result of `to_arrays`; raise GestureError if it is too slow to run per frame."""


CLASSIFIERS: Mapping[str, type[Classifier]] = {"l12": L12Classifier, "pca_lvq": PcaLvqClassifier}
