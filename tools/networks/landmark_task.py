"""Batches and loss for the landmark networks."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from tools.networks.architectures import (
    HANDEDNESS_INDEX,
    LANDMARK_INPUT_SIZE,
    LOG_ERROR_INDEX,
    PRESENCE_INDEX,
)
from tools.networks.augmentation import augment_images, draw_factors, recolor_hands
from tools.networks.compositing import (
    add_neighbors,
    compute_placement,
    feather_margin,
    paste_hands,
    sample_backgrounds,
    sample_hand_free_views,
    truncate_views,
)
from tools.networks.dataset import Dataset
from tools.networks.device import DEVICE, draw_normal, draw_rows, draw_subset, get_constant
from tools.networks.geometry import compute_determinant, make_axes, make_grid, transform_to_view
from tools.networks.poses import draw_poses
from tools.networks.renderer import render_hands

SIZE = LANDMARK_INPUT_SIZE
# Standard deviations of a window's center (in sides), log side and angle; drawn with equal odds.
WINDOW_JITTERS = (*[(0.035, 0.08, 0.13)] * 9, *[(0.08, 0.15, 0.33)] * 4, (0.13, 0.22, 0.7))
HEATMAP_SIGMA = 0.07  # Half sides.


class LandmarkTargets(NamedTuple):
    """One row per hand. The batch's further images hold no hand.

    Attributes:
        weight: Of the landmark loss; lower where the teacher's views disagreed.
        has_depth: 0 for a generated pose, whose depth is not on MediaPipe's scale; otherwise 1.
    """

    landmarks: Tensor
    handedness: Tensor
    weight: Tensor
    has_depth: Tensor


def draw_placements(count: int) -> Tensor:
    shift, scale, angle = draw_rows(get_constant(WINDOW_JITTERS), count).split(1, 1)
    center = (draw_normal((count, 2)) * shift).clamp(-0.32, 0.32) * 2
    side = (draw_normal((count, 1)) * scale).clamp(-0.55, 0.5).exp() * 2
    return torch.cat([center, side, draw_normal((count, 1)) * angle], 1)


def sample_real_hands(dataset: Dataset, hands: Tensor) -> tuple[Tensor, Tensor, LandmarkTargets]:
    """Return views, their matrices and targets for (image, proposal) pairs `hands`."""
    labels, (indices, slots) = dataset.labels, hands.T
    landmarks, handedness = labels.landmarks[indices, slots], labels.handedness[indices, slots]
    matrices = compute_placement(landmarks, draw_placements(len(hands)))
    targets = LandmarkTargets(
        transform_to_view(matrices, landmarks),
        torch.where(compute_determinant(matrices) < 0, 1 - handedness, handedness),
        (0.012 / labels.spread[indices, slots]).clamp(max=1),
        torch.ones_like(handedness),
    )
    return dataset.bank.sample_views(indices, matrices, SIZE), matrices, targets


def make_real_hands(
    dataset: Dataset, frame_count: int, crop_count: int
) -> tuple[Tensor, LandmarkTargets]:
    hands = torch.cat(
        [draw_rows(dataset.frame_hands, frame_count), draw_rows(dataset.crop_hands, crop_count)]
    )
    images, matrices, targets = sample_real_hands(dataset, hands)
    # The crops, and a few hands from frames, get a new background.
    rows = slice(frame_count - frame_count // 8, None)
    backgrounds = sample_backgrounds(dataset, len(images[rows]), SIZE)
    add_neighbors(backgrounds, images[: rows.start])
    margin = dataset.bank.compute_margins(hands[rows, 0], matrices[rows], SIZE)
    images[rows] = paste_hands(backgrounds, images[rows], margin, targets.landmarks[rows])
    rows = draw_subset(len(images), 0.04)
    images[rows] = render_hands(
        images[rows], targets.landmarks[rows], targets.handedness[rows] > 0.5, 1, has_arm=False
    )
    recolor_hands(images, targets.landmarks)
    return images, targets


def make_generated_hands(
    dataset: Dataset, hand_count: int, decoy_count: int, real_hands: Tensor
) -> tuple[Tensor, LandmarkTargets]:
    """Return `hand_count` rendered hands, followed by `decoy_count` rendered negatives."""
    poses = draw_poses(count := hand_count + decoy_count)
    matrices = compute_placement(poses, draw_placements(count))
    landmarks, is_right = transform_to_view(matrices, poses), compute_determinant(matrices) > 0
    is_decoy = torch.arange(count, device=DEVICE) >= hand_count
    backgrounds = sample_backgrounds(dataset, count, SIZE)
    add_neighbors(backgrounds[:hand_count], real_hands)
    images = render_hands(backgrounds, landmarks, is_right, 0.5, is_decoy=is_decoy)
    ones = torch.ones(hand_count, device=DEVICE)
    return images, LandmarkTargets(
        landmarks[:hand_count], is_right[:hand_count].float(), 0.6 * ones, 0 * ones
    )


def make_negatives(dataset: Dataset, count: int) -> Tensor:
    """Return hard negatives and backgrounds; some are pasted or painted, as hands are."""
    hard_count, (x, y) = 2 * count // 3, make_axes(SIZE)
    images = torch.cat(
        [
            sample_hand_free_views(dataset, dataset.false_windows, hard_count, SIZE),
            sample_backgrounds(dataset, count - hard_count, SIZE),
        ]
    )
    rows = draw_subset(count, 0.2)
    views = images[rows]
    extent = (x.abs() / draw_factors(views, 0.25, 0.6)).maximum(
        y.abs() / draw_factors(views, 0.4, 0.8)
    )
    images[rows] = torch.lerp(views.roll(1, 0), views, feather_margin(1 - extent))
    return images


def make_landmark_batch(dataset: Dataset, count: int) -> tuple[Tensor, LandmarkTargets]:
    frame_count, crop_count, generated_count, decoy_count = (
        int(fraction * count) for fraction in (0.44, 0.27, 0.13, 0.016)
    )
    real_images, real_targets = make_real_hands(dataset, frame_count, crop_count)
    generated_images, generated_targets = make_generated_hands(
        dataset, generated_count, decoy_count, real_images
    )
    negatives = make_negatives(dataset, count - len(real_images) - len(generated_images))
    images = torch.cat([real_images, generated_images, negatives])
    targets = LandmarkTargets(*map(torch.cat, zip(real_targets, generated_targets, strict=True)))
    truncate_views(images)
    return augment_images(images, (1.5, 2, 2.7, 3.6, 5), max_blur_px=11), targets


def compute_mean_length(vectors: Tensor) -> Tensor:
    return (vectors.square().sum(-1) + 1e-5).sqrt().mean(1)


def decode_landmarks(output: Tensor, heatmaps: Tensor) -> Tensor:
    """Return (N, 21, 3): each heatmap's expected position plus the dense layer's offset."""
    positions = heatmaps.flatten(2).softmax(-1) @ make_grid(heatmaps.shape[-1]).flatten(0, 1)
    return output[:, :PRESENCE_INDEX].view(-1, 21, 3) + functional.pad(positions, (0, 1))


def compute_heatmap_loss(heatmaps: Tensor, landmarks: Tensor) -> Tensor:
    """Return each hand's divergence from Gaussian peaks, which speeds up early training."""
    offsets = landmarks[:, :, None, :2] - make_grid(heatmaps.shape[-1]).flatten(0, 1)
    expected = (-offsets.square().sum(-1) / (2 * HEATMAP_SIGMA**2)).log_softmax(-1)
    actual = heatmaps.flatten(2).log_softmax(-1)
    return (expected.clamp(min=-30).exp() * (expected - actual)).sum(-1).mean(1)


