"""Model-labels images: proposes windows, then averages MediaPipe's landmarks over several views."""

import math
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from tools.networks.architectures import (
    DETECTOR_REFERENCE_SIDE_PX,
    DETECTOR_STRIDE,
    TEACHER_INPUT_SIZE,
)
from tools.networks.device import DEVICE, HAS_GPU, get_constant
from tools.networks.geometry import apply_matrix, frame_landmarks, make_matrix
from tools.networks.image_bank import ImageBank
from tools.networks.teachers import Model

type Tiles = tuple[tuple[float, ...], ...]

PROPOSALS_PER_IMAGE = 6
VIEWS_PER_BATCH = 1024 if HAS_GPU else 16
PALM_INPUT_SIZE = 192
MINING_INPUT_SIZE = 320
MIN_PROPOSAL_SCORE, MIN_MINING_SCORE = 0.15, 0.27
# Center as a fraction of the image, side as a fraction of its long side, and angle.
PALM_TILES: Tiles = (
    *((0.5, 0.5, side, angle) for side, angle in ((1, 0), (1.6, 0), (0.8, 0.6), (0.8, -0.6))),
    *((x, y, 0.45, 0) for x in (0.22, 0.5, 0.78) for y in (0.22, 0.5, 0.78)),
)
# Scale and rotation of the averaged views; each is also mirrored.
AVERAGED_VIEWS: Tiles = ((1, 0), (0.92, 0.2), (0.95, -0.2), (1.1, 0.05))
if not HAS_GPU:
    PALM_TILES, AVERAGED_VIEWS = PALM_TILES[:1], AVERAGED_VIEWS[:1]

type Proposer = Callable[[Tensor], tuple[Tensor, Tensor]]


class Labels(NamedTuple):
    """One entry per image and proposal.

    Attributes:
        proposals: The proposed windows.
        scores: The proposer's scores.
        landmarks: (21, 3) pixels; zero where the teacher rejected the proposal at once.
        presence: The teacher's probability of a hand.
        handedness: Its probability of a right hand.
        spread: Mean distance of the views' landmarks from their median, in window sides.
    """

    proposals: Tensor
    scores: Tensor
    landmarks: Tensor
    presence: Tensor
    handedness: Tensor
    spread: Tensor


@torch.no_grad()
def run_network(network: Model, images: Tensor) -> list[Tensor]:
    with torch.autocast(DEVICE.type, torch.float16, enabled=HAS_GPU):
        return [output.nan_to_num() for output in network(images)]


def suppress_overlaps(windows: Tensor, scores: Tensor) -> tuple[Tensor, Tensor]:
    """Return each image's best PROPOSALS_PER_IMAGE separate windows, and their scores."""
    rows, best_windows, best_scores = torch.arange(len(windows), device=DEVICE), [], []
    for _ in range(PROPOSALS_PER_IMAGE):
        score, index = scores.max(1)
        best_windows.append(best := windows[rows, index])
        best_scores.append(score)
        distance = (windows[..., :2] - best[:, None, :2]).norm(dim=-1)
        scores = scores * (distance > 0.3 * best[:, None, 2])
    return torch.stack(best_windows, 1), torch.stack(best_scores, 1)


