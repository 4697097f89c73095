"""The data sets, as the papers prepare them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from gesture_hri.sources.pictures import list_images, read_picture
from gesture_hri.vision.silhouette.shapes import resize_image

BINARY_SIZE = (150, 150)
HGM_SIZE = (160, 90)
HGM_LETTERS = "ABCDW"
MARCEL_SIZE = (64, 64)
MARCEL_TESTS = ("test-uniform", "test-complex")


@dataclass(frozen=True)
class ImageSet:
    """Files and their labels."""

    paths: list[Path]
    labels: np.ndarray

    @classmethod
    def from_directory(cls, directory: Path, classes: Sequence[str] = ()) -> "ImageSet":
        """List one directory per label: all of them, or those of `classes`."""
        names = classes or sorted(child.name for child in directory.iterdir() if child.is_dir())
        paths = [path for name in names for path in list_images(directory / name)]
        return cls(paths, np.array([path.parent.name for path in paths]))

    def select(self, rows: np.ndarray) -> "ImageSet":
        """Keep some images, by index or by mask."""
        return ImageSet(np.array(self.paths)[rows].tolist(), self.labels[rows])

    @property
    def people(self) -> np.ndarray:
        """Who is in each image of HGM-4."""
        return np.array([path.name.split("_")[0] for path in self.paths])

    def read_gray(self, size: tuple[int, int]) -> np.ndarray:
        """Read the images in gray, at this width and height."""
        grays = (cv2.cvtColor(read_picture(path), cv2.COLOR_BGR2GRAY) for path in self.paths)
        return np.array([resize_image(gray, *size) for gray in grays])

    def read_binary(self) -> np.ndarray:
        """Read silhouettes as the first paper has them: 150 × 150, black and white only."""
        return (self.read_gray(BINARY_SIZE) > 127) * np.uint8(255)


def shuffle_classes(labels: np.ndarray, seed: int) -> list[np.ndarray]:
    """Return each class's rows in a random order."""
    random = np.random.default_rng(seed)
    return [random.permutation(np.flatnonzero(labels == label)) for label in np.unique(labels)]


def draw_rows(labels: np.ndarray, count: int, seed: int, skip: int = 0) -> np.ndarray:
    """Return `count` random rows of each class, none of the `skip` that this seed draws first."""
    return np.concatenate([rows[skip : skip + count] for rows in shuffle_classes(labels, seed)])
