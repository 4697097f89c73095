import os
import shutil
import sqlite3
import sys
from contextlib import closing

import numpy as np
import pytest
import yaml

from gesture_hri.errors import GestureError
from gesture_hri.sources.frames import Frame
from support.media import assert_frames_equal, read_source, render_hand, write_bag

FRAMES = [render_hand("palm", x=x) for x in (0.3, 0.5, 0.7)]
# Incompressible, so that half of a compressed file holds half of them.
NOISE_FRAMES = list(np.random.default_rng(0).integers(0, 256, (50, 120, 160, 3), np.uint8))


def get_storage_file(bag):
    (path,) = (path for path in bag.iterdir() if path.suffix != ".yaml")
    return path


@pytest.mark.parametrize("topic", ["/camera/image_raw", "/camera/image_raw/compressed"])
@pytest.mark.parametrize(
    ("storage", "name"), [("ros1", "a.BAG"), ("mcap", "b"), ("sqlite3", "é c")]
)
def test_bag_gives_frames_times_and_rate(tmp_path, storage, name, topic):
    frames = read_source(write_bag(tmp_path / name, {topic: FRAMES}, storage))
    assert_frames_equal(frames, FRAMES)
    assert (frames[0].fps, frames[0].location.frame_count) == (pytest.approx(10), 3)


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize("compression", [None, "FILE", "MESSAGE"])
def test_storage_file_is_read_with_and_without_metadata(tmp_path, storage, compression):
    bag = write_bag(tmp_path / "bag", {"/image": FRAMES}, storage, compression=compression)
    assert_frames_equal(read_source(bag), FRAMES)
    (bag / "metadata.yaml").unlink()
    assert_frames_equal(read_source(bag), FRAMES)
    path = get_storage_file(bag)
    assert_frames_equal(read_source(path.rename(tmp_path / path.name.upper())), FRAMES)


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize("directory", ["Küche #2 50%", "what?", os.fsdecode(b"k\xfcche")])
def test_directory_name_is_not_interpreted(tmp_path, storage, directory):
    bag = write_bag(tmp_path / "parent" / "bag", {"/image": FRAMES}, storage)
    assert_frames_equal(read_source(bag.parent.rename(tmp_path / directory) / "bag"), FRAMES)


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize(
    "changes",
    [
        None,
        {"storage_identifier": ""},
        {"topics_with_message_count": [], "relative_file_paths": []},
    ],
    ids=["empty", "no storage identifier", "no topics or files"],
)
def test_incomplete_metadata_is_ignored(tmp_path, storage, changes):
    path = write_bag(tmp_path / "bag", {"/image": FRAMES}, storage) / "metadata.yaml"
    metadata = yaml.safe_load(path.read_text())
    metadata["rosbag2_bagfile_information"] |= changes or {}
    path.write_text(yaml.safe_dump(metadata) if changes else "")
    assert_frames_equal(read_source(path.parent), FRAMES)


@pytest.mark.parametrize("fraction", [0.3, 0.7])
@pytest.mark.parametrize(
    ("storage", "compression"),
    [("mcap", None), ("mcap", "STORAGE"), ("mcap", "FILE"), ("sqlite3", None), ("sqlite3", "FILE")],
)
def test_truncated_bag_gives_its_complete_frames(tmp_path, storage, compression, fraction):
    bag = write_bag(tmp_path / "bag", {"/image": NOISE_FRAMES}, storage, compression=compression)
    (bag / "metadata.yaml").unlink()
    path = get_storage_file(bag)
    os.truncate(path, int(fraction * path.stat().st_size))
    *frames, error = read_source(bag)
    # SQLite indexes up to 8 frames in a page that it writes after them.
    assert len(frames) >= fraction * len(NOISE_FRAMES) - (10 if storage == "sqlite3" else 4)
    assert_frames_equal(frames, NOISE_FRAMES[: len(frames)])
    assert str(error) == f"{path}: truncated after {len(frames)} frames"


def test_db3_gives_frames_that_are_only_in_its_write_ahead_log(tmp_path):
    path = get_storage_file(write_bag(tmp_path / "bag", {"/image": FRAMES[:1]}, "sqlite3"))
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute(
            "INSERT INTO messages (topic_id, timestamp, data) "
            "SELECT topic_id, timestamp + 100000000, data FROM messages"
        )
        crashed = shutil.copytree(path.parent, tmp_path / "crashed")
    contents = {each: each.read_bytes() for each in crashed.iterdir()}
    assert_frames_equal(read_source(crashed), FRAMES[:1] * 2)
    assert contents == {each: each.read_bytes() for each in crashed.iterdir()}


def test_empty_last_file_of_split_bag_loses_no_frame(tmp_path):
    bag = write_bag(tmp_path / "bag", {"/image": FRAMES})
    (bag / "bag_1.mcap").touch()
    *frames, error = read_source(bag)
    assert_frames_equal(frames, FRAMES)
    assert "bag_1.mcap: not a readable bag" in str(error)


def test_bags_from_real_recorders_are_read(data):
    assert [each.image.ndim for each in read_source(data / "bags" / "aruco_marker.bag")] == [3]
    assert [each.image.shape for each in read_source(data / "bags" / "images")] == [(2, 2, 3)] * 3


def test_color_camera_is_selected_among_depth_and_own_topics(tmp_path):
    topics = dict.fromkeys(["/cam/depth/image", "/cam/stereo/image", "/gesture/image"], FRAMES[:1])
    bag = write_bag(tmp_path / "bag", topics | {"/cam/color/image": FRAMES})
    assert_frames_equal(read_source(bag), FRAMES)


def test_two_cameras_require_image_topic(tmp_path):
    bag = write_bag(tmp_path / "bag", {"/front/image": FRAMES, "/rear/image": FRAMES[:1]})
    (error,) = read_source(bag)
    assert "--image-topic: /front/image, /rear/image" in str(error)
    assert_frames_equal(read_source(bag, image_topic="rear/image"), FRAMES[:1])


def test_corrupt_frame_does_not_end_bag(tmp_path):
    bag = write_bag(tmp_path / "bag", {"/image/compressed": [FRAMES[0], b"noise", FRAMES[2]]})
    items = read_source(bag)
    assert [type(each) for each in items] == [Frame, GestureError, Frame]
    assert items[2].location.index == 2


@pytest.mark.parametrize("name", ["a.bag", "a.mcap", "a.db3", "a.mcap.zstd"])
@pytest.mark.parametrize("content", [b"", b"something else" * 100], ids=["empty", "foreign"])
def test_invalid_file_gives_one_error_with_its_name(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    (error,) = read_source(tmp_path / name)
    assert f"{name}: not a readable bag" in str(error)


def test_missing_rosbags_gives_install_command(tmp_path, monkeypatch):
    (tmp_path / "a.bag").touch()
    monkeypatch.setitem(sys.modules, "rosbags", None)
    assert "pip install" in str(read_source(tmp_path / "a.bag")[0])
