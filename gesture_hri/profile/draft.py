"""Unsaved changes to a profile: what `teach`, the console and an import share."""

import shutil
import tempfile
import uuid
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from gesture_hri.errors import GestureError
from gesture_hri.nodes.support.messages import MappingInfo
from gesture_hri.parameters.mapper import LabelRoles
from gesture_hri.profile.commands import STOP, Commands
from gesture_hri.profile.store import BUNDLED_BASE, NO_BASE, Move, Profile, Revision
from gesture_hri.recognition.model import Model
from gesture_hri.recognition.model_config import ModelConfig
from gesture_hri.sources.directories import list_entries
from gesture_hri.training.cross_validation import predict_labels
from gesture_hri.training.kinds import GestureKind, get_label_kinds
from gesture_hri.training.lesson import Lesson, TrainingResult
from gesture_hri.training.model_file import load_model, load_part, save_model, shipped_model
from gesture_hri.training.recordings import (
    get_next_model_path,
    get_unused_path,
    list_subdirectories,
    normalize_label,
)
from gesture_hri.training.trainer import PROTECTED_LABELS, PoseConflictError

HISTORY_DIRECTORY = ".history"
# Two labels recorded with one pose each lose about half of their samples to the other.
MAX_STOP_CONFUSION = 0.4


