"""The landmark networks: the joints of the hand in a ROI."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gesture_hri.vision.hands import skeleton
from gesture_hri.vision.hands.exposure import convert_glove_to_skin, expose_for_center
from gesture_hri.vision.hands.stripes import remove_stripes
from gesture_hri.vision.inference import Network
from gesture_hri.vision.roi import RotatedRoi, compute_heading
from gesture_hri.vision.tracking.observation import Observation, compute_overlap

MIN_PRESENCE, MIN_RETRY_PRESENCE = 0.5, 0.2
# Below this presence, a crop with stripes is tried again without them.
MIN_STRIPED_PRESENCE = 0.97
MAX_UNCONFIRMED_SCORE = 0.8
# In a smaller ROI, all networks mistake print and fittings for hands more often.
MIN_RELIABLE_SIDE_PX = 48
MAX_OVERLAP = 0.5
POINTING_DOWN_ANGLE = math.radians(130)
# The networks are trained on ROIs around the joints that move least, without the fingertips.
FRAMING_JOINTS = np.array([0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18])


@dataclass(frozen=True, eq=False)
class HandObservation(Observation):
    """A hand's 21 landmarks, with depth in the third column.

    Attributes:
        error: The mean joint error that our network expects, in ROI sides; 0 from MediaPipe's.
    """

    error: float = 0.0

    @property
    def is_present(self) -> bool:
        return self.score >= MIN_PRESENCE

    @property
    def is_confirmed(self) -> bool:
        return self.score > MAX_UNCONFIRMED_SCORE

    @property
    def is_pointing_down(self) -> bool:
        """Whether the hand points at the floor, as idle hands do."""
        return abs(self.roi.angle) > POINTING_DOWN_ANGLE

    @property
    def is_open(self) -> bool:
        """Whether every fingertip is farther from the wrist than that finger's middle joint."""
        radii = np.linalg.norm(self.landmarks - self.landmarks[skeleton.WRIST], axis=1)
        return all(radii[finger[3]] > radii[finger[1]] for finger in skeleton.FINGERS)

    @property
    def prominence(self) -> float:
        """The sort key by which large, raised hands precede small, lowered ones."""
        return self.score**4 * math.sqrt(self.roi.side) * (0.5 if self.is_pointing_down else 1.0)

    def mark_unconfirmed(self) -> Self:
        """Return a copy whose score is too low to give a gesture other than stop."""
        return replace(self, score=min(self.score, MAX_UNCONFIRMED_SCORE))

    def is_among(self, hands: Iterable[Observation]) -> bool:
        return any(compute_overlap(self.box, other.box) > MAX_OVERLAP for other in hands)


type NetworkOutput = tuple[np.ndarray, float, float, float]


class LandmarkEstimator(ABC):
    """Runs one landmark network, given as the content of its .tflite file."""

    network: Network

    @abstractmethod
    def crop_hand(self, image: np.ndarray, roi: RotatedRoi) -> np.ndarray:
        """Return the network's input."""

    @abstractmethod
    def run_network(self, crop: np.ndarray) -> NetworkOutput:
        """Return landmarks in half sides from the center, presence, handedness and error."""

    def estimate_landmarks(self, image: np.ndarray, roi: RotatedRoi) -> HandObservation:
        """Run the network once. The result's `score` is the probability of a hand in `roi`."""
        output = self.run_network(crop := self.crop_hand(image, roi))
        if output[1] < MIN_STRIPED_PRESENCE and (filtered := remove_stripes(crop)) is not None:
            # The stripes may be those of a shirt or of the background alone.
            retried = self.run_network(filtered)
            output = retried if retried[1] > output[1] else output
        landmarks, *estimates = output
        landmarks = landmarks @ _make_rotation(roi.angle, roi.side / 2)
        landmarks += np.array((roi.x, roi.y, 0), np.float32)
        return HandObservation(landmarks, frame_landmarks(landmarks), *estimates)

    def refine_landmarks(
        self, image: np.ndarray, roi: RotatedRoi, tolerance: float = 1.0
    ) -> HandObservation:
        """Run the network again on its own result, unless that is within `tolerance` of `roi`."""
        hand = self.estimate_landmarks(image, roi)
        if hand.score < MIN_RETRY_PRESENCE or roi.is_close_to(hand.roi, tolerance):
            return hand
        return self.estimate_landmarks(image, hand.roi)


