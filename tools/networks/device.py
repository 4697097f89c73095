"""The compute device, and random tensors on it."""

import math
from functools import cache
from typing import Any

import torch
from torch import Tensor

HAS_GPU = torch.cuda.is_available()
DEVICE = torch.device("cuda" if HAS_GPU else "cpu")

torch.set_flush_denormal(True)

type Shape = int | tuple[int, ...]


@cache
def get_constant(values: tuple[Any, ...]) -> Tensor:
    """Return `values` on the device; cached, because each copy to a GPU synchronizes with it."""
    return torch.tensor(values, device=DEVICE)


def draw_uniform(shape: Shape, minimum: float = 0, maximum: float = 1) -> Tensor:
    return torch.empty(shape, device=DEVICE).uniform_(minimum, maximum)


def draw_log_uniform(shape: Shape, minimum: float, maximum: float) -> Tensor:
    return draw_uniform(shape, math.log(minimum), math.log(maximum)).exp()


def draw_normal(shape: Shape, deviation: float = 1) -> Tensor:
    return torch.empty(shape, device=DEVICE).normal_(0, deviation)


def draw_bernoulli(shape: Shape, probability: float) -> Tensor:
    return draw_uniform(shape) < probability


def draw_rows(table: Tensor, count: int) -> Tensor:
    return table[torch.randint(len(table), (count,), device=DEVICE)]


def draw_subset(count: int, fraction: float) -> Tensor:
    """Return distinct indices for `fraction` of `count` rows, at least one."""
    return draw_uniform(count).argsort()[: math.ceil(fraction * count)]
