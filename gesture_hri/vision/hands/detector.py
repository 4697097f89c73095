"""The hand networks, and the rules by which MediaPipe's confirm what ours find in a stream."""

from collections.abc import Iterable

import numpy as np

from gesture_hri.vision import networks
from gesture_hri.vision.hands.landmarks import (
    MIN_PRESENCE,
    MIN_RELIABLE_SIDE_PX,
    FastEstimator,
    HandObservation,
    MediaPipeEstimator,
)
from gesture_hri.vision.hands.palms import PalmDetector
from gesture_hri.vision.hands.proposals import Proposal, ProposalNetwork
from gesture_hri.vision.roi import RotatedRoi

MAX_HANDS = 12
# Presences by our network: a proposal below the first is dropped, one from the second on needs
# less of MediaPipe's presence, and one from the third on is tracked even if that is too low.
SCREENED_PRESENCE, SECONDING_PRESENCE, CERTAIN_PRESENCE = 0.9, 0.99, 0.998
# The presence by which MediaPipe's networks confirm a new hand, without and with ours seconding.
# Among the many proposals in a scene without hands, a face or a fitting often reaches 0.9.
MIN_CONFIRMED_PRESENCE, MIN_SECONDED_PRESENCE = 0.95, 0.8
# Replaces the first in a stream, for a moving hand and for one that is too small to be seconded.
MIN_LIKELY_PRESENCE = 0.88
# Where they doubt a hand, as they do gloves, ours counts if it is certain and expects this error.
DOUBTFUL_PRESENCE, CERTAIN_ERROR = 0.9, 0.03
# From this score on, a proposal of the palm detector is tried whatever our network says.
MIN_UNSCREENED_SCORE = 0.5
# A stream saves second passes by accepting this many times the framing error of a still.
STREAM_TOLERANCE = 2.0


class HandDetector:
    """Holds the networks.

    Attributes:
        proposer: Our detector.
        palms: MediaPipe's palm detector, which finds hands that ours misses.
        fast: Our landmark network, which screens proposals and tracks hands.
        lite: MediaPipe's landmark network that confirms the hands of a stream.
        full: The slower one, for still images and for doubtful new hands.
    """

    def __init__(self) -> None:
        self.proposer = ProposalNetwork(networks.load_network(networks.HAND_DETECTOR))
        self.palms = PalmDetector(networks.load_network(networks.PALM_DETECTOR))
        self.fast = FastEstimator(networks.load_network(networks.HAND_FAST))
        self.lite = MediaPipeEstimator(networks.load_network(networks.HAND_LITE))
        self.full = MediaPipeEstimator(networks.load_network(networks.HAND_FULL))

    @property
    def inference_cost(self) -> float:
        """The streams' work so far, in nominal milliseconds, independent of the processor."""
        fast, lite, full = (each.network.run_count for each in (self.fast, self.lite, self.full))
        return self.proposer.cost + self.palms.cost + 0.7 * fast + 5 * lite + 10 * full

    def screen_proposal(
        self, image: np.ndarray, proposal: Proposal, known_hands: Iterable[HandObservation]
    ) -> HandObservation | None:
        """Return our network's result for `proposal`, if that is worth confirming."""
        estimated = self.fast.refine_landmarks(image, proposal.roi)
        is_trusted = proposal.is_from_palm and proposal.score >= MIN_UNSCREENED_SCORE
        is_plausible = estimated.score >= SCREENED_PRESENCE and not estimated.is_among(known_hands)
        return estimated if is_trusted or is_plausible else None

    def confirm_new_hand(
        self, frame: np.ndarray, estimated: HandObservation, roi: RotatedRoi, is_moving: bool
    ) -> HandObservation | None:
        """Return the hand in `roi` as it is to be reported, if any. `estimated` is our result."""
        if is_seconding(estimated):
            confirmed = self.lite.refine_landmarks(frame, roi, STREAM_TOLERANCE)
        elif (confirmed := self.lite.estimate_landmarks(frame, roi)).is_present:
            # The full network tells hands from faces far better.
            confirmed = self.full.estimate_landmarks(frame, confirmed.roi)
        is_likely = is_moving or estimated.score >= SECONDING_PRESENCE
        return choose_new_hand(estimated, confirmed, is_likely)

    def confirm_tracked_hand(
        self, frame: np.ndarray, estimated: HandObservation, roi: RotatedRoi
    ) -> HandObservation | None:
        """Like `confirm_new_hand`, for a hand in `roi` that has been confirmed before."""
        confirmed = self.lite.refine_landmarks(frame, roi, STREAM_TOLERANCE)
        return _choose_hand(estimated, confirmed, MIN_PRESENCE)


def is_seconding(estimated: HandObservation, min_presence: float = SECONDING_PRESENCE) -> bool:
    """Return whether our network's result is strong evidence of a hand."""
    return estimated.score >= min_presence and estimated.roi.side >= MIN_RELIABLE_SIDE_PX


def choose_new_hand(
    estimated: HandObservation, confirmed: HandObservation, is_likely: bool = False
) -> HandObservation | None:
    """Return which result to report for a new hand, ours or MediaPipe's, if any.

    `is_likely` says that there is further evidence of a hand, such as motion.
    """
    min_presence = MIN_LIKELY_PRESENCE if is_likely else MIN_CONFIRMED_PRESENCE
    min_presence = MIN_SECONDED_PRESENCE if is_seconding(estimated) else min_presence
    return _choose_hand(estimated, confirmed, min_presence)


def _choose_hand(
    estimated: HandObservation, confirmed: HandObservation, min_presence: float
) -> HandObservation | None:
    is_certain = is_seconding(estimated, CERTAIN_PRESENCE) and estimated.error < CERTAIN_ERROR
    if is_certain and confirmed.score < DOUBTFUL_PRESENCE:
        return estimated
    return confirmed if confirmed.score >= min_presence else None
