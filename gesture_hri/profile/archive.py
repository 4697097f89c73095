"""A profile as one ZIP file: its current revision, model, base and recordings."""

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from gesture_hri.errors import GestureError
from gesture_hri.files import write_atomically
from gesture_hri.profile.draft import ProfileDraft, copy_recordings, list_recordings
from gesture_hri.profile.migration import read_start_revision
from gesture_hri.profile.store import (
    BUNDLED_BASE,
    MANIFEST_NAME,
    NO_BASE,
    Profile,
    Revision,
    format_manifest,
)

MAX_UNPACKED_BYTES = 2**30
MAX_FILE_COUNT = 50_000


def export_profile(profile: Profile, path: Path) -> None:
    """Write the current revision to `path`, without the undo history.

    Raises:
        GestureError: Nothing is saved, or the profile is over the limits of an import.
    """
    revision = replace(read_start_revision(profile), moves=())
    if revision == Revision():
        raise GestureError(f"nothing is saved in {profile.directory}")
    files = {}
    for key in ("model", "base"):
        if (name := getattr(revision, key)) not in ("", BUNDLED_BASE, NO_BASE):
            files[f"{key}.npz"] = profile.directory / name
            revision = replace(revision, **{key: f"{key}.npz"})  # type: ignore[arg-type]
    with profile.lock():
        for entry in (profile.directory / each for each in list_recordings(profile.directory)):
            for file in entry.rglob("*") if entry.is_dir() else [entry]:
                files[str(file.relative_to(profile.directory))] = file
    _validate_sizes([file.stat().st_size for file in files.values()], profile.directory)
    with (
        write_atomically(path) as temporary_path,
        zipfile.ZipFile(temporary_path, "w", strict_timestamps=False) as archive,
    ):
        archive.writestr(MANIFEST_NAME, format_manifest([revision]))
        for name, file in files.items():
            archive.write(file, name)


@contextmanager
def open_import(profile: Profile, path: Path) -> Iterator[ProfileDraft]:
    """Yield a draft in which the exported profile at `path` replaces all of `profile`.

    Raises:
        GestureError: The file is no valid export, or is over MAX_UNPACKED_BYTES or MAX_FILE_COUNT.
    """
    with tempfile.TemporaryDirectory(prefix="gesture_hri_") as directory:
        source = Profile(directory)
        try:
            with zipfile.ZipFile(path) as archive:
                _validate_sizes([member.file_size for member in archive.infolist()], path)
                archive.getinfo(MANIFEST_NAME)
                archive.extractall(directory)  # It strips absolute paths and "..".
            revision = source.read_revision()
            names = {
                key: str(source.directory / name)
                for key in ("model", "base")
                if (name := getattr(revision, key)) not in ("", BUNDLED_BASE, NO_BASE)
            }
            draft = ProfileDraft(profile, replace(revision, **names))  # type: ignore[arg-type]
        except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError) as error:
            raise GestureError(f"{path} is damaged, or not an exported profile") from error
        except GestureError as error:
            raise GestureError(str(error).replace(directory, str(path))) from error
        with draft:
            shutil.rmtree(draft.lesson.directory, ignore_errors=True)
            entries = list_recordings(source.directory)
            copy_recordings(source.directory, entries, draft.lesson.directory)
            yield draft


def _validate_sizes(sizes: list[int], path: Path) -> None:
    if len(sizes) > MAX_FILE_COUNT or sum(sizes) > MAX_UNPACKED_BYTES:
        raise GestureError(
            f"{path} has {len(sizes)} files of {sum(sizes) >> 20} MiB; an exported profile has at "
            f"most {MAX_FILE_COUNT} files and {MAX_UNPACKED_BYTES >> 20} MiB"
        )
