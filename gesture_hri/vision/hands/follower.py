"""Measures one tracked hand per frame, by the cheapest means that suffices."""

from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np

from gesture_hri.vision.hands.detector import STREAM_TOLERANCE, HandDetector
from gesture_hri.vision.hands.landmarks import HandObservation, frame_landmarks
from gesture_hri.vision.hands.proposals import select_nearby_roi
from gesture_hri.vision.hands.template import HandTemplate
from gesture_hri.vision.roi import RotatedRoi
from gesture_hri.vision.tracking.timing import is_recent

# The longest time for which an unchanged hand's landmarks are reused.
UNCHANGED_INTERVAL_S = 0.4
# The farthest that a joint moves within one pose, and without a jump of pose, in ROI sides.
SAME_POSE_DISTANCE, JUMP_DISTANCE = 0.09, 0.25
# A hand is sharp enough for MediaPipe's network below this speed, in ROI sides per second.
MAX_SLOW_SPEED = 1.5
# The least time between confirmations of new poses of a raised hand and of one that points down.
CONFIRMATION_INTERVALS_S = 0.07, 0.3
# Until it has had this score, a motionless hand may be an object, and is confirmed like a new one.
ESTABLISHED_SCORE = 0.95
# How long our network alone may follow a hand after its last confirmation.
GRACE_TIME_S = 0.5


