"""Renders people whom the real pose networks track, as seen from the simulated robot."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from gesture_hri.recognition.position import NOMINAL_STATURE_M
from gesture_hri.results import Intrinsics
from gesture_hri.simulation.robot import Robot

type Color = tuple[int, int, int]
# The upper arm's and the forearm's angles in the body's plane: 0 is down, 90 outward and 180 up.
type ArmAngles = tuple[float, float]

_DOWN, _OUT, _UP, _HEAD = (12, 6), (88, 92), (150, 172), (128, 248)
# The left and the right arm.
ARM_POSES: dict[str, tuple[ArmAngles, ArmAngles]] = {
    "idle": (_DOWN, _DOWN),
    "arms_up": (_UP, _UP),
    "arm_up": (_DOWN, _UP),
    "arm_left": (_OUT, _DOWN),
    "arm_right": (_DOWN, _OUT),
    "arms_out": (_OUT, _OUT),
    "hands_on_head": (_HEAD, _HEAD),
}
STRIDE_LENGTH_M = 1.3
MIN_DEPTH_M = 0.3
SKIN, HAIR, SHOES, LIPS = (140, 170, 222), (28, 36, 52), (35, 35, 35), (95, 100, 170)
FLOOR = (150, 158, 165)
# Nested capsules of these widths and brightnesses give a rounded look.
_SHADING = ((1.0, 0.68), (0.85, 0.84), (0.6, 0.95), (0.3, 1.0))
_SUBPIXEL_BITS = 3


@dataclass(frozen=True)
class SimulatedPerson:
    """A person on the floor, in the coordinates of `Robot`.

    Attributes:
        heading: The direction in which the person faces. The default faces a robot at the origin.
        pose: A key of `ARM_POSES`.
        distance_walked: Sets the phase of the gait; 0 is standing.
        shirt, trousers: BGR colors.
    """

    x: float = 3.0
    y: float = 0.0
    heading: float = math.pi
    pose: str = "idle"
    distance_walked: float = 0.0
    stature: float = NOMINAL_STATURE_M
    shirt: Color = (50, 60, 200)
    trousers: Color = (110, 70, 45)


class _Capsule(NamedTuple):
    """Two spheres and their hull; the ends are forward, left and up in meters."""

    start: tuple[float, ...]
    end: tuple[float, ...]
    radii: tuple[float, float]
    color: Color


@dataclass(frozen=True)
class RoomCamera:
    """A level pinhole camera on the robot, `elevation` meters above the floor."""

    elevation: float = 1.0
    focal_length: float = 420.0
    width: int = 640
    height: int = 480

    @property
    def intrinsics(self) -> Intrinsics:
        return self.focal_length, self.focal_length, self.width / 2, self.height / 2

    def render_view(self, people: Iterable[SimulatedPerson], robot: Robot) -> np.ndarray:
        """Return a noiseless BGR frame of `people` before a distant wall."""
        panorama = _create_panorama(round(math.tau * self.focal_length), self.width, self.height)
        left = round(-robot.heading * self.focal_length) % (panorama.shape[1] - self.width)
        frame = panorama[:, left : left + self.width].copy()
        shapes = [shape for person in people for shape in self._project_person(person, robot)]
        for _, ends, radii, color in sorted(shapes, key=lambda shape: -shape[0]):
            _draw_capsule(frame, ends, radii, color)
        return frame

    def _project_person(
        self, person: SimulatedPerson, robot: Robot
    ) -> Iterator[tuple[float, np.ndarray, np.ndarray, Color]]:
        """Yield each capsule's depth, and its ends and radii in pixels."""
        capsules, scale = list(_create_capsules(person)), person.stature / NOMINAL_STATURE_M
        ends = scale * np.array([capsule[:2] for capsule in capsules])
        # Floor positions are complex numbers, so that rotations are products.
        floor = (ends[..., 0] + 1j * ends[..., 1]) * np.exp(1j * person.heading)
        floor += complex(person.x - robot.x, person.y - robot.y)
        floor *= np.exp(-1j * robot.heading)
        if floor.real.min() < MIN_DEPTH_M:
            return
        zoom = self.focal_length / floor.real
        offsets = np.stack([-floor.imag, self.elevation - ends[..., 2]], axis=-1)
        pixels = offsets * zoom[..., None] + self.intrinsics[2:]
        for index, capsule in enumerate(capsules):
            radii = scale * zoom[index] * capsule.radii
            yield float(floor.real[index].mean()), pixels[index], radii, capsule.color


