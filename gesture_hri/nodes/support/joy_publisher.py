"""gesture/joy: the held gesture as a button, and steering as two axes."""

from collections.abc import Sequence

from rclpy.node import Node
from sensor_msgs.msg import Joy

from gesture_hri.control.steering import JoystickState
from gesture_hri.nodes.support import topics
from gesture_hri.nodes.support.messages import Stamp


class JoyPublisher:
    """The axes are those of a gamepad's left stick: leftward, then forward."""

    def __init__(self, node: Node) -> None:
        self.button_labels: Sequence[str] = ()
        self.stamp: Stamp = (0, 0, "")
        self._publisher = node.create_publisher(Joy, topics.JOY, topics.KEEP_LAST_1_QOS)
        self._last_state: tuple[str | None, bool] = (None, False)

    @property
    def has_subscribers(self) -> bool:
        return bool(self._publisher.get_subscription_count())

    def publish(self, held_label: str | None, stick: JoystickState | None) -> None:
        self._last_state = (held_label, stick is not None)
        if self.has_subscribers:
            joy = Joy(
                header=topics.make_header(self.stamp),
                axes=[stick.turn, stick.forward] if stick else [0.0, 0.0],
                buttons=[int(label == held_label) for label in self.button_labels],
            )
            self._publisher.publish(joy)

    def publish_if_changed(self, held_label: str | None, stick: JoystickState | None) -> None:
        """Publish if a button or the stick was pressed or released."""
        if self._last_state != (held_label, stick is not None):
            self.publish(held_label, stick)
