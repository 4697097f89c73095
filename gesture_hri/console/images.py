"""The cards and thumbnails of the page."""

from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from gesture_hri.drawing import BACKGROUND_COLOR, draw_skeleton
from gesture_hri.labels import HAND_LABELS
from gesture_hri.recognition.model import Model
from gesture_hri.simulation.hand import PosedHand, render
from gesture_hri.sources.pictures import read_picture
from gesture_hri.training.kinds import GestureKind, get_label_kinds
from gesture_hri.training.model_file import load_model, load_part
from gesture_hri.training.recordings import MOVEMENT_NAME, Recordings, read_movement
from gesture_hri.vision.hands import skeleton as hand_skeleton
from gesture_hri.vision.people import skeleton as body_skeleton

IMAGE_SIDE = 240


def render_card(label: str, model_path: str, directory: Path | None) -> bytes:
    """Return a JPEG of a gesture, mirrored so that the operator's left is on the left.

    It shows a bundled gesture's rendered hand, or else a recording in `directory`, or else the
    model's typical pose.
    """
    if label in HAND_LABELS:
        image = render([PosedHand(label, y=0.56, size=0.68)], IMAGE_SIDE, IMAGE_SIDE)
        return _encode_jpeg(cv2.flip(image, 1))
    model = _load_model(model_path, Path(model_path).stat().st_mtime_ns)
    kind = get_label_kinds(model).get(label, GestureKind.HAND)
    recordings = Recordings(directory, model.model_config.frontend) if directory else None
    if kind != GestureKind.HAND:
        image = _draw_pose(load_part(model, kind).pose(label), kind)
    elif recordings and (paths := recordings.list_samples().get(label)):
        image = read_picture(paths[0])
    else:
        image = _draw_pose(model.pose(label), kind)
    return _encode_jpeg(cv2.flip(image, 1))


def render_sample(path: Path) -> bytes:
    """Return a JPEG thumbnail of a recorded sample; a movement is mirrored, as on its card."""
    if path.name.endswith(MOVEMENT_NAME):
        points = read_movement(path).resample_path()
        image = _draw_pose(np.column_stack([points.real, points.imag]), GestureKind.MOVEMENTS)
        return _encode_jpeg(cv2.flip(image, 1))
    return _encode_jpeg(read_picture(path))


@lru_cache(1)
def _load_model(path: str, modification_time: int) -> Model:
    return load_model(path)


def _draw_pose(pose: np.ndarray | None, kind: GestureKind) -> np.ndarray:
    canvas = render([], IMAGE_SIDE, IMAGE_SIDE)
    if pose is None:
        return canvas
    if kind == GestureKind.MOVEMENTS:
        path = np.rint(IMAGE_SIDE * (0.5 + 0.7 * pose)).astype(np.int32)
        thickness = IMAGE_SIDE // 24
        cv2.polylines(canvas, [path], False, BACKGROUND_COLOR, thickness, cv2.LINE_AA)
        heading = complex(*(path[-1] - path[-3]).tolist())
        tail = path[-1] - 40 * np.array([heading.real, heading.imag]) / max(abs(heading), 1)
        ends = tail.astype(int).tolist(), path[-1].tolist()
        return cv2.arrowedLine(canvas, *ends, BACKGROUND_COLOR, thickness, cv2.LINE_AA, tipLength=1)
    bones = np.array(body_skeleton.BONES if kind == GestureKind.ARMS else hand_skeleton.BONES)
    if kind == GestureKind.ARMS:
        bones = bones[bones.max(axis=1) <= max(body_skeleton.HIPS)]
    segments = pose[:, :2][bones]
    low, high = segments.min(axis=(0, 1)), segments.max(axis=(0, 1))
    segments = IMAGE_SIDE * (0.5 + 0.8 * (segments - (low + high) / 2) / (high - low).max())
    draw_skeleton(canvas, segments, BACKGROUND_COLOR, IMAGE_SIDE // 40)
    return canvas


def _encode_jpeg(image: np.ndarray) -> bytes:
    scale = IMAGE_SIDE / min(image.shape[:2])
    resized = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", resized)[1].tobytes()
