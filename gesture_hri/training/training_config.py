"""What to train: a model from scratch, or a base model with gestures added and removed."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gesture_hri.errors import GestureError
from gesture_hri.labels import UNKNOWN
from gesture_hri.recognition.model import Model, check_label
from gesture_hri.recognition.model_config import ModelConfig
from gesture_hri.training.trainer import PROTECTED_LABELS, train_model


@dataclass(frozen=True)
class TrainingConfig:
    """The arguments of `train_model` other than the examples."""

    model_config: ModelConfig
    base: Model | None = None
    remove: tuple[str, ...] = ()
    protected: Collection[str] = PROTECTED_LABELS
    button_labels: Sequence[str] = ()

    def __post_init__(self) -> None:
        known = self.base.labels if self.base else ()
        for label in self.remove:
            if label not in known:
                hint = f"it has {', '.join(known)}" if known else "name one with --base"
                raise GestureError(f"cannot remove {label!r} from the base model; {hint}")

    @property
    def inherited_labels(self) -> tuple[str, ...]:
        """The gestures that are kept from the base."""
        labels = self.base.labels if self.base else ()
        return tuple(label for label in labels if label not in self.remove)

    def check_labels(self, labels: Iterable[str]) -> None:
        """Raise GestureError for an invalid gesture name, before any image is read."""
        spellings = {label.casefold(): label for label in self.inherited_labels}
        for label in labels:
            if label != UNKNOWN:
                check_label(label)
            # `Palm` beside `palm` would be a second gesture with the same pose.
            if (existing := spellings.setdefault(label.casefold(), label)) != label:
                raise GestureError(
                    f"{label!r} and {existing!r} differ only in case; "
                    f"call it {existing!r} if it is the same gesture, or give it another name"
                )

    def train(self, examples: Mapping[str, Sequence[Any]]) -> Model:
        """Return the model of these samples by label; see `train_model`."""
        return train_model(
            examples,
            self.model_config,
            self.base,
            self.remove,
            protected=self.protected,
            button_labels=self.button_labels,
        )
