"""The kinds of gesture that can be taught, and where a model keeps each."""

from collections.abc import Mapping
from enum import StrEnum, auto

from gesture_hri.labels import ARM_LABELS, MOVEMENT_LABELS
from gesture_hri.recognition.model import Model
from gesture_hri.recognition.model_config import ModelConfig


class GestureKind(StrEnum):
    """Except for HAND, a value is a key of `Model.parts`."""

    HAND = auto()
    ARMS = auto()
    MOVEMENTS = auto()


# The last word of a recorded file's name; that of a hand is the front end's name.
TAKE_SUFFIXES = {GestureKind.ARMS: "people", GestureKind.MOVEMENTS: "movement"}

_BUNDLED_PART_LABELS = {GestureKind.ARMS: ARM_LABELS, GestureKind.MOVEMENTS: MOVEMENT_LABELS}


def get_label_kinds(model: Model) -> dict[str, GestureKind]:
    """Return every gesture of `model` and its parts. A hand gesture hides a part's namesake."""
    hand_kinds = dict.fromkeys(model.labels, GestureKind.HAND)
    return hand_kinds | get_part_kinds(model.model_config, model.parts) | hand_kinds


def get_part_kinds(model_config: ModelConfig, parts: Mapping[str, Model]) -> dict[str, GestureKind]:
    """Return the gestures of `parts` and of the other bundled parts; none for image features."""
    return {
        label: kind
        for kind, bundled_labels in _BUNDLED_PART_LABELS.items()
        if not model_config.needs_crops
        for label in (parts[kind].labels if kind in parts else bundled_labels)
    }
