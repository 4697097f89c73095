"""The profile directory and its manifest. Imports neither OpenCV nor the trainer.

Replacing profile.json commits a save or an undo. Model files never change, and the manifest lists
the moves that bring the label directories up to date, so an interrupted commit can be completed.
Users keep these directories: later releases must read format version 1.
"""

import fcntl
import json
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, Self

from gesture_hri.errors import GestureError
from gesture_hri.files import write_atomically
from gesture_hri.format_version import validate_format
from gesture_hri.profile.commands import Commands, validate_commands

MANIFEST_NAME = "profile.json"
FORMAT = "gesture_hri profile"
VERSION = 1
MAX_UNDO_COUNT = 50
# The value of the `profile` parameter that selects no profile.
NO_PROFILE = "none"
# The values of `Revision.base` that are not file names, spelled as --base spells them.
BUNDLED_BASE = "shipped"
NO_BASE = "none"

# A source and a destination, relative to the profile directory.
type Move = tuple[str, str]


@dataclass(frozen=True)
class Revision:
    """One saved state. File names are relative to the profile directory.

    Attributes:
        model: The model file; empty for the bundled model.
        base: The model that the recordings are added to: a file, BUNDLED_BASE or NO_BASE.
        removed: The labels of `base` that are left out.
        commands: The commands that differ from the mapper's defaults.
        summary: What the save changed, for the user.
        moves: How the save changed the recordings; an undo reverses them.
    """

    model: str = ""
    base: str = BUNDLED_BASE
    removed: tuple[str, ...] = ()
    commands: Commands = field(default_factory=dict)
    summary: str = ""
    moves: tuple[Move, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return {
            "model": self.model,
            "base": self.base,
            "removed": self.removed,
            "commands": self.commands,
            "summary": self.summary,
            "moves": self.moves,
        }

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        return cls(
            _validate_relative_path(values["model"]),
            _validate_relative_path(values["base"]),
            tuple(map(str, values["removed"])),
            validate_commands(values["commands"]),
            str(values["summary"]),
            _parse_moves(values["moves"]),
        )


def get_data_directory() -> Path:
    """Return the directory that holds all default profiles."""
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share", "gesture_hri")


def get_default_directory(namespace: str = "") -> Path:
    """Return the profile directory of the nodes in a ROS namespace."""
    if name := namespace.strip("/").replace("/", "."):
        return get_data_directory() / "namespaces" / name
    return get_data_directory() / "recordings"


def get_demo_directory() -> Path:
    """Return the demo's profile directory."""
    return get_data_directory() / "demo"


def _validate_relative_path(name: str) -> str:
    """Return `name`; raise GestureError if it leads out of the profile directory."""
    if (path := PurePosixPath(name)).is_absolute() or ".." in path.parts:
        raise GestureError(f"the path {name!r} leads out of the profile")
    return name


class Profile:
    """A profile directory, which need not exist. Reading never modifies it."""

    def __init__(self, directory: str | Path) -> None:
        self.directory = Path(directory).expanduser().absolute()

    def read_history(self) -> list[Revision]:
        """Return the revisions, oldest first; none if nothing is saved.

        Raises:
            GestureError: The manifest is corrupt or has a later format version.
        """
        return self._read_manifest()[0]

    def read_revision(self) -> Revision:
        """Return the current revision; the default one if nothing is saved."""
        return (self.read_history() or [Revision()])[-1]

    def has_pending_moves(self) -> bool:
        """Return whether a commit was interrupted; `lock` completes it."""
        return bool(self._read_manifest()[1])

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Exclude other writers, and complete an interrupted commit. Creates the directory.

        Raises:
            GestureError: An OSError occurred, also in the body; the message names the directory.
        """
        try:
            self.directory.mkdir(parents=True, exist_ok=True)
            with (self.directory / ".lock").open("w") as file:
                fcntl.flock(file, fcntl.LOCK_EX)
                self._apply_pending_moves()
                yield
        except OSError as error:
            raise GestureError(
                f"cannot save the profile in {self.directory}: {error.strerror or error}"
            ) from error

    def commit(self, revision: Revision) -> None:
        """Make `revision` current. The caller holds the lock and has written its files."""
        history = [*(self.read_history() or [Revision()]), revision]
        self._write_manifest(history[-MAX_UNDO_COUNT - 1 :], revision.moves)
        self._try_pending_moves()

    def undo(self) -> Revision:
        """Restore the previous revision, with its recordings, and return the one undone."""
        with self.lock():
            history = self.read_history()
            if len(history) < 2:
                raise GestureError(f"there is nothing to undo in {self.directory}")
            undone = history.pop()
            self._write_manifest(history, [(end, start) for start, end in reversed(undone.moves)])
            self._try_pending_moves()
        return undone

    def _try_pending_moves(self) -> None:
        """The commit has succeeded either way; the next `lock` retries and reports a failure."""
        with suppress(OSError, GestureError):
            self._apply_pending_moves()

    def _apply_pending_moves(self) -> None:
        history, moves = self._read_manifest()
        for move in moves:
            source, destination = (self.directory / name for name in move)
            if os.path.lexists(source) and not os.path.lexists(destination):
                destination.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(source, destination)
                with suppress(OSError):  # `train` rejects an empty label directory.
                    source.parent.rmdir()
        if moves:
            self._write_manifest(history, ())

    def _read_manifest(self) -> tuple[list[Revision], tuple[Move, ...]]:
        path = self.directory / MANIFEST_NAME
        try:
            manifest = json.loads(path.read_bytes())
            validate_format(manifest, FORMAT, VERSION, "profile")
            history = [Revision.from_json(values) for values in manifest["history"]]
            return history, _parse_moves(manifest["pending_moves"])
        except (FileNotFoundError, NotADirectoryError):
            return [], ()
        except (GestureError, OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise GestureError(f"cannot read the profile {path}: {error}") from error

    def _write_manifest(self, history: Sequence[Revision], moves: Sequence[Move]) -> None:
        with write_atomically(self.directory / MANIFEST_NAME) as path:
            path.write_text(format_manifest(history, moves))


def format_manifest(history: Sequence[Revision], pending_moves: Sequence[Move] = ()) -> str:
    """Return the text of profile.json, in ASCII."""
    revisions = [revision.to_json() for revision in history]
    return json.dumps(
        {
            "format": FORMAT,
            "version": VERSION,
            "history": revisions,
            "pending_moves": pending_moves,
        },
        indent=1,
    )


def _parse_moves(pairs: Sequence[Sequence[str]]) -> tuple[Move, ...]:
    return tuple((_validate_relative_path(a), _validate_relative_path(b)) for a, b in pairs)
