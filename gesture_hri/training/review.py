"""Find gestures that are easy to confuse, and samples that are unlike their gesture."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from gesture_hri.labels import RESERVED
from gesture_hri.training.cross_validation import assign_folds, cross_validate, predict_labels
from gesture_hri.training.dataset import Example
from gesture_hri.training.training_config import TrainingConfig

FOLD_COUNT = 3
CONFUSION_THRESHOLD = 0.2


class Confusion(NamedTuple):
    """This `fraction` of the samples of `label` was classified as `other_label`."""

    label: str
    other_label: str
    fraction: float

    def __str__(self) -> str:
        return (
            f"{self.label} is easy to confuse with {self.other_label}: "
            f"{self.fraction:.0%} of its samples were classified as {self.other_label}"
        )


class DatasetValidator:
    """Classifies each example with a model that was trained without it."""

    def __init__(self, examples: Sequence[Example], config: TrainingConfig) -> None:
        self._examples = [example for example in examples if example.sample is not None]
        self._totals = Counter(example.label for example in self._examples)
        self._config = config
        # Folds may split a take: its samples are distinct, and no accuracy is reported.
        folds = assign_folds(self._examples, FOLD_COUNT, lambda example: example)
        # A fold may have a conflict that the whole set has not, so nothing is protected.
        self._predictions = cross_validate(
            self._examples, folds, replace(config, protected=frozenset()).train
        )

    def find_confusions(self) -> list[Confusion]:
        """Return the label pairs at or above CONFUSION_THRESHOLD, the worst first.

        The base model's predictions count too, because a new gesture takes those hands from it.
        """
        pairs = Counter((example.label, predicted) for example, predicted in self._predictions)
        if base := self._config.base:
            pairs |= Counter(
                (example.label, predicted)
                for example, predicted in zip(
                    self._examples, predict_labels(base, self._examples), strict=True
                )
                if predicted in self._config.inherited_labels
            )
        confusions = [
            Confusion(label, other_label, count / self._totals[label])
            for (label, other_label), count in pairs.items()
            if other_label not in (label, *RESERVED)
            and count >= CONFUSION_THRESHOLD * self._totals[label]
        ]
        return sorted(confusions, key=lambda confusion: -confusion.fraction)

    def find_outliers(self) -> list[Example]:
        """Return the few misclassified examples of labels whose other examples agree."""
        errors = [example for example, predicted in self._predictions if predicted != example.label]
        counts = Counter(example.label for example in errors)
        return [
            example
            for example in errors
            if counts[example.label] <= CONFUSION_THRESHOLD * self._totals[example.label]
        ]
