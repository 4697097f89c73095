"""Batches and loss for the detector."""

import random
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from tools.networks.architectures import DETECTOR_REFERENCE_SIDE_PX, DETECTOR_STRIDE
from tools.networks.augmentation import augment_images, draw_factors, recolor_hands
from tools.networks.compositing import (
    compute_placement,
    feather_margin,
    paste_hands,
    sample_backgrounds,
)
from tools.networks.dataset import Dataset
from tools.networks.device import (
    DEVICE,
    draw_bernoulli,
    draw_log_uniform,
    draw_normal,
    draw_rows,
    draw_subset,
    draw_uniform,
    get_constant,
)
from tools.networks.geometry import (
    compute_determinant,
    draw_distortions,
    frame_landmarks,
    invert_linear,
    make_matrix,
    transform_to_view,
)
from tools.networks.poses import draw_poses
from tools.networks.renderer import render_hands

SIZE = 64
MIN_SIDE_PX, MAX_SIDE_PX = 14, 72
MIN_SIGMA_PX = 4.5
# Of the offsets, the log side, and the angle's cosine and sine.
WINDOW_LOSS_WEIGHTS = (3, 3, 1.5, 0.7, 0.7)


class DetectorTargets(NamedTuple):
    """Per image and slot: a window in view coordinates, and what it holds."""

    windows: Tensor
    is_hand: Tensor
    is_uncertain: Tensor


def draw_angles(count: int) -> Tensor:
    return draw_normal(count) * torch.where(draw_bernoulli(count, 0.3), 1.7, 0.15)