class ProfileDraft(ExitStack):
    """A working copy of a profile in a temporary directory. Only `save` changes the profile.

    A saved recording is a symbolic link in the working copy, and a new one is a file.

    Args:
        start: The revision to change; its file names may be absolute.
        model_config: The configuration to train; by default that of the start's model.
        detector_options: As for `Lesson`.

    Attributes:
        lesson: Records into the working copy.
        commands: The commands of `start`, less those that were reset.
        start_model, start_kinds: The model of `start`, and the kind of each of its gestures.
        roles: Which labels stop the robot or take control.
    """

    def __init__(
        self,
        profile: Profile,
        start: Revision,
        model_config: ModelConfig | None = None,
        **detector_options: Any,
    ) -> None:
        super().__init__()
        self.profile = profile
        self.commands: Commands = dict(start.commands)
        self.roles = LabelRoles()
        self._motion_labels: Collection[str] = ()
        self._fixed_labels: Collection[str] = ()
        self._start = start
        self._removed = list(start.removed)
        self._cleared_labels: set[str] = set()
        self._start_path = profile.directory / start.model if start.model else shipped_model()
        self.start_model = load_model(self._start_path)
        self.start_kinds = get_label_kinds(self.start_model)
        model_config = model_config or self.start_model.model_config
        base = None
        if start.base != NO_BASE:
            bundled_path = shipped_model(model_config.classifier)
            base = load_model(
                bundled_path if start.base == BUNDLED_BASE else profile.directory / start.base
            )
        self._history = profile.read_history()
        if profile.has_pending_moves():
            with profile.lock():
                pass
        self.directory = Path(
            self.enter_context(tempfile.TemporaryDirectory(prefix="gesture_hri_"))
        )
        self.lesson = Lesson(
            base, self.directory / "recordings", model_config=model_config, **detector_options
        )
        self._saved_entries = list_recordings(profile.directory)
        for entry in self._saved_entries:
            link = self.lesson.directory / entry
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(profile.directory / entry)

    @property
    def base_labels(self) -> set[str]:
        """The base's gestures, less a movement that a taught hand gesture hides."""
        kinds = self.lesson.base_kinds
        return {
            label for label in kinds if self.start_kinds.get(label, kinds[label]) == kinds[label]
        }

    @property
    def recorded_labels(self) -> set[str]:
        return set(self.lesson.recordings.find_kinds())

    @property
    def has_model_changes(self) -> bool:
        """Whether the recordings or the removed labels differ from those of the start."""
        return bool(
            set(self._removed) != set(self._start.removed)
            or self._cleared_labels.difference(self.base_labels)
            or self.list_new_recordings()
            or self._list_deleted_recordings()
        )

    @property
    def has_saved_model(self) -> bool:
        return self._start_path.parent != shipped_model().parent

    def protect_mapping(self, mapping: MappingInfo) -> None:
        """Take the roles of the labels from a running mapper instead of the defaults."""
        self.roles = LabelRoles(mapping.engage_label, mapping.stop_label)
        self._motion_labels, self._fixed_labels = mapping.motion_labels, mapping.fixed_labels

    def describe_command_lock(self, label: str) -> str:
        """Return why a profile cannot set the command of `label`; empty if it can."""
        if self.roles.is_stop_label(label):
            return "It always stops the robot."
        return "The mapper's parameters set what it does." if label in self._fixed_labels else ""

    def list_new_recordings(self) -> list[Path]:
        """Return the unsaved files, relative to the working copy."""
        directory = self.lesson.directory
        return [each for each in list_recordings(directory) if not (directory / each).is_symlink()]

    def remove_gesture(self, label: str) -> None:
        """Delete a gesture's recordings and leave it out of the base. New ones replace its pose."""
        known = dict.fromkeys([*self.start_kinds, *self.lesson.base_kinds, *self.recorded_labels])
        if label not in known:
            raise GestureError(f"cannot remove {label!r}; the gestures are {', '.join(known)}")
        self._delete_recordings(label)
        if label in self.base_labels and label not in self._removed:
            self._removed.append(label)

    def reset_gesture(self, label: str) -> None:
        """Restore a gesture of the base, with its default command and no recordings."""
        if label not in self.base_labels:
            raise GestureError(f"{label!r} is a taught gesture, which can be removed but not reset")
        self._delete_recordings(label)
        self._removed = [each for each in self._removed if each != label]
        self.commands.pop(label, None)

    def train(self, progress: bool = False) -> TrainingResult:
        """Train on the working copy.

        Raises:
            GestureError: As for `Lesson.train`; also if a new recording shows a protected pose.
        """
        protected = {
            *PROTECTED_LABELS,
            *self._motion_labels,
            self.roles.engage_label,
            self.roles.stop_label,
        }
        protected |= {label for label, command in self.commands.items() if command != STOP}
        keeps_buttons = self.has_saved_model or self.lesson.base
        try:
            result = self.lesson.train(
                [label for label in self._removed if label in self.base_labels],
                protected=protected,
                button_labels=self.start_model.button_labels if keeps_buttons else (),
                progress=progress,
            )
        except PoseConflictError:
            raise
        except GestureError as error:
            raise GestureError(self._translate_paths(str(error))) from error
        self._reject_conflicts(result, protected - self._cleared_labels)
        return replace(result, warnings=list(map(self._translate_paths, result.warnings)))

    def save(
        self, summary: str, model: Model | None = None, commands: Commands | None = None
    ) -> Revision:
        """Commit the working copy as a new revision, completely or not at all.

        Args:
            summary: What has changed, for the user.
            model: The result of `train`; None keeps the start's model.
            commands: New commands. A gesture that is removed or changes its kind loses its old one.

        Raises:
            GestureError: The profile cannot be written, or another program has changed it.
        """
        kinds = get_label_kinds(model or self.start_model)
        commands = {
            label: command
            for label, command in self.commands.items()
            if label in kinds and self.start_kinds.get(label, kinds[label]) == kinds[label]
        } | (commands or {})
        with self._stage_recordings() as (history, moves, rollback):
            model_name = self._start.model
            if self._is_bundled(model):
                model_name = ""
            elif model or Path(model_name).is_absolute():
                path = get_next_model_path(self.profile.directory)
                save_model(model or self.start_model, path)
                rollback.callback(path.unlink)
                model_name = path.name
                # This move does nothing now; an undo reverses it, which archives the file.
                moves.append((f"{history}/{model_name}", model_name))
            base_name = self._start.base
            if Path(base_name).is_absolute():
                base_name = f"base-{Path(history).name}.npz"
                shutil.copyfile(self._start.base, self.profile.directory / base_name)
                rollback.callback((self.profile.directory / base_name).unlink)
                moves.append((f"{history}/{base_name}", base_name))
            removed = tuple(self._removed)
            revision = Revision(model_name, base_name, removed, commands, summary, tuple(moves))
            self.profile.commit(revision)
        return revision

    def save_new_recordings(self) -> None:
        """Add the new files to the profile's directory, and change nothing else."""
        with self.profile.lock():
            self.copy_new_recordings(self.profile.directory)

    def copy_new_recordings(self, directory: Path) -> None:
        """Copy the unsaved files into label directories below `directory`."""
        copy_recordings(self.lesson.directory, self.list_new_recordings(), directory)

    @contextmanager
    def _stage_recordings(self) -> Iterator[tuple[str, list[Move], ExitStack]]:
        """Lock the profile and copy the new files into its history; an error removes them."""
        history = f"{HISTORY_DIRECTORY}/{uuid.uuid4().hex[:12]}"
        with self.profile.lock(), ExitStack() as rollback:
            deleted, added = self._list_deleted_recordings(), self.list_new_recordings()
            present = set(list_recordings(self.profile.directory)).difference(deleted)
            if self.profile.read_history() != self._history or present.intersection(added):
                raise GestureError(
                    f"another program has changed the profile in {self.profile.directory} since "
                    "this lesson started; nothing was saved"
                )
            rollback.callback(shutil.rmtree, self.profile.directory / history, ignore_errors=True)
            self.copy_new_recordings(self.profile.directory / history / "added")
            moves = [(str(entry), f"{history}/deleted/{entry}") for entry in deleted]
            moves += [(f"{history}/added/{entry}", str(entry)) for entry in added]
            try:
                yield history, moves, rollback
            finally:
                if self.profile.read_history() != self._history:
                    rollback.pop_all()  # Committed, even if Ctrl-C followed.

    def _is_bundled(self, model: Model | None) -> bool:
        """Such a profile stores no model, so that it follows the releases' bundled one."""
        if model is None:
            return not self.has_saved_model
        has_changes = self._removed or self.recorded_labels or model.labels != model.button_labels
        return self._start.base == BUNDLED_BASE and not has_changes

    def _list_deleted_recordings(self) -> list[Path]:
        directory = self.lesson.directory
        return [entry for entry in self._saved_entries if not (directory / entry).is_symlink()]

    def _delete_recordings(self, label: str) -> None:
        self._cleared_labels.add(label)
        for directory in list_subdirectories(self.lesson.directory):
            if normalize_label(directory.name) == label:
                shutil.rmtree(directory)

    def _reject_conflicts(self, result: TrainingResult, protected: Collection[str]) -> None:
        """The trainer protects the base's poses; this protects taught and adapted ones."""
        if self.start_model.model_config == self.lesson.model_config:
            protected = set(protected) & self.recorded_labels
            kinds = self.lesson.find_recorded_kinds()
            new_paths = {self.lesson.directory / entry for entry in self.list_new_recordings()}
            examples = [each for each in result.examples if each.location.path in new_paths]
            for (label, _), take in groupby(examples, lambda each: (each.label, each.recording)):
                is_hand = (kind := kinds[label]) == GestureKind.HAND
                model = self.start_model if is_hand else load_part(self.start_model, kind)
                counts = Counter(predict_labels(model, list(take)))
                predicted, count = counts.most_common(1)[0]
                if predicted != label and predicted in protected and 2 * count > counts.total():
                    raise PoseConflictError(label, predicted)
        for label, other_label, fraction in result.confusions:
            labels = sorted((label, other_label), key=self.roles.is_stop_label)
            if fraction >= MAX_STOP_CONFUSION and self.roles.is_stop_label(labels[1]):
                raise PoseConflictError(*labels)

    def _translate_paths(self, text: str) -> str:
        return text.replace(str(self.lesson.directory), str(self.profile.directory))


def copy_recordings(source: Path, entries: Iterable[Path], destination: Path) -> None:
    """Copy entries of `list_recordings(source)`; a name in use gets a new take number."""
    for entry in entries:
        path = get_unused_path(destination / entry)
        path.parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if (source / entry).is_dir() else shutil.copyfile)(source / entry, path)


def list_recordings(directory: Path) -> list[Path]:
    """Return the entries of each label directory, relative to `directory`."""
    entries = (entry for label in list_subdirectories(directory) for entry in list_entries(label))
    return [entry.relative_to(directory) for entry in entries]
