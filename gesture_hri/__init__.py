"""Drive a mobile robot with hand gestures, or recognize them in any Python program."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gesture_hri.errors import GestureError as GestureError
    from gesture_hri.faults import Fault as Fault
    from gesture_hri.faults import FaultCode as FaultCode
    from gesture_hri.pipeline import Pipeline as Pipeline
    from gesture_hri.recognition.model import Model as Model
    from gesture_hri.results import Box as Box
    from gesture_hri.results import Detections as Detections
    from gesture_hri.results import FrameResult as FrameResult
    from gesture_hri.results import GestureEvent as GestureEvent
    from gesture_hri.results import Hand as Hand
    from gesture_hri.results import Person as Person

__version__ = "0.2.0"

# Imported on first use, so that the mapper loads neither OpenCV nor LiteRT.
_EXPORTS = {
    "GestureError": "errors",
    "Fault": "faults",
    "FaultCode": "faults",
    "Pipeline": "pipeline",
    "Model": "recognition.model",
    **dict.fromkeys(
        ("Box", "Detections", "FrameResult", "GestureEvent", "Hand", "Person"), "results"
    ),
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_EXPORTS[name]}"), name)
