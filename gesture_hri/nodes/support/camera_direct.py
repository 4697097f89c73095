"""A device, file or URL instead of a camera topic."""

from collections.abc import Callable

import numpy as np
from rclpy.node import Node
from std_msgs.msg import Header

from gesture_hri.faults import Fault
from gesture_hri.parameters.preprocessor import PreprocessorParameters
from gesture_hri.sources.camera import Camera
from gesture_hri.sources.devices import CaptureMode


class DirectCamera(Camera):
    """Calls `on_frame` and `on_fault` on the node's executor, as `CameraSubscriber` does."""

    def __init__(
        self,
        node: Node,
        parameters: PreprocessorParameters,
        on_frame: Callable[[Header, np.ndarray], None],
        on_fault: Callable[[Fault], None],
    ) -> None:
        def deliver_update() -> None:
            if (frame := self.read()) is not None:
                on_frame(Header(stamp=node.get_clock().now().to_msg()), frame)
            if fault := self.fault:
                on_fault(fault)

        mode = CaptureMode(parameters.camera_width, parameters.camera_height, parameters.camera_fps)
        guard = node.create_guard_condition(deliver_update)
        super().__init__(
            parameters.camera, guard.trigger, mode=mode, max_delay=parameters.max_delay
        )
