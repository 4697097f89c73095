"""Score a model's predictions. A missed detection counts against recall like any other error."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from gesture_hri.labels import NONE, UNKNOWN
from gesture_hri.training.dataset import Example


class Ratio(NamedTuple):
    """A count and the total that it is part of."""

    numerator: int
    total: int

    @property
    def rate(self) -> float | None:
        """The fraction, or None if nothing was tested."""
        return self.numerator / self.total if self.total else None

    def __str__(self) -> str:
        if not self.total:
            return "not measured"
        return f"{self.rate:.1%} ({self.numerator} of {self.total})"


class Evaluation:
    """Predicted against true labels. A label that is not among `gestures` should be rejected."""

    def __init__(self, results: Sequence[tuple[Example, str]], gestures: Iterable[str]) -> None:
        self.gestures = tuple(gestures)
        self.confusion = Counter((example.label, predicted) for example, predicted in results)
        self.totals = Counter(example.label for example, _ in results)
        self.positive_labels = [label for label in self.gestures if label in self.totals]
        self.negative_labels = [label for label in self.totals if label not in self.gestures]
        self.misclassifications = [(e, p) for e, p in results if self.is_error(e.label, p)]

    @property
    def columns(self) -> list[str]:
        """Every predicted or expected label, in the order of the rows."""
        untested = {predicted for _, predicted in self.confusion} - set(self.positive_labels)
        return [*self.positive_labels, *(g for g in self.gestures if g in untested), UNKNOWN, NONE]

    def is_error(self, label: str, predicted: str) -> bool:
        return predicted != label if label in self.gestures else predicted in self.gestures

    def compute_recall(self, *labels: str) -> Ratio:
        """Return the correctly labeled frames of these gestures; of all, if none is given."""
        selected = labels or self.positive_labels
        correct = sum(self.confusion[label, label] for label in selected)
        return Ratio(correct, self._count_frames(selected))

    def compute_false_accepts(self, *labels: str) -> Ratio:
        """Return the frames of these other poses, or of all, that were labeled as a gesture."""
        selected = labels or self.negative_labels
        accepted = sum(self.confusion[label, each] for label in selected for each in self.gestures)
        return Ratio(accepted, self._count_frames(selected))

    def to_json(self) -> dict[str, Any]:
        """Return all figures as plain data."""
        return {
            "recall": self.compute_recall().rate,
            "false_accepts": self.compute_false_accepts().rate,
            "recall_by_class": {
                label: self.compute_recall(label).rate for label in self.positive_labels
            },
            "false_accepts_by_class": {
                label: self.compute_false_accepts(label).rate for label in self.negative_labels
            },
            "confusion": {
                label: {predicted: self.confusion[label, predicted] for predicted in self.columns}
                for label in self.totals
            },
            "mistakes": [
                {
                    "source": str(example.location.path),
                    "frame": example.location.index,
                    "label": example.label,
                    "answer": predicted,
                }
                for example, predicted in self.misclassifications
            ],
        }

    def to_table(self) -> list[str]:
        """Return the figures as lines of text."""
        recalls = {label: self.compute_recall(label) for label in self.positive_labels}
        accepts = {label: self.compute_false_accepts(label) for label in self.negative_labels}
        hint = "" if accepts else f"; put other poses in a directory named {UNKNOWN}"
        return [
            *self._format_section(("Gesture", "Recall"), recalls),
            *self._format_section(("Other pose", "Accepted"), accepts),
            f"Recall: {self.compute_recall()}",
            f"False accepts: {self.compute_false_accepts()}{hint}",
        ]

    def _format_section(self, heading: tuple[str, str], ratios: dict[str, Ratio]) -> list[str]:
        width = max(map(len, [*self.totals, "Other pose"]))
        rows = [(*heading, "Misclassified as")]
        for label, ratio in ratios.items():
            errors = (
                f"{predicted} {count}"
                for (expected, predicted), count in self.confusion.most_common()
                if expected == label and self.is_error(label, predicted)
            )
            rows.append((label, str(ratio), ", ".join(errors)))
        return [*(f"{a:<{width}}  {b:<24}  {c}".rstrip() for a, b, c in rows), ""] if ratios else []

    def _count_frames(self, labels: Iterable[str]) -> int:
        return sum(self.totals[label] for label in labels)
