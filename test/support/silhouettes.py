"""Real hand shapes composited onto a real room."""

import cv2
import numpy as np

REGION = (0.15, 0.05, 0.35, 0.45)
GLOVE_COLOR = (60, 70, 110)


def read_room_frames(data):
    video = cv2.VideoCapture(str(data / "clips" / "room" / "one-by-one-person-detection.mp4"))
    while (frame := video.read()[1]) is not None:
        yield frame


def load_empty_room(data):
    return next(read_room_frames(data))


def load_silhouette(data, split, label, index):
    return cv2.imread(str(data / "silhouettes" / split / label / f"{label}_{index}.png"))


def overlay_glove(frame, shape, left=150, top=40, scale=1.8):
    """Return the frame with a glove of this shape in front; by default it is inside REGION."""
    alpha = cv2.resize(shape, None, fx=scale, fy=scale) / 255
    result = frame.copy()
    background = result[top : top + alpha.shape[0], left : left + alpha.shape[1]]
    background[:] = background * (1 - alpha) + alpha * np.array(GLOVE_COLOR)
    return result
