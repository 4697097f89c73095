"""Real crowds: whether anybody commands by accident, and whether control stays with its person."""

import copy
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import count
from typing import NamedTuple

import numpy as np

from benchmarks.data import DATA, read_frames
from benchmarks.report import BenchmarkRun, print_table
from gesture_hri.control.state import State
from gesture_hri.control.teleop import TeleopController
from gesture_hri.labels import UNKNOWN
from gesture_hri.parameters.mapper import ZERO_VELOCITY, MapperParameters
from gesture_hri.pipeline import Pipeline
from gesture_hri.recognition.position import NOMINAL_STATURE_M, estimate_person_position
from gesture_hri.results import Box, FrameResult, Person
from gesture_hri.vision.people.estimators import PoseNetworks
from gesture_hri.vision.people.tracker import LOST_TIMEOUT_S, PersonTracker
from gesture_hri.vision.roi import RotatedRoi
from gesture_hri.vision.tracking.camera_motion import CameraMotion

SEQUENCES = ("TUD-Stadtmitte", "MOT16-11")
# A tracked box is a labeled person's from MIN_IOU, if it fits no other within IOU_MARGIN.
MIN_IOU, IOU_MARGIN = 0.5, 0.2
SEEDING_INTERVAL = 8  # Frames.
MIN_SEEDING_PRESENCE = 0.99
MIN_HEIGHT_PX = 80
MOTION_LABELS = ("arm_up", "arm_left", "arm_right")


class Step(NamedTuple):
    """What the three stages made of one frame."""

    result: FrameResult
    state: State
    is_moving: bool


@dataclass
class OperatorTrial:
    """One labeled person as the operator, with a tracker that gives them priority."""

    labeled_id: int
    person_id: int
    tracker: PersonTracker
    start_time: float
    last_seen_time: float
    last_labeled_time: float
    passed_frame_count: int = 0

    def update(
        self,
        frame: np.ndarray,
        timestamp: float,
        camera_shift: tuple[float, float],
        boxes: Mapping[int, Box],
    ) -> None:
        if self.labeled_id in boxes:
            self.last_labeled_time = timestamp
        if timestamp - self.last_seen_time > LOST_TIMEOUT_S:
            return
        for person in self.tracker.update(frame, timestamp, self.person_id, camera_shift):
            if person.id == self.person_id:
                self.last_seen_time = timestamp
                shown_id = identify_person(person, boxes, self.tracker.size)
                self.passed_frame_count += shown_id not in (None, self.labeled_id)


def drive_robot(pipeline: Pipeline, stream: Iterable[tuple[float, np.ndarray]]) -> Iterator[Step]:
    """Run the three stages in a closed loop, with the default parameters."""
    pipeline.reset()
    controller, result = TeleopController(MapperParameters()), FrameResult()
    for timestamp, frame in stream:
        operator = result.operator
        detections = pipeline.detector.detect_frame(
            frame, timestamp, operator.hand_id, operator.person_id
        )
        result = pipeline.stage.process_frame(detections, controller.state.has_operator)
        controller.process_result(result, timestamp)
        controller.compute_command(timestamp)
        yield Step(result, controller.state, controller.velocity != ZERO_VELOCITY)


def load_boxes(sequence: str) -> dict[int, dict[int, Box]]:
    """Return each frame's labeled boxes by person."""
    boxes = defaultdict[int, dict[int, Box]](dict)
    rows = np.loadtxt(DATA / "crowds" / f"{sequence}.csv", delimiter=",", skiprows=1)
    for index, labeled_id, *box in rows.tolist():
        boxes[int(index)][int(labeled_id)] = Box(*box)
    return boxes


def identify_person(person: Person, boxes: Mapping[int, Box], size: tuple[int, int]) -> int | None:
    """Return the labeled person whom the box clearly shows, if any."""
    ious = []
    for labeled_id, box in boxes.items():
        shared = box.compute_intersection_area(person.box)
        visible_area = box.compute_intersection_area(Box(0, 0, *size))
        ious.append((shared / max(visible_area + person.box.area - shared, 1), labeled_id))
    (best, labeled_id), (second, _), *_ = sorted([*ious, (0, -1), (0, -1)], reverse=True)
    return labeled_id if best >= max(MIN_IOU, second + IOU_MARGIN) else None


def start_trial(
    tracker: PersonTracker, labeled_id: int, boxes: Mapping[int, Box]
) -> OperatorTrial | None:
    """Make the labeled person the operator of `tracker`, if it tracks them."""
    for person in tracker.list_people():
        if identify_person(person, boxes, tracker.size) == labeled_id:
            return OperatorTrial(labeled_id, person.id, tracker, *[tracker.timestamp] * 3)
    return None


