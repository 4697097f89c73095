"""Check the labels in the mapper's parameters against those of the model."""

import difflib
from collections.abc import Collection
from typing import NamedTuple

from gesture_hri.labels import ARM_LABELS, HAND_LABELS, MOVEMENT_LABELS, RESERVED
from gesture_hri.parameters.mapper import STOP_COMMAND, ZERO_VELOCITY, Action, MapperParameters

# The difflib ratio from which a label is a misspelling of another.
MIN_SIMILARITY = 0.8
_BUNDLED_LABELS = (*HAND_LABELS, *ARM_LABELS, *MOVEMENT_LABELS)


class ModelLabels(NamedTuple):
    """The labels that a model can report, by the kind of gesture."""

    hands: Collection[str]
    arms: Collection[str] = ARM_LABELS
    movements: Collection[str] = MOVEMENT_LABELS

    @property
    def held_labels(self) -> list[str]:
        return [*self.hands, *self.arms]

    @property
    def all_labels(self) -> list[str]:
        return [*self.held_labels, *self.movements]


def get_model_mismatch(parameters: MapperParameters, model: ModelLabels | None) -> str:
    """Return why these parameters must not drive with `model`, or the empty string.

    A stop setting that names no gesture of the model would have no effect, and a misspelled
    mapping would leave the default one active. Without a model, as when another program
    publishes the labels, only near misses of bundled labels in stop settings count.
    """
    known_labels = model.all_labels if model else _BUNDLED_LABELS
    if model and parameters.engage_label not in model.held_labels:
        return (
            f"the model has no {parameters.engage_label!r} gesture to take control with; "
            + _suggest_label(parameters.engage_label, model.hands)
        )
    for name, label, is_stop_setting in _list_label_settings(parameters):
        if label in known_labels or label in RESERVED:
            continue
        # A model may omit a bundled gesture; only a stop gesture that the user chose must exist.
        is_chosen_stop_label = name == "stop_label" and label != MapperParameters.stop_label
        if label in _BUNDLED_LABELS and not is_chosen_stop_label:
            continue
        is_misspelled = bool(_find_nearest_label(label, known_labels, MIN_SIMILARITY))
        if (is_stop_setting or is_misspelled) if model else (is_stop_setting and is_misspelled):
            return f"{name}: there is no gesture {label!r}; {_suggest_label(label, known_labels)}"
    for label in set(model.movements) - set(model.held_labels) if model else ():
        if parameters.get_command(label).velocity != ZERO_VELOCITY:
            return f"gestures.{label}: a movement takes an action or a service, not a velocity"
    return ""


def _list_label_settings(parameters: MapperParameters) -> list[tuple[str, str, bool]]:
    """Return each parameter that names a label, the label, and whether it stops the robot."""
    settings = [("stop_label", parameters.stop_label, True)]
    if parameters.steering:
        settings.append(("steering_label", parameters.steering_label, False))
    return settings + [
        (f"gestures.{label}", label, command == STOP_COMMAND or command.action == Action.RELEASE)
        for label, command in parameters.gestures.items()
    ]


def _find_nearest_label(label: str, labels: Collection[str], cutoff: float) -> str | None:
    by_folded_label = {each.casefold(): each for each in labels}
    matches = difflib.get_close_matches(label.casefold(), by_folded_label, 1, cutoff)
    return by_folded_label[matches[0]] if matches else None


def _suggest_label(label: str, labels: Collection[str]) -> str:
    nearest = _find_nearest_label(label, labels, 0.6)
    return f"did you mean {nearest!r}?" if nearest else f"choose one of {', '.join(labels)}"
