"""The interface between one kind of sample (hand, person, trajectory) and the models."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

if TYPE_CHECKING:
    from gesture_hri.recognition.model_config import ModelConfig


class Side(IntEnum):
    """A LEFT sample is mirrored before its vector is computed, so it has its own classifier."""

    RIGHT = 0
    LEFT = 1


class SampleSet[Sample](NamedTuple):
    """Samples of one gesture that form one prototype cluster.

    Attributes:
        samples: The samples.
        sides: The sides on which the cluster means the gesture.
        is_estimate: Whether the samples were derived from the other side's, and are less exact.
    """

    samples: Sequence[Sample]
    sides: tuple[Side, ...] = tuple(Side)
    is_estimate: bool = False


class FeatureType[Sample](ABC):
    """Maps samples to the vectors that the classifiers see.

    Attributes:
        dimension: The length of a vector.
        spread: The median distance of another person's vector from one example of the same
            gesture. If it is 0, thresholds come from `compute_negative_vectors` instead.
        threshold_scale: A taught cluster's rejection threshold, as a multiple of its spread.
        small_lesson_scale: A further factor on the thresholds of a lesson of one or two gestures.
        max_prototypes: The prototypes per cluster, which bound the time to classify.
    """

    dimension: int
    spread: float
    threshold_scale: float = 2.6
    small_lesson_scale: float = 1.0
    max_prototypes: int = 32

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], model_config: "ModelConfig") -> Self:
        """Return the feature type of a model file, given the result of `to_arrays`."""
        return cls()

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return the learned state, for the model file."""
        return {}

    @abstractmethod
    def compute_vectors(self, samples: Sequence[Sample], /) -> np.ndarray:
        """Return the (n, dimension) float32 unit vectors of samples."""

    def compute_augmented_vectors(
        self, samples: Sequence[Sample], rng: np.random.Generator, /
    ) -> np.ndarray:
        """Return the vectors of variants of the samples, such as other views of them."""
        return np.empty((0, self.dimension), np.float32)

    def compute_negative_vectors(self, samples: Sequence[Sample], /) -> np.ndarray:
        """Return the vectors of the samples, altered so that they show another gesture."""
        raise NotImplementedError(f"{type(self).__name__} must define a spread above 0")

    def compute_typical_pose(self, samples: Sequence[Sample], /) -> np.ndarray | None:
        """Return a 2-D array of points from which the gesture can be drawn, if there is one."""
        return None

    def get_side(self, sample: Sample, /) -> Side:
        """Return which of a model's two classifiers applies to the sample."""
        return Side.RIGHT

    def split_samples(self, samples: Sequence[Sample], /) -> list[SampleSet[Sample]]:
        """Divide the examples of one gesture into clusters."""
        return [SampleSet(samples)]
