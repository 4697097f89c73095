"""Searches a stream for hands that are not tracked yet."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle

import numpy as np

from gesture_hri.vision.hands.detector import CERTAIN_PRESENCE, HandDetector, is_seconding
from gesture_hri.vision.hands.follower import HandFollower
from gesture_hri.vision.hands.landmarks import HandObservation
from gesture_hri.vision.hands.palms import STREAM_SIZE
from gesture_hri.vision.hands.proposals import NEAR_SIZE, Proposal, is_covered
from gesture_hri.vision.hands.rejections import RejectionCache
from gesture_hri.vision.hands.scheduler import SearchScheduler, SearchSettings
from gesture_hri.vision.roi import RotatedRoi
from gesture_hri.vision.tracking.camera_motion import CameraMotion
from gesture_hri.vision.tracking.timing import is_recent
from gesture_hri.vision.tracking.tracker import Tracker

MAX_MOVING_PROPOSALS = 2


class StreamSearch:
    """Finds hands that `tracker` lacks; the caller adds each to it. `frame` is the first."""

    def __init__(
        self,
        detector: HandDetector,
        tracker: Tracker[HandObservation],
        camera: CameraMotion,
        settings: SearchSettings,
        frame: np.ndarray,
    ) -> None:
        self._detector, self._tracker, self._settings = detector, tracker, settings
        self._scheduler = SearchScheduler(settings, camera, frame)
        self._rejections = RejectionCache(settings.rejection_timeouts_s)
        self._pending: list[Proposal] = []
        self._timestamp = self._hint_time = -math.inf
        self._hint_count, self._is_gloved = 0, cycle((False, True))
        # Separate for the whole frame (True), so that other tiles cannot delay its search.
        self._palm_times = {True: -math.inf, False: -math.inf}

    def start_frame(self, frame: np.ndarray, timestamp: float, is_in_control: bool) -> None:
        """Take the next frame, once the tracker has been updated with it."""
        interval = min(max(timestamp - self._timestamp, 0), 1)
        self._frame, self._timestamp = frame, timestamp
        self._scheduler.observe_frame(interval, self._list_hands(), is_in_control)
        self._rejections.discard_rejections(self._scheduler.has_new_content)

    def find_hand_near(self, roi: RotatedRoi) -> HandFollower | None:
        """Search around `roi`, outside the budget."""
        proposals = self._propose_near(roi)
        return self._try_proposal(proposals[0]) if proposals else None

    def resume_hand(self, roi: RotatedRoi, predecessor: HandFollower) -> HandFollower | None:
        """Search around `roi` for a moving hand that was just lost, with our networks alone."""
        hands = self._list_hands()
        for proposal in self._select_moving(self._propose_near(roi)):
            if estimated := self._detector.screen_proposal(self._frame, proposal, hands):
                self._scheduler.explain_change(estimated)
                return predecessor.resume_hand(self._frame, self._timestamp, estimated)
        return None

    def find_new_hands(self, hints: Sequence[RotatedRoi]) -> Iterator[HandFollower]:
        """Spend this frame's budget. `hints` are likely ROIs of hands."""
        detector, scheduler, settings = self._detector, self._scheduler, self._settings
        start_cost = cost = detector.inference_cost
        hints = [roi for roi in hints if not self._is_tracked(roi)]
        if hints and not is_recent(self._hint_time, self._timestamp, settings.hint_interval_s):
            self._hint_time, self._hint_count = self._timestamp, self._hint_count + 1
            hint = hints[self._hint_count % len(hints)]
            self._pending += detector.proposer.propose_near(self._frame, hint)
        self._pending = self._propose_moving_hands() + self._pending
        is_tile_fresh = False
        # A tile's best proposal is tried in the same frame, before the hand can move.
        while cost - start_cost < settings.max_frame_ms or (is_tile_fresh and self._pending):
            follower, is_tile_fresh = None, not self._pending
            if self._pending:
                follower = self._try_proposal(self._pending.pop(0))
            elif selection := scheduler.select_tile():
                proposals = self._propose_in_tile(*selection)
                self._pending = [each for each in proposals if each.score > scheduler.min_score]
            else:
                scheduler.spend_tokens(detector.inference_cost - cost)
                break
            # Finding an additional hand is free, so that a crowd does not exhaust the budget.
            if follower:
                yield follower
            else:
                scheduler.spend_tokens(detector.inference_cost - cost)
            cost = detector.inference_cost

    def _propose_moving_hands(self) -> list[Proposal]:
        """A near hand can cross the image in a few frames, so it cannot wait for a tile's turn."""
        if self._scheduler.get_changed_fraction() < self._settings.min_frame_change:
            return []
        proposals = self._detector.proposer.propose_in_image(self._frame, NEAR_SIZE)
        return self._select_moving(p for p in proposals if p.score > self._settings.min_score[0])

    def _select_moving(self, proposals: Iterable[Proposal]) -> list[Proposal]:
        return [each for each in proposals if self._is_moving(each.roi)][:MAX_MOVING_PROPOSALS]

    def _is_moving(self, roi: RotatedRoi) -> bool:
        return self._scheduler.get_changed_fraction(roi) > self._settings.min_hand_change

    def _propose_in_tile(self, tile: RotatedRoi, is_novel: bool) -> list[Proposal]:
        detector, frame, settings = self._detector, self._frame, self._settings
        is_whole = tile.side == max(frame.shape[:2])
        interval = settings.palm_intervals_s[not is_novel]
        if not is_recent(self._palm_times[is_whole], self._timestamp, interval):
            self._palm_times[is_whole] = self._timestamp
            # Skin is detected about as well with folded hues, and gloves only then.
            return detector.palms.propose_in_tile(frame, tile, STREAM_SIZE, next(self._is_gloved))
        if is_whole:
            return detector.proposer.propose_in_image(frame)
        return detector.proposer.propose_in_tile(frame, tile)

    def _propose_near(self, roi: RotatedRoi) -> list[Proposal]:
        proposals = self._detector.proposer.propose_near(self._frame, roi)
        return [each for each in proposals if not self._is_tracked(each.roi)]

    def _try_proposal(self, proposal: Proposal) -> HandFollower | None:
        if self._rejections.is_blocked(proposal, self._timestamp) or self._is_tracked(proposal.roi):
            return None
        if follower := self._admit_hand(proposal):
            self._scheduler.explain_change(follower.hand)
        else:
            self._rejections.add_rejection(proposal, self._timestamp)
        return follower

    def _admit_hand(self, proposal: Proposal) -> HandFollower | None:
        """MediaPipe's networks reject a blurred hand, so the follower confirms some later."""
        detector, frame, hands = self._detector, self._frame, self._list_hands()
        if not (estimated := detector.screen_proposal(frame, proposal, hands)):
            return None
        roi = proposal.roi if proposal.is_from_palm else estimated.roi
        confirmed = detector.confirm_new_hand(frame, estimated, roi, self._is_moving(roi))
        # A track that has just ended there may have failed its confirmation.
        has_ended = is_covered(roi, (each.predicted.roi for each in self._tracker.lost_tracks))
        is_certain = is_seconding(estimated, CERTAIN_PRESENCE) and not has_ended
        if not (confirmed or is_certain) or (confirmed or estimated).is_among(hands):
            return None
        return HandFollower(detector, frame, self._timestamp, estimated, confirmed)

    def _list_hands(self) -> list[HandObservation]:
        return [track.observation for track in self._tracker.tracks]

    def _is_tracked(self, roi: RotatedRoi) -> bool:
        return is_covered(roi, (hand.roi for hand in self._list_hands()))
