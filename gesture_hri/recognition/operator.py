"""Select whose gesture is reported, and bind control to the hand or person that engaged."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gesture_hri.labels import ARM_UP, UNKNOWN
from gesture_hri.parameters.mapper import LabelRoles
from gesture_hri.results import Detections, Hand, OperatorStatus, Person
from gesture_hri.vision.people.skeleton import NOSE, WRISTS

# After a longer interval between frames the tracker may have restarted and reused its ids.
MAX_FRAME_INTERVAL_S = 0.6
# The longest delay between the engage gesture and the mapper's report that it has engaged.
MAX_ENGAGE_DELAY_S = 1.0
# A stop gesture that is absent for this long has ended; a shorter gap is a misclassification.
STOP_RELEASE_TIME_S = 0.5
# A hand that leaves its anchor by this fraction of its size is moving, for MOTION_HOLD_TIME_S.
MAX_STEADY_DISPLACEMENT = 0.3
MOTION_HOLD_TIME_S = 0.1

type Subject = Hand | Person
type SubjectKey = tuple[type, int]


class Selection(NamedTuple):
    """The subject whose label is reported, the person that it belongs to, and the status."""

    subject: Subject | None
    person: Person | None
    status: OperatorStatus


@dataclass
class _History:
    """A subject's current label, and the position at which it last came to rest."""

    label: str
    label_start_time: float
    anchor: tuple[float, float]
    motion_time: float = -math.inf


def get_subject_key(subject: Subject) -> SubjectKey:
    return type(subject), subject.id


def get_subject_ids(subject: Subject) -> tuple[int | None, int | None]:
    """Return the hand id and the person id."""
    return (subject.id, subject.person_id) if isinstance(subject, Hand) else (None, subject.id)


def _is_raised_forearm(subject: Subject) -> bool:
    """Return whether `arm_up` has no wrist above the nose, as when a hand gesture is shown."""
    if not isinstance(subject, Person) or subject.label != ARM_UP:
        return False
    return bool(subject.keypoints[list(WRISTS), 1].min() > subject.keypoints[NOSE, 1])


