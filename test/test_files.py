import errno
import os

import pytest

from gesture_hri.errors import GestureError
from gesture_hri.files import write_atomically


def test_write_replaces_link_target_and_keeps_mode(tmp_path):
    target, link = tmp_path / "target.txt", tmp_path / "link.txt"
    target.touch(0o600)
    link.symlink_to(target)
    with write_atomically(link) as temporary:
        temporary.write_text("new")
        assert (temporary.suffix, target.read_text()) == (".txt", "")
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o600)
    assert sorted(tmp_path.iterdir()) == [link, target]


def test_full_disk_names_path_and_keeps_previous_content(tmp_path):
    path = tmp_path / "plot.png"
    path.write_text("old")
    with (
        pytest.raises(GestureError, match=r"plot\.png: No space left"),
        write_atomically(path) as temporary,
    ):
        temporary.write_text("partial")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_missing_directory_names_path(tmp_path):
    path = tmp_path / "missing" / "plot.png"
    with pytest.raises(GestureError, match=r"plot\.png: No such file"), write_atomically(path):
        pass
