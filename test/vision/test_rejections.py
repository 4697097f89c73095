from gesture_hri.vision.hands.proposals import Proposal
from gesture_hri.vision.hands.rejections import RejectionCache
from gesture_hri.vision.roi import RotatedRoi

FACE = Proposal(0.6, RotatedRoi(100, 100, 80))


def test_persistent_failure_is_retried_at_growing_intervals_up_to_the_maximum():
    cache, attempt_frames = RejectionCache((0.05, 2.01)), []
    for index in range(200):
        if not cache.is_blocked(FACE, index / 32):
            cache.add_rejection(FACE, index / 32)
            attempt_frames.append(index)
    assert attempt_frames == [0, 2, 9, 35, 100, 165]


def test_rejection_blocks_only_an_equivalent_proposal():
    cache = RejectionCache((1, 2))
    cache.add_rejection(FACE, 0)
    assert cache.is_blocked(FACE._replace(score=0.65, roi=FACE.roi.translate(5, 5)), 0.5)
    for other in (
        FACE._replace(score=0.8),
        FACE._replace(is_from_palm=True),
        FACE._replace(roi=FACE.roi.translate(40, 0)),
        FACE._replace(roi=FACE.roi._replace(side=30)),
    ):
        assert not cache.is_blocked(other, 0.5)


def test_changed_image_or_earlier_timestamp_unblocks():
    cache = RejectionCache((1, 2))
    cache.add_rejection(FACE, 5)
    assert not cache.is_blocked(FACE, 4.9)
    cache.discard_rejections(lambda roi: roi == FACE.roi)
    assert not cache.is_blocked(FACE, 5.1)
