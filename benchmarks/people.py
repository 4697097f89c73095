"""People and arm gestures: accuracy, reach, latency, CPU time and identity in crowds."""

import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from benchmarks import peer
from benchmarks import people_scenes as scenes
from benchmarks.command import run_parts
from benchmarks.data import DATA
from benchmarks.people_crowds import (
    drive_robot,
    report_accidents,
    report_operators,
    report_range_error,
)
from benchmarks.report import BenchmarkRun, print_table
from gesture_hri.classifiers.registry import CLASSIFIERS
from gesture_hri.labels import UNKNOWN
from gesture_hri.pipeline import Pipeline
from gesture_hri.recognition.model import Model
from gesture_hri.results import Person
from gesture_hri.simulation.sensor import Sensor
from gesture_hri.training.model_file import get_bundled_part_path, load_model
from gesture_hri.training.trainer import train_model

TRAIN, TEST = DATA / "bodies" / "train", DATA / "bodies" / "test"
FAR_STATURES_PX = (80, 110, 140, 180)
LIVE_STATURES_PX = {"near": 400, "far": 90}
FRAME_RATE = 30
PAN_SPEED_PX_S = 150  # About 10 degrees per second.
LATENCY_TIMEOUT_S = 3
IDLE_CLASS = "video_pause"
# Each bystander's x and stature in pixels.
BYSTANDERS = ((170, 260), (400, 150), (1120, 330))


@cache
def load_arm_model(classifier: str = "l12") -> Model:
    return load_model(get_bundled_part_path("arms", classifier))


@cache
def detect_people(path: Path) -> tuple[Person, ...]:
    return scenes.get_detector().detect_image(np.asarray(cv2.imread(str(path))))


def score_images(
    model: Model, paths: Sequence[Path], people: Sequence[Sequence[Person]]
) -> list[float]:
    """Return in % the largest person's recall and wrong gestures, and anybody's false accepts."""
    is_correct, is_wrong, is_accepted = [], [], []
    for path, found in zip(paths, people, strict=True):
        labels = [prediction.label for prediction in model.classify_samples(found)] or [UNKNOWN]
        if (expected := scenes.LABELS[path.parent.name]) == UNKNOWN:
            is_accepted.append(set(labels) != {UNKNOWN})
        else:
            is_correct.append(labels[0] == expected)
            is_wrong.append(labels[0] not in (expected, UNKNOWN))
    return [100 * float(np.mean(values)) for values in (is_correct, is_wrong, is_accepted)]


def report_accuracy(run: BenchmarkRun) -> None:
    """Each test image as it is, and scaled to one of FAR_STATURES_PX in turn."""
    paths, rng = scenes.list_images(TEST)[:: 6 if run.quick else 1], np.random.default_rng(0)
    near, far = [detect_people(path) for path in paths], []
    for index, path in enumerate(paths):
        stature = FAR_STATURES_PX[index % len(FAR_STATURES_PX)]
        frame = scenes.create_far_frame(scenes.load_subject(path), stature, rng)
        far.append(scenes.get_detector().detect_image(frame))
    rows = {}
    for name in CLASSIFIERS:
        rows[f"{name}, original"] = score_images(load_arm_model(name), paths, near)
        rows[f"{name}, 80 to 180 px"] = score_images(load_arm_model(name), paths, far)
    for index, stature in enumerate(FAR_STATURES_PX):
        subset = slice(index, None, len(FAR_STATURES_PX))
        rows[f"l12, {stature} px"] = score_images(load_arm_model(), paths[subset], far[subset])
    columns = ("recall", "wrong gesture", "other poses accepted")
    print_table(f"Arm gestures on bodies/test ({len(paths)} images), %", columns, rows, ".1f")


def report_teaching(run: BenchmarkRun) -> None:
    """Each pose that the bundled model rejects, taught from five training images."""
    paths, rows = scenes.list_images(TEST), {}
    people = [detect_people(path)[0] for path in paths]
    for classifier in CLASSIFIERS:
        for name in ("photo", "follow"):
            examples = [detect_people(path)[0] for path in scenes.list_images(TRAIN, [name])[:5]]
            model = train_model({name: examples}, base=load_arm_model(classifier))
            is_accepted = np.array([each.label == name for each in model.classify_samples(people)])
            is_shown = np.array([path.parent.name == name for path in paths])
            rates = is_accepted[is_shown].mean(), is_accepted[~is_shown].mean()
            rows[f"{classifier}, {name}"] = [100 * rate for rate in rates]
    print_table(
        "An arm pose taught from five images, %", ("recall", "others accepted"), rows, ".1f"
    )


