"""Atomic file writing."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gesture_hri.errors import GestureError


@contextmanager
def write_atomically(path: str | Path) -> Iterator[Path]:
    """Yield a hidden temporary path with the suffix of `path`, then rename it to `path`.

    If the block raises, the temporary file is removed and an existing `path` is unchanged.
    A symbolic link is followed, and a device or pipe such as /dev/stdout is yielded itself.

    Raises:
        GestureError: For any OSError, such as a full disk; the message names `path`.
    """
    try:
        if Path(path).exists() and not Path(path).is_file():
            yield Path(path)
            return
        target = Path(os.path.realpath(path))
        temporary = target.with_name(f".{uuid.uuid4().hex}{Path(path).suffix}")
        temporary.touch()
        try:
            yield temporary
            with temporary.open("rb") as file:
                os.fsync(file.fileno())
            with suppress(OSError):  # `target` is new, or its file system has no modes.
                shutil.copymode(target, temporary)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise GestureError(f"cannot write {path}: {error.strerror or error}") from error
