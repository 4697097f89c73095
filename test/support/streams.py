"""Noisy 30 fps frames through the real detector and the bundled model."""

from functools import cache

import cv2
import numpy as np

from gesture_hri.simulation.hand import draw_hand, render
from gesture_hri.simulation.sensor import Sensor


@cache
def make_textured_wall(width=960, height=480):
    """Return a wall with gray rectangles, whose corners show the camera's motion."""
    wall, random = render([], width, height), np.random.default_rng(0)
    for x, y, side, level in random.integers((0, 0, 15, 110), (width, height, 60, 230), (70, 4)):
        cv2.rectangle(wall, (x, y, side, side), [int(level)] * 3, cv2.FILLED)
    return wall


def render_panned(hands, offset):
    """Return a 640x480 view of hands before the textured wall, shifted left by `offset` pixels."""
    scene = make_textured_wall().copy()
    for hand in hands:
        draw_hand(scene[:, :640], hand)
    return cv2.getRectSubPix(scene, (640, 480), (319.5 + offset, 239.5))


class DetectorStream:
    """`priority_id` is the id of the hand in control."""

    def __init__(self, pipeline):
        self.pipeline, self.timestamp, self.priority_id = pipeline, 0.0, None
        self._sensor = Sensor()
        pipeline.reset()

    def process_frame(self, image, frame_count=1, interval=1 / 30):
        """Return the label of each hand id in the last frame."""
        for _ in range(frame_count):
            self.timestamp += interval
            self.detections = self.pipeline.detector.detect_frame(
                self._sensor.capture(image), self.timestamp, self.priority_id
            )
        self.hands = self.pipeline.stage.process_image(self.detections).hands
        return {hand.id: hand.label for hand in self.hands}

    def show_hands(self, *hands, size=(640, 480), **options):
        return self.process_frame(render(hands, *size), **options)

    def give_control(self, *hands):
        """Show the hands for a second, and put the leftmost in control."""
        assert len(self.show_hands(*hands, frame_count=30)) == len(hands)
        self.priority_id = min(self.hands, key=lambda hand: hand.box.left).id
