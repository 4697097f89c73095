"""Random colors and patterns, as (N, C, H, W) batches."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from tools.networks.device import draw_bernoulli, draw_log_uniform, draw_normal, draw_uniform
from tools.networks.geometry import make_axes


def draw_colors(count: int) -> Tensor:
    """Return (count, 3, 1, 1) colors, 35% of them between black and white."""
    gray = (draw_uniform((count, 1, 1, 1), -0.2, 1.2)).clamp(0.08, 0.95)
    gray = gray * draw_uniform((count, 3, 1, 1), 0.92, 1.05)
    color = draw_uniform((count, 3, 1, 1), 0.02, 1)
    return torch.where(draw_bernoulli((count, 1, 1, 1), 0.35), gray, color)


def draw_noise(count: int, size: int, cell_count: int) -> Tensor:
    """Return smooth noise of about unit variance, with `cell_count` cells along each side."""
    cells = draw_normal((count, 1, cell_count, cell_count), 1.4)
    return functional.interpolate(cells, size, mode="bilinear")


def draw_phase_ramps(count: int, size: int, min_period_px: float, max_period_px: float) -> Tensor:
    """Return the phase of a plane wave; a third of the waves are horizontal or vertical."""
    (x, y), shape = make_axes(size), (count, 1, 1, 1)
    angle = draw_uniform(shape, 0, 4)
    angle = torch.where(draw_bernoulli(shape, 0.33), angle.floor(), angle) * math.pi / 2
    frequency = math.pi * size / draw_log_uniform(shape, min_period_px, max_period_px)
    return (x * angle.cos() + y * angle.sin()) * frequency + draw_uniform(shape, 0, math.tau)


def draw_fabric(count: int, size: int) -> Tensor:
    """Return a gain around 1: ribs, dots and grain, or nearly nothing."""
    first, second = draw_phase_ramps(2 * count, size, 2.5, 9).sin().chunk(2)
    ribs, dots, grain = 0.4 * draw_uniform((3, count, 1, 1, 1)) ** 4
    return 1 + ribs * first + dots * first * second + grain * draw_noise(count, size, size // 2)


def draw_backgrounds(count: int, size: int) -> Tensor:
    """Return plain, shaded or two-colored backgrounds."""
    is_accent = draw_noise(count, size, 4) > draw_uniform((count, 1, 1, 1), 0, 4)
    colors = torch.where(is_accent, draw_colors(count), draw_colors(count))
    shading = 1 + draw_noise(count, size, 3) * draw_uniform((count, 1, 1, 1), 0, 0.15)
    return (colors * shading * draw_fabric(count, size)).clamp(0, 1)
