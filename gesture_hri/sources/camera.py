"""A device, video file or stream URL, read so that the caller gets only the newest frame."""

import threading
import time
from collections.abc import Callable, Generator
from contextlib import closing
from pathlib import Path
from typing import Self

import numpy as np

from gesture_hri.errors import GestureError
from gesture_hri.faults import Fault, FaultCode
from gesture_hri.sources.devices import CaptureMode, Device
from gesture_hri.sources.encodings import check_size
from gesture_hri.sources.streams import Stream
from gesture_hri.sources.videos import DEFAULT_FPS, Video

RETRY_INTERVAL_S = 1.0
DEFAULT_MODE = CaptureMode()


class Camera:
    """Reads `source` in a thread. A device or URL is reopened; a file plays once, in real time.

    Args:
        source: A device's number or path, a video file or a URL.
        on_update: Called from that thread for each new frame or fault.
        mode: A device's largest size and preferred rate.
        max_delay: Seconds by which a URL's frames may lag; 0 for any.

    Attributes:
        name: The source without credentials and query, for messages.
        fault: Why no frames arrive, or None.
        ended: Whether a file has played to its end.
        dropped: The number of frames that were replaced before being read.

    Raises:
        GestureError: `source` is none of the above.
    """

    def __init__(
        self,
        source: str | int | Path,
        on_update: Callable[[], None] = lambda: None,
        *,
        mode: CaptureMode = DEFAULT_MODE,
        max_delay: float = 0.5,
    ) -> None:
        self._closed = threading.Event()
        self._reader: Stream | Device | _VideoPlayer
        source = str(source)
        self.name = f"/dev/video{source}" if source.isdecimal() else str(Path(source).expanduser())
        if "://" in source:
            self._reader = Stream(source, max_delay)
            self.name = self._reader.name
        elif Path(self.name).is_file():
            self._reader = _VideoPlayer(Path(self.name), self._closed)
        elif self.name.startswith("/dev/"):
            self._reader = Device(self.name, mode)
        else:
            raise GestureError(f"camera {self.name!r} is not a device, a video file or a URL")
        self.fault: Fault | None = None
        self.ended = False
        self.dropped = 0
        self._on_update = on_update
        self._newest_frame: np.ndarray | None = None
        self._updated = threading.Condition()
        self._thread = threading.Thread(target=self._read_source, name="camera", daemon=True)

    @property
    def fps(self) -> float:
        """The nominal frame rate; valid after the first frame."""
        return self._reader.fps

    def start(self) -> None:
        """Start reading."""
        self._thread.start()

    def read(self, timeout: float = 0.0) -> np.ndarray | None:
        """Return the newest unread BGR frame, or None if none arrives within `timeout` seconds."""
        with self._updated:
            self._updated.wait_for(lambda: self._newest_frame is not None or self.ended, timeout)
            frame, self._newest_frame = self._newest_frame, None
        return frame

    def close(self) -> None:
        """Stop reading and release the device."""
        self._closed.set()
        if self._thread.is_alive():
            self._thread.join(RETRY_INTERVAL_S)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _read_source(self) -> None:
        while not (self.ended or self._closed.is_set()):
            retry_time = time.monotonic() + RETRY_INTERVAL_S
            with closing(self._reader.read_frames()) as items:
                for item in items:
                    if self._closed.is_set():
                        return
                    self._store_item(item)
                    self._on_update()
            with self._updated:
                self.ended = isinstance(self._reader, _VideoPlayer)
                self._updated.notify_all()
            if not self.ended:
                self._closed.wait(retry_time - time.monotonic())

    def _store_item(self, item: np.ndarray | Fault) -> None:
        if isinstance(item, Fault):
            self.fault = item
            return
        try:
            check_size(item.shape[1], item.shape[0])
        except GestureError as error:
            self.fault = Fault(FaultCode.INVALID_FRAME, f"cannot use {self.name}: {error}")
            return
        with self._updated:
            self.dropped += self._newest_frame is not None
            self._newest_frame, self.fault = item, None
            self._updated.notify_all()


class _VideoPlayer:
    """Yields the frames of a file at their own times, until `closed` is set."""

    def __init__(self, path: Path, closed: threading.Event) -> None:
        self.fps = DEFAULT_FPS
        self._path = path
        self._closed = closed

    def read_frames(self) -> Generator[np.ndarray | Fault]:
        start_time, cause = None, f"{self._path} has ended"
        try:
            with closing(Video(self._path)) as video:
                self.fps = video.fps
                for seconds, frame in video.read_frames():
                    start_time = start_time or time.monotonic() - seconds
                    self._closed.wait(start_time + seconds - time.monotonic())
                    yield frame
        except GestureError as error:
            cause = str(error)
        code = FaultCode.END_OF_VIDEO if start_time else FaultCode.NO_CAMERA
        yield Fault(code, f"no camera: {cause}")
