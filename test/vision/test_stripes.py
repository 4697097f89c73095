import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gesture_hri.simulation.hand import PosedHand, render
from gesture_hri.vision.hands.stripes import remove_stripes

HAND_CROP = cv2.resize(render([PosedHand("palm", size=0.6)], 480, 480), (128, 128))


def add_stripes(image, period_px, angle):
    rows, columns = np.indices(image.shape[:2])
    phase = (columns * np.cos(angle) + rows * np.sin(angle)) * 2 * np.pi / period_px
    return (image * (0.7 + 0.3 * np.tanh(3 * np.sin(phase)))[..., None]).astype(np.uint8)


def compute_contrast_error(image):
    """Return the deviation of the interior from HAND_CROP, apart from a uniform gain."""
    return np.log((image + 8.0) / (HAND_CROP + 8.0))[16:-16, 16:-16].std()


@given(st.floats(7, 20), st.floats(0, np.pi))
def test_stripes_of_any_period_and_angle_are_removed(period_px, angle):
    striped = add_stripes(HAND_CROP, period_px, angle)
    assert compute_contrast_error(remove_stripes(striped)) < 0.3 * compute_contrast_error(striped)


@pytest.mark.parametrize("image", [HAND_CROP, np.zeros((5, 9, 3), np.uint8)])
def test_image_without_stripes_is_not_filtered(image):
    assert remove_stripes(image) is None


@pytest.mark.parametrize("pose", ["palm", "thumb_up"])
def test_striped_hand_is_labeled_in_a_still_and_in_a_stream(stream, pose):
    image = add_stripes(render([PosedHand(pose)]), 30, 0.3)
    assert stream.pipeline.still(image).label == pose
    assert list(stream.process_frame(image, 30).values()) == [pose]
