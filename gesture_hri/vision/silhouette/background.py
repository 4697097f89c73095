"""The background model of a fixed camera."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from gesture_hri.vision.silhouette.shapes import KERNEL, Shape

ADAPTATION_TIME_S = 10.0
MAX_GAIN = 1.25  # Automatic exposure stays within this; switching a light does not.
DARK_OFFSET = 16  # Added to both terms of a ratio, so that dark noise is not a gain.
MAX_CHANGED_FRACTION = 0.5
GRID_SIZE = (8, 6)
MIN_TEXTURE = 50.0  # A cell's mean squared Laplacian; sensor noise is well below it.
MIN_TEXTURED_FRACTION = 0.2
MAX_DISPLACED_FRACTION = 0.6
MAX_DISPLACED_WIDTH = 0.75
GHOST_EDGE_RATIO = 2.0


class GrayFrames(NamedTuple):
    """One frame in gray: the region of interest, and a thumbnail of all of it."""

    region: np.ndarray
    thumbnail: np.ndarray


class Background:
    """The median of a few frames, which then adapts to slow changes of light."""

    def __init__(self, samples: Sequence[GrayFrames], threshold: float) -> None:
        self._threshold = threshold
        self._region = np.median([f.region for f in samples], axis=0).astype(np.float32)
        self._thumbnail = np.median([f.thumbnail for f in samples], axis=0).astype(np.float32)

    @property
    def is_black(self) -> bool:
        """Whether it is black, like the first frames of many cameras."""
        return bool(self._thumbnail.max() < self._threshold)

    def estimate_gain(self, frames: GrayFrames) -> float:
        """Return the median brightness ratio of the frame to the background."""
        ratios = (frames.thumbnail[::2, ::2] + np.float32(DARK_OFFSET)) / (
            self._thumbnail[::2, ::2] + DARK_OFFSET
        )
        return float(np.median(ratios))

    def has_scene_changed(self, frames: GrayFrames, gain: float) -> bool:
        """Return whether most of the image has changed."""
        if not 1 / MAX_GAIN < gain < MAX_GAIN:
            return True
        expected = _apply_gain(self._thumbnail, gain)
        changed = cv2.absdiff(frames.thumbnail, expected) > self._threshold
        return bool(changed.mean() > MAX_CHANGED_FRACTION) or _has_camera_moved(
            frames.thumbnail, expected
        )

    def subtract_from(self, frames: GrayFrames, gain: float) -> np.ndarray:
        """Subtract the background from the region."""
        return cv2.absdiff(frames.region, _apply_gain(self._region, gain))

    def update_model(
        self, frames: GrayFrames, gain: float, mask: np.ndarray, interval: float
    ) -> None:
        """Blend the frame in outside `mask`, so that a stationary hand is never absorbed."""
        rate = min(interval / ADAPTATION_TIME_S, 0.1)
        # Occluded pixels get the gain too, or they would be foreground once uncovered.
        background_mask = cv2.bitwise_not(cv2.dilate(mask, KERNEL))
        region = cv2.copyTo(frames.region, background_mask, _apply_gain(self._region, gain))
        cv2.accumulateWeighted(region, self._region, rate)
        thumbnail = _apply_gain(self._thumbnail, gain)
        np.copyto(
            thumbnail,
            frames.thumbnail,
            where=cv2.absdiff(frames.thumbnail, thumbnail) <= self._threshold,
        )
        cv2.accumulateWeighted(thumbnail, self._thumbnail, rate)

    def absorb_ghost(self, frames: GrayFrames, shape: Shape) -> bool:
        """Absorb a shape left by a learned object that has gone; return whether it was one.

        The outline of such a shape is an edge in the background and not in the frame.
        """
        mask = np.zeros_like(frames.region)
        mask[shape.slices] = shape.mask
        outline = _compute_edges(mask)
        expected = cv2.mean(_compute_edges(cv2.convertScaleAbs(self._region)), outline)[0]
        current = cv2.mean(_compute_edges(frames.region), outline)[0]
        if expected <= GHOST_EDGE_RATIO * current:
            return False
        cv2.accumulateWeighted(frames.region, self._region, 1, cv2.dilate(mask, KERNEL))
        return True


def _has_camera_moved(current: np.ndarray, expected: np.ndarray) -> bool:
    """Return whether the camera has moved, which changes few pixels of a plain wall.

    Camera motion displaces the texture in most textured cells, across the image's width. A person
    who walks by or sways does not.
    """
    texture, change = (
        _compute_texture(expected),
        _compute_texture(current.astype(np.float32) - expected),
    )
    textured = texture > MIN_TEXTURE
    displaced = textured & (change > texture)
    if (
        textured.mean() < MIN_TEXTURED_FRACTION
        or displaced.sum() <= MAX_DISPLACED_FRACTION * textured.sum()
    ):
        return False
    columns = np.flatnonzero(displaced.any(axis=0))
    return bool(columns[-1] - columns[0] + 1 > MAX_DISPLACED_WIDTH * GRID_SIZE[0])


def _compute_texture(image: np.ndarray) -> np.ndarray:
    curvature = cv2.Laplacian(image, cv2.CV_32F)
    return cv2.resize(curvature * curvature, GRID_SIZE, interpolation=cv2.INTER_AREA)


def _apply_gain(background: np.ndarray, gain: float) -> np.ndarray:
    return cv2.convertScaleAbs(background, alpha=gain, beta=DARK_OFFSET * (gain - 1))


def _compute_edges(image: np.ndarray) -> np.ndarray:
    return cv2.morphologyEx(image, cv2.MORPH_GRADIENT, KERNEL)
