"""The colors of a person's hair and clothes, by body part."""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from gesture_hri.vision.people import skeleton
from gesture_hri.vision.people.body import Body

SAMPLES_PER_PART = 32
MIN_SAMPLES_PER_PART = 10
QUANTILES = np.array([0.25, 0.5, 0.75])
# From OpenCV's 8-bit L*a*b* to CIE units. Lightness counts less, because shadows change it.
CHANNEL_SCALES = np.array([0.6 * 100 / 255, 1.0, 1.0])
# In torso lengths: samples this near to a forearm may show it instead of the part behind it.
FOREARM_RADIUS = 0.12
RAISED_HAND_RADIUS = 0.18
# Limits the effect of one part that is occluded or misplaced.
MAX_PART_DISTANCE = 30.0

_POINTS = np.eye(skeleton.KEYPOINT_COUNT)


def _sample_quadrilateral(
    top: np.ndarray, bottom: np.ndarray, start: float, end: float, sides: list[float]
) -> list[np.ndarray]:
    """Return keypoint weights for a grid between the (left, right) pairs `top` and `bottom`."""
    rows = np.linspace(start, end, SAMPLES_PER_PART // len(sides))
    return [
        np.array([1 - side, side]) @ ((1 - row) * top + row * bottom)
        for row, side in product(rows, sides)
    ]


_EARS, _SHOULDERS, _ELBOWS, _HIPS, _KNEES, _ANKLES = (
    _POINTS[list(pair)]
    for pair in (
        *(skeleton.EARS, skeleton.SHOULDERS, skeleton.ELBOWS),
        *(skeleton.HIPS, skeleton.KNEES, skeleton.ANKLES),
    )
)
_ACROSS, _BOTH_LIMBS = [0.2, 0.4, 0.6, 0.8], [0.0, 1.0]
# Each part's weight in the distance, and its samples: head, chest, abdomen, thighs, shins, sleeves.
_PARTS = (
    (1.0, _sample_quadrilateral(_EARS, _SHOULDERS.mean(axis=0), -0.55, 0.2, _ACROSS)),
    (2.0, _sample_quadrilateral(_SHOULDERS, _HIPS, 0.1, 0.45, _ACROSS)),
    (2.0, _sample_quadrilateral(_SHOULDERS, _HIPS, 0.5, 0.85, _ACROSS)),
    (1.5, _sample_quadrilateral(_HIPS, _KNEES, 0.2, 0.8, _BOTH_LIMBS)),
    (0.5, _sample_quadrilateral(_KNEES, _ANKLES, 0.1, 0.6, _BOTH_LIMBS)),
    (0.5, _sample_quadrilateral(_SHOULDERS, _ELBOWS, 0.1, 0.6, _BOTH_LIMBS)),
)
_PART_WEIGHTS = np.array([weight for weight, _ in _PARTS])
_SAMPLE_WEIGHTS = np.array([samples for _, samples in _PARTS])


@dataclass(frozen=True, eq=False)
class Appearance:
    """`colors` is (parts, quantiles, channels); NaN for a part that is not visible."""

    colors: np.ndarray

    def compute_distance(self, other: "Appearance") -> float:
        """Return the mean color difference (about CIE ΔE) of the parts that both show."""
        distances = np.linalg.norm(self.colors - other.colors, axis=2).mean(axis=1)
        distances = np.minimum(distances, MAX_PART_DISTANCE)
        is_shared = np.isfinite(distances)
        if not is_shared.any():
            return np.inf
        return float(np.average(distances[is_shared], weights=_PART_WEIGHTS[is_shared]))

    def blend(self, other: "Appearance", gain: float) -> "Appearance":
        """Move toward `other` by the fraction `gain`; a part that only one shows is kept."""
        colors = self.colors + gain * (other.colors - self.colors)
        return Appearance(np.where(np.isnan(colors), np.fmax(self.colors, other.colors), colors))


def measure_appearance(image: np.ndarray, body: Body) -> Appearance:
    """Sample the colors of `body` in a BGR image."""
    points = _SAMPLE_WEIGHTS @ body.landmarks[:, :2]
    is_valid = ((points >= 0) & (points < image.shape[1::-1])).all(axis=2)
    is_valid[:-1] &= ~_is_behind_forearm(points[:-1], body)
    columns, rows = np.where(is_valid[..., None], points, 0).astype(int).transpose(2, 0, 1)
    samples = cv2.cvtColor(image[rows, columns], cv2.COLOR_BGR2Lab) * CHANNEL_SCALES
    samples[~is_valid] = np.nan
    samples.sort(axis=1)
    counts = is_valid.sum(axis=1)
    ranks = (counts[:, None] * QUANTILES).astype(int)
    colors = np.take_along_axis(samples, ranks[..., None], axis=1)
    colors[counts < MIN_SAMPLES_PER_PART] = np.nan
    return Appearance(colors)


def _is_behind_forearm(points: np.ndarray, body: Body) -> np.ndarray:
    """Return which points a forearm, extended to the fingertips, may cover."""
    is_covered = np.zeros(points.shape[:2], bool)
    for elbow, knuckle in zip(skeleton.ELBOWS, skeleton.INDEX_KNUCKLES, strict=True):
        start, end = body.landmarks[[elbow, knuckle], :2]
        axis, offsets = 1.15 * (end - start), points - start
        fractions = np.clip(offsets @ axis / (axis @ axis + 1e-6), -0.2, 1)
        distances = np.linalg.norm(offsets - fractions[..., None] * axis, axis=2)
        # A raised hand is nearer to the camera, and open.
        radii = FOREARM_RADIUS + (end[1] < start[1]) * RAISED_HAND_RADIUS * fractions
        is_covered |= distances < radii * body.torso_length
    return is_covered
