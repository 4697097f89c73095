"""Decoded images of any size in device memory, and affine views of them."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import torch
from torch import Tensor

from tools.networks.device import DEVICE, HAS_GPU
from tools.networks.geometry import make_axes


def decode_image(encoded_image: np.ndarray) -> np.ndarray:
    image = cv2.imdecode(encoded_image, cv2.IMREAD_COLOR)
    if image is None:
        raise ValueError("a shard holds a corrupt image; delete the shards to pack them again")
    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB)


def compute_positions(matrices: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """Return the image coordinates x and y of each view's pixels, as (N, 1, size, size)."""
    (view_x, view_y), matrices = make_axes(size), matrices[:, None, None, None]
    x = view_x * matrices[..., 0, 0] + (view_y * matrices[..., 0, 1] + matrices[..., 0, 2])
    y = view_x * matrices[..., 1, 0] + (view_y * matrices[..., 1, 1] + matrices[..., 1, 2])
    return x, y


@torch.compile(dynamic=True, disable=not HAS_GPU)
def sample_pixels(
    pixels: Tensor, offsets: Tensor, sizes: Tensor, matrices: Tensor, size: int
) -> Tensor:
    (x, y), offsets = compute_positions(matrices, size), offsets[:, None, None, None]
    width, height = sizes[:, 0, None, None, None], sizes[:, 1, None, None, None]
    offsets = offsets + torch.arange(3, device=DEVICE)[:, None, None]
    left, top, views = (x - 0.5).floor(), (y - 0.5).floor(), torch.zeros_like(x)
    for column in (left, left + 1):
        for row in (top, top + 1):
            weight = (1 - (x - 0.5 - column).abs()) * (1 - (y - 0.5 - row).abs())
            index = row.long().clamp(min=0).minimum(height - 1) * width
            index = index + column.long().clamp(min=0).minimum(width - 1)
            views = views + weight * pixels[offsets + 3 * index]
    return views / 255


def warp_images(images: Sequence[np.ndarray], matrices: Tensor, size: int) -> Tensor:
    """Return the views of `sample_pixels` by OpenCV, which is faster on a CPU."""
    linear = matrices[..., :2] * (2 / size)
    origins = matrices[..., 2:] - 0.5 - linear.sum(-1, keepdim=True) * (size - 1) / 2
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    views = np.empty((len(images), size, size, 3), np.uint8)
    for view, image, matrix in zip(views, images, torch.cat([linear, origins], -1), strict=True):
        cv2.warpAffine(image, matrix.numpy(), (size, size), view, flags, cv2.BORDER_REPLICATE)
    return torch.from_numpy(views).permute(0, 3, 1, 2).contiguous().float().div_(255)


class ImageBank:
    """On a GPU, all pixels are in one flat tensor. `sizes` is each image's width and height."""

    def __init__(self, encoded_images: Sequence[np.ndarray]) -> None:
        with ThreadPoolExecutor() as executor:
            images = list(executor.map(decode_image, encoded_images))
        self.sizes = torch.tensor([image.shape[1::-1] for image in images], device=DEVICE)
        if not HAS_GPU:
            self.images = images
            return
        byte_counts = [image.size for image in images]
        self.offsets = torch.tensor(np.cumsum(byte_counts) - byte_counts, device=DEVICE)
        self.pixels = torch.empty(sum(byte_counts), dtype=torch.uint8, device=DEVICE)
        for destination, image in zip(self.pixels.split(byte_counts), images, strict=True):
            destination.copy_(torch.from_numpy(image.ravel()))

    def sample_views(self, indices: Tensor, matrices: Tensor, size: int) -> Tensor:
        """Sample image `indices[i]` through `matrices[i]`, bilinearly with a replicated border.

        Returns:
            (N, 3, size, size) RGB in 0..1.
        """
        if not HAS_GPU:
            return warp_images([self.images[i] for i in indices.tolist()], matrices, size)
        offsets, sizes = self.offsets[indices], self.sizes[indices]
        return sample_pixels(self.pixels, offsets, sizes, matrices.contiguous(), size)

    def compute_margins(self, indices: Tensor, matrices: Tensor, size: int) -> Tensor:
        """Return, for those views, a map that is 1 at the image's center and 0 at its border."""
        x, y = compute_positions(matrices / self.sizes[indices, :, None], size)
        return 1 - 2 * torch.maximum((x - 0.5).abs(), (y - 0.5).abs())
