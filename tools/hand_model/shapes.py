"""The hand shapes that the bundled models accept and reject, sampled from many viewpoints.

All poses are of right hands, so "left" and "right" swap their meaning on a left hand.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from gesture_hri.features.landmarks import compute_palm_axes, rotate_poses
from gesture_hri.features.pose_augmentation import (
    ViewRange,
    project_poses,
    restore_depth,
    sample_views,
)
from gesture_hri.vision.hands.skeleton import FINGERS, THUMB_TIP
from tools.hand_model import synthesis
from tools.hand_model.embedding import PosePairs
from tools.hand_model.synthesis import (
    ARCHED,
    CURLED,
    EXTENDED,
    FOLDED,
    HOOKED,
    INDEX,
    LITTLE,
    MIDDLE,
    RING,
    THUMB,
    THUMB_ACROSS,
    THUMB_ALONG,
    THUMB_ON_FIST,
    THUMB_OPEN,
    THUMB_OUT,
    replace_fingers,
)

IDLE = "no_gesture"
# Each accepted shape's label on a right and on a left hand, in the order of the joy buttons.
GESTURE_LABELS = {
    "palm": ("palm", "palm"),
    "stop": ("palm", "palm"),
    "palm/back": ("palm", "palm"),
    "like": ("thumb_up", "thumb_up"),
    "dislike": ("thumb_down", "thumb_down"),
    "left": ("thumb_left", "thumb_right"),
    "right": ("thumb_right", "thumb_left"),
    "one": ("point", "point"),
    "fist": ("fist", "fist"),
    "peace": ("victory", "victory"),
}
# Clockwise quarter turns in the image from a thumb up. The person's left is the image's right.
THUMB_TURNS = {"like": 0, "left": 1, "dislike": 2, "right": 3}
# Shapes that are another one seen from behind.
BACK_VIEWS = {
    "palm/back": "palm",
    "stop_inverted": "stop",
    "peace_inverted": "peace",
    "two_up_inverted": "two_up",
}
# The thumb state, the finger states and the range of abduction from which a shape is generated.
_E, _C = EXTENDED, CURLED
JOINT_STATES = {
    "palm": ((THUMB_OPEN, THUMB_OPEN, THUMB_OUT), (_E, _E, _E, _E), (0.3, 1.2)),
    "stop": ((THUMB_ALONG, THUMB_ALONG, THUMB_OPEN, THUMB_ACROSS), (_E, _E, _E, _E), (-0.3, 0.1)),
    "four": ((THUMB_ACROSS,), (_E, _E, _E, _E), (0.5, 1.1)),
    "like": ((THUMB_OUT, THUMB_OUT, THUMB_OPEN), (_C, _C, _C, _C), (0, 0.3)),
    "one": ((THUMB_ON_FIST, THUMB_ACROSS), (_E, _C, _C, _C), (0, 0.5)),
    "fist": ((THUMB_ON_FIST, THUMB_ALONG), (_C, _C, _C, _C), (0, 0.3)),
    "peace": ((THUMB_ACROSS,), (_E, _E, _C, _C), (1, 1.8)),
    "two_up": ((THUMB_ACROSS,), (_E, _E, _C, _C), (-0.4, 0)),
    "three": ((THUMB_ACROSS,), (_E, _E, _E, _C), (0.5, 1.2)),
    "three2": ((THUMB_OPEN, THUMB_OUT), (_E, _E, _C, _C), (0.7, 1.5)),
}
# Finger states near a point or a fist: a hooked index finger, a claw, a hand around a cup.
NEAR_MISS_STATES = (
    (HOOKED, _C, _C, _C),
    (_E, FOLDED, _C, _C),
    (HOOKED,) * 4,
    (ARCHED,) * 4,
)
# The largest angle in the image between a thumb and the direction that it is taught as.
MAX_THUMB_DEVIATION = np.radians(52)
GENERATED_FRACTION = 0.3
DEFAULT_VIEWS = ViewRange(yaw=65, pitch=40, roll=30)
VIEWS = {
    "palm": ViewRange(70, 50, 45),
    "stop": ViewRange(70, 50, 45),
    "one": ViewRange(50, 45, 60),
    "fist": ViewRange(50, 70, 45),
    **dict.fromkeys(THUMB_TURNS, ViewRange(30, 35, 25)),
}
# The fraction of these shapes that is also rotated to any side about its own vertical axis.
ALL_ROUND_FRACTION = 0.6
NEAR_MISS_VIEWS = ViewRange(25, 20, 12)
GENERIC_VIEWS = ViewRange(60, 35, 25)
# The pairs of poses that the embedding is trained on.
PAIRS_PER_GESTURE = 4000
PAIRS_PER_OTHER_SHAPE = 2000
PAIRS_PER_NEAR_MISS = 2000
GENERIC_PAIR_COUNT = 50_000
FOUR_FINGERS = (INDEX, MIDDLE, RING, LITTLE)


class ShapeSampler:
    """Draws poses of named shapes and of negatives, given real poses by HaGRID's class names."""

    def __init__(self, real_poses: Mapping[str, np.ndarray], rng: np.random.Generator) -> None:
        self._real = {name: restore_depth(poses) for name, poses in real_poses.items()}
        self._rng = rng
        self.names = list(dict.fromkeys([*GESTURE_LABELS, *sorted(real_poses.keys() - {IDLE})]))

    def sample_shape(self, name: str, count: int) -> np.ndarray:
        """Return poses of one of `names` by random people, from random viewpoints."""
        views = VIEWS.get(name, DEFAULT_VIEWS)
        poses = sample_views(self._sample_base(name, count), views, self._rng)
        if name in THUMB_TURNS:
            upright = rotate_poses(poses, -THUMB_TURNS[name] * np.pi / 2)
            dx, dy, _ = (upright[:, THUMB_TIP] - upright[:, FINGERS[THUMB][1]]).T
            poses = np.resize(poses[np.abs(np.arctan2(dx, -dy)) < MAX_THUMB_DEVIATION], poses.shape)
        return project_poses(poses, self._rng)

    def sample_near_misses(self, count: int) -> Iterator[np.ndarray]:
        """Yield sets of poses that differ from a gesture in one respect, and must be rejected."""
        rng, sample = self._rng, self._sample_base
        for _ in range(3):
            yield self._sample_real(IDLE, count)
        # Open hands in every orientation but upright, as while a hand is lowered.
        for name in ("palm", "stop"):
            yield self._tilt(self._rotate_all_round(sample(name, count), 1), 70, 180)
            yield rotate_poses(
                self._tilt(sample(name, count), 70, 180), self._draw(-70, 70, count), 1
            )
            # The same with the thumb up or down, and the fingers toward or away from the camera.
            sideways = self._tilt(sample_views(sample(name, count), DEFAULT_VIEWS, rng), 75, 105)
            yield rotate_poses(sideways, self._draw(-180, 180, count), axis=1)
        yield self._tilt(sample("one", count), 95, 180)
        yield self._tilt(sample("peace", count), 75, 180)
        yield self._tilt(sample("fist", count), 75, 180)
        # Thumbs whose fingers are open, half closed or hold something, and with one finger changed.
        for low, high in ((0.45, 0.7), (0.7, 1)):
            for donor in ("palm", "stop"):
                fractions = rng.uniform(low, high, count)
                yield replace_fingers(
                    self._sample_any_thumb(count), sample(donor, count), FOUR_FINGERS, fractions
                )
        for opened in ((INDEX,), (LITTLE,), (INDEX, MIDDLE)):
            yield replace_fingers(self._sample_any_thumb(count), sample("palm", count), opened)
        sideways = np.concatenate([sample(name, count // 2) for name in ("like", "dislike")])
        yield replace_fingers(sideways, sample("fist", len(sideways)), (THUMB,))
        # Hands between a palm and a fist, and other gestures with one finger changed.
        fractions = rng.uniform(0.55, 0.75, count)
        yield replace_fingers(sample("palm", count), sample("fist", count), FOUR_FINGERS, fractions)
        changes = (
            *(("palm", "fist", finger) for finger in FOUR_FINGERS),
            *(("peace", "palm", finger) for finger in (THUMB, RING, LITTLE)),
            *(("fist", "palm", finger) for finger in (MIDDLE, LITTLE)),
            ("one", "palm", LITTLE),
        )
        fingers = rng.choice(NEAR_MISS_STATES, count)
        thumbs = rng.choice([THUMB_ON_FIST, THUMB_ACROSS], count)
        poses = synthesis.generate_poses(thumbs, fingers, rng.uniform(-0.2, 0.6, count), rng)
        yield rotate_poses(poses, self._draw(-60, 60, count), axis=1)
        size = count // 5
        yield np.concatenate(
            [replace_fingers(sample(a, size), sample(b, size), (f,)) for a, b, f in changes]
        )

    def sample_pairs(self) -> PosePairs:
        """Return the training set of the embedding."""
        rng = self._rng
        first, second, classes, families = [], [], [], []
        for index, name in enumerate(self.names):
            count = PAIRS_PER_GESTURE if name in GESTURE_LABELS else PAIRS_PER_OTHER_SHAPE
            first.append(self.sample_shape(name, count))
            second.append(self.sample_shape(name, count))
            classes += [index] * count
            is_palm = GESTURE_LABELS.get(name) == GESTURE_LABELS["palm"]
            families += [0 if is_palm else index] * count
        near_misses = np.concatenate(list(self.sample_near_misses(PAIRS_PER_NEAR_MISS)))
        generic_pairs = self._sample_generic_pairs(GENERIC_PAIR_COUNT)
        for poses, generic in zip((first, second), generic_pairs, strict=True):
            poses.append(project_poses(sample_views(near_misses, NEAR_MISS_VIEWS, rng), rng))
            poses.append(project_poses(sample_views(generic, GENERIC_VIEWS, rng), rng))
        # Each of the remaining pairs is a class of its own.
        singles = range(len(self.names), len(self.names) + len(near_misses) + GENERIC_PAIR_COUNT)
        return PosePairs(
            np.concatenate(first),
            np.concatenate(second),
            np.array([*classes, *singles]),
            np.array([*families, *singles]),
        )

    def _sample_generic_pairs(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Return arbitrary shapes in arbitrary orientations, each shown by two people.

        They keep the embedding sensitive to the differences between shapes that users teach.
        """
        rng, half = self._rng, count // 2
        thumbs, abductions = rng.integers(6, size=half), rng.choice([-0.2, 1.0], half)
        fingers = rng.choice(5, (half, 4), p=[0.35, 0.3, 0.15, 0.1, 0.1])
        for finger in range(1, 4):  # Neighboring fingers tend to move together.
            is_coupled = rng.random(half) < 0.4
            fingers[is_coupled, finger] = fingers[is_coupled, finger - 1]
        donors = [n for n in ("palm", "stop", "fist", "ok", "like", "peace") if n in self._real]
        choices = rng.integers(len(donors), size=(count - half, 5))
        is_upright = rng.random(count) < 0.6
        yaws = rng.choice(np.radians([0, 0, 0, 70, -70, 180]), count)
        pitches = np.where(is_upright, 0, self._draw(-40, 80, count))
        rolls = np.where(is_upright, 0, self._draw(-180, 180, count))
        pair = []
        for _ in range(2):
            recombined = self._sample_real("palm", len(choices))
            for finger, index in np.ndindex(5, len(donors)):
                rows = choices[:, finger] == index
                donor = self._sample_real(donors[index], rows.sum())
                recombined[rows] = replace_fingers(recombined[rows], donor, (finger,))
            poses = np.concatenate(
                [synthesis.generate_poses(thumbs, fingers, abductions, rng), recombined]
            )
            pair.append(rotate_poses(rotate_poses(rotate_poses(poses, yaws, 1), pitches, 0), rolls))
        return pair[0], pair[1]

    def _sample_base(self, name: str, count: int) -> np.ndarray:
        if name in THUMB_TURNS:
            return self._sample_thumb(name, count)
        if name in BACK_VIEWS:
            rotated = rotate_poses(self._sample_base(BACK_VIEWS[name], count), np.pi, axis=1)
            return self._mix(rotated, name, 0.7)
        poses = self._mix(self._generate(name, count), name, 1 - GENERATED_FRACTION)
        if name == "palm":  # A relaxed hand must stop the robot too.
            size = count // 4
            fists, fractions = self._sample_real("fist", size), self._rng.uniform(0, 0.38, size)
            poses[:size] = replace_fingers(poses[:size], fists, FOUR_FINGERS, fractions)
        if name == "stop":  # A flat hand with the thumb folded in is a palm too.
            size = count // 6
            poses[:size] = replace_fingers(poses[:size], self._sample_real("peace", size), (THUMB,))
        if name == "fist":  # With the thumb along its side, it is still no sideways thumb.
            size = count // 5
            poses[:size] = replace_fingers(poses[:size], self._sample_real("stop", size), (THUMB,))
        if name == "two_up":
            poses[: count // 3] = synthesis.adduct_index_and_middle(
                self._sample_real("peace", count // 3)
            )
        if name in ("one", "fist"):
            poses = self._rotate_all_round(poses, ALL_ROUND_FRACTION)
        return self._rng.permutation(poses)

    def _sample_thumb(self, name: str, count: int) -> np.ndarray:
        """Thumbs of every direction are rotations of thumbs up and down, seen from all round."""
        generated = rotate_poses(self._generate("like", count), np.radians(-78))
        inverted = rotate_poses(self._sample_real("dislike", count), np.pi)
        source = self._rng.choice(3, count, p=[GENERATED_FRACTION, 0.25, 0.75 - GENERATED_FRACTION])
        upright = np.stack([generated, inverted, self._sample_real("like", count)])[
            source, range(count)
        ]
        poses = rotate_poses(self._rotate_all_round(upright, 1), THUMB_TURNS[name] * np.pi / 2)
        size = count // 5  # A loosely closed hand.
        palms, fractions = self._sample_real("palm", size), self._rng.uniform(0, 0.22, size)
        poses[:size] = replace_fingers(poses[:size], palms, FOUR_FINGERS, fractions)
        # A sideways thumb beside hanging fingers is what an idle hand shows.
        is_hanging = compute_palm_axes(poses)[:, 1, 1] > 0.6
        if name in ("left", "right"):
            poses[is_hanging] = rotate_poses(poses[is_hanging], np.pi, axis=0)
        return self._mix(poses, name, 1 - ALL_ROUND_FRACTION)

    def _sample_any_thumb(self, count: int) -> np.ndarray:
        return np.concatenate([self._sample_thumb(name, count // 4) for name in THUMB_TURNS])

    def _sample_real(self, name: str, count: int) -> np.ndarray:
        return self._real[name][self._rng.integers(len(self._real[name]), size=count)]

    def _generate(self, name: str, count: int) -> np.ndarray:
        if name not in JOINT_STATES:
            return self._sample_real(name, count)
        thumbs, fingers, abductions = JOINT_STATES[name]
        rng = self._rng
        return synthesis.generate_poses(
            rng.choice(thumbs, count),
            np.tile(fingers, (count, 1)),
            rng.uniform(*abductions, count),
            rng,
        )

    def _mix(self, poses: np.ndarray, name: str, real_fraction: float) -> np.ndarray:
        """Replace a fraction of `poses` by real ones of the shape, if there are any."""
        if name in self._real:
            rows = self._rng.random(len(poses)) < real_fraction
            poses[rows] = self._sample_real(name, int(rows.sum()))
        return poses

    def _rotate_all_round(self, poses: np.ndarray, fraction: float) -> np.ndarray:
        is_rotated = self._rng.random(len(poses)) < fraction
        return rotate_poses(poses, is_rotated * self._draw(-180, 180, len(poses)), axis=1)

    def _tilt(self, poses: np.ndarray, low: float, high: float) -> np.ndarray:
        """Rotate each pose in the image plane by `low` to `high` degrees, either way."""
        signs = self._rng.choice([-1, 1], len(poses))
        return rotate_poses(poses, signs * self._draw(low, high, len(poses)))

    def _draw(self, low: float, high: float, count: int) -> np.ndarray:
        """Return uniformly random angles in radians, between limits in degrees."""
        return np.radians(self._rng.uniform(low, high, count))
