"""Packs the training images into shards: compact files that are labeled one at a time."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import batched, repeat
from pathlib import Path
from typing import NamedTuple, Self

import cv2
import numpy as np

from tools.networks.demo_frames import render_demo_frames

IMAGES_PER_SHARD = 1000
MAX_SHORT_SIDE_PX = 512
VALIDATION_PERCENT = 4


class Source(NamedTuple):
    """A set of training images.

    Attributes:
        name: Prefix of its shards' file names.
        directories: Where its JPEG files are, relative to the data directory.
        webp_quality: Quality at which the shards store it.
        weight: Sampling weight of each image; larger where poses or cameras are rare.
        is_cropped: Whether each image is a tight crop of one hand.
    """

    name: str
    directories: tuple[str, ...]
    webp_quality: int
    weight: int
    is_cropped: bool = False


SOURCES = (
    Source("crops", ("hagrid-crops",), 85, 1, is_cropped=True),
    Source("gestures", ("hagrid-frames/train",), 80, 10),
    Source("lab", ("lab/train",), 70, 4),
    Source("bodies", ("bodies/train",), 60, 2),
    Source("hgm4", ("hgm4",), 70, 3),
    Source("extra", (), 55, 1),
)
DEMO_SOURCE = Source("demo", (), 90, 1)


@dataclass(frozen=True)
class Shard:
    """The encoded images of one shard, with their file names less the suffix."""

    source: Source
    names: list[str]
    encoded_images: list[np.ndarray]

    @classmethod
    def load(cls, path: Path) -> Self:
        source = next(each for each in (*SOURCES, DEMO_SOURCE) if path.stem.startswith(each.name))
        with np.load(path) as arrays:
            images = np.split(arrays["content"], arrays["ends"][:-1])
            return cls(source, arrays["names"].tolist(), images)


def is_validation_image(name: str) -> bool:
    """Return whether the image called `name` is withheld from training."""
    return zlib.crc32(name.encode()) % 100 < VALIDATION_PERCENT


def find_images(directories: Sequence[Path], excluded_names: set[str]) -> list[Path]:
    """Return the JPEG files below `directories`, in a fixed order that mixes their classes.

    Raises:
        FileNotFoundError: A directory holds no JPEG file.
    """
    paths: list[Path] = []
    for directory in directories:
        if not (found := list(directory.rglob("*.jpg"))):
            raise FileNotFoundError(f"{directory} holds no .jpg file")
        paths += [path for path in found if path.stem not in excluded_names]
    return sorted(paths, key=lambda path: (path.name, path))


def read_image(path: Path) -> np.ndarray:
    image = cv2.imread(str(path))
    if image is None:
        raise ValueError(f"{path} is not a readable image")
    return image


def encode_image(image: np.ndarray, webp_quality: int) -> np.ndarray:
    if (scale := MAX_SHORT_SIDE_PX / min(image.shape[:2])) < 1:
        image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return cv2.imencode(".webp", image, [cv2.IMWRITE_WEBP_QUALITY, webp_quality])[1].ravel()


def save_arrays(path: Path, arrays: dict[str, np.ndarray]) -> None:
    """Write an .npz file atomically, so that an interrupted run leaves no partial file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_suffix(".partial")
    with temporary_path.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)
    temporary_path.replace(path)


def save_shard(path: Path, source: Source, names: list[str], images: Iterable[np.ndarray]) -> None:
    with ThreadPoolExecutor() as executor:
        encoded_images = list(executor.map(encode_image, images, repeat(source.webp_quality)))
    arrays = {
        "names": np.array(names),
        "content": np.concatenate(encoded_images),
        "ends": np.cumsum([len(image) for image in encoded_images]),
    }
    save_arrays(path, arrays)


def pack_shards(
    data_directory: Path, extra_directories: Sequence[Path], output_directory: Path
) -> Iterator[Path]:
    """Write each shard that `output_directory` lacks, and yield its path.

    Args:
        data_directory: Holds the directories of SOURCES, and hagrid-frames/test, whose file names
            are excluded from every source.
        extra_directories: Further HaGRID frames.
        output_directory: Receives the shards.
    """
    test_names = {path.stem for path in find_images([data_directory / "hagrid-frames/test"], set())}
    for source in SOURCES:
        directories = [data_directory / name for name in source.directories] or extra_directories
        for index, paths in enumerate(
            batched(find_images(directories, test_names), IMAGES_PER_SHARD)
        ):
            if (shard_path := output_directory / f"{source.name}-{index:03}.npz").exists():
                continue
            save_shard(shard_path, source, [path.stem for path in paths], map(read_image, paths))
            yield shard_path
    if not (shard_path := output_directory / f"{DEMO_SOURCE.name}-000.npz").exists():
        frames = render_demo_frames()
        save_shard(shard_path, DEMO_SOURCE, [f"demo-{i}" for i in range(len(frames))], frames)
        yield shard_path
