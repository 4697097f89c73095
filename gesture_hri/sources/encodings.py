"""Decoding of ROS image messages to (height, width, 3) uint8 BGR."""

import re
from array import array
from typing import Any

import cv2
import numpy as np

from gesture_hri.errors import GestureError
from gesture_hri.results import Intrinsics
from gesture_hri.sources.pictures import load_pixels, open_image

type Buffer = bytes | memoryview | array | np.ndarray

MAX_SIDE = 4096
ROTATIONS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}

# Layout: channels, and the conversion to BGR. OpenCV names a Bayer mosaic by its second row.
_LAYOUTS = {
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "mono": (1, cv2.COLOR_GRAY2BGR),
    "bayer_rggb": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2BGR),
}
# Encoding: bytes per sample, channels, and the conversion to BGR.
_PACKED = {
    **{f"{name}{8 * size}": (size, *_LAYOUTS[name]) for name in _LAYOUTS for size in (1, 2)},
    **dict.fromkeys(("yuv422", "uyvy"), (1, 2, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), (1, 2, cv2.COLOR_YUV2BGR_YUY2)),
    # What cv_bridge calls an OpenCV image that was given no encoding.
    "8UC1": (1, *_LAYOUTS["mono"]),
    "8UC3": (1, *_LAYOUTS["bgr"]),
    "8UC4": (1, *_LAYOUTS["bgra"]),
}
_HALF_CHROMA = {"nv12": cv2.COLOR_YUV2BGR_NV12, "nv21": cv2.COLOR_YUV2BGR_NV21}
_DEPTH = re.compile(r"16UC1|32FC1|64FC1|compressedDepth")

# Video-range BT.601, which OpenCV applies to the other YUV encodings: (Y, U, V) to (B, G, R).
_YUV_GAINS = np.array([[1.164, 2.018, 0.0], [1.164, -0.391, -0.813], [1.164, 0.0, 1.596]])
_YUV_TO_BGR = np.column_stack([_YUV_GAINS, -_YUV_GAINS @ (16, 128, 128)])

_COMPRESSED_SIGNATURES = {
    "JPEG": re.compile(rb"\xff\xd8\xff[\xc0\xc4\xdb\xdd\xe0-\xef\xfe]"),
    "PNG": re.compile(rb"\x89PNG\r\n"),
    # A start code, then a sequence parameter set, a slice or an access unit delimiter.
    "H.264": re.compile(rb"\0\0\0\x01([\x27\x67\x21\x41\x61\x25\x65]|\x09[\x10\x30\xf0])"),
}
# Row alignment alone can double the size of a frame up to this width.
_MAX_ALIGNMENT = 256
# compressed_image_transport writes "<encoding>; <codec> compressed <encoding after conversion>".
_UNCONVERTED_FORMAT = re.compile(r"(\w+); (\w+) compressed ?")


def decode_image_message(message: Any) -> np.ndarray:
    """Decode a sensor_msgs Image or CompressedImage, from rclpy or from a bag."""
    if hasattr(message, "format"):
        return decode_compressed(message.data, message.format)
    layout = message.width, message.height, message.step, bool(message.is_bigendian)
    return decode_raw(message.data, message.encoding, *layout)


def is_depth_message(message: Any) -> bool:
    """Return whether an Image or CompressedImage holds depth."""
    return bool(_DEPTH.search(message.format if hasattr(message, "format") else message.encoding))


def decode_raw(
    buffer: Buffer, encoding: str, width: int, height: int, step: int, big_endian: bool = False
) -> np.ndarray:
    """Decode the fields of a sensor_msgs/Image. A `bgr8` result is a view of `buffer`."""
    _reject_depth(encoding)
    check_size(width, height)
    data = np.frombuffer(buffer, np.uint8)
    if encoding in _PACKED or encoding.startswith("nv"):
        for name, signature in _COMPRESSED_SIGNATURES.items():
            if signature.match(data[:8].tobytes()):
                raise _make_mismatch_error(encoding, name)
    if encoding in _PACKED:
        return _decode_packed(data, encoding, width, height, step, big_endian)
    if encoding in _HALF_CHROMA:
        return _decode_half_chroma(data, encoding, width, height, step)
    if encoding == "nv24":
        return _decode_full_chroma(data, width, height, step)
    raise GestureError(
        f"unknown image encoding {encoding[:40]!r}; set the camera to rgb8, bgr8, mono8, "
        "a Bayer or YUV encoding, JPEG, PNG or TIFF"
    )


def decode_compressed(buffer: Buffer, format: str = "") -> np.ndarray:
    """Decode the `data` and `format` of a sensor_msgs/CompressedImage."""
    _reject_depth(format)
    if not len(buffer):
        raise GestureError(f"empty message (format {format[:40]!r})")
    with open_image(bytes(buffer)) as image:
        check_size(*image.size)
        frame = load_pixels(image)
        is_gray = len(image.getbands()) == 1
    if match := _UNCONVERTED_FORMAT.fullmatch(format):
        encoding, codec = match.groups()
        if is_gray and encoding.startswith("bayer") and encoding in _PACKED:
            return _convert_to_bgr(cv2.extractChannel(frame, 0), _PACKED[encoding][2])
        if codec == "tiff" and encoding.startswith("rgb"):  # It was encoded as if it were BGR.
            return cv2.cvtColor(frame, cv2.COLOR_RGB2BGR)
    return frame


