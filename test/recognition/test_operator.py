import numpy as np

from gesture_hri.parameters.mapper import LabelRoles
from gesture_hri.recognition.operator import OperatorSelector
from gesture_hri.results import Box, Detections, Hand, Person
from gesture_hri.vision.people.skeleton import WRISTS


class SelectorHarness:
    """Shows hands (lower-case names) and people (upper-case) to a selector at 30 fps.

    The hand `a` belongs to the person `A` when that is in view, and so does the hand `a2`.
    """

    def __init__(self, roles=None):
        self.selector, self.time, self.is_engaged = OperatorSelector(roles), 0.0, False
        self.keypoints = np.zeros((33, 4))
        self.status, self.x, self.camera_x = None, 0.0, 0.0

    def show(self, frame_count=1, step=0.0, pan=0.0, **labels):
        reported = []
        for _ in range(frame_count):
            self.time += 1 / 30
            self.x, self.camera_x = self.x + step + pan, self.camera_x + pan
            subject, _, self.status = self.selector.select_operator(
                self._make_detections(labels), self.is_engaged
            )
            reported.append(subject.label if subject else "none")
        return reported

    def _make_detections(self, labels):
        box, hands, people = Box(self.x, 0, 100, 100), [], []
        for name, label in labels.items():
            subject_id, owner = int(name, 36), name[0].upper()
            if name.isupper():
                people.append(Person(subject_id, box, self.keypoints, label=label))
            else:
                person_id = int(owner, 36) if owner in labels else None
                hands.append(Hand(subject_id, box, person_id=person_id, label=label))
        return Detections(
            tuple(hands), tuple(people), timestamp=self.time, camera_offset=(self.camera_x, 0)
        )

    def engage(self, **labels):
        self.show(16, **(labels or {"a": "palm"}))
        self.is_engaged = True
        self.show(**(labels or {"a": "palm"}))
        return self


def test_no_hand_is_none():
    assert SelectorHarness().show() == ["none"]


def test_idle_hand_does_not_hide_a_gesture():
    assert SelectorHarness().show(a="unknown", b="victory") == ["victory"]
    assert SelectorHarness().show(a="fist", b="thumb_up") == ["thumb_up"]


def test_any_hand_can_engage_with_a_none_between_two_hands():
    harness = SelectorHarness()
    harness.show(5, a="thumb_up", b="unknown")
    assert harness.show(3, a="thumb_up", b="palm") == ["none", "palm", "palm"]


def test_two_palms_do_not_interrupt_each_other():
    harness = SelectorHarness()
    reported = harness.show(5, a="palm", b="palm") + harness.show(5, b="palm", a="palm")
    assert reported == ["palm"] * 10


def test_flickering_palm_does_not_starve_a_stable_one():
    harness, reported = SelectorHarness(), []
    for _ in range(5):
        reported += harness.show(4, a="palm", b="palm") + harness.show(a="unknown", b="palm")
    assert reported[5:] == ["palm"] * 20


def test_only_the_bound_hand_is_reported():
    harness = SelectorHarness().engage()
    assert harness.show(b="thumb_down", a="thumb_left") == ["thumb_left"]
    assert harness.show(b="thumb_down", a="unknown") == ["unknown"]


def test_another_hand_never_inherits_control():
    harness = SelectorHarness().engage()
    assert set(harness.show(30, b="palm") + harness.show(30, b="thumb_up")) == {"none"}


def test_delayed_engagement_binds_the_hand_that_engaged():
    harness = SelectorHarness()
    harness.show(16, a="palm")
    harness.show(4, a="thumb_up", b="fist")
    harness.is_engaged = True
    assert harness.show(a="thumb_up", b="thumb_down") == ["thumb_up"]


def test_hand_that_did_not_engage_is_not_bound():
    assert SelectorHarness().engage(a="thumb_up").show(a="thumb_up") == ["none"]


def test_bystander_palm_revokes_control_for_good():
    harness = SelectorHarness().engage()
    assert harness.show(a="thumb_up", b="palm") == ["none"]
    assert harness.status.is_revoked and harness.status.is_stop_shown
    assert set(harness.show(30, a="thumb_up", b="fist")) == {"none"}


