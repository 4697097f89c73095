import contextlib
import struct

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gesture_hri.errors import GestureError
from gesture_hri.sources.encodings import (
    decode_compressed,
    decode_raw,
    orient_frame,
    orient_intrinsics,
)
from gesture_hri.sources.pictures import read_picture
from support.camera_formats import BAYER, EXACT, GRAY, RAW, encode_frame
from support.media import render_hand

ROWS, COLUMNS = np.mgrid[:48, :64]
IMAGE = np.dstack([40 + 3 * COLUMNS, 200 - 2 * ROWS, 30 + ROWS + COLUMNS]).astype(np.uint8)
GRAY_IMAGE = cv2.cvtColor(cv2.cvtColor(IMAGE, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
JPEG = cv2.imencode(".jpg", IMAGE)[1].tobytes()
PNG = cv2.imencode(".png", IMAGE)[1].tobytes()


def compute_max_error(first, second):
    return np.abs(first.astype(int) - second).max()


@pytest.mark.parametrize("encoding", RAW)
def test_every_encoding_round_trips(encoding):
    frame = decode_raw(*encode_frame(IMAGE, encoding))
    assert frame.dtype == np.uint8
    expected = GRAY_IMAGE if encoding in GRAY else IMAGE
    assert compute_max_error(frame, expected) <= (0 if encoding in EXACT + GRAY else 5)


@pytest.mark.parametrize("encoding", RAW)
@pytest.mark.parametrize("padding", [0, 1, 64])
@pytest.mark.parametrize("big_endian", [False, True])
def test_padding_and_byte_order_change_no_pixel(encoding, padding, big_endian):
    frame = decode_raw(*encode_frame(IMAGE, encoding, padding, big_endian))
    assert np.array_equal(frame, decode_raw(*encode_frame(IMAGE, encoding)))


@pytest.mark.parametrize("encoding", ["nv12", "nv21", "nv24"])
def test_planar_step_may_be_size_over_height(encoding):
    data, _, width, height, step, _ = encode_frame(IMAGE, encoding)
    frame = decode_raw(data, encoding, width, height, len(data) // height)
    assert np.array_equal(frame, decode_raw(data, encoding, width, height, step))


@pytest.mark.parametrize("encoding", RAW)
def test_short_buffer_is_rejected(encoding):
    data, *layout = encode_frame(IMAGE, encoding)
    with pytest.raises(GestureError, match="short buffer"):
        decode_raw(data[:-1], *layout)


@pytest.mark.parametrize(
    ("encoding", "width", "height", "step", "cause"),
    [
        ("16UC1", 8, 8, 16, "depth"),
        ("32FC1", 8, 8, 32, "depth"),
        ("h264", 8, 8, 8, "unknown image encoding 'h264'"),
        ("rgb8", 8, 8, 8, "step"),
        ("rgb8", 0, 0, 0, "empty"),
        ("mono8", 4097, 1, 4097, "size limit"),
        ("yuyv", 7, 8, 14, "odd"),
        ("nv12", 8, 7, 8, "odd"),
    ],
)
def test_invalid_frame_is_rejected_with_cause(encoding, width, height, step, cause):
    with pytest.raises(GestureError, match=cause):
        decode_raw(bytes(5000), encoding, width, height, step)


@given(st.sampled_from(RAW), *[st.integers(0, 9)] * 2, st.integers(0, 80), st.integers(0, 900))
def test_any_layout_gives_a_frame_or_a_clear_error(encoding, width, height, step, size):
    with contextlib.suppress(GestureError):
        assert decode_raw(bytes(size), encoding, width, height, step).shape == (height, width, 3)


@pytest.mark.parametrize(
    ("image", "expected"),
    [
        (IMAGE, IMAGE),
        (IMAGE.astype(np.uint16) * 257, IMAGE),
        (cv2.cvtColor(IMAGE, cv2.COLOR_BGR2BGRA), IMAGE),
        (GRAY_IMAGE[..., 0], GRAY_IMAGE),
    ],
)
def test_every_png_mode_round_trips(image, expected):
    assert np.array_equal(decode_compressed(cv2.imencode(".png", image)[1], "png"), expected)


def test_jpeg_may_have_trailing_padding():
    frame = decode_compressed(JPEG + bytes(999), "rgb8; jpeg compressed bgr8")
    assert compute_max_error(frame, IMAGE) < 8


@pytest.mark.parametrize("data", [b"", b"text", JPEG[:100], JPEG[:-50], PNG[:20], PNG[:-50]])
def test_truncated_image_is_rejected(data):
    with pytest.raises(GestureError, match=r"corrupt|not a readable|empty"):
        decode_compressed(data, "jpeg")


def test_jpeg_with_missing_data_is_rejected_without_stderr_output(capfd):
    incomplete = JPEG[:-200] + JPEG[-2:]
    with pytest.raises(GestureError, match="corrupt image"):
        decode_compressed(incomplete)
    assert capfd.readouterr().err == ""


def test_extraneous_bytes_in_jpeg_are_accepted(capfd):
    frame = decode_compressed(JPEG[:-2] + bytes(40) + JPEG[-2:])
    assert np.array_equal(frame, decode_compressed(JPEG))
    assert capfd.readouterr().err == ""


def test_compressed_depth_is_named():
    with pytest.raises(GestureError, match="depth"):
        decode_compressed(bytes(12) + PNG, "16UC1; compressedDepth png")


def test_oversized_image_is_rejected():
    size = JPEG.index(b"\xff\xc0") + 5
    jpeg = JPEG[:size] + struct.pack(">HH", 30000, 30000) + JPEG[size + 4 :]
    png = cv2.imencode(".png", np.zeros((1, 5000), np.uint8))[1]
    for data in jpeg, png:
        with pytest.raises(GestureError, match="size limit"):
            decode_compressed(data)


@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
@pytest.mark.parametrize("mirror", [False, True])
def test_orient_frame_inverts_camera_orientation(mirror, rotate):
    captured = np.rot90(IMAGE[:, ::-1] if mirror else IMAGE, rotate // 90)
    assert np.array_equal(orient_frame(np.ascontiguousarray(captured), mirror, rotate), IMAGE)


@given(st.sampled_from([0, 90, 180, 270]), st.booleans(), st.integers(0, 63), st.integers(0, 47))
def test_principal_point_follows_orientation(rotate, mirror, x, y):
    frame = np.zeros((48, 64), np.uint8)
    frame[y, x] = 1
    ((row, column),) = np.argwhere(orient_frame(frame, mirror, rotate))
    focal_lengths = (600, 500) if rotate % 180 else (500, 600)
    actual = orient_intrinsics((500, 600, x, y), (64, 48), mirror, rotate)
    assert actual == (*focal_lengths, column, row)


@pytest.mark.parametrize("codec", ["jpeg", "png", "tiff"])
@pytest.mark.parametrize("encoding", BAYER)
def test_compressed_bayer_mosaic_is_demosaiced(encoding, codec):
    mosaic = np.frombuffer(encode_frame(IMAGE, encoding)[0], np.uint8).reshape(48, 64)
    data = cv2.imencode(f".{codec}", mosaic)[1]
    assert (
        compute_max_error(decode_compressed(data, f"{encoding}; {codec} compressed "), IMAGE) < 12
    )


def test_bayer_frame_converted_to_mono_is_not_demosaiced_again():
    data = cv2.imencode(".png", IMAGE[..., 0] * (COLUMNS % 2).astype(np.uint8))[1]
    assert not np.ptp(decode_compressed(data, "bayer_rggb8; png compressed mono8"), axis=2).any()


@pytest.mark.parametrize(
    ("encoding", "stored"),
    [("bgr8", IMAGE), ("rgb8", IMAGE[..., ::-1]), ("bgr16", IMAGE.astype(np.uint16) * 257)],
)
def test_tiff_keeps_channel_order_of_its_encoding(encoding, stored):
    data = cv2.imencode(".tiff", stored)[1]
    assert np.array_equal(decode_compressed(data, f"{encoding}; tiff compressed "), IMAGE)


@pytest.mark.parametrize("encoding", ["yuv422_yuy2", "rgb8", "nv21"])
@pytest.mark.parametrize("size", [0, 20000], ids=["unpadded", "padded"])
@pytest.mark.parametrize(
    ("data", "name"), [(JPEG, "JPEG"), (b"\0\0\0\x01\x67\x42", "H.264")], ids=lambda _: ""
)
def test_compressed_data_under_raw_encoding_is_named(encoding, size, data, name):
    with pytest.raises(GestureError, match=f"encoding is {encoding} but the data is {name}"):
        decode_raw(data.ljust(size, b"\0"), encoding, 64, 48, 192)


@pytest.mark.parametrize(
    ("actual", "stated", "cause"),
    [
        ("yuyv", "yuv422", "YUYV"),
        ("uyvy", "yuv422_yuy2", "UYVY"),
        ("rgb8", "yuyv", "3 bytes per pixel"),
        ("yuyv", "mono8", "2 bytes per pixel"),
        ("bgra8", "bgr8", "4 bytes per pixel"),
    ],
)
def test_other_raw_layout_is_named(actual, stated, cause):
    data, _, *layout = encode_frame(render_hand("palm"), actual)
    with pytest.raises(GestureError, match=f"encoding is {stated} but the data is {cause}"):
        decode_raw(data, stated, *layout)


def test_real_images_never_look_like_swapped_yuv(data):
    for path in sorted((data / "hagrid-frames" / "train").glob("*/*.jpg"))[::20]:
        image = cv2.resize(cv2.imread(str(path)), (160, 120))
        assert decode_raw(*encode_frame(image, "yuyv")).shape == image.shape


def test_file_and_message_reject_same_jpeg(tmp_path):
    (tmp_path / "a.jpg").write_bytes(JPEG[:-200] + JPEG[-2:])
    with pytest.raises(GestureError, match=r"a\.jpg: corrupt image"):
        read_picture(tmp_path / "a.jpg")


@pytest.mark.parametrize("option", [cv2.IMWRITE_JPEG_PROGRESSIVE, cv2.IMWRITE_JPEG_RST_INTERVAL])
def test_progressive_jpeg_and_restart_markers_are_decoded(option):
    data = cv2.imencode(".jpg", IMAGE, [option, 1])[1]
    assert compute_max_error(decode_compressed(data), IMAGE) < 8


def test_webcam_jpeg_without_huffman_tables_is_decoded():
    data = JPEG[: JPEG.index(b"\xff\xc4")] + JPEG[JPEG.index(b"\xff\xda") :]
    assert np.array_equal(decode_compressed(data), decode_compressed(JPEG))
