"""Build the bundled movement models from generated trajectories.

Positions are in palm lengths with y down. The image is not mirrored, so the person's left is the
image's right, and a circle that is clockwise for the person is counterclockwise in the image.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from gesture_hri.features.trajectory import Trajectory
from gesture_hri.labels import MOVEMENT_LABELS, UNKNOWN
from gesture_hri.recognition.model import Model
from gesture_hri.recognition.model_config import ModelConfig
from gesture_hri.training.model_file import get_bundled_part_path, save_model
from gesture_hri.training.trainer import Shape, build_model

SAMPLES_PER_SHAPE = 200
REJECTION_THRESHOLDS = {"l12": 0.36, "pca_lvq": 0.46}
LEFT, RIGHT, UP, DOWN = 1, -1, -1j, 1j

type Range = tuple[float, float]
# From the movement's progress, 0 to 1, to its points.
type PathFunction = Callable[[np.ndarray, np.random.Generator], np.ndarray]


class Style(NamedTuple):
    """The ranges from which a trajectory's other properties are drawn."""

    speed: Range = (2.5, 16)
    index_extension: Range = (0.6, 1)
    finger_extension: Range = (0, 1)
    start_uprightness: Range = (0, 1)
    end_uprightness: Range = (0, 1)


OPEN_HAND = Style(finger_extension=(0.6, 1))
RAISED_HAND = Style(start_uprightness=(0.2, 1), end_uprightness=(0.2, 1))
# Raising a hand to show it and lowering it are vertical strokes too, so these are stricter.
VERTICAL_SWIPE = Style((4.5, 16), (0.7, 1), (0.7, 1), (0.4, 1), (0.4, 1))
# Near the camera, or in a squeezed image, a swipe spans few palm lengths.
NEAR_SWIPE = Style((1.3, 5), (0.7, 1), (0.5, 1), (0.5, 1), (0.5, 1))
ANY_HAND = Style((0.9, 16), (0, 1), (0, 1), (-0.6, 1), (-0.6, 1))
FIST = ANY_HAND._replace(index_extension=(0, 0.35), finger_extension=(0, 0.4))
SLOW = ANY_HAND._replace(speed=(0.5, 1))
SLOW_VERTICAL = ANY_HAND._replace(speed=(0.6, 2.6))


def make_stroke(
    direction: complex, progress: np.ndarray, rng: np.random.Generator, length: Range = (1.9, 6)
) -> np.ndarray:
    """An arc about the elbow, with a smooth start and often an end beyond the view."""
    along = (1 - np.cos(np.pi * progress * rng.uniform(0.65, 1))) / 2
    along /= along[-1]
    bend = rng.uniform(-0.25, 0.18) * 1j if direction.imag == 0 else rng.normal(0, 0.07)
    path = direction * along + 4 * bend * along * (1 - along)
    return rng.uniform(*length) * path * np.exp(1j * rng.normal(0, 0.16))


def make_wave(
    direction: complex, progress: np.ndarray, rng: np.random.Generator, strokes: Range = (2.8, 4.4)
) -> np.ndarray:
    across = -np.cos(np.pi * (progress * rng.uniform(*strokes) + rng.uniform(0, 0.6)))
    path = (
        direction * across
        + 1j * rng.uniform(0, 0.3) * across**2
        + rng.normal(0, 0.2) * 1j * progress
    )
    return rng.uniform(0.45, 2) * path * np.exp(1j * rng.normal(0, 0.2))


def make_circle(
    sense: int,
    start: float,
    progress: np.ndarray,
    rng: np.random.Generator,
    turns: Range = (0.85, 1.3),
) -> np.ndarray:
    angles = (
        2 * np.pi * (start + rng.uniform(-0.125, 0.125) + sense * progress * rng.uniform(*turns))
    )
    path = np.exp(1j * angles) * (1 + rng.normal(0, 0.15) * progress)
    path *= np.exp(-1j * (slant := rng.uniform(0, np.pi)))
    return (
        rng.uniform(0.8, 2.8)
        * (path.real + 1j * rng.uniform(0.7, 1) * path.imag)
        * np.exp(1j * slant)
    )


