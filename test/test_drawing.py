import numpy as np
import pytest

from gesture_hri import Fault, FaultCode
from gesture_hri.control.steering import JoystickState
from gesture_hri.drawing import AMBER, BLUE, GRAY, GREEN, Overlay, draw_overlay
from gesture_hri.results import Box, FrameResult, Hand

FRAME = np.zeros((480, 640, 3), np.uint8)


def test_frame_is_not_modified():
    image = draw_overlay(FRAME, Overlay(FrameResult("palm", 0.9), state="driving"))
    assert image.any()
    assert not FRAME.any()


def test_operator_hand_is_highlighted():
    hands = [Hand(1, Box(100, 100, 50, 50)), Hand(2, Box(300, 100, 50, 50))]
    image = draw_overlay(FRAME, Overlay(FrameResult("fist", 0.9, hands[1], hands)))
    assert (tuple(image[125, 100]), tuple(image[125, 300])) == (GRAY, GREEN)


def test_steering_shows_its_neutral_point_and_the_deflection():
    stick = JoystickState(0.5, 0.0, 300, 300, 0.0, 300, 200, 0.0, 10)
    image = draw_overlay(FRAME, Overlay(stick=stick))
    assert tuple(image[300, 300]) == BLUE
    assert image[250, 300].min() == 255


def test_large_frame_is_downscaled_with_its_overlay():
    image = draw_overlay(
        np.zeros((2160, 3840, 3), np.uint8), Overlay(region=(0.25, 0.25, 0.5, 0.5))
    )
    assert image.shape == (720, 1280, 3)
    assert tuple(image[360, 320]) == AMBER


@pytest.mark.parametrize("size", [(1, 1), (120, 160), (1280, 1)])
def test_any_text_can_be_drawn_on_any_frame(size):
    fault, label = Fault(FaultCode.NO_CAMERA, "long " * 50), "手 é" * 16
    hand = Hand(1, Box(0, 0, 1, 1), label=label)
    overlay = Overlay(FrameResult(label, hands=(hand,), fault=fault), "idle")
    assert draw_overlay(np.zeros((*size, 3), np.uint8), overlay).shape == (*size, 3)
