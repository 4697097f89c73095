"""gesture-hri info: what a model file contains, and what its gestures do."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from gesture_hri.cli import options
from gesture_hri.control.label_check import ModelLabels, get_model_mismatch
from gesture_hri.control.reasons import describe_commands
from gesture_hri.parameters.mapper import DEFAULT_GESTURES, MapperParameters
from gesture_hri.profile.commands import merge_profile_commands
from gesture_hri.profile.store import Profile
from gesture_hri.recognition.model import Model
from gesture_hri.training.model_file import read_model_file, shipped_model

HAGRID_TERMS = (
    "contains data adapted from HaGRID, under its variant of CC BY-SA 4.0 (attribution and "
    "share-alike), and from custom-gesture-dataset (MIT); NOTICE has the credits"
)
PART_TERMS = "contains data adapted from the sets that NOTICE credits for the bundled {} model"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=f"a model file, or {options.BUNDLED_BASE}")


def run(arguments: argparse.Namespace) -> int:
    is_bundled = arguments.model == options.BUNDLED_BASE
    path = shipped_model() if is_bundled else options.parse_user_path(arguments.model)
    options.print_lines(*describe_model_file(path))
    return 0


def describe_model_file(path: Path) -> Iterator[str]:
    """Yield the report; commands are those of the profile that uses the file, if any."""
    model, version = read_model_file(path)
    config = model.model_config
    revision = Profile(path.parent).read_revision()
    commands = revision.commands if revision.model == path.name else {}
    parameters = MapperParameters.from_parameters(
        merge_profile_commands(DEFAULT_GESTURES, commands, ())
    )
    cell_size = f", cell size {config.cell_size}" if config.needs_crops else ""
    yield f"File:        {path}"
    yield f"Format:      version {version}"
    yield f"Front end:   {config.frontend}"
    yield f"Features:    {config.features}{cell_size}"
    yield f"Classifier:  {config.classifier}"
    yield f"License:     {'no third-party data' if config.needs_crops else HAGRID_TERMS}"
    yield ""
    yield f"Gestures, with {'the profile' if commands else 'the default'} commands:"
    yield from _describe_gestures(model, parameters, has_buttons=True)
    for name, part in model.parts.items():
        yield ""
        yield f"Part {name} ({PART_TERMS.format(name)}):"
        yield from _describe_gestures(part, parameters, has_buttons=False)
    part_labels = {name: part.labels for name, part in model.parts.items()}
    if mismatch := get_model_mismatch(parameters, ModelLabels(model.labels, **part_labels)):
        yield ""
        yield f"With these commands it cannot drive: {mismatch}"


def _describe_gestures(
    model: Model, parameters: MapperParameters, has_buttons: bool
) -> Iterator[str]:
    commands = describe_commands(parameters)
    width = max(map(len, model.labels))
    for label in model.labels:
        button = f"button {model.button_labels.index(label):<3} " if has_buttons else ""
        engages = "; held, takes control" if label == parameters.engage_label else ""
        yield f"  {label:<{width}}  {button}{commands.get(label, 'stop')}{engages}"