def test_bystander_palm_revokes_control_while_the_operator_is_occluded():
    harness = SelectorHarness().engage()
    harness.show(b="palm")
    assert harness.show(a="thumb_up") == ["none"]


def test_bystander_palm_must_be_lowered_before_it_can_engage():
    harness = SelectorHarness().engage()
    harness.show(3, a="thumb_up", b="palm")
    harness.is_engaged = False
    assert "palm" not in harness.show(60, a="thumb_up", b="palm") + harness.show(60, b="palm")
    harness.time += 1
    assert "palm" not in harness.show(3) + harness.show(60, c="palm")  # Under a new id.
    assert harness.status.is_stop_shown
    harness.show(16, b="fist")
    assert harness.show(b="palm") == ["palm"]


def test_operator_whose_hand_was_lost_can_engage_again_without_lowering_it():
    harness = SelectorHarness().engage()
    harness.show(3, b="palm")
    harness.is_engaged = False
    assert harness.show(b="palm") == ["palm"]


def test_two_raised_palms_keep_control():
    assert SelectorHarness().engage().show(a="palm", b="palm") == ["palm"]


def test_ids_are_not_trusted_after_a_gap():
    harness = SelectorHarness().engage()
    harness.time += 1
    assert harness.show(a="thumb_up") == ["none"]


def test_engage_label_follows_the_mapper():
    harness = SelectorHarness(LabelRoles(engage_label="victory"))
    assert harness.show(16, a="palm", b="victory")[-1] == "victory"
    harness.is_engaged = True
    assert harness.show(a="fist", b="thumb_up") == ["thumb_up"]


def test_waving_palm_stops_but_cannot_engage():
    harness = SelectorHarness()
    for step in (10, -10) * 4:
        assert set(harness.show(6, step, a="palm")) == {"palm"}
    assert harness.status.is_stop_shown
    harness.is_engaged = True
    assert harness.show(a="thumb_up") == ["none"]


def test_camera_motion_does_not_prevent_engaging():
    harness = SelectorHarness()
    harness.show(16, pan=10, a="palm")
    harness.is_engaged = True
    assert harness.show(a="thumb_up") == ["thumb_up"]


def test_operator_may_change_hands_or_use_the_arms():
    harness = SelectorHarness().engage(A="unknown", a="palm")
    assert harness.show(A="unknown", a2="thumb_left", B="arm_up", b="thumb_up") == ["thumb_left"]
    assert harness.show(A="arm_left", B="arm_up") == ["arm_left"]
    assert harness.show(A="arm_up", a="thumb_down") == ["thumb_down"]
    assert harness.show(A="arms_up", a="thumb_down") == ["arms_up"]


def test_raised_forearm_drives_only_an_operator_who_engaged_with_the_arms():
    by_hand = SelectorHarness().engage(A="unknown", a="palm")
    by_arms = SelectorHarness().engage(A="arms_up")
    by_hand.keypoints[list(WRISTS), 1] = by_arms.keypoints[list(WRISTS), 1] = 30  # Below the nose.
    assert by_hand.show(A="arm_up", a="unknown") == ["unknown"]
    assert by_arms.show(A="arm_up", a="unknown") == ["arm_up"]
    by_hand.keypoints[WRISTS[0], 1] = -30
    assert by_hand.show(A="arm_up", a="unknown") == ["arm_up"]


def test_contradicting_hands_of_the_operator_give_no_command():
    harness = SelectorHarness().engage(A="arms_up")
    assert harness.show(A="unknown", a="thumb_up", a2="thumb_down") == ["none"]
    assert harness.show(A="unknown", a="thumb_up", a2="palm") == ["palm"]


def test_another_person_never_inherits_control():
    harness = SelectorHarness().engage(A="arms_up")
    assert set(harness.show(30, B="arm_up", b="thumb_up")) == {"none"}


def test_stop_from_another_person_revokes_control_even_while_the_operator_stops():
    harness = SelectorHarness().engage(A="arms_up")
    harness.show(A="arms_up", B="arms_up")
    assert harness.status.is_revoked
