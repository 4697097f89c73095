"""Access to the public data sets."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
CLIPS = ("held", "room", "mixed", "signing")
HELD_RATE = 30.0


def list_recordings(clip: str) -> list[Path]:
    """List the videos, or directories of numbered frames, of one kind of clip."""
    return sorted(path for path in (DATA / "clips" / clip).iterdir() if path.name != "LICENSE")


def read_frames(recording: Path) -> Iterator[tuple[float, np.ndarray]]:
    """Yield (seconds, BGR frame). Uses only OpenCV, so it runs in MediaPipe's environment too."""
    if recording.is_dir():
        for path in sorted(recording.iterdir(), key=lambda path: int(path.stem)):
            yield int(path.stem) / HELD_RATE, np.asarray(cv2.imread(str(path)))
        return
    video = cv2.VideoCapture(str(recording))
    rate = video.get(cv2.CAP_PROP_FPS)
    while (frame := video.read()[1]) is not None:
        yield video.get(cv2.CAP_PROP_POS_FRAMES) / rate, frame
