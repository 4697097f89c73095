"""gesture_console: a web page to watch, stop and teach."""

import os
import sys
import threading

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from gesture_hri.extras import require_extra
from gesture_hri.nodes.support.console_monitor import RobotMonitor
from gesture_hri.nodes.support.parameters import declare_parameters
from gesture_hri.nodes.support.robot_client import RobotClient
from gesture_hri.nodes.support.runner import run_node
from gesture_hri.parameters.console import ConsoleParameters
from gesture_hri.startup.config import CONSOLE


class Console(Node):
    """Serves the page until `close`."""

    def __init__(self) -> None:
        require_extra("console")
        from gesture_hri.console.server import ConsoleServer

        super().__init__(CONSOLE)
        parameters = declare_parameters(self, ConsoleParameters)
        client = RobotClient(self)
        self._server = ConsoleServer(client, RobotMonitor(client), parameters)
        # Ends the trial of a killed predecessor, whose publisher lingers until its lease expires.
        client.set_trial_model(None)
        # Printed, not logged: a log would carry the token to /rosout.
        print(f"The console is at {self._server.url}", flush=True)

    def close(self) -> None:
        # A running teaching step needs the executor in order to finish.
        thread = threading.Thread(target=self._server.close, daemon=True)
        thread.start()
        executor = SingleThreadedExecutor()
        executor.add_node(self)
        while thread.is_alive():
            executor.spin_once(0.02)


def main() -> int:
    """Run the node."""
    # As cv2.setNumThreads(1), without loading OpenCV before the first lesson.
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    return run_node(Console)


if __name__ == "__main__":
    sys.exit(main())
