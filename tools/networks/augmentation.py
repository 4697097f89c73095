"""Photometric augmentation of (N, 3, H, W) RGB batches in 0..1."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from tools.networks.device import (
    DEVICE,
    draw_log_uniform,
    draw_normal,
    draw_subset,
    draw_uniform,
)
from tools.networks.geometry import compute_proximity
from tools.networks.textures import draw_colors, draw_fabric, draw_noise, draw_phase_ramps


def draw_factors(images: Tensor, minimum: float, maximum: float) -> Tensor:
    return draw_uniform((len(images), 1, 1, 1), minimum, maximum)


def compute_masked_mean(images: Tensor, mask: Tensor) -> Tensor:
    return (images * mask).sum((2, 3), keepdim=True) / (mask.sum((2, 3), keepdim=True) + 1e-3)


def estimate_hand_mask(images: Tensor, proximity: Tensor) -> Tensor:
    """Select the skeleton's core, and the nearby pixels whose color is close to the core's."""
    core = ((proximity - 0.82) * 20).clamp(0, 1)
    ratio = ((images + 0.05) / (compute_masked_mean(images, core) + 0.05)).log()
    brightness = ratio.mean(1, keepdim=True)
    distance = (ratio - brightness).square().sum(1, keepdim=True) / 0.04 + brightness.square() / 0.4
    return core.maximum(((proximity - 0.5) * 10).clamp(0, 1) * (1.6 - distance).clamp(0, 1))


def paint_gloves(images: Tensor, proximity: Tensor) -> Tensor:
    """Recolor the hand, keeping some of its shading."""
    count, size = len(images), images.shape[-1]
    padding = ((proximity - draw_factors(images, 0.66, 0.95)) * 25).clamp(0, 1)
    mask = estimate_hand_mask(images, proximity).maximum(padding)
    gray = images.mean(1, keepdim=True) + 0.02
    shading = (gray / (compute_masked_mean(gray, mask) + 0.01)) ** draw_factors(images, 0.4, 1.5)
    is_accent = draw_noise(count, size, 8) > draw_factors(images, 0, 6)
    colors = torch.where(is_accent, draw_colors(count), draw_colors(count))
    return torch.lerp(images, colors * shading * draw_fabric(count, size), mask).clamp(0, 1)


def relight_hands(images: Tensor, proximity: Tensor) -> Tensor:
    """Darken the hand (dark skin, backlight) or its surroundings (an infrared illuminator)."""
    mask, gain = estimate_hand_mask(images, proximity), draw_factors(images, 0.15, 0.85)
    mask = torch.where(draw_factors(images, 0, 1) < 0.6, mask, 1 - mask)
    return images * (1 + (gain - 1) * mask)


def convert_to_gray(images: Tensor) -> Tensor:
    """Mix the channels at random; half of the images get flat, bright skin, as in infrared."""
    weights = draw_uniform((len(images), 3, 1, 1)).square() + 1e-3
    gray = (images * weights).sum(1, keepdim=True) / weights.sum(1, keepdim=True)
    redness = (images[:, :1] - images[:, 1:2]).clamp(min=0)
    gray = gray + redness * draw_factors(images, -2, 2).clamp(min=0)
    return gray.clamp(0, 1).expand_as(images)


def rotate_hue(images: Tensor) -> Tensor:
    return torch.where(draw_factors(images, 0, 1) < 0.5, images.flip(1), images.roll(1, 1))


def project_stripes(images: Tensor) -> Tensor:
    """Apply gray or colored bands, from sinusoidal to sharp, as a projector or blinds do."""
    count, size = len(images), images.shape[-1]
    phase = draw_phase_ramps(count, size, 3, 90)
    phase = phase + draw_noise(count, size, 6) * draw_factors(images, -1, 1).clamp(min=0)
    phase = phase + draw_uniform((count, 3, 1, 1), 0, math.tau) * (draw_factors(images, 0, 1) < 0.4)
    bands = (phase.sin() + draw_factors(images, -0.5, 0.5)) * draw_log_uniform(
        (count, 1, 1, 1), 1, 8
    )
    bands = bands.clamp(-1, 1) * draw_factors(images, 0.1, 0.65)
    return (images * (0.9 + bands) + bands * draw_factors(images, -0.3, 0.3).clamp(min=0)).clamp(
        0, 1
    )


def cast_shadows(images: Tensor) -> Tensor:
    field = draw_noise(len(images), images.shape[-1], 5) * draw_factors(images, 0.5, 5)
    return (images * (field.tanh() * draw_factors(images, 0.1, 0.55)).exp()).clamp(0, 1)


def blur_motion(images: Tensor, max_radius_px: int) -> Tensor:
    steps = torch.arange(-max_radius_px, max_radius_px + 1, device=DEVICE)
    angle = draw_factors(images, 0, math.pi)
    along = steps * angle.cos() + steps[:, None] * angle.sin()
    across = steps[:, None] * angle.cos() - steps * angle.sin()
    radius = draw_log_uniform((len(images), 1, 1, 1), 1.5, max_radius_px + 0.5)
    kernels = (1 - across.abs()).clamp(min=0) * (along.abs() < radius)
    kernels = (kernels / kernels.sum((2, 3), keepdim=True)).repeat_interleave(3, 0)
    padded = functional.pad(images, (max_radius_px,) * 4, "replicate").flatten(0, 1)[None]
    return functional.conv2d(padded.contiguous(), kernels, groups=len(kernels)).view(images.shape)


def reduce_resolution(images: Tensor, factor: float) -> Tensor:
    size = images.shape[-1]
    small = functional.interpolate(images, int(size / factor), mode="area")
    small = small + torch.randn_like(small) * draw_factors(images, 0, 0.17).square()
    return functional.interpolate(small, size, mode="bilinear")


def sharpen_images(images: Tensor) -> Tensor:
    blurred = functional.avg_pool2d(images, 5, 1, 2, count_include_pad=False)
    return (images + (images - blurred) * draw_factors(images, 0.3, 1.5)).clamp(0, 1)


def simulate_sensor(images: Tensor) -> Tensor:
    """Vary saturation, gamma, white balance and exposure, add noise, and round to 8 bits."""
    gray = images.mean(1, keepdim=True)
    images = torch.lerp(gray, images, draw_factors(images, 0.55, 1.35)).clamp(1e-3, 1)
    darkness = torch.where(draw_factors(images, 0, 1) < 0.08, draw_factors(images, 0.1, 0.5), 1)
    gain = draw_normal((len(images), 3, 1, 1), 0.07).exp() * draw_factors(images, 0.7, 1.25)
    images = images ** draw_factors(images, -0.45, 0.45).exp() * (gain * darkness)
    images += torch.randn_like(images) * (draw_factors(images, 0, 0.2) ** 2 * darkness.sqrt())
    images += draw_factors(images, -0.05, 0.1) * darkness
    return images.clamp_(0, 1).mul_(255).round_().div_(255)


def recolor_hands(images: Tensor, landmarks: Tensor) -> None:
    """Paint gloves on, or relight, the hand of a sixth of `images`, in place."""
    rows = draw_subset(len(images), 0.18)
    proximity = compute_proximity(landmarks[rows], images.shape[-1])
    middle = (len(rows) + 1) // 2
    images[rows[:middle]] = paint_gloves(images[rows[:middle]], proximity[:middle])
    images[rows[middle:]] = relight_hands(images[rows[middle:]], proximity[middle:])


def augment_images(images: Tensor, downscales: tuple[float, ...], max_blur_px: int) -> Tensor:
    """Apply each lighting and camera effect to a random subset of `images`, which it overwrites."""
    for effect, fraction in (
        (rotate_hue, 0.03),
        (cast_shadows, 0.12),
        (project_stripes, 0.07),
        (convert_to_gray, 0.12),
        (sharpen_images, 0.08),
    ):
        rows = draw_subset(len(images), fraction)
        images[rows] = effect(images[rows])
    rows = draw_subset(len(images), 0.16)
    images[rows] = blur_motion(images[rows], max_blur_px)
    subsets = draw_subset(len(images), 0.04 * len(downscales)).chunk(len(downscales))
    for rows, factor in zip(subsets, downscales, strict=False):
        images[rows] = reduce_resolution(images[rows], factor)
    return simulate_sensor(images)
