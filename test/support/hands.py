"""Hands for the tests of models: rendered ones, as the real networks read them."""

from functools import cache

from gesture_hri.simulation.hand import PosedHand, render
from gesture_hri.vision.detector import Detector

TILTS = (-10, -5, 0, 5, 10)


@cache
def get_detector():
    return Detector("learned", crops=True)


@cache
def detect_rendered_hand(pose, tilt=0, right=True):
    return get_detector().detect_image(render([PosedHand(pose, tilt=tilt, right=right)])).hands[0]


def make_training_hands(pose, tilt=0, right=True):
    return [detect_rendered_hand(pose, tilt + each, right) for each in TILTS]


def predict_labels(model, *hands):
    return [prediction.label for prediction in model.classify_hands(hands)]
