"""One measurement of a person, and its geometry."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gesture_hri.results import Box, Person
from gesture_hri.vision.people.skeleton import (
    ELBOWS,
    HIPS,
    LEFT_SHOULDER,
    MIN_VISIBILITY,
    NOSE,
    RIGHT_SHOULDER,
    SHOULDERS,
    VISIBILITY,
    WRISTS,
    compute_midpoint,
    compute_torso_length,
)
from gesture_hri.vision.tracking.observation import Observation

# In torso lengths.
HEAD_RADIUS = 0.27
BOX_MARGIN = 0.12
SAME_BODY_DISTANCE = 0.4
MAX_SAME_BODY_SCALE_RATIO = 1.6


@dataclass(frozen=True, eq=False)
class Body(Observation):
    """`landmarks` is `Person.keypoints`. The unit of distance is `torso_length`."""

    @cached_property
    def neck(self) -> np.ndarray:
        return compute_midpoint(self.landmarks, SHOULDERS)

    @cached_property
    def torso_length(self) -> float:
        return compute_torso_length(self.landmarks)

    @property
    def facing(self) -> float:
        """About 0.65 from the front, 0 from the side and -0.65 from behind."""
        width = self.landmarks[LEFT_SHOULDER, 0] - self.landmarks[RIGHT_SHOULDER, 0]
        return float(width) / self.torso_length

    @property
    def has_raised_arm(self) -> bool:
        """Whether a visible wrist or elbow is at chest height or above."""
        arms = self.landmarks[[*WRISTS, *ELBOWS]]
        is_raised = arms[:, 1] < self.neck[1] + 0.3 * self.torso_length
        return bool((is_raised & (arms[:, VISIBILITY] >= MIN_VISIBILITY)).any())

    @property
    def prominence(self) -> tuple[bool, float]:
        """The order in which people are kept in a crowd: those who gesture, then near ones."""
        return self.has_raised_arm, self.torso_length * (2 + self.facing)

    def compute_neck_distance(self, other: "Body") -> float:
        """Return the distance between the necks, in the larger torso length."""
        return math.dist(self.neck, other.neck) / max(self.torso_length, other.torso_length)

    def compute_scale_ratio(self, other: "Body") -> float:
        """Return the larger torso length over the smaller one."""
        return max(self.torso_length / other.torso_length, other.torso_length / self.torso_length)

    def coincides_with(self, other: "Body") -> bool:
        """Return whether both could be measurements of one body."""
        ratio = self.compute_scale_ratio(other)
        noses = math.dist(self.landmarks[NOSE, :2], other.landmarks[NOSE, :2])
        return noses < HEAD_RADIUS / 2 * min(self.torso_length, other.torso_length) or (
            self.compute_neck_distance(other) < SAME_BODY_DISTANCE
            and ratio < MAX_SAME_BODY_SCALE_RATIO
        )

    def to_person(self, person_id: int, image_size: tuple[int, int]) -> Person:
        """Return the public form, with a box from the top of the head to the feet."""
        points, length = self.landmarks[:, :2], self.torso_length
        is_included = self.landmarks[:, VISIBILITY] >= MIN_VISIBILITY
        is_included[[NOSE, *SHOULDERS, *range(HIPS[0], len(points))]] = True
        low = np.minimum(
            points[is_included].min(axis=0) - BOX_MARGIN * length,
            points[NOSE] - HEAD_RADIUS * length,
        )
        high = points[is_included].max(axis=0) + BOX_MARGIN * length
        low, high = np.clip([low, high], 0, image_size)
        box = Box(*low.tolist(), *(high - low).tolist())
        return Person(person_id, box, self.landmarks, self.score)
