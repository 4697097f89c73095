import io
import os
import resource
from contextlib import contextmanager

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gesture_hri.errors import GestureError
from gesture_hri.sources.containers import read_container_info
from gesture_hri.sources.videos import OUTPUT_SUFFIXES, open_video_writer
from support.media import assert_frames_equal, read_source, render_hand, write_picture, write_video

FRAMES = [render_hand("thumb_up", x=x) for x in (0.2, 0.3, 0.4)]


def write_h264(path, frames, rotation=0, is_mirrored=False, audio_duration=0, **options):
    """A player rotates the frames counterclockwise by `rotation`, then mirrors them."""
    with av.open(str(path), "w", options=options) as container:
        video = container.add_stream("libx264", 10, {"preset": "ultrafast", "crf": "10"})
        video.codec_context.height, video.codec_context.width = frames[0].shape[:2]
        video.set_display_rotation(rotation, hflip=is_mirrored)
        audio = container.add_stream("aac", 44100, layout="mono") if audio_duration else None
        for frame in frames:
            container.mux(video.encode(av.VideoFrame.from_ndarray(frame.copy(), "bgr24")))
        container.mux(video.encode())
        if audio:
            samples = np.zeros((1, 44100 * audio_duration), np.float32)
            silence = av.AudioFrame.from_ndarray(samples, "fltp", "mono")
            silence.sample_rate, silence.pts = 44100, 0
            container.mux(audio.encode(silence) + audio.encode())
    return path


@pytest.mark.parametrize("name", ["café: 1 %d.AVI", os.fsdecode(b"k\xfcche.mkv")], ids=ascii)
def test_video_gives_frames_and_times_under_any_name(tmp_path, name):
    path = write_video(tmp_path / "a.avi", FRAMES).rename(tmp_path / name)
    assert_frames_equal(read_source(path), FRAMES, tolerance=3)


def test_directory_is_sequence_at_given_rate(tmp_path):
    for name, frame in zip(("1.png", "2.png", "10.png"), FRAMES, strict=True):
        write_picture(tmp_path / name, frame)
    assert_frames_equal(read_source(tmp_path, sequence=True, fps=10), FRAMES)


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv"])
@pytest.mark.parametrize("is_mirrored", [False, True])
@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_display_matrix_is_applied(tmp_path, rotation, is_mirrored, suffix):
    stored = [np.rot90(each[:, ::-1] if is_mirrored else each, -rotation // 90) for each in FRAMES]
    path = write_h264(tmp_path / f"selfie{suffix}", stored, rotation, is_mirrored)
    assert_frames_equal(read_source(path), FRAMES, tolerance=2)


@pytest.mark.parametrize("suffix", [".mkv", ".mp4", ".flv"])
def test_longer_audio_is_no_truncation(tmp_path, suffix):
    items = read_source(write_h264(tmp_path / f"a{suffix}", FRAMES, audio_duration=3))
    assert [item.location.index for item in items] == [0, 1, 2]


@pytest.mark.parametrize("suffix", [".avi", ".mkv", ".mp4"])
def test_truncated_video_gives_its_frames_and_an_error(tmp_path, suffix):
    options = {"movflags": "faststart"} if suffix == ".mp4" else {}
    path = write_h264(tmp_path / f"a{suffix}", FRAMES * 10, **options)
    os.truncate(path, path.stat().st_size * 2 // 3)
    *frames, error = read_source(path)
    assert 5 < len(frames) < 30
    assert f"truncated after {len(frames)}" in str(error)


@pytest.mark.parametrize("content", [b"", b"something else" * 100], ids=["empty", "foreign"])
def test_invalid_file_gives_one_error_with_its_name(tmp_path, content):
    (tmp_path / "a.mp4").write_bytes(content)
    (error,) = read_source(tmp_path / "a.mp4")
    assert "a.mp4: not a readable video" in str(error)


@given(
    st.sampled_from(
        [
            b"\0\0\0\x08ftyp\0\0\0\0moov\0\0\0\0trak",
            bytes.fromhex("1a45dfa38018538067ff1654ae6bffae"),
        ]
    ),
    st.binary(max_size=60),
)
def test_corrupt_container_gives_finite_matrix(header, content):
    assert np.isfinite(read_container_info(io.BytesIO(header + content)).display_matrix).all()


@pytest.mark.parametrize("suffix", OUTPUT_SUFFIXES)
def test_written_video_reads_back_letterboxed(tmp_path, suffix):
    path = tmp_path / os.fsdecode(b"k\xfcche") / f"out{suffix}"
    path.parent.mkdir()
    with open_video_writer(path, 10) as write_frame:
        write_frame(FRAMES[0])
        write_frame(FRAMES[1][:, :160])
    expected = [FRAMES[0], np.pad(FRAMES[1][:, :160], ((0, 0), (80, 80), (0, 0)))]
    assert_frames_equal(read_source(path), expected, tolerance=4)


def test_interrupt_keeps_written_frames(tmp_path):
    with pytest.raises(KeyboardInterrupt), open_video_writer(tmp_path / "a.mp4", 10) as write_frame:
        write_frame(FRAMES[0])
        raise KeyboardInterrupt
    assert_frames_equal(read_source(tmp_path / "a.mp4"), FRAMES[:1], tolerance=4)


@contextmanager
def limit_file_size(byte_count):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (byte_count, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("suffix", OUTPUT_SUFFIXES)
def test_failed_write_names_path_and_leaves_no_file(tmp_path, suffix):
    frames = np.random.default_rng(0).integers(0, 256, (20, 480, 640, 3), np.uint8)
    with (
        pytest.raises(GestureError, match=f"cannot write .*a{suffix}"),
        limit_file_size(400_000),
        open_video_writer(tmp_path / f"a{suffix}", 10) as write_frame,
    ):
        for frame in frames:
            write_frame(frame)
    assert not list(tmp_path.iterdir())
