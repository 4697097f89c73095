"""The parameters of gesture_preprocessor."""

from collections.abc import Sequence
from dataclasses import dataclass

from gesture_hri.parameters.spec import define_parameter


@dataclass(frozen=True)
class PreprocessorParameters:
    image_topic: str = define_parameter(
        "auto", "Image or CompressedImage topic; auto selects the only camera", is_argument=True
    )
    camera: str = define_parameter(
        "", "device, video file or URL to open directly, instead of a topic", is_argument=True
    )
    camera_width: int = define_parameter(
        1280, "the largest frame width to request from a device", 16, 4096, is_argument=True
    )
    camera_height: int = define_parameter(
        720, "the largest frame height to request from a device", 16, 4096, is_argument=True
    )
    camera_fps: float = define_parameter(
        30.0, "the frame rate to request from a device", 1, 240, is_argument=True
    )
    people: bool = define_parameter(
        False, "true also detects people and arm poses", is_argument=True
    )
    mirror: bool = define_parameter(False, "true if the image is mirrored", is_argument=True)
    rotate: int = define_parameter(
        0,
        "degrees clockwise that set the image upright",
        choices=(0, 90, 180, 270),
        is_argument=True,
    )
    networks_dir: str = define_parameter(
        "", "a directory filled by fetch-networks, instead of the cache"
    )
    allow_still_frames: bool = define_parameter(
        False, "true accepts repeated frames, as simulators send"
    )
    max_delay: float = define_parameter(
        0.5, "seconds by which frames may be later than usual; 0 for any", 0, 60
    )
    max_clock_offset: float = define_parameter(
        0.9, "seconds by which the camera's clock may be behind this host's", 0, 90
    )
    region: Sequence[float] = define_parameter(
        (0.0, 0.0, 1.0, 1.0), "the silhouette search area: left, top, width, height", 0, 1
    )
    threshold: int = define_parameter(
        25, "gray levels by which a silhouette differs from the background", 1, 254
    )
