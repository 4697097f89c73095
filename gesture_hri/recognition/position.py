"""Metric positions from one camera, by the apparent size of an average adult."""

import numpy as np

from gesture_hri.results import Hand, Intrinsics, Person, Position
from gesture_hri.vision.hands.skeleton import KNUCKLES, PALM, WRIST
from gesture_hri.vision.people.skeleton import (
    EARS,
    HIPS,
    MIN_VISIBILITY,
    SHOULDERS,
    VISIBILITY,
)

NOMINAL_STATURE_M = 1.72
# Distances between the networks' keypoints on an adult of that stature.
TORSO_LENGTH_M = 0.52
SHOULDER_WIDTH_M = 0.35
NECK_LENGTH_M = 0.18
PALM_LENGTH_M = 0.088


def estimate_person_position(person: Person, intrinsics: Intrinsics) -> Position | None:
    """Estimate the position of the center of a person's torso.

    The range is proportional to the assumed body size, so a child is nearer than estimated.

    Args:
        person: A person with at least the shoulders in the frame.
        intrinsics: fx, fy, cx and cy in the pixels of the keypoints.

    Returns:
        x (right), y (down) and z (forward) in meters in the camera's optical frame, or None if
        neither shoulder is visible or the input is degenerate.
    """
    is_visible = person.keypoints[:, VISIBILITY] >= MIN_VISIBILITY
    if not is_visible[list(SHOULDERS)].any():
        return None
    points = _normalize_points(person.keypoints, intrinsics)[:, :2]
    ears, shoulders, hips = (points[list(pair)] for pair in (EARS, SHOULDERS, HIPS))
    neck, pelvis = shoulders.mean(axis=0), hips.mean(axis=0)
    # Foreshortening only shortens a segment, so the largest scale is the least distorted.
    scales = [np.linalg.norm(shoulders[0] - shoulders[1]) / SHOULDER_WIDTH_M]
    if is_visible[list(HIPS)].any():
        scales.append(np.linalg.norm(neck - pelvis) / TORSO_LENGTH_M)
    else:
        scales.append(np.linalg.norm(neck - ears.mean(axis=0)) / NECK_LENGTH_M)
    return _back_project((neck + pelvis) / 2, float(np.max(scales)))


def estimate_hand_position(hand: Hand, intrinsics: Intrinsics) -> Position | None:
    """Estimate the position of the center of a palm, as `estimate_person_position` does.

    Returns None for a hand without landmarks.
    """
    if hand.landmarks is None:
        return None
    points = _normalize_points(hand.landmarks, intrinsics)
    palm_length = np.linalg.norm(points[list(KNUCKLES)] - points[WRIST], axis=1).mean()
    return _back_project(points[list(PALM), :2].mean(axis=0), float(palm_length) / PALM_LENGTH_M)


def _normalize_points(points: np.ndarray, intrinsics: Intrinsics) -> np.ndarray:
    """Convert x, y and depth from pixels to the image plane at z = 1; NaN if uncalibrated."""
    fx, fy, cx, cy = intrinsics
    focal_lengths = (fx, fy, fx) if fx > 0 and fy > 0 else np.nan
    return (points[:, :3].astype(float) - (cx, cy, 0)) / focal_lengths


def _back_project(point: np.ndarray, inverse_depth: float) -> Position | None:
    if not (0 < inverse_depth < np.inf and np.isfinite(point).all()):
        return None
    return float(point[0] / inverse_depth), float(point[1] / inverse_depth), 1 / inverse_depth
