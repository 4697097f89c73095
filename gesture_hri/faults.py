"""Conditions under which no gesture can be detected."""

from dataclasses import dataclass
from enum import StrEnum, auto


class FaultCode(StrEnum):
    """The machine-readable cause of a `Fault`."""

    NO_CAMERA = auto()
    END_OF_VIDEO = auto()
    MULTIPLE_CAMERAS = auto()
    INVALID_FRAME = auto()
    CAMERA_FROZEN = auto()
    CAMERA_LAGGING = auto()
    NO_RECOGNIZER = auto()
    LEARNING_BACKGROUND = auto()
    BACKGROUND_CHANGED = auto()
    REGION_COVERED = auto()
    NO_BACKGROUND = auto()


@dataclass(frozen=True)
class Fault:
    """Programs branch on `code`; `message` is for people and may change in any release."""

    code: FaultCode
    message: str

    def __str__(self) -> str:
        return self.message
