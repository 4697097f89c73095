import numpy as np
import pytest
import skimage.feature
from hypothesis import given, settings
from hypothesis import strategies as st

from gesture_hri.errors import GestureError
from gesture_hri.features.augment import with_rotations
from gesture_hri.features.image import image_features


def make_noise(height, width, levels=256):
    values = np.random.default_rng(height).integers(levels, size=(1, height, width))
    return (values * (255 // (levels - 1))).astype(np.uint8)


sides = st.integers(24, 50)


@settings(max_examples=30)
@given(sides, sides, st.integers(3, 12), st.sampled_from([2, 256]))
def test_hog_is_scikit_images(height, width, cell, levels):
    images = make_noise(height, width, levels)
    expected = skimage.feature.hog(images[0], 9, (cell, cell), (2, 2))
    np.testing.assert_allclose(image_features(images, ["hog"], cell)[0], expected, atol=1e-5)


@settings(max_examples=30)
@given(sides, sides, st.integers(3, 12), st.sampled_from([2, 256]))
def test_lbp_counts_scikit_images_patterns_in_each_cell(height, width, cell, levels):
    images = make_noise(height, width, levels)
    patterns = skimage.feature.local_binary_pattern(images[0], 8, 1, "nri_uniform").astype(int)
    counts = [
        np.bincount(patterns[top : top + cell, left : left + cell].ravel(), minlength=59)
        for top in range(0, height - cell + 1, cell)
        for left in range(0, width - cell + 1, cell)
    ]
    expected = np.ravel(counts / np.linalg.norm(counts, axis=1, keepdims=True))
    np.testing.assert_allclose(image_features(images, ["lbp"], cell)[0], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "shape", "norms"),
    [
        ("hog", (150, 150), [10404, 4356, 2304, 1296]),
        ("lbp", (150, 150), [19116, 8496, 4779, 2891]),
        ("hog", (90, 160), [6840, 2592, 1296, 756]),
        ("lbp", (90, 160), [12980, 5369, 2950, 1888]),
    ],
)
def test_the_lengths_are_those_of_table_3(name, shape, norms):
    assert [image_features(make_noise(*shape), [name], k).size for k in (8, 12, 16, 20)] == norms


def test_joined_features_weigh_the_same():
    parts = [image_features(make_noise(32, 32), [name])[0] for name in ("raw", "hog")]
    expected = np.concatenate([part / np.linalg.norm(part) for part in parts])
    np.testing.assert_allclose(
        image_features(make_noise(32, 32), ["raw", "hog"])[0], expected, 1e-5
    )


def test_no_images_give_no_vectors():
    assert image_features(make_noise(16, 16)[:0], ["hog"]).shape == (0, 36)


@pytest.mark.parametrize(
    ("images", "names", "cell", "cause"),
    [
        (make_noise(16, 16), ["sift"], 8, "sift"),
        (make_noise(16, 16), ["hog"], 9, "cell size of 1 to 8"),
        (make_noise(16, 16) / 255, ["hog"], 8, "uint8"),
        ([make_noise(16, 16)[0], make_noise(16, 20)[0]], ["raw"], 8, "one size"),
    ],
)
def test_a_bad_request_is_rejected_with_the_cause(images, names, cell, cause):
    with pytest.raises(GestureError, match=cause):
        image_features(images, names, cell)


def test_each_image_is_followed_by_its_rotated_copies():
    first, second = make_noise(9, 9)[0], make_noise(9, 9, levels=2)[0]
    expected = [np.rot90(image, turns) for image in (first, second) for turns in (0, 1, -1)]
    assert np.array_equal(with_rotations(np.array([first, second]), [90, -90]), expected)


def test_rotation_brings_in_no_black_corners():
    assert with_rotations(np.full((1, 90, 160), 255, np.uint8)).min() == 255