class OperatorSelector:
    """Reports one subject per frame. Control never passes to another hand or person."""

    def __init__(self, roles: LabelRoles | None = None) -> None:
        self.roles = roles or LabelRoles()
        self._is_engaged = False
        self._timestamp = self._stop_time = -math.inf
        # After a bystander's stop, every stop gesture must end before one can take control. This
        # does not depend on ids, so it also holds when the tracker loses that hand or restarts.
        self._is_stop_blocked = False
        self.reset()

    def reset(self) -> None:
        """Forget every subject. Nobody is reported until the mapper has been idle."""
        self._bound_ids: tuple[int | None, int | None] = (None, None)
        self._bound_hand_ids: set[int | None] = set()  # Every hand known to be the operator's.
        self._is_revoked = False
        self._histories: dict[SubjectKey, _History] = {}
        self._reported_key: SubjectKey | None = None
        self._reported_time = math.inf
        self._engage_candidate: tuple[Subject | None, float] = (None, -math.inf)

    def select_operator(self, detections: Detections, is_engaged: bool) -> Selection:
        """Select from labeled `detections`; `is_engaged` is whether the mapper has an operator."""
        timestamp = detections.timestamp
        if not 0 <= timestamp - self._timestamp <= MAX_FRAME_INTERVAL_S:
            self.reset()
            self._stop_time = timestamp
        self._timestamp = timestamp
        subjects = self._list_subjects(detections)
        self._update_histories(subjects, detections.camera_offset)
        if is_engaged != self._is_engaged:
            self._set_engaged(is_engaged)
        stopping = [each for each in subjects if self.roles.is_stop_label(each.label)]
        if stopping:
            self._stop_time = timestamp
        elif timestamp - self._stop_time >= STOP_RELEASE_TIME_S:
            self._is_stop_blocked = False
        if is_engaged:
            subject = self._select_bound_subject(subjects, stopping)
            self._reported_key = get_subject_key(subject) if subject else None
            person_id = self._bound_ids[1]
        else:
            subject = self._select_candidate(subjects, stopping)
            person_id = get_subject_ids(subject)[1] if subject else None
        person = next((each for each in detections.people if each.id == person_id), None)
        is_moving = subject is not None and not is_engaged and self._is_moving(subject)
        status = OperatorStatus(*self._bound_ids, bool(stopping), self._is_revoked, is_moving)
        return Selection(subject, person, status)

    def _list_subjects(self, detections: Detections) -> list[Subject]:
        """Return the hands, and the people whose arm gesture no hand gesture overrides."""
        gesturing_ids = {hand.person_id for hand in detections.hands if hand.label != UNKNOWN}
        people = [
            person
            for person in detections.people
            if self.roles.is_stop_label(person.label)
            or (person.label != UNKNOWN and person.id not in gesturing_ids)
        ]
        return [*detections.hands, *people]

    def _update_histories(self, subjects: Sequence[Subject], offset: Sequence[float]) -> None:
        timestamp, histories = self._timestamp, {}
        for subject in subjects:
            key, box = get_subject_key(subject), subject.box
            center = box.center[0] - offset[0], box.center[1] - offset[1]
            history = self._histories.get(key) or _History(subject.label, timestamp, center)
            if history.label != subject.label:
                history.label, history.label_start_time = subject.label, timestamp
            if math.dist(center, history.anchor) > MAX_STEADY_DISPLACEMENT * max(box[2:]):
                history.anchor, history.motion_time = center, timestamp
            histories[key] = history
        self._histories = histories

    def _is_moving(self, subject: Subject) -> bool:
        motion_time = self._histories[get_subject_key(subject)].motion_time
        return self._timestamp - motion_time < MOTION_HOLD_TIME_S

    def _set_engaged(self, is_engaged: bool) -> None:
        candidate, candidate_time = self._engage_candidate
        is_current = is_engaged and self._timestamp - candidate_time <= MAX_ENGAGE_DELAY_S
        self._bind(candidate if is_current else None)
        self._is_engaged, self._is_revoked = is_engaged, False
        self._engage_candidate, self._reported_time = (None, -math.inf), self._timestamp

    def _bind(self, subject: Subject | None) -> None:
        self._bound_ids = get_subject_ids(subject) if subject else (None, None)
        self._bound_hand_ids = {self._bound_ids[0]}

    def is_bound(self, hand_id: int | None, person_id: int | None) -> bool:
        """Return whether the hand or person with these ids has control."""
        bound_person_id = self._bound_ids[1]
        if person_id is not None and bound_person_id is not None:
            return person_id == bound_person_id
        return hand_id is not None and hand_id in self._bound_hand_ids

    def _is_other_person(self, subject: Subject) -> bool:
        person_ids = {get_subject_ids(subject)[1], self._bound_ids[1]}
        return None not in person_ids and len(person_ids) == 2

    def _select_bound_subject(
        self, subjects: Sequence[Subject], stopping: Sequence[Subject]
    ) -> Subject | None:
        own = [each for each in subjects if self.is_bound(*get_subject_ids(each))]
        for each in subjects:
            update = self._bound_hand_ids.add if each in own else self._bound_hand_ids.discard
            update(get_subject_ids(each)[0])
        own_stop = next((each for each in stopping if each in own), None)
        # While the operator shows a stop too, a hand of unknown owner may be their other one.
        bystanders = [
            each
            for each in stopping
            if each not in own and (own_stop is None or self._is_other_person(each))
        ]
        # Without the operator in view, the stop may be the operator's own under a new id.
        if any(own or self._is_other_person(each) for each in bystanders):
            self._is_stop_blocked = True
        if bystanders:
            self._bind(None)
            self._is_revoked = True
            return None
        if self._bound_ids[0] is not None:  # This operator commands by hand.
            own = [each for each in own if not _is_raised_forearm(each)]
        gesturing = [each for each in own if each.label != UNKNOWN]
        if own_stop is None and len({each.label for each in gesturing}) > 1:
            return None  # The operator's two hands contradict each other.
        return own_stop or max(gesturing or own, key=self._rank_subject, default=None)

    def _select_candidate(
        self, subjects: Sequence[Subject], stopping: Sequence[Subject]
    ) -> Subject | None:
        candidates = [each for each in subjects if not (self._is_stop_blocked and each in stopping)]
        best = max(candidates, key=self._rank_subject, default=None)
        # One frame without a subject separates two subjects, whose hold times must not add up.
        if best is None or self._reported_key not in (None, key := get_subject_key(best)):
            self._reported_key = None
            return None
        if self._reported_key is None:
            self._reported_key, self._reported_time = key, self._timestamp
        history = self._histories[key]
        start_time = max(history.label_start_time, history.motion_time, self._reported_time)
        # Half the time, because the mapper measures it on another clock, after the network.
        is_held = self._timestamp - start_time >= self.roles.engage_time / 2
        if is_held and self.roles.is_engage_label(best.label):
            self._engage_candidate = (best, self._timestamp)
        return best

    def _rank_subject(self, subject: Subject) -> tuple[float, ...]:
        """Rank the longest engage gesture, then a command, then any gesture; ties keep the last."""
        key, label = get_subject_key(subject), subject.label
        is_current = key == self._reported_key
        if self.roles.is_engage_label(label):
            return 3, -self._histories[key].label_start_time, is_current
        return (label != UNKNOWN) + (label in self.roles.commands), 0, is_current
