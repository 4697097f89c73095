"""Draw posed hands into a camera frame."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from gesture_hri.simulation.poses import HAND_LENGTH, get_pose, interpolate_poses
from gesture_hri.simulation.sprite import PIXELS_PER_CM, render_sprite

TRANSITION_STEP_COUNT = 8
WALL_TOP_COLOR, WALL_BOTTOM_COLOR = (196, 190, 180), (150, 140, 128)


@dataclass(frozen=True)
class PosedHand:
    """A hand as an upright, unmirrored camera sees it.

    Attributes:
        pose: A key of `POSES`.
        x, y: The center of the palm, as fractions of the frame's width and height.
        size: The open hand's length, as a fraction of the frame's height.
        tilt: Degrees, counterclockwise in the image.
        right: False for a left hand.
        previous, change: The pose that a transition starts from, and its progress from 0 to 1.
    """

    pose: str
    x: float = 0.5
    y: float = 0.5
    size: float = 0.4
    tilt: float = 0.0
    right: bool = True
    previous: str | None = None
    change: float = 1.0


def render(hands: Iterable[PosedHand], width: int = 640, height: int = 480) -> np.ndarray:
    """Return a noiseless BGR frame of `hands` in front of a wall; later hands are in front."""
    frame = _render_wall(width, height).copy()
    for hand in hands:
        draw_hand(frame, hand)
    return frame


def draw_hand(frame: np.ndarray, hand: PosedHand) -> None:
    """Draw `hand` over a BGR frame."""
    height, width = frame.shape[:2]
    sprite = _get_sprite(hand)
    scale = hand.size * height / (HAND_LENGTH * PIXELS_PER_CM)
    while scale < 0.5:  # A warp alone would alias.
        sprite, scale = cv2.pyrDown(sprite), 2 * scale
    sprite_center = len(sprite) / 2
    center = np.array([hand.x * width, hand.y * height])
    half_size = sprite_center * scale
    left, top = np.clip(center - half_size, 0, (width, height)).astype(int)
    right, bottom = np.clip(center + half_size, 0, (width, height)).astype(int)
    if left == right or top == bottom:
        return

    warp = cv2.getRotationMatrix2D((sprite_center, sprite_center), hand.tilt, scale)
    warp[:, 2] += center - (left, top) - sprite_center
    layer = cv2.warpAffine(sprite, warp, (int(right - left), int(bottom - top)))
    transparency = cv2.cvtColor(255 - layer[..., 3], cv2.COLOR_GRAY2BGR)
    roi = frame[top:bottom, left:right]
    background = cv2.multiply(roi, transparency, scale=1 / 255)
    roi[:] = cv2.add(background, cv2.cvtColor(layer, cv2.COLOR_BGRA2BGR))


def _get_sprite(hand: PosedHand) -> np.ndarray:
    pose = get_pose(hand.pose, hand.right)
    # Quantizing the transition lets `render_sprite` cache its steps.
    fraction = round(hand.change * TRANSITION_STEP_COUNT) / TRANSITION_STEP_COUNT
    if hand.previous is not None and fraction < 1:
        pose = interpolate_poses(get_pose(hand.previous, hand.right), pose, fraction)
    return render_sprite(pose) if hand.right else cv2.flip(render_sprite(pose), 1)


@lru_cache(maxsize=4)
def _render_wall(width: int, height: int) -> np.ndarray:
    column = np.linspace(WALL_TOP_COLOR, WALL_BOTTOM_COLOR, height).astype(np.uint8)
    return np.repeat(column[:, None], width, axis=1)
