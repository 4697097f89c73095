"""Batched windows and affine maps.

A window is (x, y, side, angle) in pixels and clockwise radians. A matrix is (2, 3) and maps a
view's coordinates, -1..1, to an image's pixels.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional

from tools.networks.device import (
    DEVICE,
    draw_bernoulli,
    draw_uniform,
    get_constant,
)

FRAMING_JOINTS = (0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18)
FINGER_BONES = tuple((joint, joint + 1) for joint in range(1, 20) if joint % 4)
PALM_BONES = ((0, 1), (0, 5), (0, 9), (0, 13), (0, 17), (1, 5), (2, 5), (5, 17))


def make_rotation(angle: Tensor) -> Tensor:
    cos, sin = angle.cos(), angle.sin()
    return torch.stack([cos, -sin, sin, cos], -1).unflatten(-1, (2, 2))


def make_matrix(windows: Tensor) -> Tensor:
    linear = make_rotation(windows[..., 3]) * windows[..., 2, None, None] / 2
    return torch.cat([linear, windows[..., :2, None]], -1)


def apply_matrix(matrix: Tensor, points: Tensor) -> Tensor:
    return points @ matrix[..., :2].mT + matrix[..., None, :, 2]


def compute_determinant(matrix: Tensor) -> Tensor:
    return matrix[..., 0, 0] * matrix[..., 1, 1] - matrix[..., 0, 1] * matrix[..., 1, 0]


def invert_linear(matrix: Tensor) -> Tensor:
    """Return the inverse of the first two columns of `matrix`."""
    entries = [matrix[..., 1, 1], -matrix[..., 0, 1], -matrix[..., 1, 0], matrix[..., 0, 0]]
    return (torch.stack(entries, -1) / compute_determinant(matrix)[..., None]).unflatten(-1, (2, 2))


def transform_to_view(matrix: Tensor, landmarks: Tensor) -> Tensor:
    """Map (..., 21, 3) `landmarks` from pixels to view coordinates; depth scales with them."""
    points = (landmarks[..., :2] - matrix[..., None, :, 2]) @ invert_linear(matrix).mT
    scale = compute_determinant(matrix).abs().sqrt()
    return torch.cat([points, landmarks[..., 2:] / scale[..., None, None]], -1)


def frame_landmarks(landmarks: Tensor) -> Tensor:
    """Return the tracking window of (..., 21, 2 or 3) `landmarks`, as MediaPipe frames them."""
    points = landmarks[..., :2]
    axis = (points[..., 5, :] + 2 * points[..., 9, :] + points[..., 13, :]) / 4 - points[..., 0, :]
    angle = torch.atan2(axis[..., 0], -axis[..., 1])
    rotation = make_rotation(angle)
    minimum, maximum = (points[..., get_constant(FRAMING_JOINTS), :] @ rotation).aminmax(dim=-2)
    center, extent = (minimum + maximum) / 2, maximum - minimum
    center[..., 1] -= 0.1 * extent[..., 1]
    center = (rotation @ center[..., None])[..., 0]
    side = (2 * extent.amax(-1, keepdim=True)).clamp(min=1e-2)
    return torch.cat([center, side, angle[..., None]], -1)


def draw_distortions(count: int) -> Tensor:
    """Return (count, 2, 2) maps: half are mirrored, and 30% stretched by up to 1.8."""
    stretch = (draw_uniform(count, -0.3, 0.3) * draw_bernoulli(count, 0.3)).exp()
    axis = make_rotation(draw_uniform(count, 0, math.pi))
    distortions = axis @ torch.diag_embed(torch.stack([stretch, 1 / stretch], -1)) @ axis.mT
    distortions[..., 0] *= 1 - 2 * draw_bernoulli((count, 1), 0.5).float()
    return distortions


def make_axes(size: int) -> tuple[Tensor, Tensor]:
    """Return the view coordinates of the pixel centers: x as (1, size) and y as (size, 1)."""
    steps = (torch.arange(size, device=DEVICE) + 0.5) * (2 / size) - 1
    return steps[None], steps[:, None]


def make_grid(size: int) -> Tensor:
    """Return the view coordinates of the pixel centers as (size, size, 2)."""
    return torch.stack(torch.broadcast_tensors(*make_axes(size)), -1)


@torch.compile(dynamic=False)
def compute_segment_distance(starts: Tensor, vectors: Tensor, size: int) -> Tensor:
    """Return each pixel's distance, (N, 1, size, size), to the nearest of (N, K, 2) segments."""
    x, y = (axis[..., None] for axis in make_axes(size))
    x, y = x - starts[:, None, None, :, 0], y - starts[:, None, None, :, 1]
    dx, dy = vectors[:, None, None, :, 0], vectors[:, None, None, :, 1]
    fraction = ((x * dx + y * dy) / (dx * dx + dy * dy + 1e-9)).clamp(0, 1)
    return ((x - fraction * dx).square() + (y - fraction * dy).square()).amin(-1).sqrt()[:, None]


def compute_proximity(landmarks: Tensor, size: int) -> Tensor:
    """Return a map that is 1 on the bones of `landmarks` and 0 a fifth of a window side away."""
    starts, ends = landmarks[:, get_constant(FINGER_BONES + PALM_BONES), :2].unbind(2)
    distance = compute_segment_distance(starts.contiguous(), ends - starts, size // 2)
    distance = functional.interpolate(distance, size, mode="bilinear")
    return (1 - distance / (0.2 * frame_landmarks(landmarks)[:, 2, None, None, None])).clamp(min=0)
