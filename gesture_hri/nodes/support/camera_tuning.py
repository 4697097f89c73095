"""Process-wide settings for a node that receives frames. Only an entry point may apply them."""

import os
from importlib.metadata import version
from pathlib import Path

import cv2
import numpy as np

from gesture_hri.startup.config import CONFIG_DIRECTORY

_FAST_DDS_2_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE"
_FAST_DDS_3_VARIABLE = "FASTDDS_DEFAULT_PROFILES_FILE"
# The receiveBufferSize of preprocessor_udp.xml, to which the kernel must allow a socket to grow.
_SOCKET_BUFFER_BYTES = 4 * 1024 * 1024
_SOCKET_LIMIT_PATH = Path("/proc/sys/net/core/rmem_max")


def configure_camera_process() -> None:
    """Call this before ROS is initialized."""
    # On jobs as small as a frame, OpenCV's threads spin more than they work.
    cv2.setNumThreads(1)
    # Once glibc has freed a block this large, it reuses smaller ones instead of returning each
    # frame's pages to the kernel, which costs more than converting the frame.
    np.empty(30_000_000, np.uint8)
    # FFmpeg would log every failed connection attempt, with the URL's password.
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    # `auto` lists the graph, which a Fast DDS Discovery Server reveals only to a super client.
    # A TurtleBot 4 sets the variable to False outside terminals.
    os.environ["ROS_SUPER_CLIENT"] = "True"
    if not os.environ.keys() & {_FAST_DDS_2_VARIABLE, _FAST_DDS_3_VARIABLE}:
        _select_fast_dds_profile()


def _select_fast_dds_profile() -> None:
    # Jazzy has rclpy 7 and Fast DDS 2. ROS's wheels do not set ROS_DISTRO.
    distribution = os.environ.get("ROS_DISTRO")
    is_jazzy = distribution == "jazzy" if distribution else version("rclpy").startswith("7.")
    variable = _FAST_DDS_2_VARIABLE if is_jazzy else _FAST_DDS_3_VARIABLE
    if _can_receive_over_udp():
        os.environ[variable] = str(CONFIG_DIRECTORY / "fastdds" / "preprocessor_udp.xml")
    elif is_jazzy:  # Fast DDS 3 cannot parse this profile.
        os.environ[variable] = str(CONFIG_DIRECTORY / "fastdds" / "preprocessor.xml")


def _can_receive_over_udp() -> bool:
    """Return whether a socket can hold whole frames, and the user has chosen no transport."""
    if "FASTDDS_BUILTIN_TRANSPORTS" in os.environ or not _SOCKET_LIMIT_PATH.exists():
        return False
    return int(_SOCKET_LIMIT_PATH.read_text()) >= _SOCKET_BUFFER_BYTES
