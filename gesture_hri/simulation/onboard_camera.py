"""A camera mounted on the simulated robot, looking up at the operator's hand."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from gesture_hri.simulation.hand import WALL_TOP_COLOR, PosedHand, draw_hand
from gesture_hri.simulation.poses import HAND_LENGTH
from gesture_hri.simulation.robot import Robot

PLANE_SIZE_PX, PLANE_SIZE_M = 480, 0.7
# The `size` of a life-sized hand on the square that `OnboardCamera` draws on.
LIFE_SIZE = HAND_LENGTH / 100 / PLANE_SIZE_M


@dataclass(frozen=True)
class OnboardCamera:
    """A pinhole camera, `elevation` meters above the floor and pitched up by `pitch` degrees.

    Hands are drawn on a vertical square that faces along -x, with its center at `operator`.
    """

    operator: tuple[float, float, float] = (1.3, 0.0, 0.75)
    elevation: float = 0.15
    pitch: float = 25.0
    focal_length: float = 550.0
    width: int = 640
    height: int = 480

    def view(self, hands: list[PosedHand], robot: Robot) -> np.ndarray:
        """Return a noiseless BGR frame; positions and sizes are fractions of the square."""
        plane = np.full((PLANE_SIZE_PX, PLANE_SIZE_PX, 3), WALL_TOP_COLOR, np.uint8)
        for hand in hands:
            draw_hand(plane, hand)
        homography = self._compute_homography(robot)
        if (
            np.min(
                homography[2]
                @ [[0, PLANE_SIZE_PX] * 2, [0, 0, PLANE_SIZE_PX, PLANE_SIZE_PX], [1] * 4]
            )
            <= 0
        ):
            plane[:] = WALL_TOP_COLOR  # The square is beside or behind the camera
        return cv2.warpPerspective(
            plane, homography, (self.width, self.height), borderValue=WALL_TOP_COLOR
        )

    def _compute_homography(self, robot: Robot) -> np.ndarray:
        """Return the homography from the square's pixels to the frame's."""
        pixel_size, half_size = PLANE_SIZE_M / PLANE_SIZE_PX, PLANE_SIZE_M / 2
        corner = np.add(self.operator, (-robot.x, half_size - robot.y, half_size - self.elevation))
        plane = np.column_stack([(0, -pixel_size, 0), (0, 0, -pixel_size), corner])
        pitch, cosine, sine = (
            math.radians(self.pitch),
            math.cos(robot.heading),
            math.sin(robot.heading),
        )
        forward = np.array([cosine * math.cos(pitch), sine * math.cos(pitch), math.sin(pitch)])
        right = np.array([sine, -cosine, 0])
        focal = self.focal_length
        intrinsics = np.array([[focal, 0, self.width / 2], [0, focal, self.height / 2], [0, 0, 1]])
        return intrinsics @ np.array([right, np.cross(forward, right), forward]) @ plane
