"""Reading and writing video files."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import cv2
import numpy as np

from gesture_hri.errors import GestureError
from gesture_hri.files import write_atomically
from gesture_hri.sources.containers import read_container_info

VIDEO_SUFFIXES = frozenset(
    ".mp4 .m4v .mov .mkv .webm .avi .mpg .mpeg .mts .ts .wmv .ogv .3gp .flv".split()  # noqa: SIM905
)
OUTPUT_SUFFIXES = (".mp4", ".mov", ".mkv", ".avi")
DEFAULT_FPS = 30.0

# OpenCV reports a corrupt frame as it reports the end of the file.
_MAX_CONSECUTIVE_FAILURES = 100
# OpenCV crashes on a path that is not UTF-8, and FFmpeg interprets ":" and "%" in one.
_DESCRIPTOR_PATH = "/proc/self/fd/{}"


def is_video(path: Path) -> bool:
    """Return whether the suffix of `path`, in either case, is a video's."""
    return path.suffix.lower() in VIDEO_SUFFIXES


def get_capture_fps(capture: cv2.VideoCapture) -> float:
    """Return the nominal frame rate of `capture`, or DEFAULT_FPS if it has no plausible one."""
    fps = capture.get(cv2.CAP_PROP_FPS)
    return fps if 0 < fps < 1000 else DEFAULT_FPS


class Video:
    """An open video file.

    Attributes:
        frame_count: The container's figure, which may be an estimate; 0 if it has none.
        fps: The nominal frame rate.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            with path.open("rb") as file:
                self._container = read_container_info(file)
                self._capture = cv2.VideoCapture(
                    _DESCRIPTOR_PATH.format(file.fileno()), cv2.CAP_FFMPEG
                )
        except OSError as error:
            raise GestureError(f"{path}: {error.strerror}") from error
        if not self._capture.isOpened():
            raise GestureError(f"{path}: not a readable video")
        # OpenCV would take a mirroring display matrix for a rotation.
        self._capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 0)
        self.frame_count = max(0, int(self._capture.get(cv2.CAP_PROP_FRAME_COUNT)))
        self.fps = get_capture_fps(self._capture)

    def read_frames(self) -> Iterator[tuple[float, np.ndarray]]:
        """Yield seconds and the BGR image, oriented as a player displays it.

        Raises:
            GestureError: After the last frame, if the file is truncated or frames were corrupt.
        """
        time, read_count, failure_count, corrupt_count = -1 / self.fps, 0, 0, 0
        while failure_count < _MAX_CONSECUTIVE_FAILURES:
            image = self._capture.read()[1]
            if image is None:
                failure_count += 1
                continue
            stamp = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            time = stamp if stamp > time else time + 1 / self.fps
            read_count += 1
            corrupt_count, failure_count = corrupt_count + failure_count, 0
            yield time, _apply_display_matrix(image, self._container.display_matrix)
        if not read_count:
            raise GestureError(f"{self._path}: no frame of the video can be decoded")
        if self._container.is_truncated:
            total = f" of {self.frame_count}" if self.frame_count > read_count else ""
            raise GestureError(f"{self._path}: truncated after {read_count}{total} frames")
        if corrupt_count:
            raise GestureError(f"{self._path}: skipped {corrupt_count} corrupt frames")

    def close(self) -> None:
        """Release the file."""
        self._capture.release()


@contextmanager
def open_video_writer(path: str | Path, fps: float) -> Iterator[Callable[[np.ndarray], None]]:
    """Yield a function that appends a BGR image to an MPEG-4 video at `path`.

    The first image sets the size; images of other sizes are letterboxed. The file appears when
    the block ends, also on KeyboardInterrupt.

    Raises:
        GestureError: The suffix is not one of OUTPUT_SUFFIXES, or the file cannot be written.
    """
    if Path(path).suffix.lower() not in OUTPUT_SUFFIXES:
        raise GestureError(f"{path}: the suffix must be one of {', '.join(OUTPUT_SUFFIXES)}")
    writer, size, frame_count, interrupt = cv2.VideoWriter(), (0, 0), 0, None

    def write_frame(image: np.ndarray) -> None:
        nonlocal size, frame_count
        if not frame_count:
            size = image.shape[1], image.shape[0]
            name = f"{_DESCRIPTOR_PATH.format(directory)}/{temporary.name}"
            if not writer.open(name, cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*"mp4v"), fps, size):
                raise OSError(f"cannot encode {size[0]}x{size[1]} at {fps:g} fps")
        writer.write(_letterbox_image(image, size))
        frame_count += 1

    with write_atomically(path) as temporary:
        with ExitStack() as stack:
            directory = os.open(temporary.parent, os.O_PATH)
            stack.callback(os.close, directory)
            stack.callback(writer.release)
            try:
                yield write_frame
            except KeyboardInterrupt as error:
                if not frame_count:
                    raise
                interrupt = error
        if not frame_count:
            raise OSError("there is no frame to write")
        # OpenCV ignores write errors; the container is finalized only if there was none.
        if _get_declared_frame_count(temporary) < frame_count - 1:
            raise OSError("the video is incomplete; is the disk full?")
    if interrupt:
        raise interrupt


def _get_declared_frame_count(path: Path) -> int:
    try:
        with closing(Video(path)) as video:
            return video.frame_count
    except GestureError:
        return -1


def _letterbox_image(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    image_size = np.array(image.shape[1::-1])
    if tuple(image_size) == size:
        return image
    scale = min(size / image_size)
    offset = (size - scale * image_size) / 2
    return cv2.warpAffine(image, np.column_stack([scale * np.eye(2), offset]), size)


def _apply_display_matrix(image: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Apply the nearest of the eight orientations."""
    if abs(matrix[0, 1]) > abs(matrix[0, 0]):
        image, matrix = cv2.transpose(image), matrix[::-1]
    if matrix[0, 0] < 0:
        image = cv2.flip(image, 1)
    return cv2.flip(image, 0) if matrix[1, 1] < 0 else image
