"""The recognizer's topics for applications, each serialized only while it has a subscriber."""

import json
from collections.abc import Iterable
from dataclasses import replace

from geometry_msgs.msg import Point, PointStamped
from rclpy.node import Node
from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray

from gesture_hri.nodes.support import topics
from gesture_hri.nodes.support.markers import make_markers
from gesture_hri.nodes.support.messages import DetectionsMessage
from gesture_hri.recognition.geometry import estimate_position
from gesture_hri.recognition.serialization import serialize_subjects
from gesture_hri.results import FrameResult, GestureEvent, Intrinsics


class ScenePublisher:
    """gesture/scene, gesture/events, gesture/markers and gesture/operator."""

    def __init__(self, node: Node) -> None:
        qos = topics.KEEP_LAST_1_QOS
        self._scene_publisher = node.create_publisher(String, topics.SCENE, qos)
        self._marker_publisher = node.create_publisher(MarkerArray, topics.MARKERS, qos)
        self._operator_publisher = node.create_publisher(PointStamped, topics.OPERATOR, qos)
        self._event_publisher = topics.EVENTS.create_publisher(node)
        self._stamp_offset = 0.0

    def publish_result(
        self, frame: DetectionsMessage, result: FrameResult, intrinsics: Intrinsics
    ) -> None:
        """Publish `result`; `intrinsics` are the frame's own or an estimate."""
        seconds, nanoseconds, frame_id = frame.stamp
        self._stamp_offset = seconds + nanoseconds / 1e9 - frame.detections.timestamp
        self.publish_events(result.events)
        if self._scene_publisher.get_subscription_count():
            scene = {
                "stamp": {"sec": seconds, "nanosec": nanoseconds},
                "frame_id": frame_id,
                "width": result.image_size[0],
                "height": result.image_size[1],
                **serialize_subjects(result, intrinsics if frame.intrinsics else None),
            }
            self._scene_publisher.publish(String(data=json.dumps(scene)))
        if self._marker_publisher.get_subscription_count():
            header = topics.make_header(frame.stamp)
            self._marker_publisher.publish(make_markers(header, result, intrinsics))
        operator = result.person or result.hand
        if (
            operator
            and self._operator_publisher.get_subscription_count()
            and (position := estimate_position(operator, intrinsics))
        ):
            point = Point(x=position[0], y=position[1], z=position[2])
            header = topics.make_header(frame.stamp)
            self._operator_publisher.publish(PointStamped(header=header, point=point))

    def publish_events(self, events: Iterable[GestureEvent]) -> None:
        """Publish `events` with their timestamps converted to the camera's clock."""
        for event in events:
            timestamp = max(event.timestamp + self._stamp_offset, 0.0)
            self._event_publisher.publish(replace(event, timestamp=timestamp))
