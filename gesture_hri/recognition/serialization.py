"""The JSON schema that gesture/scene, gesture/events and `predict --json` share."""

from typing import Any

import numpy as np

from gesture_hri.recognition.geometry import estimate_position
from gesture_hri.results import FrameResult, GestureEvent, Hand, Intrinsics, Person


def serialize_subjects(result: FrameResult, intrinsics: Intrinsics | None = None) -> dict[str, Any]:
    """Return `hands` and `people`, each with a `position` if `intrinsics` is given."""
    return {
        "hands": [_serialize_subject(hand, intrinsics) for hand in result.hands],
        "people": [_serialize_subject(person, intrinsics) for person in result.people],
    }


def serialize_event(event: GestureEvent) -> dict[str, Any]:
    return {
        "label": event.label,
        "phase": event.phase,
        "confidence": round(float(event.confidence), 4),
        "timestamp": round(event.timestamp, 6),
        "hand_id": event.hand_id,
        "person_id": event.person_id,
        "is_operator": event.is_operator,
    }


def _serialize_subject(subject: Hand | Person, intrinsics: Intrinsics | None) -> dict[str, Any]:
    values = {
        "id": int(subject.id),
        "label": subject.label,
        "confidence": round(float(subject.confidence), 4),
        "score": round(float(subject.score), 4),
        "box": _round_array(subject.box, 1),
    }
    if isinstance(subject, Hand):
        values["handedness"], values["person_id"] = subject.handedness, subject.person_id
        values["landmarks"] = _round_array(subject.landmarks, 1)
    else:
        values["keypoints"] = _round_array(subject.keypoints, 2)
    if intrinsics:
        values["position"] = _round_array(estimate_position(subject, intrinsics), 3)
    return values


def _round_array(values: Any, decimals: int) -> Any:
    return None if values is None else np.asarray(values, float).round(decimals).tolist()
