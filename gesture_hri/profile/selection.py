"""Which model and commands the recognizer's parameters select."""

from dataclasses import dataclass
from enum import StrEnum, auto
from pathlib import Path

from gesture_hri.profile.commands import STOP, Commands
from gesture_hri.profile.store import NO_PROFILE, Profile, Revision, get_default_directory
from gesture_hri.recognition.model import Model
from gesture_hri.recognition.model_config import ModelConfig
from gesture_hri.training.model_file import load_model, shipped_model


class ModelOrigin(StrEnum):
    """Why a model is in use."""

    BUNDLED = auto()
    PROFILE = auto()
    EXPLICIT = auto()
    TRIAL = auto()


@dataclass(frozen=True)
class ModelSelection:
    """A loaded model and the profile's commands for it.

    Attributes:
        profile: The profile directory; empty for none.
    """

    model: Model
    path: Path
    origin: ModelOrigin
    profile: str
    commands: Commands

    def describe(self) -> str:
        """Return a line for the log."""
        notes = {
            ModelOrigin.BUNDLED: "has no saved model",
            ModelOrigin.PROFILE: "is in use",
            ModelOrigin.EXPLICIT: "is overridden by the parameter model or classifier",
            ModelOrigin.TRIAL: "is overridden by the console's unsaved trial model",
        }
        profile = f"Profile {self.profile} {notes[self.origin]}" if self.profile else "No profile"
        return f"{profile}. Using {self.path}: {', '.join(self.model.labels)}"


def select_model(
    model: str, classifier: str, profile: str, namespace: str, trial_model: str = ""
) -> ModelSelection:
    """Load `trial_model`, or else `model`, or else the profile's model, or else a bundled one.

    A model from outside the profile gets only the profile's stop commands, because its labels may
    name other poses. A non-default `classifier` overrides a profile that was trained with another.

    Args:
        model, classifier, profile: The recognizer's parameters.
        namespace: The recognizer's namespace, which selects the default profile.
        trial_model: The path that the console publishes while a lesson is tried.

    Raises:
        GestureError: The model or the profile cannot be read.
    """
    directory, revision = "", Revision()
    if profile != NO_PROFILE:
        stored = Profile(profile or get_default_directory(namespace))
        directory, revision = str(stored.directory), stored.read_revision()

    def load(path: Path, origin: ModelOrigin) -> ModelSelection:
        loaded = load_model(path)
        is_foreign = origin in (ModelOrigin.EXPLICIT, ModelOrigin.TRIAL)
        commands = {
            label: command
            for label, command in revision.commands.items()
            if command == STOP or not is_foreign
        }
        return ModelSelection(loaded, path, origin, directory, commands)

    if trial_model:
        return load(Path(trial_model), ModelOrigin.TRIAL)
    if model:
        return load(Path(model).expanduser().absolute(), ModelOrigin.EXPLICIT)
    if not revision.model:
        origin = ModelOrigin.PROFILE if revision.commands else ModelOrigin.BUNDLED
        return load(shipped_model(classifier), origin)
    selection = load(Path(directory, revision.model), ModelOrigin.PROFILE)
    if classifier in (ModelConfig.classifier, selection.model.model_config.classifier):
        return selection
    return load(shipped_model(classifier), ModelOrigin.EXPLICIT)
