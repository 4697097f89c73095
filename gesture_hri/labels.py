"""Labels with a fixed meaning."""

NONE = "none"
UNKNOWN = "unknown"
RESERVED = (NONE, UNKNOWN)

PALM = "palm"
ARMS_UP = "arms_up"
ARM_UP = "arm_up"
# The labels of the bundled models.
HAND_LABELS = (
    *(PALM, "thumb_up", "thumb_down", "thumb_left", "thumb_right"),
    *("point", "fist", "victory"),
)
ARM_LABELS = (ARMS_UP, ARM_UP, "arm_left", "arm_right", "arms_out", "hands_on_head")
MOVEMENT_LABELS = (
    *("swipe_left", "swipe_right", "swipe_up", "swipe_down"),
    *("wave", "circle_cw", "circle_ccw"),
)
