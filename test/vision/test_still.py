from dataclasses import replace

import cv2
import pytest

from gesture_hri.simulation.hand import PosedHand, render
from gesture_hri.vision.hands.still import StillSearch


@pytest.fixture
def detector(pipeline):
    return pipeline.detector.frontend.hand_detector


@pytest.mark.parametrize("pose", ["palm", "victory"])
def test_clear_hand_needs_no_palm_detector(pipeline, detector, pose):
    palm_cost, run_count = detector.palms.cost, detector.full.network.run_count
    assert pipeline.still(render([PosedHand(pose)], 1280, 720)).label == pose
    assert detector.palms.cost == palm_cost
    assert detector.full.network.run_count - run_count <= 2


def test_wrong_landmarks_of_our_network_do_not_frame_the_hand(detector, monkeypatch):
    image = render([PosedHand("victory")])
    (expected,) = StillSearch(detector, image).detect_hands()
    refine_landmarks = detector.fast.refine_landmarks

    def refine_with_error(*arguments):
        hand = refine_landmarks(*arguments)
        return replace(hand, landmarks=hand.landmarks[::-1], score=1.0, error=0.0)

    monkeypatch.setattr(detector.fast, "refine_landmarks", refine_with_error)
    palm_cost = detector.palms.cost
    (hand,) = StillSearch(detector, image).detect_hands()
    assert detector.palms.cost > palm_cost
    assert hand.compute_mean_distance(expected) < 0.03


@pytest.mark.parametrize("size", [0.4, 0.2])
def test_second_raised_hand_is_found(pipeline, size):
    hands = [PosedHand("thumb_up", x=0.25), PosedHand("palm", x=0.75, size=size)]
    result = pipeline.still(render(hands, 1280, 720))
    assert {hand.label for hand in result.hands} == {"thumb_up", "palm"}


def test_hand_of_a_few_pixels_is_found_but_gives_no_motion_label(pipeline):
    image = render([PosedHand("thumb_up", size=0.35)])
    assert pipeline.still(image).label == "thumb_up"
    result = pipeline.still(cv2.resize(image, (48, 36), interpolation=cv2.INTER_AREA))
    assert [hand.label for hand in result.hands] == ["unknown"]
