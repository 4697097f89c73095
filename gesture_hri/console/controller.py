"""Runs the page's teaching steps one at a time, outside the server's thread.

OpenCV and the trainer are imported on first use, so that an unused console stays small.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gesture_hri.console.robot import Robot
from gesture_hri.errors import GestureError
from gesture_hri.nodes.support.messages import ModelInfo
from gesture_hri.parameters.spec import make_unknown_name_error
from gesture_hri.profile.store import MANIFEST_NAME, Profile
from gesture_hri.startup.config import RECOGNIZER

if TYPE_CHECKING:
    from gesture_hri.console.session import TeachingSession


class TeachingController:
    """At most one session, shared by all viewers. It and its hold outlive a page.

    Args:
        directory: The profile directory; empty selects the recognizer's.
    """

    def __init__(self, robot: Robot, directory: str) -> None:
        self._robot = robot
        self._directory = directory
        self._session: TeachingSession | None = None
        self._notice = ""
        self._overriding_model = ""
        self._executor = ThreadPoolExecutor(1)
        self._futures: list[Future[None]] = []
        self._is_interrupted = threading.Event()
        self._steps: dict[str, Callable[[str], Any]] = {
            "begin": partial(self._begin_session, "hand"),
            "begin-arms": partial(self._begin_session, "arms"),
            "begin-movements": partial(self._begin_session, "movements"),
            "record": lambda _: self._get_session().record_take(self._is_interrupted),
            "interrupt": lambda _: None,
            "delete": lambda name: self._get_session().delete_sample(name),
            "restore": lambda _: self._get_session().restore_sample(),
            "train": lambda _: self._get_session().try_model(),
            "save": lambda meaning: self._apply_save(self._get_session().save_gesture(meaning)),
            "remove": lambda _: self._apply_save(self._get_session().remove_gesture()),
            "reset": lambda _: self._apply_save(self._get_session().reset_gesture()),
            "cancel": lambda _: self._end_session(),
            "undo": self._undo_save,
        }

    def submit_step(self, step: str, argument: str) -> Future[None]:
        """Start a step. Only `cancel` and `interrupt` may queue behind another one."""
        if step not in self._steps:
            raise make_unknown_name_error("step", step, self._steps)
        self._futures = [future for future in self._futures if not future.done()]
        is_interruption = step in ("cancel", "interrupt")
        if len(self._futures) > is_interruption:
            raise GestureError("the previous step is still running")
        if is_interruption:
            self._is_interrupted.set()
        else:
            self._is_interrupted.clear()
        self._futures.append(self._executor.submit(self._steps[step], argument))
        return self._futures[-1]

    def interrupt_recording(self) -> None:
        """End a take early; its samples stay in the session."""
        self._is_interrupted.set()

    def close(self) -> None:
        """Wait for the running step, and cancel the session."""
        self._executor.shutdown()
        self._end_session()

    def get_state(self) -> dict[str, Any]:
        """Return the `lesson` and `profile` objects of the page."""
        session, profile = self._session, self._find_profile()
        return {
            "lesson": session and session.state,
            "profile": profile
            and {
                "directory": str(profile.directory),
                "notice": self._notice,
                "overridingModel": self._overriding_model,
                "undo": _describe_undo(profile.directory, _get_version(profile)),
            },
        }

    def render_card(self, label: str) -> bytes:
        """Return a JPEG of a gesture of the running model."""
        from gesture_hri.console import images

        directory = owner.directory if (owner := self._session or self._find_profile()) else None
        return images.render_card(label, self._get_model().path, directory)

    def render_sample(self, file_name: str) -> bytes:
        """Return a JPEG of one of the session's samples."""
        from gesture_hri.console import images

        return images.render_sample(self._get_session().find_sample(file_name))

    def _get_model(self) -> ModelInfo:
        if self._robot.model is None:
            raise GestureError(f"{RECOGNIZER} is not running")
        return self._robot.model

    def _find_profile(self) -> Profile | None:
        directory = self._directory or (self._robot.model and self._robot.model.profile)
        return Profile(directory) if directory else None

    def _get_profile(self) -> Profile:
        if not Path(path := self._get_model().path).is_file():
            raise GestureError(
                f"the recognizer's model {path} is not on this machine; run the console beside "
                "the recognizer, or restart the nodes if the file was moved"
            )
        if (profile := self._find_profile()) is None:
            raise GestureError("the nodes were started with profile:=none, so nothing can be saved")
        return profile

    def _get_session(self) -> "TeachingSession":
        if self._session is None:
            raise GestureError("no lesson is open; type a name and press Start")
        return self._session

    def _reject_open_session(self) -> None:
        if self._session:
            raise GestureError(
                f"{self._session.label!r} is being taught; press Save or Cancel first"
            )

    def _begin_session(self, kind: str, name: str) -> None:
        from gesture_hri.console.session import TeachingSession

        self._reject_open_session()
        self._session = TeachingSession(
            self._robot, self._get_profile(), self._get_model(), name, kind
        )
        self._notice = ""

    def _apply_save(self, summary: str) -> None:
        session = self._get_session()
        self._overriding_model = self._overriding_model or str(session.explicit_model or "")
        self._load_profile(session.profile, f"Saved: {summary}.")
        self._end_session()

    def _undo_save(self, version: str) -> None:
        """`version` is what the page showed, so that a repeated request undoes nothing more."""
        self._reject_open_session()
        profile = self._get_profile()
        if version != _get_version(profile):
            raise GestureError("the profile has changed meanwhile; check what Undo would undo now")
        self._load_profile(profile, f"Undone: {profile.undo().summary}.")

    def _load_profile(self, profile: Profile, notice: str) -> None:
        try:
            self._robot.load_profile(profile.directory)
        except GestureError as error:
            notice += f" It takes effect at the next start, not now: {error}"
        self._notice = notice

    def _end_session(self) -> None:
        if session := self._session:
            self._session = None
            session.close()


def _get_version(profile: Profile) -> str:
    """Return a string that changes whenever the manifest is replaced."""
    try:
        status = (profile.directory / MANIFEST_NAME).stat()
    except OSError:
        return ""
    return f"{status.st_ino}-{status.st_mtime_ns}"


@lru_cache(1)
def _describe_undo(directory: Path, version: str) -> dict[str, str] | None:
    try:
        history = Profile(directory).read_history()
    except GestureError:  # Start reports it.
        return None
    return {"summary": history[-1].summary, "version": version} if len(history) > 1 else None
