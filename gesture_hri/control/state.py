"""The mapper's states, and the reasons why it requests no motion."""

from enum import StrEnum, auto
from typing import NamedTuple


class State(StrEnum):
    """The values of gesture/state."""

    IDLE = auto()
    ENGAGED = auto()
    DRIVING = auto()
    DISABLED = auto()

    @property
    def has_operator(self) -> bool:
        return self in (State.ENGAGED, State.DRIVING)


class ReasonCode(StrEnum):
    """The machine-readable cause of a `Reason`."""

    # Interlocks: while one is set, nobody can take control.
    DUPLICATE_MAPPER = auto()
    DUPLICATE_SOURCE = auto()
    HOLD = auto()
    MODEL_NOT_READY = auto()
    MODEL_MISMATCH = auto()

    DISABLED = auto()
    CAMERA_FAULT = auto()
    LOW_FRAME_RATE = auto()
    NO_LABELS = auto()
    NO_HAND = auto()
    NOT_ENGAGED = auto()
    NO_OPERATOR = auto()
    UNKNOWN_GESTURE = auto()
    NO_MOTION_COMMAND = auto()
    NOT_STABLE = auto()
    NO_LANDMARKS = auto()
    ZERO_SPEED = auto()


class Reason(NamedTuple):
    """Why the robot is stationary."""

    code: ReasonCode
    message: str
