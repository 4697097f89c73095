"""The commands that the console and `teach` offer by name. No speed comes from the page."""

from typing import Any

from gesture_hri.parameters.mapper import DEFAULT_GESTURES, Action
from gesture_hri.profile.commands import Commands, extract_commands
from gesture_hri.training.kinds import GestureKind

_DEFAULTS = extract_commands(DEFAULT_GESTURES)

MEANINGS: dict[str, dict[str, Any]] = {
    "forward": _DEFAULTS["thumb_up"],
    "backward": _DEFAULTS["thumb_down"],
    "turn left": _DEFAULTS["thumb_left"],
    "turn right": _DEFAULTS["thumb_right"],
    "stop": {"action": Action.STOP.value},
    "change gear": {"action": Action.NEXT_GEAR.value},
    "release control": {"action": Action.RELEASE.value},
    "follow": {"action": Action.FOLLOW.value},
}


def list_meanings(kind: GestureKind, can_follow: bool = True) -> list[str]:
    """Return the meanings that a gesture can have; a movement is over too soon for a velocity."""
    return [
        name
        for name, command in MEANINGS.items()
        if "action" in command or kind != GestureKind.MOVEMENTS
        if command.get("action") != Action.FOLLOW or can_follow
    ]


def describe_command(command: dict[str, Any]) -> str:
    """Return a command's name in MEANINGS, or else its keys and values."""
    names = (name for name, each in MEANINGS.items() if each == command)
    return next(names, ", ".join(f"{key} {value}" for key, value in command.items()))


def describe_commands(commands: Commands) -> str:
    """Return, for example, "rock: forward; ok: stop"."""
    return "; ".join(f"{label}: {describe_command(each)}" for label, each in commands.items())
