"""Which image topics of a ROS graph or a bag are color cameras, judged by their names."""

import re
from collections.abc import Iterable

RAW_IMAGE_TYPE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE_TYPE = "sensor_msgs/msg/CompressedImage"
IMAGE_TYPES = (RAW_IMAGE_TYPE, COMPRESSED_IMAGE_TYPE)

# Depth and its by-products, and the one transport whose CompressedImage holds no image file.
_NOT_COLOR = re.compile(
    r"(?i)depth|disparity|confidence|zstd$|(^|[/_])(ir|infra|infrared)\d*($|[/_])"
)
# RGB-D cameras are often named for their depth, although this topic is in color.
_DEPTH_CAMERA = re.compile(r"(?i)depth_?cam(era)?")
# A device with a color stream, such as an OAK-D, and the names of its other streams.
_COLOR_STREAM = re.compile(r"(.*/)(rgb|color)/")
_AUXILIARY_STREAM = r"(stereo|left|right|nn|fisheye\d*|(rgb|color)/preview)/"
# What image_transport, image_proc and drivers append to the name of one camera.
_VARIANT_SUFFIX = re.compile(r"(_(raw|rect|rectified|color|mono|compressed))*(/compressed)?$")
_OWN_TOPIC = re.compile(r"/gesture/(image|frame)(/compressed)?$")


def select_color_topics(topics: Iterable[str], namespace: str = "/") -> list[str]:
    """Return one topic per color camera under `namespace`, preferably raw and unrectified."""
    prefix = namespace.rstrip("/") + "/"
    cameras: dict[str, str] = {}
    for topic in sorted(topics, key=_get_topic_priority):
        name = _DEPTH_CAMERA.sub("camera", topic.removeprefix(prefix))
        if topic.startswith(prefix) and not (_OWN_TOPIC.search(topic) or _NOT_COLOR.search(name)):
            cameras.setdefault(_VARIANT_SUFFIX.sub("", topic), topic)
    selected = set(cameras.values())
    for topic in cameras.values():
        if match := _COLOR_STREAM.match(topic):
            pattern = re.compile(re.escape(match[1]) + _AUXILIARY_STREAM)
            selected -= {
                other
                for other in selected
                if pattern.match(other) and not ("/preview/" in other and "/preview/" in topic)
            }
    return sorted(selected)


def get_other_transports(topic: str) -> list[str]:
    """Return the possible names of a raw topic's compressed counterpart, or the reverse."""
    # usb_cam's launch file remaps image_raw/compressed to image_compressed.
    if topic.endswith("/compressed"):
        return [topic.removesuffix("/compressed")]
    if topic.endswith("_compressed"):
        return [topic.removesuffix("_compressed") + "_raw"]
    return [f"{topic}/compressed", topic.removesuffix("_raw") + "_compressed"]


def get_camera_info_topic(topic: str) -> str:
    """Return the CameraInfo topic that image_transport pairs with an image topic."""
    return topic.removesuffix("/compressed").rpartition("/")[0] + "/camera_info"


def _get_topic_priority(topic: str) -> tuple[bool, bool, bool, int, str]:
    return topic.endswith("compressed"), "_mono" in topic, "_rect" in topic, len(topic), topic
