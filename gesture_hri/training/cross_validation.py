"""Test each example on a model that was trained on no frame of its recording."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

from gesture_hri.labels import NONE, RESERVED
from gesture_hri.recognition.model import Model
from gesture_hri.training.dataset import Example, group_samples_by_label

type Trainer = Callable[[Mapping[str, Sequence[Any]]], Model]
type Predictor = Callable[[Model, Sequence[Example]], list[str]]

DEFAULT_FOLD_COUNT = 5


def assign_folds(
    examples: Sequence[Example],
    fold_count: int = DEFAULT_FOLD_COUNT,
    unit: Callable[[Example], Hashable] = lambda example: example.recording,
) -> list[int | None]:
    """Return the fold that tests each example; None for a gesture's only `unit`.

    A label's units are assigned in contiguous runs, because images with consecutive names are
    often consecutive frames.
    """
    unit_indices: dict[str, dict[Hashable, int]] = {}
    for example in examples:
        indices = unit_indices.setdefault(example.label, {})
        indices.setdefault(unit(example), len(indices))

    def get_fold(example: Example) -> int | None:
        indices = unit_indices[example.label]
        if len(indices) == 1 and example.label not in RESERVED:
            return None
        return indices[unit(example)] * min(fold_count, len(indices)) // len(indices)

    return [get_fold(example) for example in examples]


def predict_labels(model: Model, examples: Sequence[Example]) -> list[str]:
    """Return the model's label for each example; `none` for one without a sample."""
    samples = [example.sample for example in examples if example.sample is not None]
    predictions = iter(model.classify_samples(samples))
    return [NONE if example.sample is None else next(predictions).label for example in examples]


def cross_validate(
    examples: Sequence[Example],
    folds: Sequence[int | None],
    train: Trainer,
    predict: Predictor = predict_labels,
) -> list[tuple[Example, str]]:
    """Return each example that has a fold, with the label predicted from the other folds."""
    predicted: dict[Example, str] = {}
    for held_out in sorted({fold for fold in folds if fold is not None}):
        tested = [e for e, fold in zip(examples, folds, strict=True) if fold == held_out]
        others = [e for e, fold in zip(examples, folds, strict=True) if fold != held_out]
        model = train(group_samples_by_label(e for e in others if e.label != NONE))
        predicted.update(zip(tested, predict(model, tested), strict=True))
    return [(example, predicted[example]) for example in examples if example in predicted]
