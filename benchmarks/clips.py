"""Tracking coverage, false hands and unwanted motion on real video."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from benchmarks.conditions import get_padded_slices
from benchmarks.data import DATA, list_recordings, read_frames
from benchmarks.report import BenchmarkRun, print_table
from gesture_hri.control.state import State
from gesture_hri.control.teleop import TeleopController
from gesture_hri.parameters.mapper import MapperParameters
from gesture_hri.pipeline import Pipeline
from gesture_hri.results import Box, FrameResult
from gesture_hri.startup.config import MAPPER, get_default_parameters
from gesture_hri.vision.tracking.observation import compute_overlap


def process_recording(
    pipeline: Pipeline, recording: Path
) -> Iterator[tuple[float, np.ndarray, FrameResult]]:
    pipeline.reset()
    for timestamp, frame in read_frames(recording):
        yield timestamp, frame, pipeline.stream(frame, timestamp)


def measure_coverage(pipeline: Pipeline, paths: Iterable[Path]) -> list[float]:
    """Compare the stream with a full search of every second frame, on that search's main hand.

    Returns:
        The number of frames in which the full search finds a hand, and the percentages of those in
        which it is tracked, has its recording's most frequent id, and has the same label.
    """
    total = tracked_count = same_id_count = same_label_count = 0
    for path in paths:
        ids = Counter[int]()
        for _, frame, result in islice(process_recording(pipeline, path), 0, None, 2):
            for expected in pipeline.still(frame).hands[:1]:
                matches = [h for h in result.hands if compute_overlap(h.box, expected.box) > 0.5]
                ids.update(hand.id for hand in matches[:1])
                same_label_count += any(hand.label == expected.label for hand in matches)
                total += 1
        tracked_count += ids.total()
        same_id_count += max(ids.values(), default=0)
    return [total, *(100 * n / total for n in (tracked_count, same_id_count, same_label_count))]


def report_coverage(_: BenchmarkRun) -> None:
    groups = {
        "clips/mixed": list_recordings("mixed"),
        "swipes of strangers/clips": sorted((DATA / "strangers/clips").glob("swipe_*/*.mp4")),
    }
    pipeline = Pipeline()
    rows = {name: measure_coverage(pipeline, paths) for name, paths in groups.items()}
    columns = ("frames with a hand", "tracked, %", "under one id per clip, %", "same label, %")
    print_table("The stream against a full search of every second frame", columns, rows, ".1f")


def find_false_hands(pipeline: Pipeline, recording: Path) -> list[tuple[bool, bool]]:
    """Return for each frame whether it has a hand, and whether one is away from every person.

    People are the annotated boxes if there are any, else what differs from the median frame.
    """
    people, annotations = defaultdict(list), recording.with_suffix(".csv")
    if annotations.exists():
        for index, _, *box in np.loadtxt(annotations, int, delimiter=",", skiprows=1).tolist():
            people[index].append(Box(*box))
    else:
        samples = [
            frame for index, (_, frame) in enumerate(read_frames(recording)) if index % 50 == 0
        ]
        background = np.median(samples, axis=0).astype(np.uint8)

    def is_on_person(index: int, frame: np.ndarray, box: Box) -> bool:
        if people:
            return any(box.compute_intersection_area(person) for person in people[index])
        area = get_padded_slices(box, 0)
        return (cv2.absdiff(frame, background)[area].max(axis=2) > 25).mean() > 0.1

    return [
        (bool(result.hands), not all(is_on_person(index, frame, h.box) for h in result.hands))
        for index, (_, frame, result) in enumerate(process_recording(pipeline, recording))
    ]


def report_false_hands(_: BenchmarkRun) -> None:
    pipeline, paths = (
        Pipeline(),
        [*list_recordings("room"), *sorted((DATA / "crowds").glob("*.mp4"))],
    )
    rows = {path.stem: np.mean(find_false_hands(pipeline, path), axis=0) for path in paths}
    print_table("Frames with a hand", ("anywhere", "away from every person"), rows, ".2%")


def count_false_starts(pipeline: Pipeline, clip: str) -> list[float]:
    """Return the minutes of video, and how often a robot would start to move.

    The last count is for a mapper that is kept engaged, and so obeys any hand with no palm first.
    """
    parameters = MapperParameters.from_parameters(get_default_parameters()[MAPPER])
    totals = np.zeros(3)
    for recording in list_recordings(clip):
        controllers = normal, engaged = TeleopController(parameters), TeleopController(parameters)
        is_driving = [[False, False]]
        for timestamp, _, result in process_recording(pipeline, recording):
            engaged.machine.engage(timestamp)
            for controller in controllers:
                controller.process_result(result, timestamp)
                controller.compute_command(timestamp)
            is_driving.append([normal.state == State.DRIVING, engaged.state == State.DRIVING])
        totals += timestamp / 60, *(np.diff(np.array(is_driving, int), axis=0) > 0).sum(axis=0)
    return totals.tolist()


def report_false_starts(_: BenchmarkRun) -> None:
    rows = {clip: count_false_starts(Pipeline(), clip) for clip in ("signing", "room", "daily")}
    print_table("False starts", ("minutes", "starts", "starts when kept engaged"), rows, ".3g")


EXPERIMENTS = (report_coverage, report_false_hands, report_false_starts)
