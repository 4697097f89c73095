"""Encodes a BGR image as camera drivers do, written from the formats' definitions."""

import cv2
import numpy as np

BAYER = [f"bayer_{pattern}8" for pattern in ("rggb", "bggr", "gbrg", "grbg")]
YUV = ["yuv422", "uyvy", "yuv422_yuy2", "yuyv", "nv12", "nv21", "nv24"]
EXACT = ["rgb8", "bgr8", "rgba8", "bgra8", "rgb16", "bgra16"]
GRAY = ["mono8", "mono16"]
RAW = EXACT + GRAY + BAYER + YUV


def encode_frame(image, encoding, padding=0, big_endian=False):
    """Return the fields of a sensor_msgs/Image, with `padding` filler bytes after each row."""
    height, width = image.shape[:2]
    planes = [plane.reshape(len(plane), -1) for plane in _make_planes(image, encoding)]
    if encoding.endswith("16"):
        # The low byte differs from the high one, so a wrong byte order shows.
        wide = np.clip(planes[0].astype(int) * 257 + 90, 0, 65535)
        planes = [np.ascontiguousarray(wide, ">u2" if big_endian else "<u2").view(np.uint8)]
    length = planes[0].shape[1]
    padded = [
        np.pad(plane, ((0, 0), (0, padding * plane.shape[1] // length)), constant_values=77)
        for plane in planes
    ]
    data = b"".join(plane.tobytes() for plane in padded)
    return data, encoding, width, height, length + padding, big_endian


def _make_planes(image, encoding):
    channels = dict(zip("bgr", cv2.split(image), strict=True))
    channels["a"] = np.full_like(channels["b"], 255)
    layout = encoding.rstrip("168")
    if encoding in EXACT:
        return [np.dstack([channels[letter] for letter in layout])]
    if encoding in GRAY:
        return [cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)]
    if encoding in BAYER:
        mosaic = np.empty_like(channels["b"])
        for letter, (row, column) in zip(layout[-4:], np.ndindex(2, 2), strict=True):
            mosaic[row::2, column::2] = channels[letter][row::2, column::2]
        return [mosaic]
    y, u, v = _convert_to_video_range_yuv(image)
    if encoding == "nv24":
        return [y, np.dstack([u, v])]
    if encoding in ("nv12", "nv21"):
        return [y, np.dstack([u, v] if encoding == "nv12" else [v, u])[::2, ::2]]
    pair = {"y": y[:, ::2], "Y": y[:, 1::2], "u": u[:, ::2], "v": v[:, ::2]}
    order = "uyvY" if encoding in ("yuv422", "uyvy") else "yuYv"
    return [np.dstack([pair[letter] for letter in order])]


def _convert_to_video_range_yuv(image):
    blue, green, red = cv2.split(image.astype(np.float32) / 255)
    luma = 0.299 * red + 0.587 * green + 0.114 * blue
    planes = 16 + 219 * luma, 128 + 224 * (blue - luma) / 1.772, 128 + 224 * (red - luma) / 1.402
    return [plane.round().astype(np.uint8) for plane in planes]
