"""The 21 joints of a hand, numbered as the landmark network gives them."""

from itertools import pairwise

JOINT_COUNT = 21
WRIST = 0
THUMB_TIP = 4
INDEX_KNUCKLE = 5
INDEX_TIP = 8
MIDDLE_KNUCKLE = 9
RING_KNUCKLE = 13
LITTLE_KNUCKLE = 17

# Thumb first; each finger from its base to its tip.
FINGERS = tuple(tuple(range(base, base + 4)) for base in range(1, JOINT_COUNT, 4))
KNUCKLES = (INDEX_KNUCKLE, MIDDLE_KNUCKLE, RING_KNUCKLE, LITTLE_KNUCKLE)
PALM = (WRIST, *KNUCKLES)
BONES = (
    *pairwise((*PALM, WRIST)),
    (WRIST, 1),
    *(bone for finger in FINGERS for bone in pairwise(finger)),
)
