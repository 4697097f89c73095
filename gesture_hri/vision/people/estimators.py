"""MediaPipe's two pose networks: the detector, which finds heads, and the keypoint network."""

import math
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from gesture_hri.results import Box
from gesture_hri.vision.inference import Network
from gesture_hri.vision.network_editing import prune_network
from gesture_hri.vision.networks import POSE_DETECTOR, POSE_LANDMARKS, load_network
from gesture_hri.vision.people.body import HEAD_RADIUS, Body
from gesture_hri.vision.people.skeleton import KEYPOINT_COUNT, NOSE
from gesture_hri.vision.roi import RotatedRoi, compute_heading

DETECTOR_SIZE = 224
KEYPOINT_NETWORK_SIZE = 256
MIN_DETECTION_SCORE = 0.55
MIN_OVERLAPPING_SCORE = 0.85
MAX_CANDIDATES = 8
MIN_INITIAL_PRESENCE = 0.2
MIN_PRESENCE = 0.5
# The detector's odds squared times the presence odds. Furniture seldom convinces both networks.
MIN_CONFIRMATION_ODDS = 250.0
# The networks give the hips' midpoint and a point on the circle around the body.
ROI_SIDE_PER_RADIUS = 2.5
# The anchor layers, as stride and anchors per cell.
_ANCHOR_LAYERS = ((8, 2), (16, 2), (32, 6))
_OUTPUT_NAMES = ("Identity", "Identity_1")


class Candidate(NamedTuple):
    """A detection that the keypoint network has yet to confirm, in the pixels of the frame."""

    score: float
    face_x: float
    face_y: float
    face_size: float
    roi: RotatedRoi

    def is_head_of(self, body: Body) -> bool:
        distance = math.dist((self.face_x, self.face_y), body.landmarks[NOSE, :2])
        return distance < 1.5 * HEAD_RADIUS * body.torso_length

    def is_part_of(self, body: Body) -> bool:
        """Return whether this is the head of `body`, or a weak detection on its clothes."""
        is_inside = body.box.compute_intersection_area(Box(self.face_x, self.face_y, 1, 1)) > 0
        return self.is_head_of(body) or (is_inside and self.score < MIN_OVERLAPPING_SCORE)

    def is_duplicate_of(self, other: "Candidate") -> bool:
        distance = math.hypot(self.face_x - other.face_x, self.face_y - other.face_y)
        return distance < 0.6 * max(self.face_size, other.face_size)

    def translate(self, dx: float, dy: float) -> "Candidate":
        roi = self.roi.translate(dx, dy)
        return Candidate(self.score, self.face_x + dx, self.face_y + dy, self.face_size, roi)


class PoseNetworks:
    """Both networks, which cost about the same per run."""

    def __init__(self, networks_dir: str | Path | None = None) -> None:
        self._detector = Network(
            load_network(POSE_DETECTOR, networks_dir), _OUTPUT_NAMES, input_range=(-1.0, 1.0)
        )
        # The segmentation mask and the heat maps would take 40% of the time.
        pruned = prune_network(load_network(POSE_LANDMARKS, networks_dir), _OUTPUT_NAMES)
        self._keypoint_network = Network(pruned, _OUTPUT_NAMES)
        self._anchors = np.vstack([_create_anchors(*layer) for layer in _ANCHOR_LAYERS])

    @property
    def run_count(self) -> int:
        return self._detector.run_count + self._keypoint_network.run_count

    def detect_candidates(self, image: np.ndarray, tile: RotatedRoi) -> list[Candidate]:
        """Return the detections in `tile`, the best first; from about 65 px tall in the crop."""
        shapes, logits = self._detector.run(
            tile.crop_image(image, DETECTOR_SIZE, cv2.BORDER_CONSTANT)
        )
        scores = _apply_sigmoid(logits[:, 0])
        hits = scores > MIN_DETECTION_SCORE
        # Rows: face center, face size, hips, a point above them, and two unused points.
        scores, shapes = scores[hits], shapes[hits].reshape(-1, 6, 2).astype(float)
        sizes = np.maximum(shapes[:, 1, 0], 1) * tile.side / DETECTOR_SIZE
        matrix = tile.get_crop_to_image_matrix(DETECTOR_SIZE)
        points = (shapes + self._anchors[hits, None]) @ matrix[:, :2].T + matrix[:, 2]
        candidates: list[Candidate] = []
        while scores.any() and len(candidates) < MAX_CANDIDATES:
            best = scores.argmax()
            is_same = np.linalg.norm(points[:, 0] - points[best, 0], axis=1) < sizes[best] / 2
            face, _, hips, top, *_ = np.average(points, axis=0, weights=scores * is_same)
            roi = _compute_roi(hips, top)
            candidates.append(Candidate(float(scores[best]), face[0], face[1], sizes[best], roi))
            scores[is_same] = 0
        return candidates

    def confirm_candidate(self, image: np.ndarray, candidate: Candidate) -> Body | None:
        """Return the candidate's body, after one or two runs; None if it is not a person."""
        body = self.estimate_body(image, candidate.roi)
        if body.score < MIN_INITIAL_PRESENCE:
            return None
        body = self.estimate_body(image, body.roi)
        odds = _compute_odds(candidate.score) ** 2 * _compute_odds(body.score)
        is_confirmed = body.score >= MIN_PRESENCE and odds >= MIN_CONFIRMATION_ODDS
        return body if is_confirmed and candidate.is_head_of(body) else None

    def estimate_body(self, image: np.ndarray, roi: RotatedRoi) -> Body:
        """Return the body in `roi`, with the ROI for the next pass; `score` is its presence."""
        values, presence = self._keypoint_network.run(roi.crop_image(image, KEYPOINT_NETWORK_SIZE))
        # Columns: x, y, depth, and the logits of "not occluded" and "inside the crop".
        rows = values.reshape(-1, 5)
        matrix = roi.get_crop_to_image_matrix(KEYPOINT_NETWORK_SIZE)
        points = rows[:, :2] @ matrix[:, :2].T + matrix[:, 2]
        is_in_frame = ((points >= 0) & (points <= image.shape[1::-1])).all(axis=1)
        keypoints = np.column_stack(
            [
                points,
                rows[:, 2] * roi.side / KEYPOINT_NETWORK_SIZE,
                _apply_sigmoid(rows[:, 3:].min(axis=1)) * is_in_frame,
            ]
        )
        next_roi = _compute_roi(points[KEYPOINT_COUNT], points[KEYPOINT_COUNT + 1])
        return Body(keypoints[:KEYPOINT_COUNT].astype(np.float32), next_roi, float(presence[0]))


def _create_anchors(stride: int, count_per_cell: int) -> np.ndarray:
    steps = np.arange(stride / 2, DETECTOR_SIZE, stride)
    return np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2).repeat(count_per_cell, 0)


def _compute_roi(hips: np.ndarray, top: np.ndarray) -> RotatedRoi:
    side = max(ROI_SIDE_PER_RADIUS * math.dist(hips, top), 1.0)
    return RotatedRoi(float(hips[0]), float(hips[1]), side, compute_heading(hips, top))


def _compute_odds(probability: float) -> float:
    return probability / (1 - probability + 1e-6)


def _apply_sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)