def make_corner(
    first: complex, second: complex, progress: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Two strokes, of which the detector classifies each by itself."""
    corners = np.cumsum(
        np.array([0, first, second * rng.uniform(0.55, 1.5)]) * np.exp(1j * rng.normal(0, 0.2, 3))
    )
    return rng.uniform(1.2, 5) * np.interp(progress, (0, 0.5, 1), corners)


def generate_trajectory(
    make_path: PathFunction, style: Style, rng: np.random.Generator
) -> Trajectory:
    """Sample a path at 8 to 60 fps, with a squeezed image and landmark noise."""
    path = make_path(np.linspace(0, 1, 100), rng)
    path = path.real * rng.uniform(0.8, 1.2) + 1j * path.imag
    duration = np.abs(np.diff(path)).sum() / np.exp(rng.uniform(*np.log(style.speed)))
    rate = np.exp(rng.uniform(np.log(8), np.log(60)))
    count = int(
        max(
            duration * rate,
            3 * np.abs(np.diff(path)).sum() / np.abs(path - path.mean()).max() / 2,
            4,
        )
    )
    progress = np.linspace(0, 1, count)
    noise = rng.normal(0, rng.uniform(0, 0.06), (count, 2)) @ (1, 1j)
    extensions = [rng.uniform(*each) for each in (style.index_extension, style.finger_extension)]
    ends = [rng.uniform(*each) for each in (style.start_uprightness, style.end_uprightness)]
    shapes = np.column_stack(
        [np.tile(extensions, (count, 1)), np.interp(progress, (0.2, 0.8), ends)]
    )
    return Trajectory(
        duration * progress,
        np.interp(progress, np.linspace(0, 1, len(path)), path) + noise,
        shapes,
    )


def list_shapes() -> list[tuple[str, PathFunction, Style]]:
    """Return each cluster's label, path and style."""
    shapes: list[tuple[str, PathFunction, Style]] = []
    for label, direction in (("left", LEFT), ("right", RIGHT), ("up", UP), ("down", DOWN)):
        stroke = partial(make_stroke, direction)
        short_stroke = partial(stroke, length=(0.6, 1.05 if direction.real else 1.35))
        shapes += [
            (UNKNOWN, stroke, FIST),
            (UNKNOWN, stroke, SLOW if direction in (LEFT, RIGHT) else SLOW_VERTICAL),
            (UNKNOWN, short_stroke, ANY_HAND),
        ]
        shapes.append(
            (
                UNKNOWN,
                partial(make_stroke, direction * np.exp(0.25j * np.pi), length=(0.7, 6)),
                ANY_HAND,
            )
        )
        if direction in (LEFT, RIGHT):
            hanging = ANY_HAND._replace(start_uprightness=(-0.7, 0), end_uprightness=(-0.7, 0))
            shapes += [
                (f"swipe_{label}", stroke, RAISED_HAND),
                (f"swipe_{label}", partial(stroke, length=(1.5, 2.8)), NEAR_SWIPE),
                (UNKNOWN, stroke, hanging),
            ]
            wave = partial(make_wave, direction)
            shapes += [("wave", wave, OPEN_HAND._replace(speed=(2.5, 16))), (UNKNOWN, wave, FIST)]
        else:
            shapes += [
                (f"swipe_{label}", stroke, VERTICAL_SWIPE),
                (UNKNOWN, partial(make_wave, direction), ANY_HAND),
            ]
        for turn in (1j, -1, -1j):
            shapes.append((UNKNOWN, partial(make_corner, direction, direction * turn), ANY_HAND))
    circle_style = Style(speed=(3, 16), index_extension=(0.4, 1))
    for label, sense in (("circle_cw", -1), ("circle_ccw", 1)):
        for start in (0, 0.25, 0.5, 0.75):
            circle = partial(make_circle, sense, start)
            shapes += [
                (label, circle, circle_style),
                (UNKNOWN, partial(circle, turns=(0.42, 0.65)), ANY_HAND),
            ]
    order = [*MOVEMENT_LABELS, UNKNOWN]
    return sorted(shapes, key=lambda shape: order.index(shape[0]))


def build_movement_model(classifier: str) -> Model:
    rng = np.random.default_rng(0)
    shapes = [
        Shape(
            label,
            [generate_trajectory(make_path, style, rng) for _ in range(SAMPLES_PER_SHAPE)],
            REJECTION_THRESHOLDS[classifier],
            is_named=label != UNKNOWN,
        )
        for label, make_path, style in list_shapes()
    ]
    return build_model(ModelConfig(features="trajectory", classifier=classifier), shapes)


def main() -> None:
    for classifier in REJECTION_THRESHOLDS:
        path = get_bundled_part_path("movements", classifier)
        save_model(build_movement_model(classifier), path, overwrite=True)
        print(f"Wrote {path}")


if __name__ == "__main__":
    main()
