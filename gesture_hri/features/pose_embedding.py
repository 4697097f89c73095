"""A learned map under which one pose stays close together across people and viewpoints."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count, takewhile
from typing import Self

import numpy as np

from gesture_hri.features.landmarks import compute_descriptors
from gesture_hri.features.vectors import normalize_l2


@dataclass(frozen=True, eq=False)
class PoseEmbedding:
    """A multilayer perceptron over pose descriptors. Version 1 models have no hidden layer.

    Attributes:
        mean: (DESCRIPTOR_LENGTH,), subtracted from the descriptors.
        hidden_layers: The weights and biases of each ReLU layer.
        axes: The weights of the linear output layer.
    """

    mean: np.ndarray
    hidden_layers: tuple[tuple[np.ndarray, np.ndarray], ...]
    axes: np.ndarray

    def __call__(self, poses: np.ndarray) -> np.ndarray:
        """Return the (n, outputs + 1) unit vectors of normalized poses."""
        activations = compute_descriptors(poses) - self.mean
        for weights, biases in self.hidden_layers:
            activations = np.maximum(activations @ weights + biases, 0)
        # The constant keeps the output's length and sign visible, which ℓ1−2 would ignore.
        vectors = np.ones((len(poses), self.axes.shape[1] + 1), np.float32)
        vectors[:, :-1] = activations @ self.axes
        return normalize_l2(vectors)

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return the weights under their names in the model file."""
        arrays = {"mean": self.mean, "axes": self.axes}
        for index, (weights, biases) in enumerate(self.hidden_layers):
            arrays |= {f"weights{index}": weights, f"biases{index}": biases}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        """Load the result of `to_arrays`."""
        indices = takewhile(lambda index: f"weights{index}" in arrays, count())
        layers = tuple((arrays[f"weights{index}"], arrays[f"biases{index}"]) for index in indices)
        return cls(arrays["mean"], layers, arrays["axes"])
