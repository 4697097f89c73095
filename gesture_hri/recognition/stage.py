"""The second stage: `Detections` in, `FrameResult` out."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy.ma  # noqa: F401  # np.median would import it on first use, which delays a frame.

from gesture_hri.labels import NONE, UNKNOWN
from gesture_hri.parameters.mapper import LabelRoles
from gesture_hri.recognition.events import EventDetector
from gesture_hri.recognition.geometry import estimate_position
from gesture_hri.recognition.model import Model
from gesture_hri.recognition.movements import StrokeFilter, classify_movement
from gesture_hri.recognition.open_set import Prediction
from gesture_hri.recognition.operator import OperatorSelector, Selection, Subject, get_subject_ids
from gesture_hri.recognition.segmentation import Movement, MovementSegmenter
from gesture_hri.results import (
    Detections,
    FrameResult,
    GestureEvent,
    Hand,
    Intrinsics,
    Person,
    Phase,
)
from gesture_hri.training.model_file import load_part

# Above the score of a hand whose pose the front end has not confirmed.
MIN_GESTURE_SCORE = 0.9


class RecognitionStage:
    """Labels every hand and person, selects the operator and detects events.

    Attributes:
        intrinsics: The camera's, for `FrameResult.position`; None leaves that unknown.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self.intrinsics: Intrinsics | None = None
        self._selector, self._events = OperatorSelector(), EventDetector()
        self._segmenter, self._stroke_filter = MovementSegmenter(), StrokeFilter()
        self._arm_predictions: dict[bytes, Prediction] = {}

    def set_roles(self, roles: LabelRoles) -> None:
        """Follow the mapper's engage, stop and command labels."""
        self._selector.roles = roles

    def process_image(self, detections: Detections) -> FrameResult:
        """Label one image as the first frame of a stream, without affecting the stream."""
        detections = self._label_subjects(detections)
        selection = OperatorSelector(self._selector.roles).select_operator(detections, False)
        return self._make_result(detections, selection, [])

    def process_frame(self, detections: Detections, is_engaged: bool = False) -> FrameResult:
        """Label the next frame of a stream; `is_engaged` is whether somebody has control."""
        detections = self._label_subjects(detections)
        selection = self._selector.select_operator(detections, is_engaged)
        events = self._events.process_frame(detections, partial(self._is_operator, selection))
        events += self._classify_movements(self._segmenter.process_frame(detections), selection)
        return self._make_result(detections, selection, events)

    def end_stream(self) -> list[GestureEvent]:
        """Forget the operator and every showing, and return the events that this ends."""
        movements = self._segmenter.end_all_movements()
        events = self._classify_movements(movements, None) if movements else []
        self._selector.reset()
        self._arm_predictions, self._stroke_filter = {}, StrokeFilter()
        return [*self._events.end_all_showings(), *events]

    def _classify_movements(
        self, movements: Sequence[Movement], selection: Selection | None
    ) -> list[GestureEvent]:
        # Loaded with the first frame, so that the first movement does not delay a label.
        movement_model, events = load_part(self.model, "movements"), []
        for trajectory, hand, is_relinked in movements:
            prediction, part = classify_movement(movement_model, trajectory)
            # A hand gesture that the user named like a bundled movement hides it.
            if prediction.label in (UNKNOWN, *self.model.labels):
                continue
            if not self._stroke_filter.is_redundant(part, hand.person_id):
                is_operator = not is_relinked and bool(
                    selection and self._is_operator(selection, hand)
                )
                end_time, ids = float(trajectory.times[-1]), get_subject_ids(hand)
                label, confidence = prediction
                events.append(
                    GestureEvent(label, Phase.ONCE, confidence, end_time, *ids, is_operator)
                )
        return events

    def _label_subjects(self, detections: Detections) -> Detections:
        hands, people = detections.hands, detections.people
        if hands:
            hands = _apply_predictions(hands, self._classify_hands(hands))
        if people:
            people = _apply_predictions(people, self._classify_people(people))
        return replace(detections, hands=hands, people=people)

    def _classify_hands(self, hands: Sequence[Hand]) -> list[Prediction]:
        """Doubtful landmarks can stop the robot, but give no other gesture."""
        return [
            prediction
            if hand.score >= MIN_GESTURE_SCORE
            or self._selector.roles.is_stop_label(prediction.label)
            else Prediction(UNKNOWN, 1 - hand.score / 2)
            for hand, prediction in zip(hands, self.model.classify_hands(hands), strict=True)
        ]

    def _classify_people(self, people: Sequence[Person]) -> list[Prediction]:
        """Reuse the last prediction for keypoints that the tracker has only translated."""
        keys = [(person.keypoints - person.keypoints[0]).round(1).tobytes() for person in people]
        known = {key: self._arm_predictions[key] for key in keys if key in self._arm_predictions}
        if new := {key: each for key, each in zip(keys, people, strict=True) if key not in known}:
            predictions = load_part(self.model, "arms").classify_samples(list(new.values()))
            known.update(zip(new, predictions, strict=True))
        self._arm_predictions = known
        return [known[key] for key in keys]

    def _is_operator(self, selection: Selection, subject: Subject) -> bool:
        ids = get_subject_ids(subject)
        is_reported = selection.subject is not None and get_subject_ids(selection.subject) == ids
        return is_reported or self._selector.is_bound(*ids)

    def _make_result(
        self, detections: Detections, selection: Selection, events: list[GestureEvent]
    ) -> FrameResult:
        subject, person, status = selection
        return FrameResult(
            label=subject.label if subject else NONE,
            confidence=subject.confidence if subject else 0.0,
            hand=subject if isinstance(subject, Hand) else None,
            hands=detections.hands,
            person=person,
            people=detections.people,
            events=tuple(events),
            fault=detections.fault,
            operator=status,
            position=estimate_position(person, self.intrinsics) if person else None,
            image_size=detections.image_size,
        )


def _apply_predictions[T: (Hand, Person)](
    subjects: Sequence[T], predictions: Sequence[Prediction]
) -> tuple[T, ...]:
    return tuple(
        replace(subject, label=prediction.label, confidence=prediction.confidence)
        for subject, prediction in zip(subjects, predictions, strict=True)
    )
