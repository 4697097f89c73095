"""The front end protocol and registry. Importing this loads neither OpenCV nor LiteRT."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple, Protocol

import numpy as np

from gesture_hri.errors import GestureError
from gesture_hri.results import Box, Detections

DEFAULT_FRONTEND = "learned"


@dataclass(frozen=True)
class FrontEndOptions:
    """The options of `Detector`. Each front end reads those that apply to it."""

    crops: bool = False
    people: bool = False
    hands: bool = True
    networks_dir: str | Path | None = None
    region: Sequence[float] | None = None
    threshold: float | None = None


class Priority(NamedTuple):
    """The ids of the hand and the person in control, whose changes are measured with no delay."""

    hand_id: int | None = None
    person_id: int | None = None


class FrontEnd(Protocol):
    """Detects hands in (height, width, 3) uint8 BGR frames, which it never modifies.

    Attributes:
        region: The search area in fractions of the frame, or None if the front end has none.
    """

    @property
    def region(self) -> Box | None: ...

    def detect_image(self, image: np.ndarray) -> Detections:
        """Search one image."""

    def detect_frame(self, frame: np.ndarray, timestamp: float, priority: Priority) -> Detections:
        """Track the next frame of a stream."""

    def reset(self) -> None:
        """Start a new stream."""


@dataclass(frozen=True)
class FrontEndSpec:
    """What is known about a front end without importing it.

    Attributes:
        class_path: `module:class` of a `FrontEnd` that is constructed from `FrontEndOptions`.
        has_landmarks: It runs networks and fills `Hand.landmarks`.
        has_background: A stream must start with no hand in the region, `reset` learns the
            background again, and `Hand.crop` is a silhouette that `detect_image` accepts.
    """

    class_path: str
    has_landmarks: bool = False
    has_background: bool = False

    def create_frontend(self, options: FrontEndOptions) -> FrontEnd:
        return resolve_name(self.class_path)(options)


FRONTENDS = {
    "learned": FrontEndSpec("gesture_hri.vision.learned:LearnedFrontEnd", has_landmarks=True),
    "silhouette": FrontEndSpec(
        "gesture_hri.vision.silhouette:SilhouetteFrontEnd", has_background=True
    ),
    "none": FrontEndSpec("gesture_hri.vision.whole_image:WholeImageFrontEnd"),
}


def get_frontend_spec(name: str) -> FrontEndSpec:
    """Return the entry of `FRONTENDS`; raise GestureError if there is none."""
    if name not in FRONTENDS:
        raise GestureError(f"frontend must be one of {', '.join(FRONTENDS)}; got {name!r}")
    return FRONTENDS[name]
