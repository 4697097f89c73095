"""The frames of any source, upright and unmirrored."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gesture_hri.errors import GestureError
from gesture_hri.sources.bags import Bag
from gesture_hri.sources.encodings import orient_frame
from gesture_hri.sources.inputs import Source, SourceKind
from gesture_hri.sources.pictures import read_picture
from gesture_hri.sources.videos import DEFAULT_FPS, Video


@dataclass(frozen=True)
class ReadOptions:
    """The camera's orientation, its topic in a bag, and the frame rate of an image sequence."""

    mirror: bool = False
    rotate: int = 0
    image_topic: str = "auto"
    fps: float = DEFAULT_FPS


@dataclass(frozen=True)
class FrameLocation:
    """The frame at `index` of a source with `frame_count` frames (0 if unknown)."""

    source: Source
    index: int = 0
    frame_count: int = 1

    @property
    def path(self) -> Path:
        """The file or bag that holds the frame."""
        return self.source.image_paths[self.index] if self.source.image_paths else self.source.path

    @property
    def is_file(self) -> bool:
        """Whether the frame is an image file of its own."""
        return self.source.kind in (SourceKind.IMAGE, SourceKind.SEQUENCE)

    def __str__(self) -> str:
        return str(self.path) if self.is_file else f"{self.path} frame {self.index}"


@dataclass(frozen=True, eq=False)
class Frame:
    """A BGR image at `time` seconds from the start of a source with the nominal rate `fps`."""

    location: FrameLocation
    time: float
    image: np.ndarray
    fps: float = DEFAULT_FPS


class _ImageSequence:
    """Image files, with the interface of `Video` and `Bag`."""

    def __init__(self, paths: tuple[Path, ...], fps: float) -> None:
        self._paths, self.frame_count, self.fps = paths, len(paths), fps

    def read_frames(self) -> Iterator[tuple[float, np.ndarray | GestureError]]:
        for index, path in enumerate(self._paths):
            try:
                yield index / self.fps, read_picture(path)
            except GestureError as error:
                yield index / self.fps, error

    def close(self) -> None:
        """No file stays open."""


def read_frames(source: Source, options: ReadOptions) -> Iterator[Frame | GestureError]:
    """Yield every frame in order. An error is yielded at its position instead of being raised."""
    try:
        with closing(_open_source(source, options)) as reader:
            for index, (time, image) in enumerate(reader.read_frames()):
                if isinstance(image, GestureError):
                    yield image
                    continue
                if not source.upright:
                    image = orient_frame(image, options.mirror, options.rotate)
                location = FrameLocation(source, index, reader.frame_count)
                yield Frame(location, time, image, reader.fps)
    except GestureError as error:
        yield error


def _open_source(source: Source, options: ReadOptions) -> Video | Bag | _ImageSequence:
    if source.kind is SourceKind.VIDEO:
        return Video(source.path)
    if source.kind is SourceKind.BAG:
        return Bag(source.path, options.image_topic)
    return _ImageSequence(source.image_paths or (source.path,), options.fps)
