"""The image decoder for files, bags and topics."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from PIL.JpegImagePlugin import JpegImageFile

from gesture_hri.errors import GestureError
from gesture_hri.sources.directories import list_entries

IMAGE_SUFFIXES = frozenset(
    ".jpg .jpeg .jpe .jfif .png .webp .bmp .gif .tif .tiff .ppm .pgm .pbm .pnm".split()  # noqa: SIM905
)
MAX_PIXELS = 50_000_000
MAX_FILE_BYTES = 500_000_000

# Pillow supports many more formats, and starts external programs for some.
_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "PPM")
# A JPEG file is decoded at 1/2, 1/4 or 1/8 scale while its shorter side keeps this many pixels.
_MIN_DRAFT_SIDE = 1440
_ORIENTATION_TAG = 0x0112
_BACKGROUND_RGBA = (127, 127, 127, 255)
_START_OF_SCAN, _END_OF_IMAGE = b"\xff\xda", b"\xff\xd9"


def is_image(path: Path) -> bool:
    """Return whether the suffix of `path`, in either case, is an image's."""
    return path.suffix.lower() in IMAGE_SUFFIXES


def list_images(directory: str | Path) -> list[Path]:
    """Return the image files directly inside `directory`, with 2.jpg before 10.jpg."""
    return [entry for entry in list_entries(directory) if is_image(entry) and not entry.is_dir()]


def read_picture(path: str | Path) -> np.ndarray:
    """Return an image file as (height, width, 3) uint8 BGR, oriented by its EXIF tag.

    Raises:
        GestureError: The file is missing, corrupt or too large. The message names `path`.
    """
    try:
        if Path(path).stat().st_size > MAX_FILE_BYTES:
            raise GestureError(f"the file exceeds the limit of {MAX_FILE_BYTES // 10**6} MB")
        with open_image(Path(path).read_bytes()) as image:
            image.draft(image.mode, (_MIN_DRAFT_SIDE, _MIN_DRAFT_SIDE))
            if image.width * image.height > MAX_PIXELS:
                raise GestureError(
                    f"{image.width}x{image.height} exceeds the limit of "
                    f"{MAX_PIXELS // 10**6} megapixels; scale it down"
                )
            if image.getexif().get(_ORIENTATION_TAG, 1) != 1:
                return load_pixels(ImageOps.exif_transpose(image) or image)
            return load_pixels(image)
    except (OSError, GestureError) as error:
        raise GestureError(f"{path}: {getattr(error, 'strerror', None) or error}") from error


@contextmanager
def open_image(data: bytes) -> Iterator[Image.Image]:
    """Yield the image in `data` with only its header parsed, so that its size can be checked.

    Raises:
        GestureError: The header is invalid, or decoding within the block finds corrupt data.
    """
    buffer = io.BytesIO(data)
    try:
        with Image.open(buffer, formats=_FORMATS) as image:
            if image.format == "JPEG" and not image.info.get("progressive"):
                _remove_end_marker(buffer, data, len(image.getbands()))
            yield image
    except GestureError:
        raise
    except UnidentifiedImageError as error:
        raise GestureError("not a readable image; use JPEG or PNG") from error
    except Image.DecompressionBombError as error:
        raise GestureError(f"the image exceeds the size limit ({error})") from error
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise GestureError("corrupt image: its data is truncated or invalid") from error


def load_pixels(image: Image.Image) -> np.ndarray:
    """Decode `image` to (height, width, 3) uint8 BGR."""
    if isinstance(image, JpegImageFile) and image.mode == "RGB" and not image.decoderconfig:
        return _load_full_size_jpeg(image)
    if image.mode.startswith("I"):
        # Pillow would clip 16-bit gray to 255 instead of scaling it.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.mode in ("RGBA", "LA", "PA") or "transparency" in image.info:
        # Transparent pixels often still hold the content that an editor erased.
        background = Image.new("RGBA", image.size, _BACKGROUND_RGBA)
        image = Image.alpha_composite(background, image.convert("RGBA"))
    if image.mode == "L":
        return cv2.cvtColor(np.asarray(image), cv2.COLOR_GRAY2BGR)
    # Pillow stores RGB as RGBX, so this is a plain copy; OpenCV reorders channels much faster.
    data = (image if image.mode == "RGB" else image.convert("RGB")).tobytes("raw", "RGBX")
    pixels = np.frombuffer(data, np.uint8).reshape(image.height, image.width, 4)
    return cv2.cvtColor(pixels, cv2.COLOR_RGBA2BGR)


def _load_full_size_jpeg(image: JpegImageFile) -> np.ndarray:
    """Decode straight into an array; copying out of Pillow would add half to a frame's cost."""
    pixels = np.empty((image.height, image.width, 4), np.uint8)
    target = Image.frombuffer("RGBX", image.size, pixels, "raw", "RGBX", 0, 1)
    assert image.fp
    image.fp.seek(0)
    target.frombytes(image.fp.read(), "jpeg", "RGB", "")
    # Pillow clears `readonly` when it replaces shared memory with a copy.
    return cv2.cvtColor(pixels if target.readonly else np.asarray(target), cv2.COLOR_RGBA2BGR)


def _remove_end_marker(buffer: io.BytesIO, data: bytes, component_count: int) -> None:
    """Make a single-scan JPEG that lost part of its data fail to decode.

    On reaching the end marker early, libjpeg fills the remaining blocks with gray. Without the
    marker it asks for more data, which Pillow reports as truncation. Eight zero bytes satisfy
    its read-ahead.
    """
    end = data.rfind(_END_OF_IMAGE)
    scan = data.rfind(_START_OF_SCAN)
    if 0 < scan < end - 4 and data[scan + 4] == component_count:
        buffer.seek(end)
        buffer.write(bytes(8))
        buffer.truncate()
