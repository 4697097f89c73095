"""Skeletons and labels as markers for RViz and Foxglove."""

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from gesture_hri.recognition.geometry import estimate_position
from gesture_hri.results import FrameResult, Hand, Intrinsics, Person

_LIFETIME = Duration(nanosec=500_000_000)
_OPERATOR_COLOR = ColorRGBA(r=0.29, g=0.87, b=0.5, a=1.0)
_BYSTANDER_COLOR = ColorRGBA(r=0.69, g=0.71, b=0.73, a=1.0)
# Line width and text height in meters.
_SIZES = {Hand: (0.006, 0.04), Person: (0.02, 0.15)}


def make_markers(header: Header, result: FrameResult, intrinsics: Intrinsics) -> MarkerArray:
    """Return markers in the camera's optical frame that replace those of the previous frame."""
    markers = [Marker(header=header, action=Marker.DELETEALL)]
    fx, fy, cx, cy = intrinsics
    subjects: list[Hand | Person] = [*result.hands, *result.people]
    for subject in subjects:
        position = estimate_position(subject, intrinsics)
        segments = subject.get_bone_segments()
        if position is None or segments is None:
            continue
        depth, (line_width, text_height) = position[2], _SIZES[type(subject)]
        pixels = np.vstack([(subject.box.center[0], subject.box.top), segments.reshape(-1, 2)])
        coordinates = (pixels - (cx, cy)) / (fx, fy) * depth
        top, *points = (Point(x=x, y=y, z=depth) for x, y in coordinates.tolist())
        is_operator = subject in (result.hand, result.person)
        common = {
            "header": header,
            "id": subject.id,
            "color": _OPERATOR_COLOR if is_operator else _BYSTANDER_COLOR,
            "lifetime": _LIFETIME,
        }
        namespace = type(subject).__name__.lower()
        skeleton = Marker(ns=namespace, type=Marker.LINE_LIST, points=points, **common)
        skeleton.scale.x = line_width
        label = Marker(ns=f"{namespace}_label", type=Marker.TEXT_VIEW_FACING, **common)
        top.y -= text_height
        label.text, label.scale.z, label.pose.position = subject.label, text_height, top
        markers += [skeleton, label]
    return MarkerArray(markers=markers)
