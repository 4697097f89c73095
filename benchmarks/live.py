"""Recognition in noisy 30 fps streams that are generated from photographs, and in gloves."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks import conditions
from benchmarks.data import DATA, list_recordings, read_frames
from benchmarks.report import BenchmarkRun, print_table
from gesture_hri.pipeline import Pipeline
from gesture_hri.results import Box, Hand
from gesture_hri.simulation.sensor import Sensor
from gesture_hri.vision.hands import skeleton
from gesture_hri.vision.tracking.observation import compute_overlap

FRAME_RATE = 30
LEAD_IN_S = 1.0
PAN_SPEED = 0.15  # Frame widths per second: a robot that turns at about 0.2 rad/s.
PAN_AMPLITUDE = 0.06
FOCAL_LENGTH_PX = 914  # 70 degrees across 1280 pixels.
PALM_LENGTH_M = 0.095
LABELS = {"palm": "palm", "stop": "palm", "fist": "fist", "like": "thumb_up"}
LABELS |= {"dislike": "thumb_down", "one": "point", "peace": "victory"}
_SENSOR = Sensor(sigma=3)

type Renderer = Callable[[float], np.ndarray]
type Stream = Iterator[tuple[float, np.ndarray]]


class Sample(NamedTuple):
    """A photograph, its label, and the main hand detected in it."""

    image: np.ndarray
    label: str
    hand: Hand


def load_samples(
    pipeline: Pipeline, split: str, classes: Sequence[str], count: int | None = None
) -> list[Sample]:
    """Load the first `count` images of HaGRID classes. An undetected hand spans its image."""
    samples = []
    for name in classes:
        for path in sorted((DATA / "hagrid-frames" / split / name).iterdir())[:count]:
            image = np.asarray(cv2.imread(str(path)))
            hand = pipeline.still(image).hand or Hand(0, Box(0, 0, *image.shape[1::-1]))
            samples.append(Sample(image, LABELS.get(name, name), hand))
    return samples


def erase_hand(sample: Sample) -> np.ndarray:
    image = sample.image.copy()
    area = image[conditions.get_padded_slices(sample.hand.box, 0.2)]
    area[:] = cv2.resize(cv2.resize(area, (2, 2)), area.shape[1::-1])
    return image


def paste_person(
    frame: np.ndarray, image: np.ndarray, hand: Hand, distance: float, x: float, y: float
) -> Box:
    """Draw a photograph as seen from `distance` meters, `hand` at `x`, `y`; return its box."""
    palm_length = hand.box.height / 5
    if hand.landmarks is not None:
        palm_length = math.dist(*hand.landmarks[[skeleton.WRIST, skeleton.MIDDLE_KNUCKLE]])
    scale = FOCAL_LENGTH_PX * PALM_LENGTH_M / distance / palm_length
    # The photograph is cropped to about one person's width.
    rows, columns = conditions.get_padded_slices(hand.box, 1.2)
    person = cv2.resize(
        image[rows, columns], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA
    )
    offset = np.subtract((x, y), scale * np.subtract(hand.box.center, (columns.start, rows.start)))
    matrix = np.c_[np.eye(2), offset]
    cv2.warpAffine(person, matrix, frame.shape[1::-1], frame, borderMode=cv2.BORDER_TRANSPARENT)
    width, height = scale * hand.box.width, scale * hand.box.height
    return Box(x - width / 2, y - height / 2, width, height)


def get_pan_shift(timestamp: float, width: int) -> float:
    return PAN_AMPLITUDE * width * math.sin(timestamp * PAN_SPEED / PAN_AMPLITUDE)


def switch_images(before: np.ndarray, after: np.ndarray, switch_time: float = 0) -> Renderer:
    return lambda timestamp: after if timestamp >= switch_time else before


def generate_stream(render: Renderer, duration: float, is_panning: bool = False) -> Stream:
    """Yield `render(timestamp)` with sensor noise, from -LEAD_IN_S to `duration` seconds."""
    for index in range(-round(LEAD_IN_S * FRAME_RATE), round(duration * FRAME_RATE) + 1):
        frame = render(timestamp := index / FRAME_RATE)
        if is_panning:
            shift = get_pan_shift(timestamp, frame.shape[1])
            matrix = np.array([[1, 0, shift], [0, 1, shift / 5]])
            frame = cv2.warpAffine(frame, matrix, frame.shape[1::-1], borderMode=cv2.BORDER_REFLECT)
        yield timestamp, _SENSOR.capture(frame)


def measure_latency(pipeline: Pipeline, sample: Sample, is_panning: bool = False) -> float:
    """Return the seconds from the hand's appearance to its label; infinity if over one."""
    pipeline.reset()
    stream = generate_stream(switch_images(erase_hand(sample), sample.image), 1, is_panning)
    times = (t for t, frame in stream if pipeline.stream(frame, t).label == sample.label and t >= 0)
    return next(times, math.inf)


def report_latency(_: BenchmarkRun, split: str = "test") -> None:
    pipeline, rows = Pipeline(), {}
    samples = load_samples(pipeline, split, list(LABELS), 3)
    cases = {"clean": lambda image, *_: image, **dict(list(conditions.DEGRADATIONS.items())[:3])}
    for name, is_panning in (("clean", True), *((name, False) for name in cases)):
        results = []
        for image, label, hand in samples:
            degraded = cases[name](image, hand.box, np.random.default_rng(0))
            still = pipeline.still(degraded)
            sample = Sample(degraded, label, still.hand or hand)
            latency = measure_latency(pipeline, sample, is_panning)
            results.append([still.label == label, latency <= 0.3, latency <= 1])
        rows[name + ", panning" * is_panning] = np.mean(results, axis=0)
    columns = ("labeled as a still", "live within 0.3 s", "live within 1 s")
    print_table(
        f"{len(samples)} photographs as streams in which the hand appears", columns, rows, ".0%"
    )


