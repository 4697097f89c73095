"""MediaPipe Hands 0.10.21, in an environment of its own, because it needs NumPy 1 and JAX.

The parent calls `run_mediapipe`, which runs this module again under that environment's Python.
MEDIAPIPE_ENVIRONMENT names an existing environment; otherwise one is created on first use.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sized
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from benchmarks.data import list_recordings, read_frames

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = Path(os.environ.get("MEDIAPIPE_ENVIRONMENT") or ROOT / ".venv-mediapipe")
MAX_FRAME_COUNT = 400  # Timed per recording.
# By default MediaPipe looks for two hands. With a limit of one, it searches less.
SETTINGS = {
    "full": {"model_complexity": 1},
    "full, one hand": {"model_complexity": 1, "max_num_hands": 1},
    "lite, one hand": {"model_complexity": 0, "max_num_hands": 1},
}


def run_mediapipe(job: str, **arguments: Any) -> Any:
    """Return the result of one of `JOBS`, run in MediaPipe's environment."""
    python, marker = ENVIRONMENT / "bin" / "python", ENVIRONMENT / "ready"
    if not marker.exists():
        # 3.12 is the last Python for which this release has a wheel.
        subprocess.run(["uv", "venv", "--clear", "--python=3.12", ENVIRONMENT], check=True)
        subprocess.run(["uv", "pip", "install", "-p", python, "mediapipe==0.10.21"], check=True)
        marker.touch()
    command = [str(python), "-m", "benchmarks.peer", job, json.dumps(arguments)]
    process = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if process.returncode:
        raise RuntimeError(f"MediaPipe failed:\n{process.stderr}")
    return json.loads(process.stdout)


def time_frames(
    stream: Iterable[tuple[float, np.ndarray]], detect_hands: Callable[[np.ndarray, float], Sized]
) -> list[tuple[float, float, bool]]:
    """Return each frame's CPU and wall milliseconds, with decoding, and whether it has a hand."""
    rows, cpu, wall = [], time.process_time(), time.perf_counter()
    for timestamp, frame in stream:
        has_hand = len(detect_hands(frame, timestamp)) > 0
        previous_cpu, previous_wall, cpu, wall = cpu, wall, time.process_time(), time.perf_counter()
        rows.append((1000 * (cpu - previous_cpu), 1000 * (wall - previous_wall), has_hand))
    return rows


def time_images(directory: str, detect_hands: Callable[..., Sized]) -> dict[str, float]:
    """Return the mean and median CPU milliseconds per image, and the fraction with any hand."""
    images = ((0.0, np.asarray(cv2.imread(str(path)))) for path in Path(directory).iterdir())
    cpu, _, has_hand = np.transpose(time_frames(images, detect_hands))
    return {"cpu": cpu.mean(), "median_cpu": float(np.median(cpu)), "recall": has_hand.mean()}


def _create_detector(**settings: Any) -> Callable[..., Sized]:
    from mediapipe.python.solutions.hands import Hands

    hands = Hands(**settings)
    hands.process(np.zeros((480, 640, 3), np.uint8))
    return lambda image, *_: (
        hands.process(cv2.cvtColor(image, cv2.COLOR_BGR2RGB)).multi_hand_landmarks or ()
    )


def _time_clip(clip: str, **settings: Any) -> dict[str, float]:
    """Return the mean milliseconds per frame in video mode, and the frames with a hand."""
    rows = [
        row
        for recording in list_recordings(clip)
        for row in time_frames(
            islice(read_frames(recording), MAX_FRAME_COUNT), _create_detector(**settings)
        )
    ]
    cpu, wall, has_hand = np.transpose(rows)
    return {"cpu": cpu.mean(), "wall": wall.mean(), "hand_frame_count": has_hand.sum()}


def _detect_images(directory: str) -> dict[str, float]:
    return time_images(directory, _create_detector(static_image_mode=True))


def _time_people(path: str) -> dict[str, float]:
    """Return the mean CPU milliseconds of Pose full plus Hands full on a .npy array of frames."""
    from mediapipe.python.solutions.pose import Pose

    pose, detect_hands = Pose(model_complexity=1), _create_detector(model_complexity=1)
    pose.process(np.zeros((480, 640, 3), np.uint8))

    def detect_both(frame: np.ndarray, _: float) -> Sized:
        pose.process(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))
        return detect_hands(frame)

    rows = time_frames(((0.0, frame) for frame in np.load(path)), detect_both)
    return {"cpu": np.mean(rows, axis=0)[0]}


JOBS: dict[str, Callable[..., dict[str, float]]] = {
    "time": _time_clip,
    "detect": _detect_images,
    "time_people": _time_people,
}

if __name__ == "__main__":
    cv2.setNumThreads(1)
    print(json.dumps(JOBS[sys.argv[1]](**json.loads(sys.argv[2]))))
