"""Random 3D hand poses from a kinematic model with MediaPipe's joints.

The model is a right hand: x points to the thumb's side, y along the fingers and z out of the palm.
The unit is the distance from the wrist to the middle knuckle.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional

from tools.networks.device import draw_bernoulli, draw_normal, draw_rows, draw_uniform, get_constant
from tools.networks.geometry import make_rotation

THUMB_BASE = (0.28, 0.13, 0.08)
THUMB_LENGTHS = (0.36, 0.3, 0.25)
# Directions of the thumb's three bones: abducted twice, relaxed, adducted, across the palm, over a
# fist, and opposed.
THUMB_POSES = (
    ((0.8, 0.6, 0.1), (0.9, 0.4, 0.05), (1.0, 0.15, -0.05)),
    ((0.7, 0.7, 0.2), (0.85, 0.5, 0.15), (0.95, 0.3, 0.0)),
    ((0.6, 0.75, 0.25), (0.5, 0.8, 0.2), (0.6, 0.75, 0.1)),
    ((0.4, 0.9, 0.2), (0.1, 1.0, 0.1), (0.05, 1.0, 0.0)),
    ((0.2, 0.85, 0.5), (-0.65, 0.7, 0.2), (-0.95, 0.25, -0.15)),
    ((0.3, 0.75, 0.6), (-0.35, 0.75, 0.55), (-0.9, 0.4, 0.1)),
    ((0.3, 0.65, 0.7), (0.0, 0.75, 0.65), (-0.25, 0.9, 0.2)),
)
KNUCKLES = ((0.27, 0.97, 0.0), (0.03, 1.0, -0.02), (-0.18, 0.94, 0.0), (-0.38, 0.82, 0.04))
FINGER_LENGTHS = ((0.4, 0.24, 0.21), (0.44, 0.28, 0.23), (0.41, 0.26, 0.22), (0.31, 0.2, 0.19))
MAX_ABDUCTIONS_RAD = (0.3, 0.02, -0.22, -0.55)
# MediaPipe's depth as a fraction of true depth. Too approximate to train on.
DEPTH_SCALE = 0.5


def draw_fingers(count: int) -> Tensor:
    """Return (count, 16, 3) joints; each finger is extended, curled or in between."""
    shape = count, 4, 1
    is_uniform = draw_bernoulli((count, 1, 1), 0.35)
    state = torch.where(is_uniform, draw_uniform((count, 1, 1)), draw_uniform(shape))
    partial = torch.where(is_uniform, draw_uniform((count, 1, 2)), draw_uniform((count, 4, 2)))
    curl = torch.where(state < 0.42, 0, torch.where(state < 0.76, 1, partial))
    curl = curl + draw_normal((count, 4, 2), 0.05) + draw_normal((count, 1, 2), 0.05)
    base, middle = 1.3 * curl[..., :1], 0.05 + 1.7 * curl[..., 1:]
    flexion = torch.cat([base, middle, middle * draw_uniform(shape, 0.4, 0.75)], -1).cumsum(-1)
    abduction = get_constant(MAX_ABDUCTIONS_RAD)[:, None] * draw_uniform((count, 1, 1), -0.1, 1)
    abduction = (abduction + draw_normal(shape, 0.07)) * (1 - curl[..., :1]).clamp(0, 1)
    directions = torch.stack(
        [abduction.sin() * flexion.cos(), abduction.cos() * flexion.cos(), flexion.sin()], -1
    )
    lengths = get_constant(FINGER_LENGTHS) * draw_uniform((count, 1, 1), 0.88, 1.12)
    offsets = functional.pad((directions * lengths[..., None]).cumsum(2), (0, 0, 1, 0))
    return (get_constant(KNUCKLES)[:, None] + offsets).flatten(1, 2)


def draw_thumbs(count: int) -> Tensor:
    first, second = (draw_rows(get_constant(THUMB_POSES), count) for _ in range(2))
    directions = torch.lerp(first, second, draw_uniform((count, 1, 1), 0, 0.7).square())
    directions = functional.normalize(directions + draw_normal((count, 3, 3), 0.1), dim=-1)
    offsets = (directions * get_constant(THUMB_LENGTHS)[:, None]).cumsum(1)
    return get_constant(THUMB_BASE) + functional.pad(offsets, (0, 0, 1, 0))


def draw_poses(count: int) -> Tensor:
    """Return (count, 21, 3) right hands from all sides, in image axes and MediaPipe's depth."""
    joints = functional.pad(torch.cat([draw_thumbs(count), draw_fingers(count)], 1), (0, 0, 1, 0))
    joints[..., 0] *= draw_uniform((count, 1), 0.88, 1.15)
    yaw = torch.where(
        draw_bernoulli(count, 0.35), draw_normal(count, 0.5), draw_uniform(count, -math.pi, math.pi)
    )
    joints[..., ::2] = joints[..., ::2] @ make_rotation(yaw)
    joints[..., 1:] = joints[..., 1:] @ make_rotation(draw_normal(count, 0.55).clamp(-1.2, 1.2))
    return joints * get_constant((1.0, -1.0, -DEPTH_SCALE))
