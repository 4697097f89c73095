"""The two feature types of hands: embedded landmarks, and image features of the crop."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from gesture_hri.errors import GestureError
from gesture_hri.features import landmarks
from gesture_hri.features.feature_type import FeatureType, SampleSet, Side
from gesture_hri.features.image import image_features
from gesture_hri.features.landmarks import MIRROR, extract_poses, is_left, rotate_poses
from gesture_hri.features.pose_augmentation import (
    ViewRange,
    project_poses,
    restore_depth,
    sample_views,
)
from gesture_hri.features.pose_embedding import PoseEmbedding
from gesture_hri.features.vectors import normalize_l2
from gesture_hri.recognition.model_config import ModelConfig
from gesture_hri.results import CROP_SIDE, Hand
from gesture_hri.vision.hands.skeleton import JOINT_COUNT

# With fewer examples from one hand, its cluster is also estimated from the other hand's.
MIN_EXAMPLES_PER_SIDE = 6
# Version 1 files do not store their calibration.
VERSION_1_CALIBRATION = (0.175, 2.6, 1.0)
LESSON_VIEWS = ViewRange(yaw=60, pitch=30, roll=20)
LESSON_VIEW_COUNT = 240


class LandmarkFeatures(FeatureType[Hand]):
    """The embedding of a hand's landmarks."""

    max_prototypes = 8

    def __init__(self, embedding: PoseEmbedding, calibration: Sequence[float]) -> None:
        """`calibration` is the `spread`, `threshold_scale` and `small_lesson_scale`."""
        self.embedding = embedding
        self.spread, self.threshold_scale, self.small_lesson_scale = map(float, calibration)
        self.dimension = embedding.axes.shape[1] + 1

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], model_config: ModelConfig) -> Self:
        calibration = arrays.get("calibration", VERSION_1_CALIBRATION)
        return cls(PoseEmbedding.from_arrays(arrays), list(calibration))

    def to_arrays(self) -> dict[str, np.ndarray]:
        calibration = np.array([self.spread, self.threshold_scale, self.small_lesson_scale])
        return {**self.embedding.to_arrays(), "calibration": calibration}

    def compute_vectors(self, hands: Sequence[Hand]) -> np.ndarray:
        return self.embedding(extract_poses(hands))

    def compute_augmented_vectors(
        self, hands: Sequence[Hand], rng: np.random.Generator
    ) -> np.ndarray:
        poses = np.resize(restore_depth(extract_poses(hands)), (LESSON_VIEW_COUNT, JOINT_COUNT, 3))
        return self.embedding(project_poses(sample_views(poses, LESSON_VIEWS, rng), rng))

    def compute_typical_pose(self, hands: Sequence[Hand]) -> np.ndarray:
        """Return the mean of the tenth of the hands nearest the median, on the majority's side."""
        are_left = np.array([is_left(hand) for hand in hands])
        is_mostly_left = are_left.mean() > 0.5
        poses = extract_poses(hands)[are_left == is_mostly_left]
        descriptors = landmarks.compute_descriptors(poses)
        order = np.linalg.norm(descriptors - np.median(descriptors, axis=0), axis=1).argsort()
        pose = poses[order[: 1 + len(order) // 10]].mean(axis=0)
        return pose * MIRROR if is_mostly_left else pose

    def get_side(self, hand: Hand) -> Side:
        return Side(is_left(hand))

    def split_samples(self, hands: Sequence[Hand]) -> list[SampleSet[Hand]]:
        """Give a sideways gesture clusters per hand, because mirroring reverses its direction."""
        if not _points_sideways(hands):
            return [SampleSet(hands)]
        sample_sets = []
        for side in Side:
            same = [hand for hand in hands if self.get_side(hand) == side]
            other = [hand for hand in hands if self.get_side(hand) != side]
            if same:
                sample_sets.append(SampleSet(same, (side,)))
            if len(same) < min(MIN_EXAMPLES_PER_SIDE, len(other)):
                sample_sets += [
                    SampleSet(landmarks.make_hands(poses), (side,), is_estimate=True)
                    for poses in _estimate_other_hand(extract_poses(other))
                ]
        return sample_sets


class CropFeatures(FeatureType[Hand]):
    """HOG, LBP or raw pixels of a hand's crop."""

    spread = 0.0
    max_prototypes = 64

    def __init__(self, names: str, cell_size: int) -> None:
        self._names, self._cell_size = names.split("+"), cell_size
        no_crops = np.empty((0, CROP_SIDE, CROP_SIDE), np.uint8)
        self.dimension = image_features(no_crops, self._names, cell_size).shape[1]

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], model_config: ModelConfig) -> Self:
        return cls(model_config.features, model_config.cell_size)

    def compute_vectors(self, hands: Sequence[Hand]) -> np.ndarray:
        crops = []
        for hand in hands:
            if hand.crop is None:
                raise GestureError(
                    f"the features {'+'.join(self._names)} need a front end that provides crops"
                )
            crops.append(hand.crop[:, ::-1] if is_left(hand) else hand.crop)
        return normalize_l2(image_features(np.array(crops), self._names, self._cell_size))

    def compute_negative_vectors(self, hands: Sequence[Hand]) -> np.ndarray:
        """Return the vectors of the crops rotated by 90 degrees."""
        return self.compute_vectors(
            [replace(hand, crop=np.rot90(hand.crop)) for hand in hands if hand.crop is not None]
        )

    def get_side(self, hand: Hand) -> Side:
        return Side(is_left(hand))

    def split_samples(self, hands: Sequence[Hand]) -> list[SampleSet[Hand]]:
        """Give a sideways gesture clusters per hand, because mirroring reverses its direction."""
        if hands[0].landmarks is None or not _points_sideways(hands):
            return [SampleSet(hands)]
        return [
            SampleSet([replace(hand, right_hand_probability=1.0 - side) for hand in hands], (side,))
            for side in Side
        ]


def _points_sideways(hands: Sequence[Hand]) -> bool:
    directions = landmarks.compute_finger_direction(extract_poses(hands))
    directions[[is_left(hand) for hand in hands], 0] *= -1
    median = np.median(directions, axis=0)
    return bool(abs(median[0]) > 0.72 and np.linalg.norm(median) > 0.88)


def _estimate_other_hand(poses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the two poses in which the other hand points the same way.

    It shows its other side in the same outline, or the same side upside down.
    """
    flipped, xy, direction = poses.copy(), poses[..., :2], landmarks.compute_finger_direction(poses)
    axis = normalize_l2(direction + np.sign(direction) * (1, 0))[:, None]
    flipped[..., :2] = 2 * (xy * axis).sum(axis=2, keepdims=True) * axis - xy
    return rotate_poses(poses, np.pi, axis=1), flipped * MIRROR
