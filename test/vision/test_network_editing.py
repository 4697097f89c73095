import numpy as np
import pytest

from gesture_hri.vision import networks
from gesture_hri.vision.inference import Network
from gesture_hri.vision.network_editing import resize_network


@pytest.mark.parametrize("size", [96, 128, 192])
def test_resized_palm_detector_has_one_row_per_anchor(size):
    content = resize_network(networks.load_network(networks.PALM_DETECTOR), size)
    image = np.zeros((size, size, 3), np.uint8)
    boxes, logits = Network(content, ("Identity", "Identity_1")).run(image)
    anchor_count = 2 * (size // 8) ** 2 + 6 * (size // 16) ** 2
    assert boxes.shape == (anchor_count, 18) and logits.shape == (anchor_count, 1)


def test_resizing_to_the_original_size_changes_nothing():
    content = networks.load_network(networks.PALM_DETECTOR)
    assert resize_network(content, 192) == content
