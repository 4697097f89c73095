"""The revision that a lesson starts from, also where no manifest describes the model.

Release 0.1 wrote no manifest, only model-NNN.npz and, from the console, model-NNN.yaml.
"""

from dataclasses import replace
from pathlib import Path

from gesture_hri.nodes.support.messages import ModelInfo
from gesture_hri.parameters.mapper import DEFAULT_GESTURES
from gesture_hri.profile.commands import Commands, extract_commands, validate_commands
from gesture_hri.profile.selection import ModelOrigin
from gesture_hri.profile.store import BUNDLED_BASE, NO_BASE, Profile, Revision
from gesture_hri.startup.config import MAPPER, read_config
from gesture_hri.training.model_file import load_model, shipped_model
from gesture_hri.training.recordings import find_model_files, list_subdirectories, normalize_label


def read_start_revision(profile: Profile, running: ModelInfo | None = None) -> Revision:
    """Return the saved revision, or else one inferred from the model-NNN files.

    Args:
        running: The recognizer's model. An explicit one is added to in place of the profile's.
    """
    revision = profile.read_revision()
    if revision == Revision() and (paths := list(find_model_files(profile.directory).values())):
        revision = replace(_infer_revision(profile, paths[-1]), commands=_read_commands(paths))
    if running is None or (path := Path(running.path)) == profile.directory / revision.model:
        return revision
    if running.origin == ModelOrigin.EXPLICIT:
        return replace(_infer_revision(profile, path), commands=revision.commands)
    if not revision.model:
        classifier = load_model(path).model_config.classifier
        return replace(revision, model=str(shipped_model(classifier)))
    return revision


def _infer_revision(profile: Profile, path: Path) -> Revision:
    """A model is its own base, unless the profile's recordings reproduce it."""
    model = load_model(path)
    bundled_path = shipped_model(model.model_config.classifier)
    if path == bundled_path:
        return Revision(str(path))
    if path.parent == profile.directory:
        bundled = load_model(bundled_path)
        recorded = {normalize_label(each.name) for each in list_subdirectories(profile.directory)}
        inherited = set(model.labels) - recorded
        if model.parts:  # Only a manifest tells which of them the recordings reproduce.
            return Revision(path.name, path.name)
        if not inherited:
            return Revision(path.name, NO_BASE)
        if model.model_config == bundled.model_config and inherited <= set(bundled.labels):
            removed = tuple(label for label in bundled.labels if label not in model.labels)
            return Revision(path.name, BUNDLED_BASE, removed)
    return Revision(str(path), str(path))


def _read_commands(model_paths: list[Path]) -> Commands:
    """Merge the model-NNN.yaml files; each lists what differed from the defaults at its save."""
    default_labels = extract_commands(DEFAULT_GESTURES).keys()
    commands: Commands = {}
    for path in (model_path.with_suffix(".yaml") for model_path in model_paths):
        if path.is_file():
            # A later file omits a default label that was changed back, and any other label whose
            # command a restart had lost.
            commands = {key: value for key, value in commands.items() if key not in default_labels}
            commands |= validate_commands(extract_commands(read_config(path)[MAPPER]))
    return commands
