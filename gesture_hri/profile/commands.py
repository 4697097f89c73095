"""The commands that a profile stores, and their precedence in the mapper."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from gesture_hri.errors import GestureError
from gesture_hri.parameters.mapper import Action, MapperParameters, validate_parameters
from gesture_hri.startup.config import GESTURE_PREFIX, get_gesture_label, merge_parameters

# Label -> the keys below gestures.<label>, such as {"rock": {"linear.x": 0.15}}.
type Commands = dict[str, dict[str, Any]]

STOP = {"action": Action.STOP.value}

_SERVICE_NAME = re.compile(r"(~?/)?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)


def flatten_commands(commands: Commands) -> dict[str, Any]:
    """Return `commands` as mapper parameters."""
    return {
        f"{GESTURE_PREFIX}{label}.{key}": value
        for label, command in commands.items()
        for key, value in command.items()
    }


def extract_commands(parameters: Mapping[str, Any]) -> Commands:
    """Return the commands among mapper parameters, without their zero and empty values."""
    commands: Commands = {}
    for name, value in parameters.items():
        if label := get_gesture_label(name):
            command = commands.setdefault(label, {})
            if value:
                command[name.removeprefix(f"{GESTURE_PREFIX}{label}.")] = value
    return {label: command or STOP for label, command in commands.items()}


def validate_commands(commands: Commands) -> Commands:
    """Return `commands` with canonical values; raise GestureError for an invalid key or value."""
    validated = extract_commands(validate_parameters(flatten_commands(commands)))
    for label, command in validated.items():
        if "service" in command and not _SERVICE_NAME.fullmatch(command["service"]):
            raise GestureError(f"gestures.{label}.service is not a ROS name")
    return validated


def merge_profile_commands(
    parameters: Mapping[str, Any], commands: Commands, explicit_labels: Collection[str]
) -> dict[str, Any]:
    """Return the mapper's `parameters` with a profile's `commands` merged in.

    Only gestures.* keys change, so no speed limit or timeout can. A command is skipped if its
    label is in `explicit_labels` or if the mapper rejects it, as it does for the stop label.
    """
    merged = dict(parameters)
    for label, command in commands.items():
        if label not in explicit_labels:
            with suppress(GestureError):
                values = flatten_commands(validate_commands({label: command}))
                candidate = merge_parameters(merged, values)
                MapperParameters.from_parameters(candidate)
                merged = candidate
    return merged
