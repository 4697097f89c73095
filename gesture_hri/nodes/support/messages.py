"""The payloads of the nodes' internal topics."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from gesture_hri.control.pose import compute_hand_pose
from gesture_hri.faults import Fault, FaultCode
from gesture_hri.labels import ARM_LABELS, MOVEMENT_LABELS
from gesture_hri.results import (
    CROP_SIDE,
    Box,
    Detections,
    FrameResult,
    Hand,
    Intrinsics,
    Person,
    Position,
)

# The camera's header: seconds, nanoseconds, frame_id.
type Stamp = tuple[int, int, str]

_ARRAY_LAYOUTS: dict[str, tuple[type, tuple[int, int]]] = {
    "landmarks": (np.float32, (21, 3)),
    "crop": (np.uint8, (CROP_SIDE, CROP_SIDE)),
    "keypoints": (np.float32, (33, 4)),
}


@dataclass(frozen=True, eq=False)
class DetectionsMessage:
    """From the preprocessor to the recognizer, for every processed frame.

    Attributes:
        intrinsics: fx, fy, cx and cy of the upright frame in pixels, if `CameraInfo` gave them.
    """

    stamp: Stamp
    detections: Detections
    intrinsics: Intrinsics | None = None

    def to_bytes(self) -> bytes:
        """Serialize as one line of JSON, followed by the arrays that it names."""
        buffers = []

        def encode(value: Any) -> Any:
            if isinstance(value, np.generic):
                return value.item()
            values = {name: each for name, each in vars(value).items() if each is not None}
            for name, (dtype, _) in _ARRAY_LAYOUTS.items():
                if name in values:
                    buffers.append(np.asarray(values[name], dtype).tobytes())
                    values[name] = True
            return values

        return b"".join([json.dumps(self, default=encode).encode(), b"\n", *buffers])

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        line, _, body = data.partition(b"\n")
        offset = 0

        def decode(values: dict[str, Any]) -> dict[str, Any]:
            nonlocal offset
            for name, (dtype, shape) in _ARRAY_LAYOUTS.items():
                if name in values:
                    array: np.ndarray = np.frombuffer(
                        body, dtype, math.prod(shape), offset
                    ).reshape(shape)
                    values[name], offset = array, offset + array.nbytes
            return values | {"box": Box(*values["box"])}

        message = json.loads(line)
        values = message["detections"]
        values["hands"] = tuple(Hand(**decode(hand)) for hand in values["hands"])
        values["people"] = tuple(Person(**decode(person)) for person in values["people"])
        values["fault"] = parse_fault(values.get("fault"))
        for name in ("image_size", "camera_offset"):
            values[name] = tuple(values[name])
        return cls(tuple(message["stamp"]), Detections(**values), message.get("intrinsics"))


def parse_fault(values: dict[str, str] | None) -> Fault | None:
    """Return the `Fault` of a JSON object with `code` and `message`."""
    return Fault(FaultCode(values["code"]), values["message"]) if values else None


@dataclass(frozen=True)
class ModelInfo:
    """The recognizer's model, sent at start and at every switch.

    Attributes:
        labels: The hand gestures.
        origin: A `ModelOrigin`.
        profile: The profile directory; empty for none.
        commands: The profile's commands, which thus switch together with the model.
    """

    labels: Sequence[str]
    frontend: str
    needs_crops: bool
    path: str
    origin: str = "bundled"
    profile: str = ""
    commands: dict[str, dict[str, Any]] = field(default_factory=dict)
    button_labels: Sequence[str] = ()
    arm_labels: Sequence[str] = ARM_LABELS
    movement_labels: Sequence[str] = MOVEMENT_LABELS
    is_trial: bool = False


@dataclass(frozen=True)
class RecognitionMessage:
    """The recognizer's result for the frame at `frame_index`; sent only while subscribed.

    Attributes:
        pose: The fields of `HandPose`, for a hand with landmarks.
        hand_labels: The label of each of the frame's hands, in their order.
        person_labels: The same for its people.
    """

    stamp: Stamp
    label: str
    confidence: float
    hand_id: int | None = None
    pose: Sequence[float] | None = None
    frame_index: int = 0
    hand_labels: Sequence[str] = ()
    person_labels: Sequence[str] = ()
    person_id: int | None = None
    position: Position | None = None

    @classmethod
    def from_result(cls, frame: DetectionsMessage, result: FrameResult) -> Self:
        hand, person = result.hand, result.person
        return cls(
            frame.stamp,
            result.label,
            float(result.confidence),
            hand.id if hand else None,
            compute_hand_pose(hand, *result.image_size) if hand else None,
            frame.detections.frame_index,
            [each.label for each in result.hands],
            [each.label for each in result.people],
            person.id if person else None,
            result.position,
        )

    def apply_labels(self, detections: Detections) -> FrameResult:
        """Return the result of the frame that `detections` came from."""
        hands = _label_by_id(detections.hands, self.hand_labels)
        people = _label_by_id(detections.people, self.person_labels)
        return FrameResult(
            self.label,
            self.confidence,
            hands.get(self.hand_id),
            tuple(hands.values()),
            tuple(people.values()),
            person=people.get(self.person_id),
        )


def _label_by_id[T: (Hand, Person)](
    subjects: Sequence[T], labels: Sequence[str]
) -> dict[int | None, T]:
    pairs = zip(subjects, labels, strict=False)
    return {subject.id: replace(subject, label=label) for subject, label in pairs}


@dataclass(frozen=True)
class MappingInfo:
    """The mapper's table of gestures.

    Attributes:
        commands: A description of each label that does more than stop.
        fixed_labels: The labels whose commands a profile cannot change.
        motion_labels: The labels that move the robot.
    """

    engage_label: str
    stop_label: str
    engage_time: float
    commands: dict[str, str]
    fixed_labels: Sequence[str] = ()
    motion_labels: Sequence[str] = ()


@dataclass(frozen=True)
class Status:
    """The mapper's status, sent when it changes.

    Attributes:
        reason: Why the robot is stationary; empty while it moves.
        velocity: linear.x, linear.y and angular.z.
        stick: The fields of `JoystickState`, while somebody steers.
    """

    state: str
    reason: str
    velocity: Sequence[float]
    gear: float
    stick: Sequence[float] | None
