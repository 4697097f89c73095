import pytest

from gesture_hri.sources.camera_topics import (
    get_camera_info_topic,
    get_other_transports,
    select_color_topics,
)


def test_variants_of_one_camera_select_raw_topic():
    names = ["image_raw", "image_color", "image_mono", "image_rect", "image_rect_color"]
    transports = ["", "/compressed", "/compressedDepth", "/zstd"]
    topics = [f"/cam/{name}{transport}" for name in names for transport in transports]
    assert select_color_topics(topics) == ["/cam/image_raw"]


@pytest.mark.parametrize(
    "topic",
    [
        "/image",
        "/image_raw/compressed",
        "/depth_camera/image_raw",
        "/chair/first/image_raw",
        "/gesture/image_raw",
    ],
)
def test_single_color_topic_is_selected(topic):
    assert select_color_topics([topic]) == [topic]


@pytest.mark.parametrize(
    "topic",
    [
        "/camera/depth/image_rect_raw",
        "/camera/aligned_depth_to_color/image_raw",
        "/depth_camera/depth_image",
        "/camera/infra1/image_rect_raw",
        "/camera/ir/image_raw",
        "/gesture/image",
        "/robot/gesture/image/compressed",
    ],
)
def test_depth_and_own_topics_are_excluded(topic):
    assert select_color_topics([topic]) == []


def test_two_cameras_are_both_listed():
    topics = ["/back/image_raw", "/front/image_raw"]
    assert select_color_topics(topics) == topics


def test_only_the_namespace_is_searched():
    topics = ["/image_raw", "/one/image_raw", "/one_more/image_raw"]
    assert select_color_topics(topics, "/one") == ["/one/image_raw"]


@pytest.mark.parametrize(
    ("streams", "expected"),
    [
        (["rgb", "stereo"], "rgb"),
        (["rgb", "rgb/preview", "left", "right", "nn/passthrough"], "rgb"),
        (["rgb/preview", "stereo"], "rgb/preview"),
        (["stereo"], "stereo"),
    ],
)
def test_oak_d_is_one_camera(streams, expected):
    topics = [f"/oak/{stream}/image_raw" for stream in streams]
    assert select_color_topics(topics) == [f"/oak/{expected}/image_raw"]


@pytest.mark.parametrize(
    "compressed", ["/camera1/image_raw/compressed", "/camera1/image_compressed"]
)
def test_raw_and_compressed_topics_are_paired(compressed):
    raw = "/camera1/image_raw"
    assert select_color_topics([raw, compressed]) == [raw]
    assert compressed in get_other_transports(raw)
    assert raw in get_other_transports(compressed)
    assert get_camera_info_topic(raw) == get_camera_info_topic(compressed) == "/camera1/camera_info"
