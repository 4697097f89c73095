import cv2
import numpy as np
import pytest
from PIL import Image

from gesture_hri.errors import GestureError
from gesture_hri.sources.inputs import SourceKind, find_sources
from gesture_hri.sources.pictures import list_images, read_picture
from support.media import render_hand, write_picture

IMAGE = render_hand("thumb_left")
GRAY = cv2.cvtColor(IMAGE, cv2.COLOR_BGR2GRAY)
RGB = Image.fromarray(IMAGE[..., ::-1])
# For each EXIF orientation, the pixels that the file stores.
STORED = {
    2: IMAGE[:, ::-1],
    3: IMAGE[::-1, ::-1],
    4: IMAGE[::-1],
    5: IMAGE.transpose(1, 0, 2),
    6: np.rot90(IMAGE),
    7: IMAGE[::-1, ::-1].transpose(1, 0, 2),
    8: np.rot90(IMAGE, -1),
}


def compute_mean_error(image, expected):
    assert (image.shape, image.dtype) == (expected.shape, np.uint8)
    return cv2.absdiff(image, expected).mean()


@pytest.mark.parametrize("name", ["a.PNG", "a.ppm", "a.Bmp", "a.webp", "a.tiff", "é 手 #1.png"])
def test_lossless_formats_give_the_same_pixels(tmp_path, name):
    path = write_picture(tmp_path / name, IMAGE)
    assert list_images(tmp_path) == [path]
    assert compute_mean_error(read_picture(path), IMAGE) == 0


@pytest.mark.parametrize(
    ("name", "stored", "expected"),
    [
        ("alpha.png", cv2.cvtColor(IMAGE, cv2.COLOR_BGR2BGRA), IMAGE),
        ("deep.png", IMAGE.astype(np.uint16) * 257, IMAGE),
        ("gray.png", GRAY, cv2.merge([GRAY] * 3)),
        ("gray.pgm", GRAY, cv2.merge([GRAY] * 3)),
        ("deep gray.png", GRAY.astype(np.uint16) * 257, cv2.merge([GRAY] * 3)),
        ("deep gray.pgm", GRAY.astype(np.uint16) * 257, cv2.merge([GRAY] * 3)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_alpha_gray_and_16_bits_become_bgr(tmp_path, name, stored, expected):
    assert compute_mean_error(read_picture(write_picture(tmp_path / name, stored)), expected) == 0


@pytest.mark.parametrize(("mode", "name"), [("CMYK", "print.jpg"), ("P", "palette.gif")])
def test_other_color_models_are_converted(tmp_path, mode, name):
    RGB.convert(mode, palette=Image.ADAPTIVE).save(tmp_path / name)
    assert compute_mean_error(read_picture(tmp_path / name), IMAGE) < 2


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp"])
@pytest.mark.parametrize("orientation", STORED)
def test_exif_rotation_is_undone(tmp_path, orientation, suffix):
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = tmp_path / f"phone{suffix}"
    Image.fromarray(STORED[orientation][..., ::-1]).save(path, exif=exif.tobytes(), quality=95)
    assert compute_mean_error(read_picture(path), IMAGE) < 2


def test_transparent_pixels_are_hidden(tmp_path):
    erased = np.dstack([IMAGE, np.zeros_like(GRAY)])
    assert np.ptp(read_picture(write_picture(tmp_path / "erased.png", erased))) == 0


def test_format_is_detected_from_content(tmp_path):
    path = write_picture(tmp_path / "a.png", IMAGE).rename(tmp_path / "a.jpg")
    assert compute_mean_error(read_picture(path), IMAGE) == 0


def test_large_jpeg_is_decoded_at_reduced_scale(tmp_path):
    path = write_picture(tmp_path / "large.jpg", cv2.resize(IMAGE, (4032, 3024)))
    assert read_picture(path).shape == (1512, 2016, 3)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp"])
@pytest.mark.parametrize("fraction", [0, 0.01, 0.6])
def test_truncated_file_is_rejected_with_its_name(tmp_path, suffix, fraction):
    path = write_picture(tmp_path / f"cut{suffix}", IMAGE)
    path.write_bytes(path.read_bytes()[: int(fraction * path.stat().st_size)])
    with pytest.raises(GestureError, match=path.name):
        read_picture(path)


@pytest.mark.parametrize("side", [8000, 60000])
def test_oversized_file_is_rejected_from_header(tmp_path, side):
    (tmp_path / "huge.ppm").write_bytes(b"P6 %d %d 255 " % (side, side))
    with pytest.raises(GestureError, match="limit"):
        read_picture(tmp_path / "huge.ppm")


def test_directory_lists_in_natural_order_without_system_files(tmp_path):
    system_files = [".DS_Store", "Thumbs.db", "desktop.ini", "._2.jpg", "__MACOSX/2.jpg"]
    for name in ["10.jpg", "2.JPG", "b10.png", "B9.png", *system_files]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    names = [source.path.name for source in find_sources(tmp_path)]
    assert names == ["2.JPG", "10.jpg", "B9.png", "b10.png"]


def test_symbolic_link_cycle_terminates(tmp_path):
    write_picture(tmp_path / "a" / "1.png", IMAGE)
    (tmp_path / "a" / "up").symlink_to(tmp_path)
    assert [source.kind for source in find_sources(tmp_path)] == [SourceKind.IMAGE]
