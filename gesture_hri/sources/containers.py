"""What OpenCV does not report of a video file: mirroring, and whether the file is truncated."""

import math
import os
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

# An MP4 box or a Matroska element: its type and the offsets at which its content starts and ends.
type _Element = tuple[bytes, int, int]
type _HeaderReader = Callable[[BinaryIO, int], _Element]

_MP4_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"free", b"wide", b"skip")
_MATROSKA_MAGIC = bytes.fromhex("1a45dfa3")
_SEGMENT = bytes.fromhex("18538067")
# Segment, Tracks, TrackEntry, Video.
_MATROSKA_VIDEO = (_SEGMENT, bytes.fromhex("1654ae6b"), b"\xae", b"\xe0")
_PROJECTION, _POSE_YAW, _POSE_ROLL = b"\x76\x70", b"\x76\x73", b"\x76\x75"


@dataclass(frozen=True)
class ContainerInfo:
    """Attributes:
    display_matrix: (2, 2); a stored pixel at (x, y) is displayed at `(x, y) @ display_matrix`.
    is_truncated: Whether the file is shorter than its headers declare.
    """

    display_matrix: np.ndarray
    is_truncated: bool


def read_container_info(file: BinaryIO) -> ContainerInfo:
    """Read the headers of an MP4, QuickTime, Matroska, WebM or AVI file; others have defaults."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    header = file.read(8)
    matrix, ends = np.eye(2), [size]
    if header[4:] in _MP4_FIRST_BOXES:
        ends = [end for *_, end in _find_elements(file, _read_box_header, (0, size), b"mdat")]
        matrix = _read_mp4_matrix(file, size)
    elif header[:4] == _MATROSKA_MAGIC:
        ends = [end for *_, end in _find_elements(file, _read_ebml_header, (0, size), _SEGMENT)]
        matrix = _read_matroska_matrix(file, size)
    elif header[:4] == b"RIFF" and header[4:] != b"\xff" * 4:
        ends = [int.from_bytes(header[4:], "little")]
    return ContainerInfo(matrix, any(end > size for end in ends))


def _find_elements(
    file: BinaryIO, read_header: _HeaderReader, span: tuple[int, int], *types: bytes
) -> Iterator[tuple[int, int]]:
    """Yield the content span of each element at the path `types`, with `file` at its start."""
    offset, end = span
    while offset < end:
        file.seek(offset)
        element_type, start, offset = read_header(file, end)
        if not any(element_type) or offset < start:  # The end of the file, or corrupt data.
            return
        if element_type == types[0] and types[1:]:
            yield from _find_elements(file, read_header, (start, min(offset, end)), *types[1:])
        elif element_type == types[0]:
            yield start, offset


def _read_box_header(file: BinaryIO, parent_end: int) -> _Element:
    offset, size, box_type = file.tell(), int.from_bytes(file.read(4)), file.read(4)
    if size == 1:
        size = int.from_bytes(file.read(8))
    return box_type, file.tell(), offset + size if size else parent_end


def _read_ebml_header(file: BinaryIO, parent_end: int) -> _Element:
    def read_variable_integer() -> bytes:
        first = file.read(1)
        return first + file.read(8 - int.from_bytes(first).bit_length())

    element_id, size_bytes = read_variable_integer(), read_variable_integer()
    mask = (1 << 7 * len(size_bytes)) - 1
    size = int.from_bytes(size_bytes) & mask
    # All ones mean an unknown size, which a live recorder writes.
    return element_id, file.tell(), parent_end if size == mask else file.tell() + size


def _read_mp4_matrix(file: BinaryIO, size: int) -> np.ndarray:
    """Return the first video track's matrix, followed by the movie's."""

    def read_matrix(span: tuple[int, int], types: tuple[bytes, ...], offset: int) -> np.ndarray:
        for start, _ in _find_elements(file, _read_box_header, span, *types):
            # Version 1 has three 64-bit fields instead of 32-bit ones.
            file.seek(start + offset + (12 if file.read(1) == b"\x01" else 0))
            values = np.frombuffer(file.read(36).ljust(36, b"\0"), ">i4")
            return values.reshape(3, 3)[:2, :2] / 65536
        return np.eye(2)

    for track in _find_elements(file, _read_box_header, (0, size), b"moov", b"trak"):
        handlers = _find_elements(file, _read_box_header, track, b"mdia", b"hdlr")
        if any(file.read(12)[8:] == b"vide" for _ in handlers):
            track_matrix = read_matrix(track, (b"tkhd",), 40)
            return track_matrix @ read_matrix((0, size), (b"moov", b"mvhd"), 36)
    return np.eye(2)


def _read_matroska_matrix(file: BinaryIO, size: int) -> np.ndarray:
    """Return the first video track's pose: a yaw of 180 degrees mirrors, and the roll rotates."""
    video = next(_find_elements(file, _read_ebml_header, (0, size), *_MATROSKA_VIDEO), (0, 0))

    def read_angle(element_id: bytes) -> float:
        for start, end in _find_elements(file, _read_ebml_header, video, _PROJECTION, element_id):
            data = file.read(min(end - start, 8))
            if len(data) in (4, 8):
                (degrees,) = struct.unpack(">f" if len(data) == 4 else ">d", data)
                return math.radians(degrees) if math.isfinite(degrees) else 0.0
        return 0.0

    yaw, roll = read_angle(_POSE_YAW), read_angle(_POSE_ROLL)
    cosine, sine = math.cos(roll), math.sin(roll)
    return np.diag([math.copysign(1, math.cos(yaw)), 1]) @ [[cosine, -sine], [sine, cosine]]
