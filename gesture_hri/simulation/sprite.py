"""Renders one posed hand: tapered capsules are blended into a height map, which is then lit."""

from functools import lru_cache
from itertools import pairwise

import cv2
import numpy as np

from gesture_hri.simulation.poses import PALM_CENTER, Pose, compute_joints, compute_rotation

SPRITE_SIZE = 352
HALF_SIZE = SPRITE_SIZE / 2
PIXELS_PER_CM = 11.0
SKIN_COLOR = np.array([0.56, 0.68, 0.90], np.float32)
SLEEVE_COLOR = np.array([0.45, 0.30, 0.16], np.float32)
LIGHT_DIRECTION = np.array([-0.25, 0.45, 0.857], np.float32)
BACKGROUND_HEIGHT = -50.0
FINGER_RADII = (1.18, 1.08, 0.96, 0.86)
THUMB_RADII = (1.95, 1.4, 1.16, 1.0)

# A capsule is two spheres, each x, y, z and radius, and their convex hull.
Capsule = tuple[np.ndarray, np.ndarray]


@lru_cache(maxsize=160)
def render_sprite(pose: Pose) -> np.ndarray:
    """Return a square uint8 BGRA image with premultiplied alpha, centered on the palm."""
    rotation = compute_rotation(pose)
    height_map = np.full((SPRITE_SIZE, SPRITE_SIZE), BACKGROUND_HEIGHT, np.float32)
    palm, proximal, distal = _make_capsules(compute_joints(pose))
    for capsule in palm:
        _draw_capsule(height_map, capsule, rotation, 0.5)
    # Blurring fills the gaps between the palm's capsules and rounds its outline.
    skin = cv2.GaussianBlur((height_map > BACKGROUND_HEIGHT).astype(np.float32), (0, 0), 6) > 0.5
    height_map = np.where(skin, _blur_foreground(height_map, 4.5), BACKGROUND_HEIGHT).astype(
        np.float32
    )
    for capsules, blend_distance in ((proximal, 0.6), (distal, 0.08)):
        for capsule in capsules:
            _draw_capsule(height_map, capsule, rotation, blend_distance)
    sleeve = np.full_like(height_map, BACKGROUND_HEIGHT)
    for side in (-0.8, 0.8):
        _draw_capsule(
            sleeve,
            (_make_sphere((side, -5.6, 0), 2.5), _make_sphere((side, -14, 0), 3)),
            rotation,
            1.5,
        )

    up, across = np.mgrid[HALF_SIZE:-HALF_SIZE:-1, -HALF_SIZE:HALF_SIZE] / PIXELS_PER_CM
    forearm = rotation[:2, 1] / np.linalg.norm(rotation[:2, 1])
    wrist_distance = -(across * forearm[0] + up * forearm[1]) - PALM_CENTER[1]
    is_sleeve = (sleeve > BACKGROUND_HEIGHT) & (wrist_distance > 3.6)
    height_map[is_sleeve] = sleeve[is_sleeve]

    color = np.where(is_sleeve[..., None], SLEEVE_COLOR, SKIN_COLOR) * _compute_lighting(height_map)
    alpha = ((height_map > BACKGROUND_HEIGHT) * np.clip((9.5 - wrist_distance) / 3.5, 0, 1))[
        ..., None
    ]
    image = np.dstack([np.clip(color, 0, 1) * alpha, alpha]) * 255
    return cv2.GaussianBlur(image.astype(np.uint8), (3, 3), 0.7)


def _make_sphere(center: np.ndarray | tuple[float, float, float], radius: float) -> np.ndarray:
    return np.append(center, radius)


def _make_capsules(points: np.ndarray) -> tuple[list[Capsule], list[Capsule], list[Capsule]]:
    """Return the capsules of the palm and forearm, the proximal bones and the distal bones."""
    thumb = [_make_sphere(*sphere) for sphere in zip(points[1:5], THUMB_RADII, strict=True)]
    fingers = [
        [_make_sphere(points[first + joint], scale * FINGER_RADII[joint]) for joint in range(4)]
        for first, scale in ((5, 1.0), (9, 1.0), (13, 0.95), (17, 0.86))
    ]
    palm = [(_make_sphere((0.45 * finger[0][0], 1.2, 0), 1.5), finger[0]) for finger in fingers]
    palm += [
        (_make_sphere((-1.7, 2.0, 0.5), 1.6), _make_sphere((-3.0, 6.3, 0.4), 1.2)),
        (_make_sphere(points[2], 1.2), _make_sphere(points[5] - (0, 1.2, 0), 1.1)),
        (thumb[0], thumb[1]),
        (
            _make_sphere(points[5] + (-0.2, 0.3, 0.4), 1.15),
            _make_sphere(points[17] + (0.2, 0.5, 0.3), 1.05),
        ),
    ]
    arm = [(_make_sphere((x, 0.3, 0), 1.75), _make_sphere((x, -5, 0), 1.8)) for x in (-1.0, 0, 1.0)]
    digits = [thumb[1:], *fingers]
    proximal = [(digit[0], digit[1]) for digit in digits]
    return arm + palm, proximal, [bone for digit in digits for bone in pairwise(digit[1:])]


