"""Composes 1280x720 frames and streams from the still images of `bodies`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from gesture_hri.labels import UNKNOWN
from gesture_hri.vision.inference import Network
from gesture_hri.vision.networks import POSE_LANDMARKS, load_network
from gesture_hri.vision.people.detector import PersonDetector
from gesture_hri.vision.people.estimators import KEYPOINT_NETWORK_SIZE
from gesture_hri.vision.people.skeleton import ANKLES, HIPS, NOSE, compute_midpoint
from gesture_hri.vision.roi import RotatedRoi

WIDTH, HEIGHT = 1280, 720
LABELS = {
    "take_off": "arms_up",
    "up": "arm_up",
    "down": "arm_up",
    "left": "arm_left",
    "right": "arm_right",
    "land": "arms_out",
    "emergency": "hands_on_head",
    "photo": UNKNOWN,
    "follow": UNKNOWN,
    "video_pause": UNKNOWN,
}
# Stature over the distance from the nose to the ankles.
STATURE_RATIO = 1.16


@dataclass(frozen=True, eq=False)
class Subject:
    """An image of one person, with the hips' position and the stature in its pixels."""

    image: np.ndarray
    hips: np.ndarray
    stature: float

    def scale_image(self, layer: np.ndarray, stature: float) -> tuple[np.ndarray, np.ndarray]:
        """Return `layer` (the image or its mask) and the hips' position for another stature."""
        scale = stature / self.stature
        scaled = cv2.resize(layer, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        return scaled, self.hips * scale


@dataclass(frozen=True, eq=False)
class Cutout:
    """A person without the background: BGR colors, (h, w, 1) opacity and the hips' position."""

    colors: np.ndarray
    opacity: np.ndarray
    hips: np.ndarray

    @property
    def mean_color(self) -> np.ndarray:
        return (self.colors * self.opacity).sum(axis=(0, 1)) / self.opacity.sum()

    def draw(self, frame: np.ndarray, x: float, y: float) -> None:
        """Paint the person over `frame` with the hips at (x, y)."""
        left, top = np.round((x, y) - self.hips).astype(int)
        height, width = self.colors.shape[:2]
        target = frame[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]
        rows = slice(max(-top, 0), max(-top, 0) + target.shape[0])
        columns = slice(max(-left, 0), max(-left, 0) + target.shape[1])
        opacity = self.opacity[rows, columns]
        target[:] = opacity * self.colors[rows, columns] + (1 - opacity) * target


def list_images(directory: Path, classes: Sequence[str] = tuple(LABELS)) -> list[Path]:
    return [path for name in classes for path in sorted((directory / name).glob("*.jpg"))]


@cache
def load_subject(path: Path) -> Subject:
    """Locate the largest person of an image."""
    image = np.asarray(cv2.imread(str(path)))
    keypoints = get_detector().detect_image(image)[0].keypoints
    length = np.linalg.norm(keypoints[NOSE, :2] - compute_midpoint(keypoints, ANKLES))
    return Subject(image, compute_midpoint(keypoints, HIPS), STATURE_RATIO * float(length))


def create_far_frame(subject: Subject, stature: float, rng: np.random.Generator) -> np.ndarray:
    """Return a gray frame with the whole image in it, scaled to `stature`, at a random position."""
    image, _ = subject.scale_image(subject.image, stature)
    image = image[:HEIGHT, :WIDTH]
    top, left = rng.integers(np.subtract((HEIGHT, WIDTH), image.shape[:2]) + 1)
    frame = np.full((HEIGHT, WIDTH, 3), 128, np.uint8)
    frame[top : top + image.shape[0], left : left + image.shape[1]] = image
    return frame


@cache
def create_cutout(subject: Subject, stature: float) -> Cutout:
    """Cut a person out with the pose network's segmentation mask."""
    x, y = subject.hips.tolist()
    roi = RotatedRoi(x, y, 1.6 * subject.stature)
    (logits,) = _get_segmenter().run(roi.crop_image(subject.image, KEYPOINT_NETWORK_SIZE))
    matrix = roi.get_crop_to_image_matrix(KEYPOINT_NETWORK_SIZE)
    mask = cv2.warpAffine(0.5 + 0.5 * np.tanh(logits), matrix, subject.image.shape[1::-1])
    colors, hips = subject.scale_image(subject.image, stature)
    opacity, _ = subject.scale_image(mask, stature)
    left, top, width, height = cv2.boundingRect((opacity > 0.05).astype(np.uint8))
    region = np.s_[top : top + height, left : left + width]
    return Cutout(colors[region], opacity[region][..., None], hips - (left, top))


def create_background(width: int, seed: int = 0) -> np.ndarray:
    """Return a panorama of light rectangles, whose edges let the camera's motion be measured."""
    rng = np.random.default_rng(seed)
    panorama = np.full((HEIGHT, width, 3), 175, np.uint8)
    for _ in range(width // 8):
        x, y, w, h = rng.integers((0, 0, 15, 15), (width, HEIGHT, 160, 160)).tolist()
        panorama[y : y + h, x : x + w] = rng.integers(95, 215) + rng.integers(-20, 20, 3)
    return cv2.GaussianBlur(panorama, (3, 3), 0)


@cache
def get_detector() -> PersonDetector:
    return PersonDetector()


@cache
def _get_segmenter() -> Network:
    return Network(load_network(POSE_LANDMARKS), ["Identity_2"])
