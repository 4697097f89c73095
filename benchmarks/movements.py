"""Movement events on real clips, movements taught from five showings, and their CPU time.

python -m benchmarks.movements
"""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from benchmarks.data import DATA
from gesture_hri.classifiers.registry import CLASSIFIERS
from gesture_hri.features.trajectory import Trajectory
from gesture_hri.labels import MOVEMENT_LABELS
from gesture_hri.recognition.model import Model
from gesture_hri.recognition.movements import classify_movement
from gesture_hri.recognition.segmentation import MovementSegmenter, find_longest_movement
from gesture_hri.recognition.stage import RecognitionStage
from gesture_hri.results import Box, Detections, Hand, Phase
from gesture_hri.sources.frames import Frame, ReadOptions, read_frames
from gesture_hri.sources.inputs import SourceKind, find_sources
from gesture_hri.training.model_file import load_model, load_part, shipped_model
from gesture_hri.training.trainer import train_model
from gesture_hri.vision.detector import Detector

# The actions of UTD-MHAD that a standing person makes with one arm.
KINECT_ACTIONS = (
    *("swipe_left", "swipe_right", "wave", "throw", "draw_x", "circle_cw", "circle_ccw"),
    *("draw_triangle", "knock", "catch"),
)
KINECT_RATE = 30
KINECT_ELBOW, KINECT_HAND = 9, 11  # Of the right arm.
PALM_LENGTH_MM = 90

type Clip = list[Detections]


def track_clips(directory: Path, cpu_times: list[float]) -> Iterator[Clip]:
    """Yield the detections of each clip, and append the CPU time of each frame."""
    detector = Detector()
    for source in find_sources(directory, sequence=True):
        if source.kind is not SourceKind.OTHER:
            detector.reset()
            clip = []
            for frame in read_frames(source, ReadOptions()):
                assert isinstance(frame, Frame)
                start_time = time.process_time()
                clip.append(detector.detect_frame(frame.image, frame.time))
                cpu_times.append(time.process_time() - start_time)
            yield clip


def list_movements(model: Model, clip: Iterable[Detections]) -> list[str]:
    stage = RecognitionStage(model)
    events = [event for detections in clip for event in stage.process_frame(detections).events]
    return [event.label for event in (*events, *stage.end_stream()) if event.phase == Phase.ONCE]


def measure_cpu_time(model: Model, clips: Sequence[Clip]) -> float:
    """Return the seconds that segmenting and classifying take."""
    part, start_time = load_part(model, "movements"), time.process_time()
    for clip in clips:
        segmenter = MovementSegmenter()
        for detections in clip:
            for movement in segmenter.process_frame(detections):
                classify_movement(part, movement.trajectory)
    return time.process_time() - start_time


def report_clips(models: Sequence[Model]) -> None:
    names = [
        f"strangers/clips/{each.name}" for each in sorted((DATA / "strangers/clips").iterdir())
    ]
    for name in (*names, "clips/daily", "clips/room", "clips/signing", "crowds"):
        cpu_times: list[float] = []
        clips = list(track_clips(DATA / name, cpu_times))
        minutes = sum(clip[-1].timestamp for clip in clips if clip) / 60
        added = measure_cpu_time(models[0], clips) / sum(cpu_times)
        print(f"{name}: {len(clips)} clips, {minutes:.1f} min, CPU added {added:.1%}")
        for model in models:
            results = [list_movements(model, clip) for clip in clips]
            counts = Counter(label for labels in results for label in labels)
            summary = f"{sum(map(bool, results))} clips with an event; {dict(counts)}"
            if (label := name.rpartition("/")[2]) in MOVEMENT_LABELS:
                summary = f"{results.count([label])} with exactly the right event; {summary}"
            print(f"  {model.model_config.classifier}: {summary}", flush=True)


def convert_skeletons(joints: np.ndarray) -> Clip:
    """Project the right hand of (frames, 20, 3) Kinect joints, as a flat hand along the forearm."""
    axes = (joints[:, KINECT_HAND] - joints[:, KINECT_ELBOW]).astype(float)
    axes *= PALM_LENGTH_MM / np.linalg.norm(axes, axis=1, keepdims=True)
    reaches = np.array([-0.8, *np.tile([0.2, 0.55, 0.8, 1.0], 5)])
    points = joints[:, KINECT_HAND, None] + reaches[:, None] * axes[:, None]
    landmarks = 525 * points * (-1, -1, 1) / points[:, :1, 2:]
    return [
        Detections((Hand(1, Box(0, 0, 1, 1), each),), timestamp=index / KINECT_RATE)
        for index, each in enumerate(landmarks)
    ]


def report_kinect(models: Sequence[Model]) -> None:
    """Teach each action from five people's first showing, and test on the other three people."""
    showings: dict[tuple[str, int], list[Trajectory | None]] = defaultdict(list)
    with np.load(DATA / "moving/kinect.npz") as archive:
        for key in sorted(archive.files):
            action, name = key.split("/")
            if action in KINECT_ACTIONS:
                trajectory = find_longest_movement(convert_skeletons(archive[key]))
                showings[action, int(name.split("_")[1][1:]) - 1].append(trajectory)
    for model in models:
        outcomes: dict[str, list[bool]] = defaultdict(list)
        for first in range(0, 8, 2):
            people = [(first + offset) % 8 for offset in range(8)]
            examples = {
                action: [each for p in people[:5] for each in showings[action, p][:1] if each]
                for action in KINECT_ACTIONS
            }
            taught = train_model(examples, load_part(model, "movements").model_config)
            for (action, person), trajectories in showings.items():
                outcomes[action] += [
                    bool(each) and classify_movement(taught, each)[0].label == action
                    for each in trajectories
                    if person in people[5:]
                ]
        accuracies = {action: round(np.mean(each).item(), 2) for action, each in outcomes.items()}
        overall = np.mean(np.concatenate(list(outcomes.values())))
        print(f"kinect, {model.model_config.classifier}: {overall:.1%}; {accuracies}", flush=True)


def main() -> None:
    cv2.setNumThreads(1)
    models = [load_model(shipped_model(classifier)) for classifier in CLASSIFIERS]
    report_kinect(models)
    report_clips(models)


if __name__ == "__main__":
    main()
