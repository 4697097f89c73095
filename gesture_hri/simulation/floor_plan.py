"""The robot and its path, seen from above."""

import math
from collections.abc import Sequence
from itertools import chain

import cv2
import numpy as np
from numpy.typing import ArrayLike

from gesture_hri.simulation import slalom
from gesture_hri.simulation.person import SimulatedPerson
from gesture_hri.simulation.robot import RADIUS, Robot

Color = tuple[int, int, int]

FLOOR_COLOR, GRID_COLOR, FOREGROUND_COLOR = (246, 246, 244), (222, 222, 218), (52, 42, 36)
PATH_COLOR, CONE_COLOR = (190, 120, 30), (30, 120, 240)
GRID_SPACING_M = 0.5
MARGIN_M = 0.25
PERSON_RADIUS_M = 0.2
SUBPIXEL_BITS = 4


class FloorPlan:
    """A top view scaled to contain `path`, the `people` at each of its poses, and any cones."""

    def __init__(
        self,
        path: Sequence[Robot],
        people: Sequence[Sequence[SimulatedPerson]],
        has_cones: bool,
        width: int,
        height: int,
    ) -> None:
        self._path, self._people = path, people
        positions = np.array([(robot.x, robot.y) for robot in path])
        visible_points = np.vstack(
            [positions, (slalom.FINISH_X, slalom.ROW_Y) if has_cones else (0.5, 0)]
        )
        for person in chain.from_iterable(people):
            visible_points = np.vstack([visible_points, (person.x, person.y)])
        low, high = visible_points.min(axis=0) - MARGIN_M, visible_points.max(axis=0) + MARGIN_M
        self._size = np.array([width, height])
        self._center = (low + high) / 2
        self._scale = float(min(self._size / (high - low)))
        self._path_pixels = self._convert_to_pixels(positions)
        self._background = np.full((height, width, 3), FLOOR_COLOR, np.uint8)
        self._draw_grid()
        if has_cones:
            for x in slalom.CONES_X:
                self._draw_disk(self._background, (x, slalom.ROW_Y), slalom.CONE_RADIUS, CONE_COLOR)
            finish = [
                (slalom.FINISH_X, slalom.ROW_Y + side * slalom.LANE_HALF_WIDTH) for side in (-1, 1)
            ]
            _draw_line(self._background, self._convert_to_pixels(finish), CONE_COLOR, 1)

    def draw_path(self, index: int) -> np.ndarray:
        """Return a BGR image of the path up to `index`, with the robot at its end."""
        image, robot = self._background.copy(), self._path[index]
        _draw_line(image, self._path_pixels[: index + 1], PATH_COLOR, 2)
        for person in self._people[index]:
            self._draw_disk(image, (person.x, person.y), PERSON_RADIUS_M, person.shirt)
        position = np.array([robot.x, robot.y])
        front = position + RADIUS * np.array([math.cos(robot.heading), math.sin(robot.heading)])
        self._draw_disk(image, position, RADIUS, FOREGROUND_COLOR)
        _draw_line(image, self._convert_to_pixels([position, front]), FLOOR_COLOR, 2)
        return image

    def _draw_grid(self) -> None:
        half_extent = self._size / self._scale / 2
        low, high = self._center - half_extent, self._center + half_extent
        for axis in (0, 1):
            for step in range(
                math.ceil(low[axis] / GRID_SPACING_M), math.ceil(high[axis] / GRID_SPACING_M)
            ):
                endpoints = np.array([low, high])
                endpoints[:, axis] = step * GRID_SPACING_M
                _draw_line(self._background, self._convert_to_pixels(endpoints), GRID_COLOR, 1)
        legend, corner = f"grid: {GRID_SPACING_M} m", (8, int(self._size[1]) - 10)
        cv2.putText(
            self._background,
            legend,
            corner,
            cv2.FONT_HERSHEY_SIMPLEX,
            0.4,
            FOREGROUND_COLOR,
            1,
            cv2.LINE_AA,
        )

    def _convert_to_pixels(self, positions: ArrayLike) -> np.ndarray:
        offsets = (np.asarray(positions) - self._center) * (self._scale, -self._scale)
        return ((offsets + self._size / 2) * 2**SUBPIXEL_BITS).astype(np.int32)

    def _draw_disk(
        self, image: np.ndarray, position: ArrayLike, radius: float, color: Color
    ) -> None:
        size = round(radius * self._scale * 2**SUBPIXEL_BITS)
        center = self._convert_to_pixels(position).tolist()
        cv2.circle(image, center, size, color, cv2.FILLED, cv2.LINE_AA, SUBPIXEL_BITS)


def _draw_line(image: np.ndarray, pixels: np.ndarray, color: Color, thickness: int) -> None:
    cv2.polylines(image, [pixels], False, color, thickness, cv2.LINE_AA, SUBPIXEL_BITS)
