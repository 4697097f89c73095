"""Frames of the demo's rendered hand, which the networks must read as they read a real one."""

import numpy as np

from gesture_hri.simulation.hand import PosedHand, render
from gesture_hri.simulation.poses import POSES

FRAME_COUNT = 500


def render_demo_frames() -> list[np.ndarray]:
    """Return frames of one hand each, in random poses and transitions; the same on every call."""
    random, names = np.random.default_rng(0), sorted(POSES)
    hands = (
        PosedHand(
            random.choice(names),
            x=random.uniform(0.25, 0.75),
            y=random.uniform(0.35, 0.7),
            size=random.uniform(0.25, 0.55),
            tilt=random.normal(0, 20),
            right=random.random() < 0.5,
            previous=random.choice(names) if random.random() < 0.3 else None,
            change=random.random(),
        )
        for _ in range(FRAME_COUNT)
    )
    return [render([hand], 480, 360) for hand in hands]