def render_stream(
    operator: Iterable[scenes.Cutout | None], bystanders: Sequence[tuple[scenes.Cutout, int]]
) -> Iterator[tuple[float, np.ndarray]]:
    """Yield one frame per operator cutout, while the camera pans and the bystanders sway."""
    background, sensor = scenes.create_background(2 * scenes.WIDTH), Sensor()
    for index, cutout in enumerate(operator):
        timestamp = index / FRAME_RATE
        pan = round(PAN_SPEED_PX_S * (1 - abs(timestamp % 2 - 1)))
        frame = background[:, pan : pan + scenes.WIDTH].copy()
        for bystander, x in bystanders:
            bystander.draw(frame, x - pan + 60 + 25 * np.sin(2 * timestamp + x), 400)
        if cutout:
            cutout.draw(frame, 820 - pan, 400)
        yield timestamp, sensor.capture(frame)


def create_bystanders(directory: Path) -> list[tuple[scenes.Cutout, int]]:
    paths = scenes.list_images(directory, ["photo", IDLE_CLASS])[::5]
    return [
        (scenes.create_cutout(scenes.load_subject(path), stature), x)
        for path, (x, stature) in zip(paths, BYSTANDERS, strict=False)
    ]


def find_idle_cutout(path: Path, stature: int) -> scenes.Cutout:
    """Return the person with the arms down whose clothes are most like those in `path`."""
    color = scenes.create_cutout(scenes.load_subject(path), stature).mean_color
    paths = scenes.list_images(path.parents[1], [IDLE_CLASS])
    cutouts = [scenes.create_cutout(scenes.load_subject(each), stature) for each in paths]
    return min(cutouts, key=lambda cutout: np.linalg.norm(cutout.mean_color - color))


def measure_latency(
    pipeline: Pipeline, stream: Iterable[tuple[float, np.ndarray]], label: str, start_index: int
) -> float:
    """Return the seconds from frame `start_index` to the end of the first frame with `label`."""
    pipeline.reset()
    for index, (timestamp, frame) in enumerate(stream):
        labels = [person.label for person in pipeline.stream(frame, timestamp).people]
        if label in labels and index >= start_index:
            return (index - start_index + 1) / FRAME_RATE
    return np.inf


def report_latency(run: BenchmarkRun) -> None:
    """The pose replaces the idle person, or nobody, at a time that differs in each trial."""
    classes = [name for name, label in scenes.LABELS.items() if label != UNKNOWN]
    paths = [
        p for name in classes for p in scenes.list_images(TEST, [name])[: run.get_repeat_count(2)]
    ]
    pipeline, rows = Pipeline(people=True), {}
    for situation, bystanders, is_present in (
        ("alone", [], True),
        ("three bystanders", create_bystanders(TEST), True),
        ("appears with the arms raised", [], False),
    ):
        for name, stature in LIVE_STATURES_PX.items():
            latencies = []
            for start_index, path in enumerate(paths, FRAME_RATE):
                idle = find_idle_cutout(path, stature) if is_present else None
                raised = scenes.create_cutout(scenes.load_subject(path), stature)
                cutouts = [idle] * start_index + [raised] * LATENCY_TIMEOUT_S * FRAME_RATE
                stream, label = render_stream(cutouts, bystanders), scenes.LABELS[path.parent.name]
                latencies.append(measure_latency(pipeline, stream, label, start_index))
            quantiles = np.quantile(latencies, (0.5, 0.9, 1), method="nearest")
            rows[f"{name} ({stature} px), {situation}"] = quantiles.tolist()
    title = f"From raising the arms to the label, camera panning ({len(paths)} trials each), s"
    print_table(title, ("median", "90th percentile", "maximum"), rows, ".2f")


def report_cpu_time(run: BenchmarkRun) -> None:
    """An operator takes and keeps control with both arms raised, among three bystanders."""
    operator = scenes.create_cutout(scenes.load_subject(scenes.list_images(TEST)[0]), 360)
    stream = list(render_stream([operator] * 6 * FRAME_RATE, create_bystanders(TEST)))
    pipeline, rounds = Pipeline(people=True), []
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "frames.npy"
        np.save(path, [frame for _, frame in stream])
        for _ in range(run.get_repeat_count(3)):
            start = time.process_time()
            steps = list(drive_robot(pipeline, stream))
            cpu_ms = 1000 * (time.process_time() - start) / len(stream)
            peer_ms = peer.run_mediapipe("time_people", path=str(path))["cpu"]
            people_count = np.mean([len(step.result.people) for step in steps])
            engaged = 100 * np.mean([step.state.has_operator for step in steps])
            rounds.append([cpu_ms, peer_ms, cpu_ms / peer_ms, people_count, engaged])
    columns = ("ours, ms", "Pose full + Hands full, ms", "ratio", "people found", "engaged, %")
    rows = {"one operator, three bystanders": np.median(rounds, axis=0).tolist()}
    print_table("CPU time per 1280x720 frame, camera panning", columns, rows, ".2f")


PARTS = {
    "accuracy": [report_accuracy, report_teaching],
    "latency": [report_latency],
    "cpu": [report_cpu_time],
    "crowds": [report_accidents, report_range_error, report_operators],
}

if __name__ == "__main__":
    cv2.setNumThreads(1)
    run_parts("people", PARTS)
