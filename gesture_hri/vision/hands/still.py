"""Searches a still image in rounds of growing cost, until one finds a raised hand."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from gesture_hri.vision.hands.detector import (
    CERTAIN_PRESENCE,
    MAX_HANDS,
    HandDetector,
    choose_new_hand,
    is_seconding,
)
from gesture_hri.vision.hands.landmarks import MIN_RETRY_PRESENCE, HandObservation
from gesture_hri.vision.hands.palms import STILL_SIZE
from gesture_hri.vision.hands.proposals import (
    Proposal,
    is_covered,
    select_nearby_roi,
    suppress_duplicates,
)
from gesture_hri.vision.hands.stripes import remove_stripes
from gesture_hri.vision.roi import RotatedRoi, make_tiles

# The image's longer side in our detector's input.
COARSE_SIZES, MEDIUM_SIZE, FINE_SIZE = (256, 96), 576, 1280
MAX_UPSCALE = 1.5
MAX_FAILURES_PER_ROUND = 5
MAX_RETRY_COUNT = 14
# Our proposals up to this score wait for a later round.
MAX_WEAK_SCORE = 0.5
# Our landmarks frame a certain hand if their expected error is below this, in ROI sides, and so is
# their distance from MediaPipe's result.
MAX_FRAMING_ERROR = 0.04
MAX_CROP_SIDE_PX, MIN_TILE_SIDE_PX = 160, 170
TILES_PER_SIDE = 1.75
STRIPE_SPECTRUM_SIZE = 256


class StillSearch:
    """The search of one image."""

    def __init__(self, detector: HandDetector, image: np.ndarray) -> None:
        filtered = remove_stripes(image, STRIPE_SPECTRUM_SIZE)
        self._detector, self._image = detector, image if filtered is None else filtered
        height, width = image.shape[:2]
        self._whole = RotatedRoi(width / 2, height / 2, max(width, height))
        self._searched_sizes: set[int] = set()
        self._hands: list[HandObservation] = []
        self._unconfirmed_hands: list[HandObservation] = []

    def detect_hands(self, hints: Iterable[RotatedRoi] = ()) -> list[HandObservation]:
        """Return the hands, the most prominent first. `hints` are likely ROIs of hands."""
        for proposals in self._iterate_rounds(hints):
            failure_count = 0
            for hand in self._try_proposals(proposals):
                if hand and not hand.is_among(self._hands):
                    self._hands.append(hand)
                elif (failure_count := failure_count + 1) == MAX_FAILURES_PER_ROUND:
                    break
            if any(hand.is_confirmed and not hand.is_pointing_down for hand in self._hands):
                break
        hands = self._hands or self._unconfirmed_hands[:1]
        return sorted(hands, key=lambda hand: -hand.prominence)[:MAX_HANDS]

    def _iterate_rounds(self, hints: Iterable[RotatedRoi]) -> Iterator[list[Proposal]]:
        image, whole, palms = self._image, self._whole, self._detector.palms

        def propose_palms(margin: float, is_gloved: bool) -> list[Proposal]:
            tile = whole._replace(side=margin * whole.side)
            return palms.propose_in_tile(image, tile, STILL_SIZE, is_gloved)

        hinted = chain(*(palms.propose_near(image, roi) for roi in hints))
        coarse, medium = self._propose_at(*COARSE_SIZES), self._propose_at(MEDIUM_SIZE)
        yield [*hinted, *(each for each in coarse + medium if each.score > MAX_WEAK_SCORE)]
        yield [each for each in medium if each.score <= MAX_WEAK_SCORE]
        # The palm detector expects a margin around a hand, which a tight crop lacks.
        yield propose_palms(1.6 if whole.side < MAX_CROP_SIDE_PX else 1, is_gloved=False)
        yield [each for each in coarse if each.score <= MAX_WEAK_SCORE]
        yield propose_palms(2, is_gloved=True)
        yield (fine := self._propose_at(FINE_SIZE))
        # The palm detector is most accurate on a hand that fills much of its input.
        for proposal in suppress_duplicates(coarse + medium + fine)[:MAX_RETRY_COUNT]:
            yield palms.propose_near(image, proposal.roi)
        yield propose_palms(1, is_gloved=True)
        if (side := whole.side / TILES_PER_SIDE) >= MIN_TILE_SIDE_PX:
            for tile in make_tiles(image.shape[1], image.shape[0], side):
                yield palms.propose_in_tile(image, tile, STILL_SIZE, is_gloved=True)
        # Last, the image is tried as one hand's ROI.
        angles = (k * math.pi / 2 for k in (0, 1, -1, 2))
        yield [Proposal(0, whole._replace(side=1.5 * whole.side, angle=angle)) for angle in angles]

    def _propose_at(self, *sizes: int) -> list[Proposal]:
        """Search at those of `sizes` that, once limited by MAX_UPSCALE, are new."""
        limited = {min(size, round(MAX_UPSCALE * self._whole.side)) for size in sizes}
        new_sizes = limited - self._searched_sizes
        self._searched_sizes |= new_sizes
        scales = (self._detector.proposer.propose_in_image(self._image, size) for size in new_sizes)
        return suppress_duplicates(chain(*scales))

    def _try_proposals(self, proposals: Iterable[Proposal]) -> Iterator[HandObservation | None]:
        for proposal in proposals:
            if not is_covered(proposal.roi, (hand.roi for hand in self._hands)):
                estimated = self._detector.screen_proposal(self._image, proposal, self._hands)
                yield estimated and self._confirm_hand(proposal, estimated)

    def _confirm_hand(
        self, proposal: Proposal, estimated: HandObservation
    ) -> HandObservation | None:
        if is_seconding(estimated, CERTAIN_PRESENCE):
            # MediaPipe's network rejects many gloves, so this counts if no hand is confirmed.
            self._unconfirmed_hands.append(estimated.mark_unconfirmed())
        return choose_new_hand(estimated, self._run_full_network(proposal, estimated))

    def _run_full_network(self, proposal: Proposal, estimated: HandObservation) -> HandObservation:
        image, full, roi = self._image, self._detector.full, proposal.roi
        if estimated.score >= CERTAIN_PRESENCE and estimated.error < MAX_FRAMING_ERROR:
            hand = full.refine_landmarks(image, estimated.roi)
            if hand.compute_mean_distance(estimated) < MAX_FRAMING_ERROR:
                return hand
        if not proposal.is_from_palm:
            # MediaPipe's landmarks are most accurate in the ROI of its own detector.
            roi = estimated.roi
            roi = select_nearby_roi(self._detector.palms.propose_near(image, roi), roi)
        hand = full.estimate_landmarks(image, roi)
        return full.refine_landmarks(image, hand.roi) if hand.score > MIN_RETRY_PRESENCE else hand