class FastEstimator(LandmarkEstimator):
    """Our network. docs/networks.md has its format."""

    INPUT_SIZE, HEATMAP_SIZE = 128, 16

    def __init__(self, content: bytes) -> None:
        self.network = Network(content)
        steps = (np.arange(self.HEATMAP_SIZE, dtype=np.float32) + 0.5) * 2 / self.HEATMAP_SIZE - 1
        x, y = (axis.ravel() for axis in np.meshgrid(steps, steps))
        self._cells = np.column_stack([x, y, np.zeros_like(x), np.ones_like(x)])

    def crop_hand(self, image: np.ndarray, roi: RotatedRoi) -> np.ndarray:
        crop = roi.sample_image(image, self.INPUT_SIZE)
        return expose_for_center(crop, self.INPUT_SIZE / roi.side)

    def run_network(self, crop: np.ndarray) -> NetworkOutput:
        values, heatmaps = self.network.run(crop)
        moments = np.exp(heatmaps.reshape(len(self._cells), -1).clip(-60, 60)).T @ self._cells
        landmarks = values[:-3].reshape(-1, 3) + moments[:, :3] / moments[:, 3:]
        presence, handedness = (0.5 + math.tanh(logit / 2) / 2 for logit in values[-3:-1].tolist())
        return landmarks, presence, handedness, math.exp(values[-1])


class MediaPipeEstimator(LandmarkEstimator):
    """One of MediaPipe's networks, which are slower and more precise on a bare, sharp hand."""

    INPUT_SIZE = 224

    def __init__(self, content: bytes) -> None:
        self.network = Network(content, ("Identity", "Identity_1", "Identity_2"))

    def crop_hand(self, image: np.ndarray, roi: RotatedRoi) -> np.ndarray:
        crop = roi.crop_image(image, self.INPUT_SIZE)
        if roi.side >= MIN_RELIABLE_SIDE_PX:  # In skin color, small blue print passes for a hand.
            crop = convert_glove_to_skin(crop)
        return expose_for_center(crop, self.INPUT_SIZE / roi.side)

    def run_network(self, crop: np.ndarray) -> NetworkOutput:
        pixels, presence, handedness = self.network.run(crop)
        landmarks = pixels.reshape(-1, 3) * (2 / self.INPUT_SIZE) - np.array((1, 1, 0), np.float32)
        return landmarks, float(presence[0]), float(handedness[0]), 0.0


def frame_landmarks(landmarks: np.ndarray) -> RotatedRoi:
    """Return the ROI in which the networks expect these (21, 3) landmarks."""
    index, middle, ring, _ = (landmarks[joint] for joint in skeleton.KNUCKLES)
    angle = compute_heading(landmarks[skeleton.WRIST], (index + 2 * middle + ring) / 4)
    xs, ys, _ = (_make_rotation(angle) @ landmarks[FRAMING_JOINTS].T).tolist()
    width, height = max(xs) - min(xs), max(ys) - min(ys)
    x, y = min(xs) + width / 2, min(ys) + 0.4 * height
    cos, sin = math.cos(angle), math.sin(angle)
    return RotatedRoi(x * cos - y * sin, x * sin + y * cos, 2 * max(width, height, 2), angle)


def _make_rotation(angle: float, scale: float = 1.0) -> np.ndarray:
    """Return the matrix that maps row vectors from a ROI's axes to the image's."""
    cos, sin = scale * math.cos(angle), scale * math.sin(angle)
    return np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, scale]], np.float32)
