"""The bundled models on people and rooms unlike their training sets."""

import pytest

from benchmarks import accuracy, image_dataset
from gesture_hri.classifiers.registry import CLASSIFIERS

pytestmark = pytest.mark.usefixtures("data")


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_gestures_of_strangers_are_recognized(classifier):
    images = image_dataset.load_scored_images(image_dataset.STRANGERS)
    recall, _, _ = accuracy.measure_rates(image_dataset.load_bundled_model(classifier), images)
    assert recall >= 0.88


def test_hand_lowered_after_a_wave_holds_no_motion_label(data):
    clip = accuracy.track_clip(data / "moving/far/horizontal/2m_clear.mp4", True, 1280)
    assert any(detections.hands for detections in clip)
    for classifier in CLASSIFIERS:
        held = accuracy.find_held_labels(image_dataset.load_bundled_model(classifier), clip)
        assert held.isdisjoint(accuracy.MOTION_LABELS)
