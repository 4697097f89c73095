"""The recordings directory: LABEL/take003_012_learned.jpg is image 12 of a label's third take.

The last word is the front end of a hand's image, or one of TAKE_SUFFIXES. Users keep these
directories, so later releases must read this layout.
"""

import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from gesture_hri.errors import GestureError
from gesture_hri.features.trajectory import Trajectory
from gesture_hri.files import write_atomically
from gesture_hri.recognition.model import check_label
from gesture_hri.sources.directories import is_visible, list_entries
from gesture_hri.sources.pictures import list_images
from gesture_hri.training.kinds import TAKE_SUFFIXES, GestureKind
from gesture_hri.vision.frontends import get_frontend_spec

MOVEMENT_NAME = f"{TAKE_SUFFIXES[GestureKind.MOVEMENTS]}.json"

_TAKE_NAME = re.compile(r"take([0-9]+)_[0-9]+_(learned|silhouette|none|people|movement)")
_MODEL_NAME = re.compile(r"model-([0-9]+)\.npz")
# Invalid in a FAT or NTFS file name; and a dot would split a ROS parameter name.
_INVALID_LABEL_CHARACTERS = re.compile(r'[/\\:*?"<>|.]')


class TakeName(NamedTuple):
    """The fields of a recorded file's name."""

    number: int
    frontend: str


def parse_take_name(path: Path) -> TakeName | None:
    """Return the take of a recorded file, or None for a file from elsewhere."""
    match = _TAKE_NAME.fullmatch(path.stem)
    return TakeName(int(match[1]), match[2]) if match else None


def normalize_label(name: str) -> str:
    """Return `name` in NFC; macOS stores file names decomposed."""
    return unicodedata.normalize("NFC", name.strip())


def validate_label_name(name: str) -> str:
    """Return the label for a typed name; raise GestureError unless it is a plain directory name."""
    label = normalize_label(name)
    check_label(label)
    if _INVALID_LABEL_CHARACTERS.search(label) or not is_visible(label):
        raise GestureError(
            f"{label!r} cannot name a gesture; use letters, digits, spaces, '_' and '-'"
        )
    return label


def list_subdirectories(directory: Path) -> list[Path]:
    """Return the label directories; none if `directory` does not exist."""
    entries = list_entries(directory) if directory.is_dir() else []
    return [entry for entry in entries if entry.is_dir()]


def find_model_files(directory: Path) -> dict[int, Path]:
    """Return the model-NNN.npz files by number, in ascending order."""
    matches = ((_MODEL_NAME.fullmatch(path.name), path) for path in directory.glob("model-*"))
    return dict(sorted((int(match[1]), path) for match, path in matches if match))


def get_next_model_path(directory: Path) -> Path:
    """Return an unused model-NNN.npz path that sorts after every existing one."""
    return directory / f"model-{1 + max(find_model_files(directory), default=0):03}.npz"


def get_next_take_number(label_directory: Path) -> int:
    takes = map(parse_take_name, label_directory.glob("take*"))
    return 1 + max((take.number for take in takes if take), default=0)


def get_unused_path(path: Path) -> Path:
    """Return the path of a recorded file, with a new take number if the file exists."""
    if not path.exists():
        return path
    number = get_next_take_number(path.parent)
    return path.with_name(f"take{number:03}_{path.name.split('_', 1)[-1]}")


class Recordings:
    """The samples in `directory` that suit one front end."""

    def __init__(self, directory: Path, frontend: str) -> None:
        self.directory = directory
        self._frontend = frontend

    def list_samples(self) -> dict[str, list[Path]]:
        """Return the image and movement files of each label that has any."""
        samples: dict[str, list[Path]] = {}
        for directory in list_subdirectories(self.directory):
            for path in (*list_images(directory), *sorted(directory.glob(f"*_{MOVEMENT_NAME}"))):
                take = parse_take_name(path)
                if take is None or take.frontend in (self._frontend, *TAKE_SUFFIXES.values()):
                    samples.setdefault(normalize_label(directory.name), []).append(path)
        return samples

    def find_kinds(self) -> dict[str, GestureKind | None]:
        """Return the kind of each label directory that has files; None if no take tells it."""
        kinds_by_suffix = {suffix: kind for kind, suffix in TAKE_SUFFIXES.items()}
        kinds: dict[str, GestureKind | None] = {}
        for directory in list_subdirectories(self.directory):
            if entries := list_entries(directory):
                take = next(filter(None, map(parse_take_name, entries)), None)
                kind = kinds_by_suffix.get(take.frontend, GestureKind.HAND) if take else None
                kinds[normalize_label(directory.name)] = kind
        return kinds

    def find_sample(self, label: str, file_name: str) -> Path:
        """Return a listed file. No path is built from the arguments, so none can lead outside."""
        for path in self.list_samples().get(label, ()):
            if path.name == file_name:
                return path
        raise GestureError(f"there is no sample {file_name!r} of {label!r}")

    def save_image(
        self, label: str, kind: GestureKind, take_number: int, index: int, image: np.ndarray
    ) -> Path:
        """Write one image atomically, and return its path."""
        suffix = ".png" if get_frontend_spec(self._frontend).has_background else ".jpg"
        name = f"{TAKE_SUFFIXES.get(kind, self._frontend)}{suffix}"
        return self._write_file(
            label, take_number, index, name, cv2.imencode(suffix, image)[1].tobytes()
        )

    def save_movement(self, label: str, take_number: int, index: int, movement: Trajectory) -> Path:
        """Write one showing of a movement atomically, and return its path."""
        return self._write_file(
            label, take_number, index, MOVEMENT_NAME, movement.to_json().encode()
        )

    def _write_file(self, label: str, take_number: int, index: int, name: str, data: bytes) -> Path:
        path = self.directory / label / f"take{take_number:03}_{index:03}_{name}"
        if path.exists():
            raise GestureError(f"another program is recording {label!r} into {self.directory}")
        path.parent.mkdir(parents=True, exist_ok=True)
        with write_atomically(path) as temporary_path:
            temporary_path.write_bytes(data)
        return path


def read_movement(path: Path) -> Trajectory:
    """Return a recorded showing; raise GestureError if the file is damaged."""
    try:
        return Trajectory.from_json(path.read_bytes())
    except GestureError as error:
        raise GestureError(f"{path}: {error}") from error