def check_size(width: int, height: int) -> None:
    """Raise GestureError for a frame that is empty or has a side above MAX_SIDE."""
    if min(width, height) < 1:
        raise GestureError(f"empty frame ({width}x{height})")
    if max(width, height) > MAX_SIDE:
        raise GestureError(
            f"a {width}x{height} frame exceeds the size limit of {MAX_SIDE} pixels per side; "
            "lower the camera's resolution"
        )


def orient_frame(frame: np.ndarray, mirror: bool = False, rotate: int = 0) -> np.ndarray:
    """Rotate `frame` clockwise by `rotate` degrees, then flip it horizontally if `mirror`."""
    if rotate:
        if rotate not in ROTATIONS:
            raise GestureError(f"rotate must be 0, 90, 180 or 270, not {rotate}")
        frame = cv2.rotate(frame, ROTATIONS[rotate])
    return cv2.flip(frame, 1) if mirror else frame


def orient_intrinsics(
    intrinsics: Intrinsics, size: tuple[int, int], mirror: bool = False, rotate: int = 0
) -> Intrinsics:
    """Return the intrinsics of a frame of `size` (width, height) after `orient_frame`."""
    (fx, fy, cx, cy), (width, height) = intrinsics, size
    for _ in range(rotate // 90):
        fx, fy, cx, cy, width, height = fy, fx, height - 1 - cy, cx, height, width
    return fx, fy, width - 1 - cx if mirror else cx, cy


def _reject_depth(encoding: str) -> None:
    if depth := _DEPTH.search(encoding):
        raise GestureError(f"this is a depth image ({depth[0]}); choose the camera's color topic")


def _decode_packed(
    data: np.ndarray, encoding: str, width: int, height: int, step: int, big_endian: bool
) -> np.ndarray:
    size, channels, conversion = _PACKED[encoding]
    pixel_size, remainder = divmod(data.size, width * height)
    if width > _MAX_ALIGNMENT and not remainder and channels * size < pixel_size <= 4:
        raise _make_mismatch_error(encoding, f"{pixel_size} bytes per pixel")
    samples = _view_rows(data, height, width * channels * size, step)
    if channels == 2:
        _require_even(encoding, width)
        is_uyvy = conversion == cv2.COLOR_YUV2BGR_UYVY
        if _has_swapped_luma(samples.reshape(height, -1, 4), luma_offset=int(is_uyvy)):
            raise _make_mismatch_error(encoding, "YUYV" if is_uyvy else "UYVY")
    if size == 2:
        samples = np.ascontiguousarray(samples).view(">u2" if big_endian else "<u2")
        samples = samples.astype(np.uint16, copy=False)
    return _convert_to_bgr(samples.reshape(height, width, channels), conversion)


def _decode_half_chroma(
    data: np.ndarray, encoding: str, width: int, height: int, step: int
) -> np.ndarray:
    _require_even(encoding, width, height)
    rows = height * 3 // 2
    planes = _view_rows(data, rows, width, _get_luma_step(data, rows, width, height, step))
    return cv2.cvtColor(planes, _HALF_CHROMA[encoding])


def _decode_full_chroma(data: np.ndarray, width: int, height: int, step: int) -> np.ndarray:
    step = _get_luma_step(data, 3 * height, width, height, step)
    luma = _view_rows(data, 3 * height, width, step)[:height]
    chroma = _view_rows(data[height * step :], height, 2 * width, 2 * step).reshape(
        height, width, 2
    )
    return cv2.transform(cv2.merge([luma, *cv2.split(chroma)]), _YUV_TO_BGR)


def _get_luma_step(data: np.ndarray, rows: int, width: int, height: int, step: int) -> int:
    """Drivers give either the luma plane's step or, as the message defines it, size / height."""
    return data.size // rows if data.size == step * height >= rows * width else step


def _view_rows(data: np.ndarray, row_count: int, row_size: int, step: int) -> np.ndarray:
    """Return a (row_count, row_size) view without the padding of each row."""
    if step < row_size:
        raise GestureError(f"malformed frame: its step is {step} bytes, but a row takes {row_size}")
    if data.size < row_count * step:
        raise GestureError(f"short buffer: the frame has fewer than {row_count * step} bytes")
    return data[: row_count * step].reshape(row_count, step)[:, :row_size]


def _require_even(encoding: str, *sides: int) -> None:
    if any(side % 2 for side in sides):
        raise GestureError(f"malformed frame: {encoding} cannot have an odd size")


def _convert_to_bgr(pixels: np.ndarray, conversion: int | None) -> np.ndarray:
    if conversion is not None:
        pixels = cv2.cvtColor(pixels, conversion)
    return pixels if pixels.itemsize == 1 else cv2.convertScaleAbs(pixels, alpha=255 / 65535)


def _has_swapped_luma(pairs: np.ndarray, luma_offset: int) -> bool:
    """Return whether (rows, pixel pairs, 4) YUV 4:2:2 has its luma where the chroma should be.

    Two adjacent luma samples are nearly equal and vary widely across an image; U and V never are.
    """
    samples = pairs[:: len(pairs) // 16 + 1, :: pairs.shape[1] // 16 + 1].astype(np.float32)
    luma, chroma = samples[..., luma_offset::2], samples[..., 1 - luma_offset :: 2]
    difference = np.abs(chroma[..., 0] - chroma[..., 1]).mean()
    return bool(chroma.std() > max(1.5 * luma.std(), 4 * difference, 10))


def _make_mismatch_error(encoding: str, content: str) -> GestureError:
    return GestureError(
        f"the encoding is {encoding} but the data is {content}; correct the driver's pixel format"
    )
