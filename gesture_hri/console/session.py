"""Teaching one gesture, from its name to the saved profile, while the robot is held still."""

import threading
import uuid
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from gesture_hri.console.robot import Robot
from gesture_hri.errors import GestureError
from gesture_hri.nodes.support.messages import ModelInfo
from gesture_hri.profile.commands import Commands
from gesture_hri.profile.draft import ProfileDraft
from gesture_hri.profile.meanings import MEANINGS, describe_commands, list_meanings
from gesture_hri.profile.migration import read_start_revision
from gesture_hri.profile.selection import ModelOrigin
from gesture_hri.profile.store import Profile
from gesture_hri.recognition.model import Model
from gesture_hri.startup.config import MAPPER, PREPROCESSOR
from gesture_hri.training.kinds import GestureKind
from gesture_hri.training.model_file import save_model
from gesture_hri.training.recorder import Progress, RecordingPhase
from gesture_hri.training.recordings import get_unused_path, validate_label_name
from gesture_hri.training.trainer import PoseConflictError

HOLD_REASON = "a gesture is being taught in the console"
UNCHANGED = "unchanged"


class TeachingSession:
    """Each step runs to its end in the caller's thread; any other thread may read `state`.

    Attributes:
        explicit_model: The running model, if a parameter selects it instead of the profile's.
        state: The page's `lesson` object.
    """

    def __init__(
        self, robot: Robot, profile: Profile, running: ModelInfo, name: str, kind: str
    ) -> None:
        self.label = validate_label_name(name)
        self.profile = profile
        is_explicit = running.origin == ModelOrigin.EXPLICIT
        self.explicit_model = Path(running.path) if is_explicit else None
        self._robot = robot
        self._running = running
        self._model: Model | None = None
        self._deleted_samples: list[tuple[Path, Path]] = []
        camera = robot.get_parameters(PREPROCESSOR)
        with ExitStack() as stack:
            self._draft = stack.enter_context(
                ProfileDraft(
                    profile,
                    read_start_revision(profile, running),
                    networks_dir=camera["networks_dir"] or None,
                    region=tuple(camera["region"]),
                    threshold=camera["threshold"],
                )
            )
            self._kind = self._draft.lesson.resolve_kind(self.label, GestureKind(kind))
            if self._kind == GestureKind.ARMS and not camera["people"]:
                raise GestureError("to teach an arm pose, start the nodes with people:=true")
            can_follow = camera["people"] and not robot.get_parameters(MAPPER)["camera_fixed"]
            self._meanings = list_meanings(self._kind, can_follow)
            if mapping := robot.mapping:
                self._draft.protect_mapping(mapping)
            self.state: dict[str, Any] = {"label": self.label, "kind": self._kind}
            self._publish_samples()
            stack.pop_all()
        robot.set_hold(HOLD_REASON)

    @property
    def directory(self) -> Path:
        """The working copy of the recordings."""
        return self._draft.lesson.directory

    def find_sample(self, file_name: str) -> Path:
        return self._draft.lesson.recordings.find_sample(self.label, file_name)

    def record_take(self, is_interrupted: threading.Event) -> None:
        """Count down and record until the take is done or `is_interrupted` is set."""
        self._update_state(activity="starting", warnings=[])
        warnings = []
        try:
            recorder = self._draft.lesson.record(self.label, self._kind)
            with closing(self._robot.open_camera()) as camera:
                for progress in recorder.record_source(camera):
                    if progress.phase == RecordingPhase.DONE:
                        warnings = [progress.notice] if progress.notice else []
                    elif is_interrupted.is_set():
                        break
                    else:
                        self._update_state(activity=progress.phase, progress=_to_json(progress))
        finally:
            self._publish_samples(warnings)

    def delete_sample(self, file_name: str) -> None:
        """Take a sample out of the working copy."""
        path = self.find_sample(file_name)
        self._deleted_samples.append((path, path.rename(self._draft.directory / uuid.uuid4().hex)))
        self._publish_samples()

    def restore_sample(self) -> None:
        """Undo the last `delete_sample`."""
        if self._deleted_samples:
            path, hidden_path = self._deleted_samples.pop()
            path.parent.mkdir(exist_ok=True)
            hidden_path.rename(get_unused_path(path))  # A later take may have reused its number.
            self._publish_samples()

    def try_model(self) -> None:
        """Train, and have the recognizer use the result until the session ends."""
        if not self.state["canSave"]:
            raise GestureError(f"{self.label!r} has no recording; press Record first")
        model = self._train_model()
        path = self._draft.directory / f"trial-{uuid.uuid4().hex}.npz"
        save_model(model, path)
        self._robot.set_trial_model(path)
        self._update_state(isTrained=True)

    def save_gesture(self, meaning: str) -> str:
        """Train if necessary, save with one of the offered meanings, and return a summary."""
        if meaning not in self.state["meanings"]:
            raise GestureError(f"{self.label!r} cannot be saved with the meaning {meaning!r}")
        if not self.state["canSave"]:
            raise GestureError(f"{self.label!r} has no recording; press Record first")
        if not self.state["samples"] and self._is_emptied():
            return self.remove_gesture()
        summary = f"{'changed' if self._is_known() else 'taught'} {self.label}"
        if meaning == UNCHANGED:
            return self._save_draft(summary)
        return self._save_draft(f"{summary} ({meaning})", {self.label: MEANINGS[meaning]})

    def remove_gesture(self) -> str:
        """Save the profile without this gesture, and return a summary."""
        if not self.state["canRemove"]:
            raise GestureError(f"{self.label!r} cannot be removed. {self.state['lock']}")
        self._draft.remove_gesture(self.label)
        self._publish_samples()
        return self._save_draft(f"removed {self.label}")

    def reset_gesture(self) -> str:
        """Save the profile with the original pose and command, and return a summary."""
        self._draft.reset_gesture(self.label)
        self._publish_samples()
        return self._save_draft(f"reset {self.label}")

    def close(self) -> None:
        """Discard what is unsaved, end the trial and release the robot."""
        self._robot.set_trial_model(None)
        self._robot.set_hold(None)
        self._draft.close()

    def _save_draft(self, summary: str, commands: Commands | None = None) -> str:
        draft = self._draft
        needs_training = (
            draft.has_model_changes
            or (self.state["samples"] and not self._is_known())
            or (self.explicit_model and draft.recorded_labels)
        )
        model = self._model or (self._train_model() if needs_training else None)
        draft.save(summary, model, commands)
        return summary

    def _train_model(self) -> Model:
        self._update_state(activity="training", warnings=[])
        try:
            result = self._draft.train()
        except PoseConflictError as error:
            remedy = "Delete those samples and record another pose, or press Cancel"
            if error.label != self.label:
                remedy = f"Press Cancel, start {error.label!r} and press Remove or Reset"
            raise GestureError(
                f"the samples of {error.label!r} show the pose of {error.other_label!r}, which "
                f"controls the robot. {remedy}"
            ) from error
        finally:
            self._update_state(activity=None)
        self._model = result.model
        self._update_state(warnings=[*map(str, result.confusions), *result.warnings])
        return result.model

    def _is_known(self) -> bool:
        return self._draft.start_kinds.get(self.label) == self._kind

    def _is_emptied(self) -> bool:
        """Whether a taught gesture has lost its last recording."""
        draft = self._draft
        is_taught = self.label not in draft.base_labels
        return is_taught and draft.has_model_changes and self.label not in draft.recorded_labels

    def _list_side_effects(self) -> list[str]:
        """Describe what a save would bring back from earlier recordings and parameter files."""
        draft, running = self._draft, self._running
        labels = {*draft.lesson.recordings.list_samples(), *draft.start_kinds}
        new_labels = sorted(
            labels - {self.label, *running.labels, *running.arm_labels, *running.movement_labels}
        )
        commands = {
            label: command
            for label, command in draft.commands.items()
            if label in labels and running.commands.get(label) != command
        }
        effects = [f"Saving also adds the recorded {', '.join(new_labels)}."] if new_labels else []
        return effects + ([f"Saving also sets {describe_commands(commands)}."] if commands else [])

    def _publish_samples(self, warnings: Sequence[str] = ()) -> None:
        """Invalidate the trained model, and update all of `state` that depends on the samples."""
        self._model = None
        draft = self._draft
        samples = [path.name for path in draft.lesson.recordings.list_samples().get(self.label, [])]
        is_known = self._is_known()
        is_saved = is_known or (self.profile.directory / self.label).is_dir()
        lock = draft.describe_command_lock(self.label)
        self._update_state(
            samples=samples,
            activity=None,
            progress=None,
            warnings=list(warnings),
            sideEffects=self._list_side_effects(),
            meanings=[UNCHANGED] if lock else [UNCHANGED, *self._meanings],
            lock=lock,
            isTrained=False,
            canSave=bool(samples) or is_known,
            canRestore=bool(self._deleted_samples),
            canRemove=is_saved and not lock,
            canReset=draft.lesson.base_kinds.get(self.label) == self._kind,
        )

    def _update_state(self, **changes: Any) -> None:
        self.state = self.state | changes


def _to_json(progress: Progress) -> dict[str, Any]:
    return {
        "countdown": progress.countdown,
        "fraction": progress.fraction,
        "sampleCount": progress.sample_count,
        "notice": progress.notice,
    }
