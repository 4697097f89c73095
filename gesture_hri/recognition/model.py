"""A trained model: samples in, labels out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from gesture_hri.classifiers.registry import Classifier
from gesture_hri.errors import GestureError
from gesture_hri.features.feature_type import FeatureType, Side
from gesture_hri.labels import RESERVED
from gesture_hri.recognition.model_config import ModelConfig
from gesture_hri.recognition.open_set import OpenSetClassifier, Prediction, PrototypeCluster
from gesture_hri.results import Hand

MAX_CLUSTERS = 256
MAX_LABEL_LENGTH = 64


def check_label(label: str) -> None:
    """Raise GestureError unless `label` is a valid gesture name."""
    if label.casefold() in RESERVED:
        raise GestureError(f"the label {label!r} is reserved; give the gesture another name")
    if (
        not 0 < len(label) <= MAX_LABEL_LENGTH
        or label != label.strip()
        or not label.isprintable()
        or "." in label
    ):
        raise GestureError(
            f"the label {label[:MAX_LABEL_LENGTH]!r} must be 1 to {MAX_LABEL_LENGTH} printable "
            "characters, with no dot, and no space at either end"
        )


@dataclass(eq=False, repr=False)
class Model:
    """Classifies one kind of sample: hands, people or trajectories.

    Attributes:
        model_config: The front end, feature type and classifier, by name.
        features: Maps samples to vectors.
        clusters: The accepted and the rejected shapes.
        classifiers: One per `Side`; their classes are indices into `clusters`.
        labels: The gestures.
        poses: A typical pose for some of the labels.
        button_labels: The label of each joy button. A removed gesture stays in it, so that no
            other gesture's button changes.
        parts: Models for other kinds of sample, by `FeatureEntry.part`.
    """

    model_config: ModelConfig
    features: FeatureType[Any]
    clusters: Sequence[PrototypeCluster]
    classifiers: Sequence[Classifier]
    labels: tuple[str, ...]
    poses: Mapping[str, np.ndarray]
    button_labels: tuple[str, ...]
    parts: Mapping[str, "Model"] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._open_set = [
            OpenSetClassifier(self.classifiers[side], self.clusters, side) for side in Side
        ]
        self._previous_predictions: dict[bytes, Prediction] = {}

    def classify_samples(self, samples: Sequence[Any]) -> list[Prediction]:
        """Return one prediction per sample; `unknown` if it is none of `labels`."""
        if not len(samples):
            return []
        vectors = self.features.compute_vectors(samples)
        sides = [self.features.get_side(sample) for sample in samples]
        predictions: dict[int, Prediction] = {}
        for side in set(sides):
            rows = [row for row, each in enumerate(sides) if each == side]
            predictions.update(zip(rows, self.classify_vectors(vectors[rows], side), strict=True))
        return [predictions[row] for row in range(len(samples))]

    def classify_vectors(self, vectors: np.ndarray, side: Side) -> list[Prediction]:
        """Return one prediction per row of `features.compute_vectors`, for samples of one side."""
        return self._open_set[side].predict(vectors)

    def classify_hands(self, hands: Sequence[Hand]) -> list[Prediction]:
        """Like `classify_samples`, but reuse the last call's result for a merely shifted hand."""
        keys = [_make_cache_key(hand) for hand in hands]
        previous = self._previous_predictions
        predictions = {key: previous[key] for key in keys if key in previous}
        new = {key: hand for key, hand in zip(keys, hands, strict=True) if key not in predictions}
        predictions.update(zip(new, self.classify_samples(list(new.values())), strict=True))
        self._previous_predictions = predictions
        return [predictions[key] for key in keys]

    def pose(self, label: str) -> np.ndarray | None:
        """Return the typical pose of `label`, if known: (21, 3) landmarks for a hand."""
        return self.poses.get(label)

    def replace_part(self, name: str, part: "Model") -> Self:
        """Return a copy with `parts[name]` set to `part`."""
        if not name or name != part.model_config.feature_entry.part:
            raise GestureError(f"a {part.model_config.features} model cannot be the part {name!r}")
        return replace(self, parts={**self.parts, name: part})


def _make_cache_key(hand: Hand) -> bytes:
    key = hand.handedness.encode() + (b"" if hand.crop is None else hand.crop.tobytes())
    if hand.landmarks is None:
        return key
    return key + np.rint(100 * (hand.landmarks - hand.landmarks[0])).tobytes()
