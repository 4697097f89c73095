"""gesture-hri profile: show, undo, export or import the saved gestures and their commands."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from gesture_hri.cli import options
from gesture_hri.errors import GestureError
from gesture_hri.parameters.mapper import DEFAULT_GESTURES, LabelRoles
from gesture_hri.profile.archive import export_profile, open_import
from gesture_hri.profile.commands import STOP, Commands, extract_commands
from gesture_hri.profile.meanings import describe_command
from gesture_hri.profile.selection import select_model
from gesture_hri.profile.store import Profile, get_default_directory
from gesture_hri.recognition.model import Model
from gesture_hri.recognition.model_config import ModelConfig
from gesture_hri.training.kinds import GestureKind, get_label_kinds

RESTART_ADVICE = "Running nodes keep their model and commands until they restart"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action", nargs="?", default="show", choices=("show", "undo", "export", "import")
    )
    parser.add_argument(
        "file", nargs="?", type=options.parse_user_path, metavar="FILE", help="to export or import"
    )
    location = parser.add_mutually_exclusive_group()
    location.add_argument(
        "--recordings", type=options.parse_user_path, metavar="DIR", help="the profile directory"
    )
    location.add_argument("--namespace", default="", help="take this robot's default directory")
    parser.add_argument("--overwrite", action="store_true", help="export: replace FILE")
    parser.add_argument("--yes", action="store_true", help="import: accept the commands it shows")


def run(arguments: argparse.Namespace) -> int:
    if bool(arguments.file) != (arguments.action in ("export", "import")):
        raise GestureError(f"{arguments.action} takes {'no' if arguments.file else 'a'} FILE")
    profile = Profile(arguments.recordings or get_default_directory(arguments.namespace))
    match arguments.action:
        case "show":
            _show_profile(profile)
        case "undo":
            options.print_lines(f"Undone: {profile.undo().summary}", RESTART_ADVICE)
        case "export":
            options.check_output(arguments.file, arguments.overwrite)
            export_profile(profile, arguments.file)
            options.print_lines(f"Wrote {arguments.file}, which includes the recorded images")
        case "import":
            _import_profile(profile, arguments.file, arguments.yes)
    return 0


def _show_profile(profile: Profile) -> None:
    selection = select_model("", ModelConfig.classifier, str(profile.directory), "")
    options.print_lines(f"Profile {profile.directory}", f"Model {selection.path}")
    options.print_lines(*_format_table(selection.model, selection.commands))
    if len(history := profile.read_history()) > 1:
        options.print_lines(f"Last save: {history[-1].summary}")


def _import_profile(profile: Profile, path: Path, is_confirmed: bool) -> None:
    with open_import(profile, path) as draft:
        options.print_lines(
            f"{path} would replace the profile {profile.directory} with:",
            *_format_table(draft.start_model, draft.commands),
        )
        if not is_confirmed:
            print(
                "Let these gestures command the robot? [y/N] ", end="", file=sys.stderr, flush=True
            )
            if sys.stdin.readline().strip().lower() not in ("y", "yes"):
                raise GestureError("not confirmed; nothing was imported")
        draft.save(f"imported {path.name}")
    options.print_lines("Imported; `gesture-hri profile undo` reverts it", RESTART_ADVICE)


def _format_table(model: Model, commands: Commands) -> Iterator[str]:
    """Yield each gesture with its command under the mapper's default parameters."""
    commands = extract_commands(DEFAULT_GESTURES) | commands
    kinds = get_label_kinds(model)
    width = max(map(len, kinds))
    for label, kind in kinds.items():
        is_engage_label = LabelRoles().is_stop_label(label)
        is_ignored = kind == GestureKind.MOVEMENTS and label not in commands
        command = "nothing" if is_ignored else describe_command(commands.get(label, STOP))
        suffix = "; hold to take control" if is_engage_label else ""
        yield f"  {kind:<9}  {label:<{width}}  {command}{suffix}"
