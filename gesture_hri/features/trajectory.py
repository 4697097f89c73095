"""The features of a movement: its path resampled by arc length, its size and the hand's shape.

Every quantity activates a few cells of a grid, as in `features.body`, so that the vectors of one
movement do not mix linearly into those of another.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np

from gesture_hri.errors import GestureError
from gesture_hri.features.feature_type import FeatureType
from gesture_hri.features.vectors import normalize_l2

POINT_COUNT = 25
PHASE_COUNT = 8
AUGMENTED_SAMPLE_COUNT = 120
# A path is a single stroke if its displacement is this fraction of its length.
MIN_STRAIGHTNESS = 0.6
# The least extension and uprightness at both ends of a vertical swipe.
MIN_VERTICAL_SWIPE_SHAPE = 0.5
MIN_STROKE_LENGTH = 1.2
# A swipe near the camera is as slow as a drift, but brief.
MAX_DRIFT_SPEED, MIN_DRIFT_DURATION_S = 1.6, 1.4
# At a corner the speed has a local minimum below this fraction of its peak.
CORNER_SPEED_FRACTION = 0.45
MAX_CORNER_COUNT = 8
# The columns of `Trajectory.shapes`.
INDEX_EXTENSION, FINGER_EXTENSION, UPRIGHTNESS = range(3)

_DIRECTIONS = np.exp(2j * np.pi * np.arange(8) / 8)
_POSITION_GRID = np.array([complex(x, y) for x, y in product((-0.45, 0, 0.45), repeat=2)])
_PHASES = (np.arange(POINT_COUNT - 1) + 0.5) / (POINT_COUNT - 1) * PHASE_COUNT - 0.5
_PHASE_WEIGHTS = np.exp(-np.square((np.arange(PHASE_COUNT)[:, None] - _PHASES) / 0.9))
# The relative length of each part of a vector.
_WEIGHTS = {
    "direction": 1.0,
    "position": 0.6,
    "histogram": 0.6,
    "turning": 0.5,
    "winding": 0.4,
    "extent": 0.35,
    "speed": 0.3,
    "shape": 0.3,
}


@dataclass(frozen=True, eq=False)
class Trajectory:
    """One hand's movement, independent of its distance and of the camera's own motion.

    Attributes:
        times: (n,) seconds.
        points: (n,) complex positions in palm lengths: x to the image's right, y down.
        shapes: (n, 3) the index finger's and the other fingers' extension from 0 to 1, and the
            cosine of the hand's angle from upright.
        starts_at_rest: Whether the hand was stationary in view before the movement.
        ends_at_rest: Whether it was stationary in view after it.
    """

    times: np.ndarray
    points: np.ndarray
    shapes: np.ndarray
    starts_at_rest: bool = True
    ends_at_rest: bool = True

    @property
    def arc_lengths(self) -> np.ndarray:
        return np.concatenate([[0.0], np.abs(np.diff(self.points)).cumsum()])

    @property
    def extent(self) -> float:
        """The longer side of the path's bounding box."""
        return float(max(np.ptp(self.points.real), np.ptp(self.points.imag)))

    @property
    def mean_speed(self) -> float:
        return float(self.arc_lengths[-1] / max(self.times[-1] - self.times[0], 1e-3))

    @property
    def displacement(self) -> complex:
        return complex(self.points[-1] - self.points[0])

    @property
    def is_raising_or_lowering(self) -> bool:
        """Whether it is a vertical stroke but no swipe, which is open, upright and rest to rest."""
        if abs(self.displacement.imag) < MIN_STRAIGHTNESS * self.arc_lengths[-1]:
            return False
        is_complete = self.starts_at_rest and self.ends_at_rest
        return not is_complete or self.shapes[[0, -1]].min() < MIN_VERTICAL_SWIPE_SHAPE

    @property
    def is_stroke(self) -> bool:
        """Whether the path is nearly straight."""
        return bool(abs(self.displacement) > MIN_STRAIGHTNESS * self.arc_lengths[-1])

    @property
    def is_drifting(self) -> bool:
        """Whether it is one stroke that is too short, or too long and slow, to be deliberate."""
        length, duration = abs(self.displacement), self.times[-1] - self.times[0]
        is_slow = self.mean_speed < MAX_DRIFT_SPEED and duration > MIN_DRIFT_DURATION_S
        return bool(self.is_stroke and (is_slow or length < MIN_STROKE_LENGTH))

    def to_json(self) -> str:
        """Serialize for a recording: one row of time, x, y and `shapes` per sample."""
        times, points = self.times - self.times[0], self.points - self.points[0]
        rows = np.column_stack([times, points.real, points.imag, self.shapes]).round(4).tolist()
        return json.dumps({"samples": rows, "at_rest": [self.starts_at_rest, self.ends_at_rest]})

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Parse the result of `to_json`, or raise GestureError."""
        try:
            values = json.loads(text)
            times, x, y, *shapes = rows = np.array(values["samples"], float).T
            starts_at_rest, ends_at_rest = map(bool, values["at_rest"])
        except (ValueError, TypeError, KeyError) as error:
            raise GestureError(f"not a recorded movement ({error})") from error
        if rows.ndim != 2 or len(shapes) != 3 or len(times) < 3 or not np.isfinite(rows).all():
            raise GestureError("a recorded movement needs three or more rows of six finite numbers")
        return cls(times, x + 1j * y, np.transpose(shapes), starts_at_rest, ends_at_rest)

    def get_slice(self, first: int, last: int) -> Self:
        """Return the samples from `first` to `last`, inclusive."""
        rows = slice(first, last + 1)
        return type(self)(
            self.times[rows],
            self.points[rows],
            self.shapes[rows],
            bool(self.starts_at_rest and first == 0),
            bool(self.ends_at_rest and last == len(self.times) - 1),
        )

    def find_corners(self) -> list[int]:
        """Return the indices of the slowest reversals and turns, in order."""
        after, before = (np.interp(self.times + s, self.times, self.points) for s in (0.06, -0.06))
        speeds = np.abs(after - before)
        inner = speeds[1:-1]
        is_minimum = (inner <= speeds[:-2]) & (inner < speeds[2:])
        indices = np.flatnonzero(is_minimum & (inner < CORNER_SPEED_FRACTION * speeds.max())) + 1
        return sorted(indices[np.argsort(speeds[indices])[:MAX_CORNER_COUNT]].tolist())

    def resample_path(self) -> np.ndarray:
        """Return POINT_COUNT evenly spaced points, centered and scaled to an extent of 1."""
        lengths = self.arc_lengths
        path = np.interp(np.linspace(0, lengths[-1], POINT_COUNT), lengths, self.points)
        center = complex(path.real.min() + path.real.max(), path.imag.min() + path.imag.max()) / 2
        return (path - center) / max(self.extent, 1e-6)


class TrajectoryFeatures(FeatureType[Trajectory]):
    """Nothing depends on which hand moves."""

    dimension = PHASE_COUNT * (len(_DIRECTIONS) + len(_POSITION_GRID)) + len(_DIRECTIONS) + 27
    spread = 0.33
    threshold_scale = 2.1
    max_prototypes = 12

    def compute_vectors(self, samples: Sequence[Trajectory], /) -> np.ndarray:
        paths = np.array([sample.resample_path() for sample in samples])
        steps = np.diff(paths)
        headings = steps / np.maximum(np.abs(steps), 1e-9)
        direction_codes = np.exp(4 * ((headings[..., None] * _DIRECTIONS.conj()).real - 1))
        position_codes = np.exp(-np.square(np.abs(paths[:, 1:, None] - _POSITION_GRID) / 0.35))
        # The signed area that the path sweeps: 0 for a stroke or a wave, ±π/4 for a circle.
        centered = paths - paths.mean(axis=1, keepdims=True)
        areas = (centered[:, :-1].conj() * steps).imag.sum(axis=1) / 2
        shapes = np.array([_get_shape_summary(sample) for sample in samples])
        codes = {
            "direction": _PHASE_WEIGHTS @ direction_codes,
            "position": _PHASE_WEIGHTS @ position_codes,
            "histogram": direction_codes.sum(axis=1),
            "turning": _encode_values(areas, -0.6, 0.6, 5),
            "winding": _encode_values(np.abs(steps).sum(axis=1), 1, 3.4, 4),
            "extent": _encode_values(np.log2([s.extent + 1e-6 for s in samples]), -0.5, 1.4, 3),
            "speed": _encode_values(np.log2([s.mean_speed + 1e-6 for s in samples]), 0, 2.2, 3),
        }
        parts = [_WEIGHTS[name] * _normalize_rows(code) for name, code in codes.items()]
        for column, (low, high) in enumerate(((0, 1), (0, 1), (-0.7, 0.7), (-0.7, 0.7))):
            code = _encode_values(shapes[:, column], low, high, 3)
            parts.append(_WEIGHTS["shape"] * _normalize_rows(code))
        return normalize_l2(np.hstack(parts)).astype(np.float32)

    def compute_augmented_vectors(
        self, samples: Sequence[Trajectory], rng: np.random.Generator, /
    ) -> np.ndarray:
        """Vary the size, speed, slant, aspect ratio and ends, as other people and views would."""
        variants = []
        for index in range(max(AUGMENTED_SAMPLE_COUNT, len(samples))):
            sample = samples[index % len(samples)]
            lengths = sample.arc_lengths
            first, last = np.searchsorted(lengths, lengths[-1] * rng.uniform((0, 0.88), (0.12, 1)))
            if last - first >= 3:
                sample = sample.get_slice(max(first - 1, 0), last)
            points = sample.points * np.exp(complex(rng.normal(0, 0.2), rng.normal(0, 0.15)))
            variant = replace(
                sample,
                times=sample.times * np.exp(rng.normal(0, 0.25)),
                points=points.real * np.exp(rng.normal(0, 0.2)) + 1j * points.imag,
                shapes=sample.shapes + rng.normal(0, 0.12, 3),
            )
            variants.append(variant)
        return self.compute_vectors(variants)

    def compute_typical_pose(self, samples: Sequence[Trajectory], /) -> np.ndarray:
        """Return the (POINT_COUNT, 2) path of the sample that is nearest to all the others."""
        vectors = self.compute_vectors(samples)
        path = samples[int((vectors @ vectors.mean(axis=0)).argmax())].resample_path()
        return np.column_stack([path.real, path.imag])


def _get_shape_summary(sample: Trajectory) -> tuple[float, ...]:
    """Return the median extensions, and the uprightness in the first and in the last third."""
    count = max(len(sample.shapes) // 3, 1)
    uprightness = sample.shapes[:, UPRIGHTNESS]
    extensions = np.median(sample.shapes[:, :UPRIGHTNESS], axis=0)
    return *extensions, uprightness[:count].mean(), uprightness[-count:].mean()


def _encode_values(values: np.ndarray, low: float, high: float, cell_count: int) -> np.ndarray:
    cells = (np.clip(values, low, high) - low) / (high - low) * (cell_count - 1)
    return np.exp(-np.square((cells[:, None] - np.arange(cell_count)) / 0.8))


def _normalize_rows(codes: np.ndarray) -> np.ndarray:
    return normalize_l2(codes.reshape(len(codes), -1))