def run_operator_trials(sequence: str) -> tuple[list[OperatorTrial], int]:
    """Fork the tracker for each labeled person; also return how many its own search found.

    A real operator is found from the front, but most of these people never face the camera. So the
    labeled box stands in for the search, until the keypoint network finds the person in it.
    """
    boxes, networks, ids = load_boxes(sequence), PoseNetworks(), count(1)
    base = camera = None
    trials: dict[int, OperatorTrial] = {}
    found_ids: set[int | None] = set()
    for index, (timestamp, frame) in enumerate(read_frames(DATA / "crowds" / f"{sequence}.mp4")):
        size, labeled = (frame.shape[1], frame.shape[0]), boxes[index]
        base, camera = base or PersonTracker(networks, ids, size), camera or CameraMotion(frame)
        camera.update(frame, timestamp, ())
        for trial in trials.values():
            trial.update(frame, timestamp, camera.shift, labeled)
        people = base.update(frame, timestamp, None, camera.shift)
        found_ids.update(identify_person(person, labeled, size) for person in people)
        for labeled_id, box in labeled.items():
            if labeled_id in trials or index % SEEDING_INTERVAL or box.height < MIN_HEIGHT_PX:
                continue
            body = networks.estimate_body(frame, RotatedRoi(*box.center, 1.4 * box.height))
            body = networks.estimate_body(frame, body.roi)
            if body.score >= MIN_SEEDING_PRESENCE:
                fork = copy.deepcopy(base, {id(networks): networks, id(ids): ids})
                fork.add_body(frame, body)
                if started := start_trial(fork, labeled_id, labeled):
                    trials[labeled_id] = started
    return list(trials.values()), len(found_ids - {None})


def report_operators(run: BenchmarkRun) -> None:
    rows = {}
    for sequence in SEQUENCES[: run.get_repeat_count(2)]:
        trials, found_count = run_operator_trials(sequence)
        remaining = np.array([each.last_labeled_time - each.start_time for each in trials])
        kept = np.minimum([each.last_seen_time - each.start_time for each in trials], remaining)
        rows[sequence] = [
            len({labeled_id for boxes in load_boxes(sequence).values() for labeled_id in boxes}),
            found_count,
            len(trials),
            sum(each.passed_frame_count > 0 for each in trials),
            *(np.median(kept), kept.max(), 100 * kept.sum() / remaining.sum()),
        ]
    columns = ["labeled", "found by the search", "operators", "control passed"]
    columns += ("median kept, s", "longest, s", "time kept, %")
    print_table("Each person as the operator, until they leave the view", columns, rows, ".3g")


@cache
def run_sequence(sequence: str) -> list[Step]:
    return list(
        drive_robot(Pipeline(people=True), read_frames(DATA / "crowds" / f"{sequence}.mp4"))
    )


def report_range_error(run: BenchmarkRun) -> None:
    """Compare with the range at which a person of NOMINAL_STATURE_M fills the labeled box.

    The focal length cancels out. The error from the person's true stature comes on top.
    """
    rows = {}
    for sequence in SEQUENCES[: run.get_repeat_count(2)]:
        boxes, errors = load_boxes(sequence), []
        for index, step in enumerate(run_sequence(sequence)):
            size = step.result.image_size
            for person in step.result.people:
                labeled_id = identify_person(person, boxes[index], size)
                position = estimate_person_position(person, (1, 1, 0, 0))
                if labeled_id is not None and position:
                    box = boxes[index][labeled_id]
                    if 0 < box.top < size[1] - box.height:
                        errors.append(100 * (position[2] * box.height / NOMINAL_STATURE_M - 1))
        rows[sequence] = np.percentile(errors, (5, 50, 95)).tolist()
    print_table(
        "Range error of walking people, %", ("5th percentile", "median", "95th"), rows, "+.0f"
    )


def report_accidents(run: BenchmarkRun) -> None:
    rows = {}
    for sequence in SEQUENCES[: run.get_repeat_count(2)]:
        steps = run_sequence(sequence)
        labels = [person.label for step in steps for person in step.result.people]
        rows[sequence] = [
            len(steps),
            sum(step.state.has_operator for step in steps),
            sum(step.is_moving for step in steps),
            len(labels),
            sum(label != UNKNOWN for label in labels),
            sum(label in MOTION_LABELS for label in labels),
        ]
    columns = ("frames", "engaged", "moving", "person frames", "any arm label", "a motion label")
    print_table("Accidents in crowds, counts", columns, rows, "d")