def make_frame_views(dataset: Dataset, count: int) -> tuple[Tensor, DetectorTargets]:
    """Return views that show a chosen hand at a random size, or a hard negative instead."""
    indices, slots = draw_rows(dataset.detector_hands, count).T
    anchors, false_count = dataset.windows[indices, slots], count // 4
    indices[:false_count], anchors[:false_count] = dataset.false_windows.draw_windows(false_count)
    side = anchors[:, 2:3] * SIZE / draw_log_uniform((count, 1), MIN_SIDE_PX + 3, 0.9 * MAX_SIDE_PX)
    # Views are sampled without a low-pass filter, as the package samples them, up to this scale.
    side = side.minimum(draw_uniform((count, 1), 3, 8) * SIZE)
    center = anchors[:, :2] + draw_uniform((count, 2), -0.38, 0.38) * side
    matrices = make_matrix(torch.cat([center, side, draw_angles(count)[:, None]], -1))
    matrices[..., :2] = matrices[..., :2] @ draw_distortions(count)
    views = dataset.bank.sample_views(indices, matrices, SIZE)
    margin = dataset.bank.compute_margins(indices, matrices, SIZE)
    fill = sample_backgrounds(dataset, count // 4, SIZE).repeat(4, 1, 1, 1)
    images = torch.where(margin > 0, views, fill * (draw_factors(views, 0, 1) < 0.7))

    landmarks = transform_to_view(matrices[:, None], dataset.labels.landmarks[indices])
    determinant, proposals = compute_determinant(matrices), dataset.windows[indices]
    centers = (proposals[..., :2] - center[:, None]) @ invert_linear(matrices).mT
    sides = proposals[..., 2:3] / determinant.abs().sqrt()[:, None, None]
    is_hand = dataset.is_hand[indices]
    windows = functional.pad(torch.cat([centers, sides], -1), (0, 1))
    windows = torch.where(is_hand[..., None], frame_landmarks(landmarks), windows)

    rows = draw_subset(count - false_count, 0.04) + false_count
    is_right = (dataset.labels.handedness[indices, slots] > 0.5) == (determinant > 0)
    chosen = landmarks[torch.arange(count, device=DEVICE), slots]
    images[rows] = render_hands(images[rows], chosen[rows], is_right[rows], 1, has_arm=False)
    recolor_hands(images[false_count:], chosen[false_count:])
    return images, DetectorTargets(windows, is_hand, dataset.is_uncertain[indices])


def add_hands(dataset: Dataset, images: Tensor, targets: DetectorTargets) -> DetectorTargets:
    """Add a crop, a rendered hand or a decoy to 30% of `images`, in place."""
    rows = draw_subset(len(images), 0.3)
    count, crop_count, decoy_count = len(rows), 2 * len(rows) // 3, len(rows) // 12
    indices, slots = draw_rows(dataset.crop_hands, crop_count).T
    landmarks = torch.cat(
        [dataset.labels.landmarks[indices, slots], draw_poses(count - crop_count)]
    )
    sides = draw_log_uniform((count, 1), MIN_SIDE_PX + 4, MAX_SIDE_PX) * 2 / SIZE
    centers = draw_uniform((count, 2), -0.8, 0.8) * (1 - sides / 4)
    placements = torch.cat([centers, sides, draw_normal((count, 1), 1.5)], 1)
    matrices = compute_placement(landmarks, placements)
    landmarks, originals = transform_to_view(matrices, landmarks), images[rows]
    views = dataset.bank.sample_views(indices, matrices[:crop_count], SIZE)
    margin = dataset.bank.compute_margins(indices, matrices[:crop_count], SIZE)
    pasted = paste_hands(originals[:crop_count], views, margin, landmarks[:crop_count])
    recolor_hands(pasted, landmarks[:crop_count])
    # The first rows get a hand-free patch instead, so that a pasted rectangle implies no hand.
    indices, windows = dataset.background_windows.draw_windows(decoy_count)
    matrices[:decoy_count, :, 2] += windows[:, :2] - 40
    patches = dataset.bank.sample_views(indices, matrices[:decoy_count], SIZE)
    opacity = feather_margin(margin[:decoy_count])
    pasted[:decoy_count] = torch.lerp(originals[:decoy_count], patches, opacity)
    positions = torch.arange(count, device=DEVICE)
    is_decoy = (positions < decoy_count) | (positions >= count - decoy_count)
    rendered = render_hands(
        originals[crop_count:],
        landmarks[crop_count:],
        compute_determinant(matrices[crop_count:]) > 0,
        0.65,
        is_decoy=is_decoy[crop_count:],
    )
    images[rows] = torch.cat([pasted, rendered])

    # A hand that the new one may cover becomes uncertain.
    windows = functional.pad(targets.windows, (0, 0, 0, 1), value=1)
    is_hand, is_uncertain = (functional.pad(mask, (0, 1)) for mask in targets[1:])
    distance = (windows[rows, :, :2] - centers[:, None]).norm(dim=-1)
    is_covered = is_hand[rows] & (distance < 0.35 * sides + 0.15 * windows[rows, :, 2])
    is_uncertain[rows] |= is_covered
    is_hand[rows] &= ~is_covered
    windows[rows, -1], is_hand[rows, -1] = placements, ~is_decoy
    return DetectorTargets(windows, is_hand, is_uncertain)


def make_detector_batch(dataset: Dataset, count: int) -> tuple[Tensor, DetectorTargets]:
    images, targets = make_frame_views(dataset, count)
    targets = add_hands(dataset, images, targets)
    images = augment_images(images, (1.4,), max_blur_px=4)
    # Small views hold the most hands per pixel, and mosaics keep padding as rare as in use.
    row_count = random.choice((2, 4))
    mosaics = images.view(-1, row_count, row_count, 3, SIZE, SIZE).permute(0, 3, 1, 4, 2, 5)
    return mosaics.reshape(-1, 3, row_count * SIZE, row_count * SIZE), targets


def compute_detector_losses(outputs: list[Tensor], targets: DetectorTargets) -> dict[str, Tensor]:
    """Return a quality focal loss on Gaussian peaks, and an L1 loss on the windows near them."""
    cell_count = SIZE // DETECTOR_STRIDE
    # This undoes the mosaic of make_detector_batch.
    output = outputs[0].unfold(2, cell_count, cell_count).unfold(3, cell_count, cell_count)
    predicted = output.permute(0, 2, 3, 4, 5, 1).reshape(-1, cell_count**2, 6)
    steps = (torch.arange(cell_count, device=DEVICE) + 0.5) * DETECTOR_STRIDE - SIZE / 2
    cells = torch.cartesian_prod(steps, steps).flip(1)
    windows = targets.windows * get_constant((SIZE / 2, SIZE / 2, SIZE / 2, 1))
    centers, sides = windows[..., :2], windows[..., 2:3]
    is_visible = (centers.abs().amax(-1) < SIZE / 2) & (sides[..., 0] > MIN_SIDE_PX)
    is_target = targets.is_hand & is_visible & (sides[..., 0] < 1.2 * MAX_SIDE_PX)
    squared_distance = (centers[:, :, None] - cells).square().sum(-1)
    sigma = (0.09 * sides).clamp(min=MIN_SIGMA_PX)
    peaks = ((squared_distance.amin(-1, keepdim=True) - squared_distance) / (2 * sigma**2)).exp()
    heatmap, slots = (peaks * is_target[..., None]).max(1)
    is_ignored = (targets.is_uncertain | targets.is_hand & ~is_target)[..., None]
    is_ignored = (is_ignored & (squared_distance < (0.4 * sides + 6) ** 2)).any(1) & (heatmap < 0.1)
    # Dividing by a peak's area keeps large hands from dominating.
    area = (sigma[..., 0].gather(1, slots) / MIN_SIGMA_PX).square()
    weight = ~is_ignored / torch.where(heatmap > 0.05, area.sqrt(), 1)
    logits = predicted[..., 0]
    focal = functional.binary_cross_entropy_with_logits(logits, heatmap, weight, reduction="none")
    focal = focal * (logits.sigmoid() - heatmap).square()

    x, y, side, angle = windows.gather(1, slots[..., None].expand(-1, -1, 4)).unbind(-1)
    log_side = (side / DETECTOR_REFERENCE_SIDE_PX).log()
    expected = [
        (x - cells[:, 0]) / side,
        (y - cells[:, 1]) / side,
        log_side,
        angle.cos(),
        angle.sin(),
    ]
    errors = (predicted[..., 1:] - torch.stack(expected, -1).nan_to_num(0, 0, 0)).abs()
    errors = (errors * get_constant(WINDOW_LOSS_WEIGHTS)).sum(-1)
    weight = heatmap * (heatmap > 0.3) / area
    return {
        "heatmap": 3 * focal.sum() / (is_target.sum() + 1),
        "window": (errors * weight).sum() / (weight.sum() + 1),
    }