def _create_capsules(person: SimulatedPerson) -> Iterator[_Capsule]:
    shirt, trousers = person.shirt, person.trousers
    yield _Capsule((-0.002, 0, 1.42), (-0.002, 0, 1.54), (0.052, 0.048), SKIN)
    yield _Capsule((-0.012, 0, 1.635), (-0.012, 0, 1.6), (0.088, 0.08), HAIR)
    yield _Capsule((0.02, 0, 1.615), (0.03, 0, 1.55), (0.072, 0.056), SKIN)
    yield _Capsule((0.09, 0, 1.605), (0.105, 0, 1.575), (0.007, 0.014), SKIN)
    yield _Capsule((0.08, -0.018, 1.538), (0.08, 0.018, 1.538), (0.007, 0.007), LIPS)
    yield _Capsule((0.004, -0.15, 1.39), (0.004, 0.15, 1.39), (0.062, 0.062), shirt)
    for side, angles in zip((1, -1), ARM_POSES[person.pose], strict=True):
        swing = side * math.sin(math.tau * person.distance_walked / STRIDE_LENGTH_M)
        eye, brow = (0.075, 0.03 * side, 1.612), (0.075, 0.018 * side, 1.634)
        yield _Capsule(eye, eye, (0.01, 0.01), HAIR)
        yield _Capsule(brow, (0.07, 0.048 * side, 1.634), (0.005, 0.004), HAIR)
        yield _Capsule((0, 0.08 * side, 1.605), (0, 0.076 * side, 1.58), (0.014, 0.01), SKIN)
        yield _Capsule(
            (0.006, 0.07 * side, 1.32), (0.006, 0.055 * side, 1.0), (0.115, 0.105), shirt
        )
        hip, knee = (-0.004, 0.085 * side, 0.9), (0.13 * swing - 0.004, 0.1 * side, 0.49)
        ankle = (0.22 * swing - 0.02, 0.11 * side, 0.1)
        yield _Capsule(hip, knee, (0.092, 0.064), trousers)
        yield _Capsule(knee, ankle, (0.064, 0.045), trousers)
        toe = (ankle[0] + 0.15, 0.14 * side, 0.035)
        yield _Capsule((*ankle[:2], 0.055), toe, (0.046, 0.04), SHOES)
        upper_arm, forearm = (
            np.array([0.08 - 0.25 * swing, side * math.sin(angle), -math.cos(angle)])
            for angle in map(math.radians, angles)
        )
        shoulder = np.array([0, 0.18 * side, 1.39])
        elbow = shoulder + 0.28 * upper_arm
        wrist = elbow + 0.25 * forearm
        yield _Capsule(tuple(shoulder), tuple(elbow), (0.056, 0.045), shirt)
        yield _Capsule(tuple(elbow), tuple(wrist), (0.042, 0.029), SKIN)
        hand = tuple(wrist + 0.04 * forearm), tuple(wrist + 0.13 * forearm)
        yield _Capsule(*hand, (0.04, 0.028), SKIN)


def _draw_capsule(frame: np.ndarray, ends: np.ndarray, radii: np.ndarray, color: Color) -> None:
    angles = np.linspace(0, math.tau, 20, endpoint=False)
    circles = radii[:, None, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    for width, brightness in _SHADING:
        points = (ends[:, None] + width * circles).reshape(-1, 2) * 2**_SUBPIXEL_BITS
        shade = [brightness * channel for channel in color]
        hull = cv2.convexHull(points.astype(np.int32))
        cv2.fillConvexPoly(frame, hull, shade, cv2.LINE_AA, _SUBPIXEL_BITS)


@lru_cache(maxsize=2)
def _create_panorama(period: int, width: int, height: int) -> np.ndarray:
    """Return a full turn of a paneled wall and the floor, followed by its first `width` columns."""
    rng, horizon = np.random.default_rng(0), round(0.56 * height)
    panorama = np.full((height, period, 3), FLOOR, np.uint8)
    panorama[:horizon] = 205
    for left in range(0, period, width // 10):
        top, bottom = np.sort(rng.integers(horizon, size=2))
        panorama[top:bottom, left : left + width // 12] = rng.integers(150, 235) + rng.integers(
            12, size=3
        )
    return np.hstack([panorama, panorama[:, :width]])