def _draw_capsule(
    height_map: np.ndarray, capsule: Capsule, rotation: np.ndarray, blend_distance: float
) -> None:
    """Raise `height_map`, in cm toward the camera, to the front surface of `capsule`.

    A smooth maximum blends the two where they are within `blend_distance` cm.
    """
    start, end = (
        _make_sphere(rotation @ (sphere[:3] - PALM_CENTER), sphere[3]) for sphere in capsule
    )
    max_radius = max(start[3], end[3])
    corners = np.sort([start[:2] * (1, -1), end[:2] * (1, -1)], axis=0)
    corners += [[-max_radius], [max_radius]]
    box = np.clip(corners * PIXELS_PER_CM + HALF_SIZE, 0, SPRITE_SIZE - 1)
    (left, top), (right, bottom) = box.astype(int)
    columns = np.arange(left, right + 1, dtype=np.float32)
    rows = np.arange(top, bottom + 1, dtype=np.float32)[:, None]
    x = (columns - HALF_SIZE) / PIXELS_PER_CM - start[0]
    y = (HALF_SIZE - rows) / PIXELS_PER_CM - start[1]

    # The sphere whose front is highest over a pixel is offset along the axis from the nearest.
    dx, dy, dz, radius_change = (float(change) for change in end - start)
    length = max(float(np.hypot(dx, dy)), 1e-3)
    nearest = (x * dx + y * dy) / length**2
    radius = start[3] + np.clip(nearest, 0, 1) * radius_change
    half_chord = np.sqrt(np.maximum(radius**2 - ((x * dy - y * dx) / length) ** 2, 0))
    fraction = np.clip(nearest + half_chord * dz / (length * np.hypot(length, dz)), 0, 1)
    squared_height = (
        (start[3] + fraction * radius_change) ** 2
        - (x - fraction * dx) ** 2
        - (y - fraction * dy) ** 2
    )
    front = np.where(
        squared_height > 0,
        start[2] + fraction * dz + np.sqrt(np.abs(squared_height)),
        2 * BACKGROUND_HEIGHT,
    )

    roi = height_map[top : bottom + 1, left : right + 1]
    overlap = np.maximum(blend_distance - np.abs(roi - front), 0)
    roi[:] = np.maximum(roi, front) + overlap**2 / (4 * blend_distance)


def _compute_lighting(height_map: np.ndarray) -> np.ndarray:
    """Return per-channel brightness: diffuse light, ambient occlusion and red-tinted shadows."""
    down, across = np.gradient(_blur_foreground(height_map, 1.2) * PIXELS_PER_CM)
    diffuse = (
        LIGHT_DIRECTION[2] - across * LIGHT_DIRECTION[0] + down * LIGHT_DIRECTION[1]
    ) / np.sqrt(1 + across**2 + down**2)
    occlusion = np.clip(_blur_foreground(height_map, 7) - height_map, 0, 1.2) * 0.25
    occlusion += 0.8 * np.clip(_blur_foreground(height_map, 2) - height_map, 0, 0.3)
    light = (0.45 + 0.57 * np.clip(diffuse, 0, 1)) * (1 - occlusion)
    return light[..., None] ** np.array([1.3, 1.2, 0.85], np.float32)


def _blur_foreground(height_map: np.ndarray, sigma: float) -> np.ndarray:
    """Apply a Gaussian blur that excludes background pixels."""
    inside = (height_map > BACKGROUND_HEIGHT).astype(np.float32)
    weight = cv2.GaussianBlur(inside, (0, 0), sigma)
    return cv2.GaussianBlur(height_map * inside, (0, 0), sigma) / np.maximum(weight, 1e-6)
