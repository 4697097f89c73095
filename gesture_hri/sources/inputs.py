"""Discovery of the images, videos and bags at a path."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from gesture_hri.errors import GestureError
from gesture_hri.sources.bags import is_bag
from gesture_hri.sources.directories import list_entries
from gesture_hri.sources.pictures import is_image
from gesture_hri.sources.videos import is_video


class SourceKind(Enum):
    """The type of a source; sequences, videos and bags are tracked as streams."""

    IMAGE = "picture"
    SEQUENCE = "sequence"
    VIDEO = "video"
    BAG = "bag"
    OTHER = "other"


@dataclass(frozen=True)
class Source:
    """A file or bag, or the `image_paths` of a directory taken as the frames of one video.

    Attributes:
        upright: Whether `mirror` and `rotate` have already been applied.
    """

    path: Path
    kind: SourceKind
    image_paths: tuple[Path, ...] = field(default=(), compare=False)
    upright: bool = False


def find_sources(path: Path, *, sequence: bool = False) -> list[Source]:
    """Return the sources at or below `path`, in natural order; files of other kinds are `OTHER`."""
    if not path.exists():
        raise GestureError(f"{path}: no such file or directory")
    return list(_walk_path(path, sequence, frozenset()))


def _walk_path(path: Path, sequence: bool, parents: frozenset[Path]) -> Iterator[Source]:
    if is_bag(path):
        yield Source(path, SourceKind.BAG)
    elif not path.is_dir():
        kind = (
            SourceKind.IMAGE
            if is_image(path)
            else SourceKind.VIDEO
            if is_video(path)
            else SourceKind.OTHER
        )
        # Opening a pipe or a device would block.
        yield Source(path, kind if path.is_file() else SourceKind.OTHER)
    elif (directory := path.resolve()) not in parents:  # A symbolic link may form a cycle.
        entries = list_entries(path)
        frames = {e: None for e in entries if sequence and is_image(e) and e.is_file()}
        if frames:
            yield Source(path, SourceKind.SEQUENCE, tuple(frames))
        for entry in entries:
            if entry not in frames:
                yield from _walk_path(entry, sequence, parents | {directory})