class Labeler:
    """Labels the images of `bank` with `teacher`; the faster `screener` frames each hand first."""

    def __init__(self, teacher: Model, screener: Model, bank: ImageBank) -> None:
        self.teacher, self.screener, self.bank = teacher, screener, bank

    def estimate_landmarks(
        self, network: Model, indices: Tensor, windows: Tensor, is_mirrored: bool = False
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return landmarks, presence and handedness for one window in each of images `indices`."""
        matrices = make_matrix(windows)
        matrices[..., 0] *= -1 if is_mirrored else 1
        batches = [
            run_network(network, self.bank.sample_views(*batch, TEACHER_INPUT_SIZE))
            for batch in zip(
                indices.split(VIEWS_PER_BATCH), matrices.split(VIEWS_PER_BATCH), strict=True
            )
        ]
        points, presence, handedness, _ = map(torch.cat, zip(*batches, strict=True))
        points = points.view(-1, 21, 3) / (TEACHER_INPUT_SIZE / 2)
        depth = points[..., 2:] * windows[:, 2, None, None] / 2
        landmarks = torch.cat([apply_matrix(matrices, points[..., :2] - 1), depth], -1)
        return landmarks, presence[:, 0], (1 - handedness if is_mirrored else handedness)[:, 0]

    def average_views(self, indices: Tensor, windows: Tensor) -> tuple[Tensor, ...]:
        """Return landmarks, presence, handedness and spread over AVERAGED_VIEWS."""
        views = []
        for scale, angle in AVERAGED_VIEWS:
            moved = windows.clone()
            moved[:, 2] *= scale
            moved[:, 3] += angle
            views += [
                self.estimate_landmarks(self.teacher, indices, moved, flag)
                for flag in (False, True)
            ]
        landmarks, presence, handedness = map(torch.stack, zip(*views, strict=True))
        median = landmarks.sort(0).values[len(views) // 2 - 1 : len(views) // 2 + 1].mean(0)
        spread = (landmarks - median)[..., :2].norm(dim=-1).mean((0, -1)) / windows[:, 2]
        return median, presence.mean(0), handedness.mean(0), spread

    def label_images(self, propose_windows: Proposer) -> Labels:
        """Label every image from the windows and scores that `propose_windows(indices)` returns."""
        indices = torch.arange(len(self.bank.sizes), device=DEVICE)
        batches = map(propose_windows, indices.split(VIEWS_PER_BATCH // 16))
        proposals, scores = map(torch.cat, zip(*batches, strict=True))
        landmarks = scores.new_zeros(*scores.shape, 21, 3)
        presence, handedness, spread = scores.new_zeros(3, *scores.shape)
        scores *= scores > MIN_PROPOSAL_SCORE
        rows, slots = scores.nonzero().T
        windows = proposals[rows, slots]
        for network, min_presence in ((self.screener, 0.05), (self.teacher, 0.3)):
            points, probability, _ = self.estimate_landmarks(network, rows, windows)
            is_kept = probability > min_presence
            rows, slots, windows = rows[is_kept], slots[is_kept], frame_landmarks(points)[is_kept]
        results = self.average_views(rows, windows)
        for table, values in zip((landmarks, presence, handedness, spread), results, strict=True):
            table[rows, slots] = values
        return Labels(proposals, scores, landmarks, presence, handedness, spread)

    def propose_crop_windows(self, indices: Tensor) -> tuple[Tensor, Tensor]:
        """Propose, for each tight crop, the best of four rotations of a window around it."""
        sizes = self.bank.sizes[indices].repeat_interleave(4, 0)
        angles = torch.arange(len(sizes), device=DEVICE)[:, None] % 4 * math.pi / 2
        windows = torch.cat([sizes / 2, 1.4 * sizes.amax(-1, keepdim=True), angles], -1)
        landmarks, presence, _ = self.estimate_landmarks(
            self.screener, indices.repeat_interleave(4), windows
        )
        windows = frame_landmarks(landmarks).view(-1, 4, 4)
        windows, scores = suppress_overlaps(windows, presence.view(-1, 4))
        scores[:, 1:] = 0
        return windows, scores

    def sample_tiles(self, indices: Tensor, tiles: Tiles, size: int) -> tuple[Tensor, Tensor]:
        """Return the views of `tiles` (as in PALM_TILES), black outside, and their windows."""
        sizes = self.bank.sizes[indices, None]
        scales = torch.cat([sizes, sizes.amax(-1, True), torch.ones_like(sizes[..., :1])], -1)
        windows = (get_constant(tiles) * scales).flatten(0, 1)
        indices = indices.repeat_interleave(len(tiles))
        request = indices, make_matrix(windows), size
        return self.bank.sample_views(*request) * (self.bank.compute_margins(*request) > 0), windows

    def propose_palm_windows(self, palm_detector: Model, indices: Tensor) -> tuple[Tensor, Tensor]:
        """Propose windows with MediaPipe's palm detector on PALM_TILES."""
        views, tiles = self.sample_tiles(indices, PALM_TILES, PALM_INPUT_SIZE)
        boxes, logits = run_network(palm_detector, views)
        anchors = []
        for stride, count in ((8, 2), (16, 6)):
            steps = torch.arange(stride / 2, PALM_INPUT_SIZE, stride, device=DEVICE)
            anchors.append(torch.cartesian_prod(steps, steps).flip(1).repeat_interleave(count, 0))
        boxes = boxes.unflatten(-1, (9, 2))
        points = (boxes[:, :, ::2][:, :, :3] + torch.cat(anchors)[:, None]) * 2 / PALM_INPUT_SIZE
        points = apply_matrix(make_matrix(tiles), points.flatten(1, 2) - 1)
        center, wrist, knuckle = points.view(len(indices), -1, 3, 2).unbind(2)
        palm_size = boxes[:, :, 1].amax(-1) * tiles[:, 2:3] / PALM_INPUT_SIZE
        palm_size = palm_size.view(len(indices), -1, 1).clamp(min=3)
        direction = functional.normalize(knuckle - wrist, dim=-1)
        angle = torch.atan2(direction[..., :1], -direction[..., 1:])
        windows = torch.cat([center + direction * palm_size / 2, 2.6 * palm_size, angle], -1)
        return suppress_overlaps(windows, logits.view(len(indices), -1).sigmoid())

    def propose_detector_windows(
        self, detector: Model, known: Labels, indices: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Propose, with our detector, the hands and hard negatives that `known` lacks."""
        views, tiles = self.sample_tiles(indices, PALM_TILES[:1], MINING_INPUT_SIZE)
        (output,) = run_network(detector, views)
        scores = output[:, 0].sigmoid()
        scores = scores * (scores == functional.max_pool2d(scores, 3, 1, 1))
        _, dx, dy, log_side, cos, sin = output.unbind(1)
        side = DETECTOR_REFERENCE_SIDE_PX * log_side.exp()
        steps = (torch.arange(output.shape[-1], device=DEVICE) + 0.5) * DETECTOR_STRIDE
        centers = torch.stack([steps + dx * side, steps[:, None] + dy * side], -1).flatten(1, 2)
        centers = apply_matrix(make_matrix(tiles), centers * 2 / MINING_INPUT_SIZE - 1)
        side = side.flatten(1) * tiles[:, 2:3] / MINING_INPUT_SIZE
        windows = torch.stack([*centers.unbind(-1), side, torch.atan2(sin, cos).flatten(1)], -1)
        windows, scores = suppress_overlaps(windows, scores.flatten(1))
        hands = frame_landmarks(known.landmarks[indices])[:, None]
        is_near = (windows[:, :, None, :2] - hands[..., :2]).norm(dim=-1) < 0.3 * hands[..., 2]
        return windows, scores * ~(is_near & (known.presence[indices, None] > 0.93)).any(-1) * (
            scores > MIN_MINING_SCORE
        )
