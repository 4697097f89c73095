"""From per-frame labels to one start and one end event per showing of a gesture."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from gesture_hri.labels import UNKNOWN
from gesture_hri.recognition.operator import Subject, get_subject_ids, get_subject_key
from gesture_hri.results import Detections, GestureEvent, Phase

# A showing starts once its label has lasted this long, in this many frames and in half of them.
MIN_DURATION_S = 0.15
MIN_FRAME_COUNT = 3
# It ends once its label has been absent for this long, and for more than one frame.
END_TIMEOUT_S = 0.6
# It ends sooner, after this absence, if the same hand or person has begun another gesture.
REPLACE_TIMEOUT_S = 0.35
# A subject with a new id continues a showing within this distance, in box sizes.
MAX_REASSOCIATION_DISTANCE = 1.5


@dataclass(eq=False)
class _Showing:
    subject: Subject
    start_time: float
    last_time: float
    frame_count: int = 0
    missed_count: int = 0
    consecutive_missed_count: int = 0
    start_event: GestureEvent | None = None


class EventDetector:
    """Tracks every showing through misclassified frames and brief losses of tracking."""

    def __init__(self) -> None:
        self._showings: list[_Showing] = []
        self._timestamp = -math.inf

    def process_frame(
        self, detections: Detections, is_operator: Callable[[Subject], bool]
    ) -> list[GestureEvent]:
        """Return the events of the next frame of labeled `detections`, ends before starts."""
        is_rewound = detections.timestamp < self._timestamp
        events = self.end_all_showings() if is_rewound else []
        self._timestamp = detections.timestamp
        subjects: list[Subject] = [*detections.hands, *detections.people]
        for showing in self._showings:
            showing.consecutive_missed_count += 1
        for subject in subjects:
            if subject.label != UNKNOWN:
                self._extend_showing(subject, subjects)
        for showing in list(self._showings):
            showing.missed_count += bool(showing.consecutive_missed_count)
            if showing.consecutive_missed_count > 1 and self._get_age(showing) >= END_TIMEOUT_S:
                events += self._end_showing(showing)
        for showing in list(self._showings):
            if showing.start_event is None and self._is_stable(showing):
                events += self._start_showing(showing, is_operator(showing.subject))
        return events

    def end_all_showings(self) -> list[GestureEvent]:
        """Return the end events for a stream that has stopped."""
        return [event for showing in list(self._showings) for event in self._end_showing(showing)]

    def _extend_showing(self, subject: Subject, subjects: list[Subject]) -> None:
        visible_keys = set(map(get_subject_key, subjects))
        same_label = [each for each in self._showings if each.subject.label == subject.label]
        matches = [each for each in same_label if _is_same_subject(each.subject, subject)] or [
            each
            for each in same_label
            if get_subject_key(each.subject) not in visible_keys
            and math.dist(each.subject.box.center, subject.box.center)
            <= MAX_REASSOCIATION_DISTANCE * max(subject.box[2:])
        ]
        if not matches:
            matches = [_Showing(subject, self._timestamp, self._timestamp)]
            self._showings += matches
        showing = matches[0]
        if showing.start_event is None and showing.missed_count > showing.frame_count:
            showing.start_time, showing.frame_count, showing.missed_count = self._timestamp, 0, 0
        showing.subject, showing.last_time = subject, self._timestamp
        showing.frame_count += 1
        showing.consecutive_missed_count = 0

    def _is_stable(self, showing: _Showing) -> bool:
        return (
            not showing.consecutive_missed_count
            and showing.frame_count >= max(MIN_FRAME_COUNT, showing.missed_count)
            and showing.last_time - showing.start_time >= MIN_DURATION_S
        )

    def _start_showing(self, showing: _Showing, is_operator: bool) -> list[GestureEvent]:
        subject = showing.subject
        previous = [
            each
            for each in self._showings
            if each.start_event and _is_same_subject(each.subject, subject)
        ]
        if any(self._get_age(each) < REPLACE_TIMEOUT_S for each in previous):
            return []
        showing.start_event = GestureEvent(
            subject.label,
            Phase.START,
            subject.confidence,
            self._timestamp,
            *get_subject_ids(subject),
            is_operator,
        )
        end_events = [event for each in previous for event in self._end_showing(each)]
        return [*end_events, showing.start_event]

    def _end_showing(self, showing: _Showing) -> list[GestureEvent]:
        self._showings.remove(showing)
        if showing.start_event is None:
            return []
        return [replace(showing.start_event, phase=Phase.END, timestamp=self._timestamp)]

    def _get_age(self, showing: _Showing) -> float:
        return self._timestamp - showing.last_time


def _is_same_subject(first: Subject, second: Subject) -> bool:
    return get_subject_key(first) == get_subject_key(second)
