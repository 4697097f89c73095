"""Packing of the training images."""

import cv2
import numpy as np
import pytest

from tools.networks import demo_frames
from tools.networks.shards import SOURCES, Shard, pack_shards


def write_image(path, height=40, width=60):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), np.full((height, width, 3), 128, np.uint8))


@pytest.fixture
def data_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(demo_frames, "FRAME_COUNT", 2)
    for source in SOURCES:
        for directory in source.directories:
            write_image(tmp_path / "data" / directory / "palm" / f"{source.name}.jpg")
    write_image(tmp_path / "data/hagrid-frames/test/palm/reserved.jpg")
    return tmp_path / "data"


def test_test_images_are_excluded_and_large_images_downscaled(data_directory, tmp_path):
    write_image(tmp_path / "extra/reserved.jpg")
    write_image(tmp_path / "extra/large.jpg", 1024, 1280)
    list(pack_shards(data_directory, [tmp_path / "extra"], tmp_path / "shards"))
    shard = Shard.load(tmp_path / "shards/extra-000.npz")
    assert shard.names == ["large"]
    assert cv2.imdecode(shard.encoded_images[0], cv2.IMREAD_COLOR).shape == (512, 640, 3)


def test_packing_resumes_with_missing_shards(data_directory, tmp_path):
    paths = list(pack_shards(data_directory, [], tmp_path / "shards"))
    paths[1].unlink()
    assert list(pack_shards(data_directory, [], tmp_path / "shards")) == [paths[1]]


def test_empty_directory_is_rejected(data_directory, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"misspelled holds no \.jpg"):
        list(pack_shards(data_directory, [tmp_path / "misspelled"], tmp_path / "shards"))
