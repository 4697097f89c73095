"""What a take saves of each frame: images of a hand or an arm pose, or showings of a movement."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from gesture_hri.features.body import compute_arm_poses, is_readable
from gesture_hri.features.trajectory import Trajectory, TrajectoryFeatures
from gesture_hri.recognition.segmentation import MovementSegmenter
from gesture_hri.results import Box, Detections, Hand, Person

VARIATION_TIMEOUT_S = 1.5
# The root mean square difference from every saved sample that makes a new one distinct: of the
# landmarks as a fraction of the hand's radius, of a crop's pixels as a fraction of 255, and of the
# elbows and wrists in torso lengths.
MIN_LANDMARK_DIFFERENCE = 0.08
MIN_CROP_DIFFERENCE = 0.04
MIN_ARM_DIFFERENCE = 0.02
# An arm hangs if its wrist is this far below the shoulder, and its elbow and wrist are at most this
# far outward of it, in torso lengths.
MIN_HANGING_WRIST_DROP = 0.7
MAX_HANGING_SPREAD = (0.33, 0.5)
# The least cosine similarity of two showings of one movement.
MIN_SHOWING_SIMILARITY = 0.7
# A later group of showings replaces the first if it is this much larger. The return strokes lead by
# one if a single showing is missed.
MIN_GROUP_LEAD = 2


class Sampler(ABC):
    """Saves the samples of one take.

    Attributes:
        instruction: What the user should do.
        subject_name: What must be in view.
        paths: The files saved so far.
    """

    instruction: str
    subject_name: str

    def __init__(self) -> None:
        self.paths: list[Path] = []

    @abstractmethod
    def describe_problem(self, detections: Detections) -> str:
        """Return advice if the frame is unusable or ambiguous; otherwise the empty string."""

    @abstractmethod
    def process_frame(self, frame: np.ndarray, detections: Detections, duration: float) -> bool:
        """Save what the frame contributes, and return whether it counts toward the take.

        Args:
            duration: The seconds that have counted so far.
        """

    def get_advice(self, duration: float) -> str:
        """Return advice for a usable frame, or the empty string."""
        return ""


class _ImageSampler[Subject: (Hand, Person)](Sampler):
    """Saves an image whenever the subject differs from all saved ones.

    Args:
        save_image: Writes an image under its index at once, so a take can end at any frame.
        min_interval: Seconds between two images; keeps one quick movement from filling the take.
    """

    # A subject that was usable for less than this is still being raised, or is a false detection.
    settle_time: float
    variation_advice: str

    def __init__(self, save_image: Callable[[int, np.ndarray], Path], min_interval: float) -> None:
        super().__init__()
        self._save_image, self._min_interval = save_image, min_interval
        self._descriptors: list[np.ndarray] = []
        self._first_seen_time = math.inf
        self._last_save_duration = 0.0

    def process_frame(self, frame: np.ndarray, detections: Detections, duration: float) -> bool:
        subject, timestamp = self._find_subject(detections), detections.timestamp
        self._first_seen_time = min(self._first_seen_time, timestamp) if subject else math.inf
        if subject is None or timestamp - self._first_seen_time < self.settle_time:
            return False
        if not self.paths or duration - self._last_save_duration >= self._min_interval:
            descriptor = self._compute_descriptor(subject)
            if all(np.mean((descriptor - saved) ** 2) >= 1 for saved in self._descriptors):
                image = self._crop_image(frame, subject)
                self.paths.append(self._save_image(len(self.paths) + 1, image))
                self._descriptors.append(descriptor)
                self._last_save_duration = duration
        return True

    def get_advice(self, duration: float) -> str:
        is_static = duration - self._last_save_duration > VARIATION_TIMEOUT_S
        return self.variation_advice if is_static else ""

    @abstractmethod
    def _find_subject(self, detections: Detections) -> Subject | None: ...

    @abstractmethod
    def _compute_descriptor(self, subject: Subject) -> np.ndarray:
        """Return a translation-invariant array; distinct ones differ by an RMS of 1 or more."""

    @abstractmethod
    def _crop_image(self, frame: np.ndarray, subject: Subject) -> np.ndarray:
        """Return what to save: the subject, without most of the room and its bystanders."""


class HandSampler(_ImageSampler[Hand]):
    instruction = "with one hand; turn it a little, and move it near and far"
    subject_name = "hand"
    settle_time = 0.3
    variation_advice = "Turn and tilt your hand a little"

    def describe_problem(self, detections: Detections) -> str:
        return _describe_subject_count(detections, len(detections.hands), "hand", "hands")

    def _find_subject(self, detections: Detections) -> Hand | None:
        return detections.main_hand

    def _compute_descriptor(self, subject: Hand) -> np.ndarray:
        if subject.landmarks is not None:
            points = subject.landmarks[:, :2] - subject.landmarks[:, :2].mean(axis=0)
            return points / (MIN_LANDMARK_DIFFERENCE * np.sqrt(np.mean(points**2)))
        assert subject.crop is not None
        thumbnail = cv2.resize(subject.crop, (16, 16), interpolation=cv2.INTER_AREA)
        return thumbnail / (255 * MIN_CROP_DIFFERENCE)

    def _crop_image(self, frame: np.ndarray, subject: Hand) -> np.ndarray:
        return _crop_square(frame, subject.box, 2.0)


class SilhouetteSampler(HandSampler):
    """Saves the silhouette itself, which cannot be found again without the background."""

    def _crop_image(self, frame: np.ndarray, subject: Hand) -> np.ndarray:
        assert subject.crop is not None
        return subject.crop


class ArmSampler(_ImageSampler[Person]):
    """Skips a person with hanging arms, who would otherwise command the robot by standing there."""

    instruction = "with your arms, facing the camera; vary the pose and turn a little"
    subject_name = "arm pose"
    settle_time = 0.7
    variation_advice = "Move your arms and turn a little"

    def describe_problem(self, detections: Detections) -> str:
        if detections.people and not self._find_subject(detections):
            return "Face the camera with both elbows in view, and raise an arm"
        return _describe_subject_count(detections, len(detections.people), "person", "people")

    def _find_subject(self, detections: Detections) -> Person | None:
        if not (detections.people and is_readable(person := detections.people[0])):
            return None
        outward, up = compute_arm_poses([person])[0].transpose(2, 0, 1)
        is_low = up[:, 1].max() < -MIN_HANGING_WRIST_DROP
        return None if is_low and (outward < MAX_HANGING_SPREAD).all() else person

    def _compute_descriptor(self, subject: Person) -> np.ndarray:
        return compute_arm_poses([subject]) / MIN_ARM_DIFFERENCE

    def _crop_image(self, frame: np.ndarray, subject: Person) -> np.ndarray:
        return _crop_square(frame, subject.box, 1.8)


class MovementSampler(Sampler):
    """Saves the first movement and those like it, which leaves out the hand's way back.

    Args:
        save_movement: Writes a showing under its index at once.
    """

    instruction = "five times with one hand, resting before and after each"
    subject_name = "movement"

    def __init__(self, save_movement: Callable[[int, Trajectory], Path]) -> None:
        super().__init__()
        self._save_movement = save_movement
        self._segmenter = MovementSegmenter()
        self._showings: list[Trajectory] = []
        self._first_index = 0

    def describe_problem(self, detections: Detections) -> str:
        return "" if detections.hands else _describe_subject_count(detections, 0, "hand", "hands")

    def process_frame(self, frame: np.ndarray, detections: Detections, duration: float) -> bool:
        for movement in self._segmenter.process_frame(detections):
            trajectory = movement.trajectory
            if trajectory.starts_at_rest and not trajectory.is_raising_or_lowering:
                self._add_showing(trajectory)
        return bool(detections.hands)

    def get_advice(self, duration: float) -> str:
        if self.paths:
            return f"{len(self.paths)} seen. Go back to the start, rest, and show it again"
        return "Rest your hand, then show the movement"

    def _add_showing(self, trajectory: Trajectory) -> None:
        self._showings.append(trajectory)
        vectors = TrajectoryFeatures().compute_vectors(self._showings)
        is_similar = vectors @ vectors.T >= MIN_SHOWING_SIMILARITY
        group_sizes = is_similar.sum(axis=1)
        if group_sizes.max() >= group_sizes[self._first_index] + MIN_GROUP_LEAD:
            self._first_index = int(group_sizes.argmax())  # The first movement was an accident.
            while self.paths:
                self.paths.pop().unlink()
        for index in np.flatnonzero(is_similar[self._first_index])[len(self.paths) :]:
            self.paths.append(self._save_movement(len(self.paths) + 1, self._showings[index]))


def _describe_subject_count(detections: Detections, count: int, singular: str, plural: str) -> str:
    """Return advice unless exactly one subject is in view."""
    if not count:
        return f"No {singular} in view" + (f": {detections.fault}" if detections.fault else "")
    return f"Several {plural} in view: only the most prominent is recorded" if count > 1 else ""


def _crop_square(frame: np.ndarray, box: Box, scale: float) -> np.ndarray:
    (x, y), radius = box.center, scale * max(box.width, box.height) / 2
    return frame[
        max(0, int(y - radius)) : int(y + radius), max(0, int(x - radius)) : int(x + radius)
    ]