@cache
def load_room() -> np.ndarray:
    return cv2.resize(next(read_frames(list_recordings("room")[0]))[1], (1280, 720))


def is_far_operator_found(
    pipeline: Pipeline, people: Sequence[Sample], distance: float, is_panning: bool
) -> bool:
    """Return whether the first of `people` is labeled within 1 s, between two who sway at 2 m."""
    operator, *bystanders = people
    before, after = load_room().copy(), load_room().copy()
    paste_person(before, erase_hand(operator), operator.hand, distance, 650, 300)
    box = paste_person(after, operator.image, operator.hand, distance, 650, 300)

    def render(timestamp: float) -> np.ndarray:
        frame = (after if timestamp >= 0 else before).copy()
        for x, (image, _, hand) in zip((260, 1040), bystanders, strict=True):
            paste_person(frame, image, hand, 2, x + 12 * math.sin(3 * timestamp + x), 400)
        return frame

    pipeline.reset()
    for timestamp, frame in generate_stream(render, 1, is_panning):
        expected = box._replace(left=box.left + is_panning * get_pan_shift(timestamp, 1280))
        for hand in pipeline.stream(frame, timestamp).hands:
            if hand.label == operator.label and compute_overlap(hand.box, expected) > 0.3:
                return True
    return False


def report_far_operator(_: BenchmarkRun, split: str = "test") -> None:
    pipeline, distances = Pipeline(), (3, 4, 6)
    groups = [load_samples(pipeline, split, [name], 12) for name in ("palm", "ok", "call")]
    rows = {
        name: [
            sum(
                is_far_operator_found(pipeline, p, d, is_panning) for p in zip(*groups, strict=True)
            )
            for d in distances
        ]
        for name, is_panning in (("fixed camera", False), ("panning", True))
    }
    title = "Far palms of 12 labeled within 1 s at 720p, beside two nearer bystanders"
    print_table(title, [f"{distance} m" for distance in distances], rows, "d")


def report_crowd(_: BenchmarkRun, split: str = "test") -> None:
    """15 hands are in view from the start; a palm appears after 3 s."""
    pipeline, rows = Pipeline(), {}
    crowd = load_samples(pipeline, split, ["fist", "like", "peace"], 5)
    positions = [(160 + 320 * column, 90 + 180 * row) for row in range(4) for column in range(4)]
    for index, palm in enumerate(load_samples(pipeline, split, ["palm"], 4)):
        before = load_room().copy()
        for sample, position in zip(crowd, positions, strict=False):
            paste_person(before, sample.image, sample.hand, 3, *position)
        after, hand_count, latency = before.copy(), 0, math.inf
        paste_person(after, palm.image, palm.hand, 3, *positions[-1])
        pipeline.reset()
        for timestamp, frame in generate_stream(switch_images(before, after, 2), 4):
            labels = [hand.label for hand in pipeline.stream(frame, timestamp).hands]
            hand_count = max(hand_count, len(labels))
            if timestamp >= 2 and "palm" in labels:
                latency = timestamp - 2
                break
        rows[f"palm {index + 1}"] = [hand_count, latency]
    print_table("A palm that joins 15 hands", ("hands tracked", "labeled after, s"), rows, ".3g")


def report_poster(_: BenchmarkRun, split: str = "test") -> None:
    pipeline, rows = Pipeline(), {}
    for index, poster in enumerate(load_samples(pipeline, split, ["palm"], 3)):
        pipeline.reset()
        stream = generate_stream(switch_images(poster.image, poster.image), 14)
        times = [t + LEAD_IN_S for t, frame in stream if pipeline.stream(frame, t).hands]
        rows[f"poster {index + 1}, 15 s"] = [max(times, default=0), len(times) / FRAME_RATE]
    for path in list_recordings("held")[-2:]:
        # The clip is played forward and backward for a minute.
        clip = [frame for _, frame in read_frames(path)]
        loop = enumerate((clip + clip[::-1]) * (30 * FRAME_RATE // len(clip)))
        pipeline.reset()
        times = [
            i / FRAME_RATE for i, frame in loop if pipeline.stream(frame, i / FRAME_RATE).hands
        ]
        rows[f"clips/held/{path.name}, 60 s"] = [max(times), len(times) / FRAME_RATE]
    print_table("Pictures and live hands", ("last reported at, s", "reported for, s"), rows, ".1f")


def report_appearances(_: BenchmarkRun, split: str = "test") -> None:
    pipeline = Pipeline()
    samples = load_samples(pipeline, split, list(LABELS), 8)
    rows = {}
    for name, alter in conditions.APPEARANCES.items():
        correct_count = sum(
            hand.landmarks is not None and pipeline.still(alter(image, hand)).label == label
            for image, label, hand in samples
        )
        rows[f"gestures labeled, {name}"] = [correct_count / len(samples)]
        live_count = sum(
            hand.landmarks is not None
            and measure_latency(pipeline, Sample(alter(image, hand), label, hand)) <= 1
            for image, label, hand in samples[::2]
        )
        rows[f"live within 1 s, {name}"] = [live_count / len(samples[::2])]
    paths = list((DATA / "views/gloved").glob("*.jpg"))
    count = sum(bool(pipeline.still(np.asarray(cv2.imread(str(path)))).hands) for path in paths)
    rows["a hand found, views/gloved"] = [count / len(paths)]
    print_table("Gloves and artificial light", ("recall",), rows, ".1%")


EXPERIMENTS = (report_latency, report_far_operator, report_crowd, report_poster, report_appearances)
