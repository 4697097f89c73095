"""Places real and generated hands at chosen windows of a view."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from tools.networks.augmentation import draw_factors, estimate_hand_mask
from tools.networks.dataset import Dataset, WindowPool
from tools.networks.device import draw_rows, draw_subset, draw_uniform
from tools.networks.geometry import (
    apply_matrix,
    compute_proximity,
    draw_distortions,
    frame_landmarks,
    invert_linear,
    make_grid,
    make_matrix,
)
from tools.networks.textures import draw_backgrounds


def compute_placement(landmarks: Tensor, placements: Tensor) -> Tensor:
    """Return matrices that show `landmarks`, randomly distorted, framed by windows `placements`.

    `placements` is in view coordinates, so (0, 0, 2, 0) frames a hand exactly.
    """
    distortions = draw_distortions(len(landmarks))
    framing = make_matrix(frame_landmarks(landmarks[..., :2] @ distortions.mT))
    framing = invert_linear(distortions) @ framing
    inverse = invert_linear(make_matrix(placements))
    origin = apply_matrix(framing, -placements[:, None, :2] @ inverse.mT)
    return torch.cat([framing[..., :2] @ inverse, origin.mT], -1)


def sample_hand_free_views(dataset: Dataset, pool: WindowPool, count: int, size: int) -> Tensor:
    indices, windows = pool.draw_windows(count)
    matrices = make_matrix(windows)
    matrices[..., :2] = matrices[..., :2] @ draw_distortions(count)
    return dataset.bank.sample_views(indices, matrices, size)


def sample_backgrounds(dataset: Dataset, count: int, size: int) -> Tensor:
    """Return hand-free views of frames, with some generated backgrounds among them."""
    images = sample_hand_free_views(dataset, dataset.background_windows, count, size)
    rows = draw_subset(count, 0.12)
    images[rows] = draw_backgrounds(len(rows), size)
    return images


def add_neighbors(backgrounds: Tensor, hands: Tensor) -> None:
    """Replace some `backgrounds` by views of other `hands`, half a side or more off center."""
    rows = draw_subset(len(backgrounds), 0.15)
    angle = draw_uniform(len(rows), 0, math.tau)
    offsets = draw_uniform((len(rows), 1), 0.95, 1.6) * torch.stack([angle.cos(), angle.sin()], 1)
    grid = make_grid(hands.shape[-1]) + offsets[:, None, None]
    backgrounds[rows] = _resample_images(draw_rows(hands, len(rows)), grid)


def truncate_views(images: Tensor) -> None:
    """Replicate the pixels beyond a random line in some `images`, as at the border of a frame."""
    rows = draw_subset(len(images), 0.1)
    angle = draw_uniform((len(rows), 1, 1), 0, math.tau)
    normal = torch.stack([angle.cos(), angle.sin()], -1)
    grid = make_grid(images.shape[-1])
    excess = (grid * normal).sum(-1, keepdim=True) - draw_uniform((len(rows), 1, 1, 1), 0.3, 0.9)
    images[rows] = _resample_images(images[rows], grid - excess.clamp(min=0) * normal)


def _resample_images(images: Tensor, grid: Tensor) -> Tensor:
    return functional.grid_sample(images, grid, padding_mode="border", align_corners=False)


def feather_margin(margin: Tensor) -> Tensor:
    """Return an opacity that is 1 inside an image and fades outside it."""
    return (1 + margin / draw_factors(margin, 0.05, 0.6)).clamp(0, 1)


def paste_hands(backgrounds: Tensor, views: Tensor, margin: Tensor, landmarks: Tensor) -> Tensor:
    """Blend `views` over `backgrounds`, by the hand's mask or by the feathered source image."""
    proximity = compute_proximity(landmarks, views.shape[-1]) * ((margin + 0.1) * 12).clamp(0, 1)
    halo = ((proximity - draw_factors(views, 0.2, 0.7)) * 6).clamp(0, 1)
    cutout = estimate_hand_mask(views, proximity).maximum(halo)
    opacity = torch.where(draw_factors(views, 0, 1) < 0.5, cutout, feather_margin(margin))
    return torch.lerp(backgrounds, views, opacity)
