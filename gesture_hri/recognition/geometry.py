"""The camera model behind metric positions."""

import math

from gesture_hri.recognition.position import estimate_hand_position, estimate_person_position
from gesture_hri.results import Hand, Intrinsics, Person, Position


def make_intrinsics(image_size: tuple[int, int], field_of_view: float) -> Intrinsics:
    """Return the pinhole intrinsics for `field_of_view` degrees across the longer side."""
    focal_length = max(image_size) / 2 / math.tan(math.radians(field_of_view) / 2)
    return focal_length, focal_length, image_size[0] / 2, image_size[1] / 2


def estimate_position(subject: Hand | Person, intrinsics: Intrinsics | None) -> Position | None:
    """Return the position of a palm's or a torso's center, or None if it is unknown."""
    if intrinsics is None:
        return None
    if isinstance(subject, Hand):
        return estimate_hand_position(subject, intrinsics)
    return estimate_person_position(subject, intrinsics)
