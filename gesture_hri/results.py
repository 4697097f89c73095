"""The immutable values that pass from the detector to the recognizer and on to applications."""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import NamedTuple

import numpy as np

from gesture_hri.faults import Fault
from gesture_hri.labels import NONE, UNKNOWN
from gesture_hri.vision.hands import skeleton as hand_skeleton
from gesture_hri.vision.people import skeleton as body_skeleton

CROP_SIDE = 64

# fx, fy, cx and cy in pixels.
type Intrinsics = tuple[float, float, float, float]
# x (right), y (down) and z (forward) in meters, in the camera's optical frame.
type Position = tuple[float, float, float]


class Box(NamedTuple):
    """An axis-aligned rectangle, in pixels unless stated otherwise."""

    left: float
    top: float
    width: float
    height: float

    @property
    def center(self) -> tuple[float, float]:
        return self.left + self.width / 2, self.top + self.height / 2

    @property
    def area(self) -> float:
        return self.width * self.height

    def compute_intersection_area(self, other: "Box") -> float:
        """Return the area that both boxes cover."""
        right = min(self.left + self.width, other.left + other.width)
        bottom = min(self.top + self.height, other.top + other.height)
        width, height = right - max(self.left, other.left), bottom - max(self.top, other.top)
        return max(width, 0.0) * max(height, 0.0)


class Handedness(StrEnum):
    """Which of the person's own hands is shown."""

    LEFT = auto()
    RIGHT = auto()


@dataclass(frozen=True, eq=False)
class Hand:
    """One hand, in the pixels of an upright, unmirrored frame.

    Attributes:
        id: Constant while the tracker is certain that it is the same hand; never reused.
        box: The bounding box.
        landmarks: (21, 3) x, y and depth in pixels, in MediaPipe's order; learned front end only.
        right_hand_probability: From 0 (left) to 1 (right).
        crop: (CROP_SIDE, CROP_SIDE) uint8 gray image, for the image features.
        score: The confidence in this hand and its landmarks, from 0 to 1.
        person_id: The `Person.id` of its owner, if known.
        label: The gesture; `unknown` before recognition.
        confidence: 0.5 at the classifier's decision boundary, approaching 1 far from it.
    """

    id: int
    box: Box
    landmarks: np.ndarray | None = None
    right_hand_probability: float = 0.5
    crop: np.ndarray | None = None
    score: float = 1.0
    person_id: int | None = None
    label: str = UNKNOWN
    confidence: float = 0.0

    @property
    def handedness(self) -> Handedness:
        return Handedness.LEFT if self.right_hand_probability < 0.5 else Handedness.RIGHT

    def get_bone_segments(self) -> np.ndarray | None:
        """Return the (n, 2, 2) end points of the bones in pixels, or None without landmarks."""
        if self.landmarks is None:
            return None
        return self.landmarks[np.array(hand_skeleton.BONES), :2]


@dataclass(frozen=True, eq=False)
class Person:
    """One person; `id`, `box`, `score`, `label` and `confidence` are as in `Hand`.

    Attributes:
        keypoints: (33, 4) x, y and depth in pixels and visibility, in MediaPipe Pose's order.
    """

    id: int
    box: Box
    keypoints: np.ndarray
    score: float = 1.0
    label: str = UNKNOWN
    confidence: float = 0.0

    def get_bone_segments(self) -> np.ndarray:
        """Return the (n, 2, 2) end points of the visible bones in pixels."""
        ends = self.keypoints[np.array(body_skeleton.BONES)]
        is_visible = ends[..., body_skeleton.VISIBILITY] >= body_skeleton.MIN_VISIBILITY
        return ends[is_visible.all(axis=1), :, :2]


@dataclass(frozen=True, eq=False)
class Detections:
    """The detector's output for one frame.

    Attributes:
        hands: The most prominent first.
        people: The most prominent first.
        fault: Why nothing can be detected, or None.
        frame_index: The frame's position in its stream.
        timestamp: Seconds on a monotonic clock.
        image_size: Width and height in pixels.
        camera_offset: The background's x and y displacement in pixels since the stream began.
    """

    hands: tuple[Hand, ...] = ()
    people: tuple[Person, ...] = ()
    fault: Fault | None = None
    frame_index: int = 0
    timestamp: float = 0.0
    image_size: tuple[int, int] = (0, 0)
    camera_offset: tuple[float, float] = (0.0, 0.0)

    @property
    def main_hand(self) -> Hand | None:
        """The hand that the label of a training image refers to."""
        return self.hands[0] if self.hands else None


class Phase(StrEnum):
    """A held gesture has one START and one END; a movement has one ONCE."""

    START = auto()
    END = auto()
    ONCE = auto()


@dataclass(frozen=True)
class GestureEvent:
    """A gesture from anybody in view, at `timestamp` seconds."""

    label: str
    phase: Phase
    confidence: float
    timestamp: float
    hand_id: int | None = None
    person_id: int | None = None
    is_operator: bool = False


@dataclass(frozen=True)
class OperatorStatus:
    """What the tracker and the mapper need to know besides the operator's label.

    Attributes:
        hand_id: The hand that took control, if any.
        person_id: The person who took control, if any.
        is_stop_shown: Whether anybody in view shows a stop gesture.
        is_revoked: Whether a bystander's stop gesture has ended control.
        is_moving: Whether the reported hand moves too much to take control.
    """

    hand_id: int | None = None
    person_id: int | None = None
    is_stop_shown: bool = False
    is_revoked: bool = False
    is_moving: bool = False


@dataclass(frozen=True, eq=False)
class FrameResult:
    """The recognizer's output for one frame.

    Attributes:
        label: The operator's gesture, `unknown`, or `none` without an operator in view.
        confidence: The confidence of `label`.
        hand: The element of `hands` that shows `label`, or None.
        hands: Every hand, labeled, the most prominent first.
        people: Every person, labeled, the most prominent first.
        events: The gestures that started or ended in this frame.
        fault: Why nothing can be detected, or None.
        person: The element of `people` who is the operator, or None.
        position: That person's position, if the camera's intrinsics are known.
        operator: The state of the operator selection.
        image_size: Width and height in pixels.
    """

    label: str = NONE
    confidence: float = 0.0
    hand: Hand | None = None
    hands: tuple[Hand, ...] = ()
    people: tuple[Person, ...] = ()
    events: tuple[GestureEvent, ...] = ()
    fault: Fault | None = None
    person: Person | None = None
    position: Position | None = None
    operator: OperatorStatus = OperatorStatus()
    image_size: tuple[int, int] = (0, 0)