def compute_landmark_losses(outputs: list[Tensor], targets: LandmarkTargets) -> dict[str, Tensor]:
    count = len(targets.landmarks)
    output, heatmaps = outputs[0], outputs[1][:count]
    error = decode_landmarks(output[:count], heatmaps) - targets.landmarks
    error = torch.cat([error[..., :2], error[..., 2:] * targets.has_depth[:, None, None]], -1)
    # The second term is the error of the bones, on which gesture features depend.
    distance = compute_mean_length(error) + compute_mean_length(error.diff(dim=1))
    log_error = (compute_mean_length(error[..., :2].detach()) / 2).log()
    is_hand = (torch.arange(len(output), device=DEVICE) < count).float()
    cross_entropy = functional.binary_cross_entropy_with_logits
    return {
        "landmarks": 10 * (targets.weight * distance).mean(),
        "heatmaps": (targets.weight * compute_heatmap_loss(heatmaps, targets.landmarks)).mean(),
        "presence": cross_entropy(output[:, PRESENCE_INDEX], is_hand, 3 - 2 * is_hand),
        "handedness": 0.3 * cross_entropy(output[:count, HANDEDNESS_INDEX], targets.handedness),
        "error": 0.1 * functional.smooth_l1_loss(output[:count, LOG_ERROR_INDEX], log_error),
    }
