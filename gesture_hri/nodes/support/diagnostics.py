"""A node's entry on /diagnostics."""

from collections.abc import Callable, Mapping

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from gesture_hri.nodes.support import topics
from gesture_hri.nodes.support.runner import create_steady_timer

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
PERIOD = 1.0

# Level, message and named values.
Report = tuple[bytes, str, Mapping[str, object]]


def publish_diagnostics(node: Node, report: Callable[[], Report]) -> None:
    """Publish what `report` returns, once every PERIOD."""
    publisher = node.create_publisher(DiagnosticArray, topics.DIAGNOSTICS, 10)
    name = f"{node.get_namespace()}/{node.get_name()}".lstrip("/")

    def publish() -> None:
        level, message, values = report()
        pairs = [
            KeyValue(key=key, value=f"{value:.4g}" if isinstance(value, float) else str(value))
            for key, value in values.items()
        ]
        status = DiagnosticStatus(
            level=level, name=name, message=message, hardware_id="gesture_hri", values=pairs
        )
        array = DiagnosticArray(status=[status])
        array.header.stamp = node.get_clock().now().to_msg()
        publisher.publish(array)

    create_steady_timer(node, PERIOD, publish)
