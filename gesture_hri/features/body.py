"""The features of an arm pose: where the elbows and wrists are, relative to the torso.

Each position activates a few cells of a grid. Unlike coordinates, such codes do not mix linearly
into other poses, so the distance to a cluster's subspace means the same for both classifiers.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np

from gesture_hri.errors import GestureError
from gesture_hri.features.feature_type import FeatureType, SampleSet
from gesture_hri.features.vectors import normalize_l2
from gesture_hri.results import Person
from gesture_hri.vision.people.skeleton import (
    ELBOWS,
    HIPS,
    KNEES,
    MIN_VISIBILITY,
    SHOULDERS,
    VISIBILITY,
    WRISTS,
    compute_midpoint,
    compute_torso_length,
)

# The apparent shoulder width in torso lengths is 0.65 from the front and negative from behind.
MIN_SHOULDER_WIDTH = 0.3
MAX_TORSO_TILT = np.radians(40)
# An arm that is outside the frame may be raised too, which would change the gesture.
MIN_ELBOW_VISIBILITY = 0.1

# Grids in torso lengths from the arm's own shoulder: outward, then up.
ELBOW_STEP, WRIST_STEP, FOREARM_STEP = 0.25, 0.3, 0.3
ELBOW_WEIGHT, FOREARM_WEIGHT, LEGS_WEIGHT = 0.8, 0.8, 0.4
AUGMENTED_SAMPLE_COUNT = 200


def _create_grid(step: float, columns: range, rows: range) -> np.ndarray:
    return step * np.array(list(product(columns, rows)), np.float32)


_ELBOW_GRID = _create_grid(ELBOW_STEP, range(-1, 4), range(-3, 4))
_WRIST_GRID = _create_grid(WRIST_STEP, range(-3, 5), range(-4, 5))
_FOREARM_GRID = _create_grid(FOREARM_STEP, range(-2, 3), range(-2, 3))
_OUTWARD = np.array([[[1, 1]], [[-1, 1]]])


class BodyFeatures(FeatureType[Person]):
    """Nothing is mirrored: a gesture of the left arm is not one of the right arm."""

    dimension = 2 * (len(_ELBOW_GRID) + len(_WRIST_GRID) + len(_FOREARM_GRID)) + 2
    spread = 0.26
    threshold_scale = 2.2
    max_prototypes = 12

    def compute_vectors(self, samples: Sequence[Person], /) -> np.ndarray:
        """An unreadable person gets a vector that is orthogonal to every pose."""
        vectors = np.zeros((len(samples), self.dimension), np.float32)
        is_valid = np.array([is_readable(person) for person in samples], bool)
        vectors[~is_valid, -1] = 1
        if readable := [person for person, valid in zip(samples, is_valid, strict=True) if valid]:
            has_legs = np.array([has_visible_legs(person) for person in readable])
            vectors[is_valid] = _encode_arms(compute_arm_poses(readable), has_legs)
        return vectors

    def compute_augmented_vectors(
        self, samples: Sequence[Person], rng: np.random.Generator, /
    ) -> np.ndarray:
        """Vary the arm length, the view's foreshortening, each arm's angle and the framing."""
        count = max(AUGMENTED_SAMPLE_COUNT, len(samples))
        arms = np.resize(compute_arm_poses(samples), (count, 2, 2, 2))
        points = (arms[..., 0] + 1j * arms[..., 1]) * np.exp(1j * rng.normal(0, 0.1, (count, 2, 1)))
        arms = np.stack([points.real, points.imag], axis=-1)
        arms *= rng.uniform(0.88, 1.15, (count, 1, 1, 1))
        arms[..., 0] *= rng.uniform(0.78, 1.05, (count, 1, 1))
        return _encode_arms(arms + rng.normal(0, 0.03, arms.shape), rng.random(count) < 0.5)

    def compute_typical_pose(self, samples: Sequence[Person], /) -> np.ndarray:
        """Return the (33, 2) keypoints of the median person, in torso lengths with y down."""
        return np.median([_normalize_keypoints(p.keypoints) for p in samples], axis=0) * (1, -1)

    def split_samples(self, samples: Sequence[Person], /) -> list[SampleSet[Person]]:
        """Return one cluster of the readable samples.

        Raises:
            GestureError: No sample is readable.
        """
        if readable := [person for person in samples if is_readable(person)]:
            return [SampleSet(readable)]
        raise GestureError(
            f"none of the {len(samples)} examples of an arm gesture shows an upright person from "
            "the front, with both shoulders and both elbows in view"
        )


def is_readable(person: Person) -> bool:
    """Return whether the person is upright, faces the camera and has both elbows in view."""
    keypoints = person.keypoints
    right, up = (compute_midpoint(keypoints, SHOULDERS) - compute_midpoint(keypoints, HIPS)) * (
        1,
        -1,
    )
    width = keypoints[SHOULDERS[0], 0] - keypoints[SHOULDERS[1], 0]
    return bool(
        np.isfinite(keypoints).all()
        and keypoints[list(SHOULDERS), VISIBILITY].min() >= MIN_VISIBILITY
        and keypoints[list(ELBOWS), VISIBILITY].min() >= MIN_ELBOW_VISIBILITY
        and width >= MIN_SHOULDER_WIDTH * compute_torso_length(keypoints)
        and abs(right) < up * np.tan(MAX_TORSO_TILT)
    )


def has_visible_legs(person: Person) -> bool:
    """Return whether a knee is in view; without one, the person is near enough for hands."""
    return bool(person.keypoints[list(KNEES), VISIBILITY].max() >= MIN_VISIBILITY)


def compute_arm_poses(people: Sequence[Person]) -> np.ndarray:
    """Return (n, left and right, elbow and wrist, outward and up) offsets from the shoulders."""
    points = np.array([_normalize_keypoints(person.keypoints) for person in people])
    joints = points[:, np.transpose([ELBOWS, WRISTS])]
    return (joints - points[:, list(SHOULDERS), None]) * _OUTWARD


def _normalize_keypoints(keypoints: np.ndarray) -> np.ndarray:
    """Return x (toward the image's right) and y (up the torso) from the neck, in torso lengths."""
    neck = compute_midpoint(keypoints, SHOULDERS)
    x, y = normalize_l2((neck - compute_midpoint(keypoints, HIPS))[None])[0]
    return (keypoints[:, :2] - neck) @ np.array([[-y, x], [x, y]]) / compute_torso_length(keypoints)


def _encode_arms(arms: np.ndarray, has_legs: np.ndarray) -> np.ndarray:
    elbows, wrists = arms[:, :, 0], arms[:, :, 1]
    codes = [
        ELBOW_WEIGHT * _encode_positions(elbows, _ELBOW_GRID, ELBOW_STEP),
        _encode_positions(wrists, _WRIST_GRID, WRIST_STEP),
        FOREARM_WEIGHT * _encode_positions(wrists - elbows, _FOREARM_GRID, FOREARM_STEP),
        np.column_stack([np.where(has_legs, LEGS_WEIGHT, -LEGS_WEIGHT), np.zeros(len(arms))]),
    ]
    return normalize_l2(np.hstack(codes)).astype(np.float32)


def _encode_positions(positions: np.ndarray, grid: np.ndarray, step: float) -> np.ndarray:
    """Return both arms' Gaussian activations of `grid`, each of unit length."""
    offsets = np.clip(positions, grid[0], grid[-1]).reshape(-1, 1, 2) - grid
    activations = np.exp(-np.square(offsets).sum(axis=2) / step**2)
    return normalize_l2(activations).reshape(len(positions), -1)
