"""Remembers failed proposals, so that a face or a sleeve is not tried in every frame."""

from collections.abc import Callable
from typing import NamedTuple

from gesture_hri.vision.hands.proposals import Proposal, is_duplicate
from gesture_hri.vision.roi import RotatedRoi
from gesture_hri.vision.tracking.timing import is_recent

CAPACITY = 64
BACKOFF_FACTOR = 4
# A proposal from this score on may be a blurred hand, so its first timeout is the shortest.
MIN_STRONG_SCORE = 0.45
# A proposal that scores this much more than a rejected one shows something new.
SCORE_MARGIN = 0.15


class _Rejection(NamedTuple):
    proposal: Proposal
    timestamp: float
    timeout: float


class RejectionCache:
    """Blocks a position for a timeout that grows with each failure, within `timeouts_s`."""

    def __init__(self, timeouts_s: tuple[float, float]) -> None:
        self._min_timeout, self._max_timeout = timeouts_s
        self._rejections: list[_Rejection] = []

    def is_blocked(self, proposal: Proposal, timestamp: float) -> bool:
        previous = self._find_rejection(proposal)
        return (
            previous is not None
            and is_recent(previous.timestamp, timestamp, previous.timeout)
            and proposal.score < previous.proposal.score + SCORE_MARGIN
        )

    def add_rejection(self, proposal: Proposal, timestamp: float) -> None:
        timeout = self._min_timeout if proposal.score >= MIN_STRONG_SCORE else self._max_timeout / 2
        if previous := self._find_rejection(proposal):
            self._rejections.remove(previous)
            if timestamp - previous.timestamp < 2 * self._max_timeout:
                timeout = min(BACKOFF_FACTOR * previous.timeout, self._max_timeout)
        self._rejections = [_Rejection(proposal, timestamp, timeout), *self._rejections][:CAPACITY]

    def discard_rejections(self, has_changed: Callable[[RotatedRoi], bool]) -> None:
        self._rejections = [each for each in self._rejections if not has_changed(each.proposal.roi)]

    def _find_rejection(self, proposal: Proposal) -> _Rejection | None:
        for each in self._rejections:
            is_same_source = each.proposal.is_from_palm == proposal.is_from_palm
            if is_same_source and is_duplicate(proposal.roi, each.proposal.roi):
                return each
        return None