class HandFollower:
    """Follows one hand, which our network has `estimated` in `frame`.

    That network runs when a template shows that the hand has changed. MediaPipe's confirms each
    new pose of a slow hand, and its correction applies for as long as that pose lasts.

    Args:
        confirmed: The result of the first confirmation, or None if that failed.
    """

    _template: HandTemplate
    _template_time: float

    def __init__(
        self,
        detector: HandDetector,
        frame: np.ndarray,
        timestamp: float,
        estimated: HandObservation,
        confirmed: HandObservation | None,
    ) -> None:
        self._detector, self._best_score = detector, confirmed.score if confirmed else 0.0
        # The hand is lost unless it is confirmed again by this time.
        self._deadline, self._attempt_time = timestamp + GRACE_TIME_S, timestamp
        self._reset_pose(frame, timestamp, estimated, confirmed or estimated.mark_unconfirmed())

    @property
    def hand(self) -> HandObservation:
        """The last result of a network."""
        return self._template.hand

    def is_within_deadline(self, timestamp: float) -> bool:
        return self._deadline - 2 * GRACE_TIME_S < timestamp < self._deadline

    def resume_hand(self, frame: np.ndarray, timestamp: float, estimated: HandObservation) -> Self:
        """Return a follower that continues this lost one at `estimated`, with the same deadline."""
        successor = copy(self)
        successor._reset_pose(frame, timestamp, estimated, self._mark_unconfirmed(estimated))
        return successor

    def measure_hand(
        self, frame: np.ndarray, timestamp: float, expected: RotatedRoi, changed_interval: float
    ) -> HandObservation | None:
        """Return the hand near `expected`, or None if it is lost.

        A changed hand's landmarks may be `changed_interval` seconds old. With 0, as for the hand
        in control, every change is confirmed at once.
        """
        last = self.hand
        dx, dy, is_unchanged = self._template.match(
            frame, expected.x - last.roi.x, expected.y - last.roi.y
        )
        is_settled = is_unchanged and last.is_confirmed
        if is_settled:
            self._deadline = timestamp + GRACE_TIME_S
        max_age = UNCHANGED_INTERVAL_S if is_settled else changed_interval
        if is_recent(self._template_time, timestamp, max_age):
            return last.translate(dx, dy)
        roi = last.roi.translate(dx, dy) if is_unchanged else expected
        estimated = self._detector.fast.refine_landmarks(frame, roi, STREAM_TOLERANCE)
        age = timestamp - self._template_time
        is_slow = expected.compute_distance(last.roi) <= MAX_SLOW_SPEED * age * roi.side
        distance = estimated.compute_max_shape_distance(self._estimated)
        is_same_pose = distance <= SAME_POSE_DISTANCE
        is_due = self._is_confirmation_due(estimated, timestamp, is_slow, is_same_pose)
        hand: HandObservation | None = (corrected := self._correct_landmarks(estimated, distance))
        # Confirming a settled hand again lets its ROI converge, so no misreading is permanent.
        if is_settled or not changed_interval or is_due:
            # Our result frames a hand that is fast or has changed within its pose. Otherwise ours
            # may have misread the hand, so MediaPipe's network gets the predicted ROI.
            if (not is_slow or (is_same_pose and not is_settled)) and estimated.is_present:
                roi = corrected.roi
            if not changed_interval and corrected.compute_max_shape_distance(last) > JUMP_DISTANCE:
                # The landmark networks tend to keep the ROI's orientation after a sudden turn. Only
                # the angle is replaced: the palm detector can halve the side of a turning hand.
                proposals = self._detector.palms.propose_near(frame, roi)
                roi = roi._replace(angle=select_nearby_roi(proposals, roi).angle)
            hand = self._confirm_hand(frame, timestamp, estimated, roi, is_settled)
        if hand is None or not hand.is_present:
            return None
        self._template, self._template_time = HandTemplate(frame, hand), timestamp
        return hand

    def _reset_pose(
        self, frame: np.ndarray, timestamp: float, estimated: HandObservation, hand: HandObservation
    ) -> None:
        self._estimated, self._confirmed = estimated, hand
        self._template, self._template_time = HandTemplate(frame, hand), timestamp

    def _is_confirmation_due(
        self, hand: HandObservation, timestamp: float, is_slow: bool, is_same_pose: bool
    ) -> bool:
        """Return whether MediaPipe's network must check our result `hand` in this frame."""
        if not hand.is_present:
            return True
        if is_same_pose and self._confirmed.is_confirmed:
            return False
        interval = CONFIRMATION_INTERVALS_S[hand.is_pointing_down]
        is_rate_limited = is_recent(self._attempt_time, timestamp, interval)
        return (is_slow and not is_rate_limited) or not self.is_within_deadline(timestamp)

    def _confirm_hand(
        self,
        frame: np.ndarray,
        timestamp: float,
        estimated: HandObservation,
        roi: RotatedRoi,
        is_settled: bool,
    ) -> HandObservation | None:
        self._attempt_time = timestamp
        is_new = not self._best_score or (is_settled and self._best_score < ESTABLISHED_SCORE)
        if is_new:
            hand = self._detector.confirm_new_hand(frame, estimated, roi, not is_settled)
        else:
            hand = self._detector.confirm_tracked_hand(frame, estimated, roi)
        if hand:
            self._best_score = max(self._best_score, hand.score)
            self._deadline = timestamp + GRACE_TIME_S
        elif is_new or not self.is_within_deadline(timestamp):
            self._deadline = timestamp
            return None
        # MediaPipe's network fails sooner than ours on a blurred hand.
        self._estimated, self._confirmed = estimated, hand or self._mark_unconfirmed(estimated)
        return self._confirmed

    def _correct_landmarks(self, hand: HandObservation, distance: float) -> HandObservation:
        """Apply the last confirmation, fading it with the pose's `distance` so that none jumps."""
        weight = 2 - distance / SAME_POSE_DISTANCE
        if weight <= 0 or not hand.is_present:
            return self._mark_unconfirmed(hand)
        correction = self._confirmed.landmarks - self._estimated.landmarks
        landmarks = hand.landmarks + min(weight, 1) * correction
        return replace(self._confirmed, landmarks=landmarks, roi=frame_landmarks(landmarks))

    def _mark_unconfirmed(self, hand: HandObservation) -> HandObservation:
        """Keep the last confirmation's handedness, which our network flips on a blurred hand."""
        handedness = self._confirmed.right_hand_probability
        return replace(hand.mark_unconfirmed(), right_hand_probability=handedness)
