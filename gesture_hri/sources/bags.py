"""The camera frames of ROS 1 and ROS 2 bags, read without a ROS installation."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path

import numpy as np

from gesture_hri.errors import GestureError
from gesture_hri.extras import require_extra
from gesture_hri.sources.camera_topics import IMAGE_TYPES, select_color_topics
from gesture_hri.sources.directories import list_entries
from gesture_hri.sources.encodings import decode_image_message
from gesture_hri.sources.videos import DEFAULT_FPS

_ROS2_STORAGE_NAME = re.compile(r"(?i)\.(mcap|db3)(\.zstd)?$")
_FPS_SAMPLE_COUNT = 30


def is_bag(path: Path) -> bool:
    """Return whether `path` is a ROS 1 bag, a rosbag2 directory or one of its storage files."""
    if path.is_dir():
        return (path / "metadata.yaml").exists() and bool(_list_storage_files(path))
    return path.suffix.lower() == ".bag" or bool(_ROS2_STORAGE_NAME.search(path.name))


class Bag:
    """One camera of an open bag.

    Attributes:
        frame_count: The number of the camera's messages.
        fps: The mean rate of its first messages.

    Raises:
        GestureError: No storage file is readable, or `topic` does not select one camera.
    """

    def __init__(self, path: Path, topic: str = "auto") -> None:
        require_extra("bags")
        from gesture_hri.sources.bag_storage import open_storage

        self._path = path
        self._storages = []
        # One file of a split bag, typically the last, may be unreadable while the others are not.
        self._errors: list[GestureError] = []
        with ExitStack() as stack:
            for storage_path in _list_storage_files(path) if path.is_dir() else [path]:
                try:
                    with _translate_errors(storage_path):
                        self._storages.append(open_storage(storage_path, stack))
                except GestureError as error:
                    self._errors.append(error)
            if not self._storages:
                raise self._errors[0]
            counts = sum((storage.message_counts for storage in self._storages), Counter())
            # ROS 1 bags may hold names without the leading slash.
            names = {c: _make_absolute(c.topic) for c in counts if c.message_type in IMAGE_TYPES}
            selected = self._select_topic(names.values(), topic)
            self._channels = [channel for channel, name in names.items() if name == selected]
            self.frame_count = sum(counts[channel] for channel in self._channels)
            self.fps = self._measure_fps()
            self._stack = stack.pop_all()

    def read_frames(self) -> Iterator[tuple[float, np.ndarray | GestureError]]:
        """Yield seconds since the first frame, and the BGR image or why it cannot be decoded.

        The time is that of recording, because a camera's own stamps may be zero.

        Raises:
            GestureError: After the last readable frame, if the bag is truncated or corrupt.
        """
        from rosbags.typesys import Stores, get_typestore

        from gesture_hri.sources.bag_storage import decompress_message

        # The image messages never changed, so the bag's own definitions are not needed. Older
        # bags lack them, and those of unrelated topics may be invalid.
        if self._path.is_file() and self._path.suffix.lower() == ".bag":
            deserialize = get_typestore(Stores.ROS1_NOETIC).deserialize_ros1
        else:
            deserialize = get_typestore(Stores.ROS2_JAZZY).deserialize_cdr
        start, read_count = None, 0
        for message_type, nanoseconds, data in self._read_messages():
            start = nanoseconds if start is None else start
            image: np.ndarray | GestureError
            try:
                with _translate_errors(self._path):
                    image = decode_image_message(
                        deserialize(decompress_message(data), message_type)
                    )
            except GestureError as error:
                image = error
            read_count += 1
            yield (nanoseconds - start) / 1e9, image
        if self._errors:
            raise self._errors[0]
        if any(storage.is_truncated for storage in self._storages):
            raise GestureError(f"{self._path}: truncated after {read_count} frames")

    def close(self) -> None:
        """Release the files."""
        self._stack.close()

    def _read_messages(self) -> Iterator[tuple[str, int, bytes]]:
        with _translate_errors(self._path):
            for storage in self._storages:
                for channel, nanoseconds, data in storage.read_messages(self._channels):
                    yield channel.message_type, nanoseconds, data

    def _measure_fps(self) -> float:
        times: list[int] = []
        with suppress(GestureError):  # `read_frames` reports it.
            times.extend(time for _, time, _ in islice(self._read_messages(), _FPS_SAMPLE_COUNT))
        duration = (times[-1] - times[0]) / 1e9 if times else 0.0
        return (len(times) - 1) / duration if duration > 0 else DEFAULT_FPS

    def _select_topic(self, names: Iterable[str], requested: str) -> str:
        topics = sorted(set(names))
        if not topics:
            is_truncated = any(storage.is_truncated for storage in self._storages)
            cause = "is truncated before its first image" if is_truncated else "holds no images"
            raise GestureError(f"{self._path}: the bag {cause}")
        if requested == "auto":
            candidates = select_color_topics(topics)
            cause = "several cameras" if candidates else "no color camera"
        else:
            candidates = [name for name in topics if name == _make_absolute(requested)]
            cause = f"no images on {requested}"
        if len(candidates) != 1:
            raise GestureError(
                f"{self._path}: {cause}; choose one with --image-topic: {', '.join(topics)}"
            )
        return candidates[0]


def _list_storage_files(directory: Path) -> list[Path]:
    paths = [entry for entry in list_entries(directory) if _ROS2_STORAGE_NAME.search(entry.name)]
    # A recorder that died while compressing leaves the original beside a partial copy.
    return [path for path in paths if path.with_suffix("") not in paths]


@contextmanager
def _translate_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except GestureError as error:
        raise GestureError(f"{path}: {error}") from error
    # Corrupt data raises the exception type of whichever parser or decompressor reads it.
    except Exception as error:
        cause = " ".join(str(error).split())
        raise GestureError(f"{path}: not a readable bag ({cause})") from error


def _make_absolute(topic: str) -> str:
    return "/" + topic.lstrip("/")
