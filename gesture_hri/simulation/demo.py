"""The demo's state, independent of ROS."""

import numpy as np

from gesture_hri.control.state import State
from gesture_hri.faults import Fault, FaultCode
from gesture_hri.results import GestureEvent, Phase
from gesture_hri.simulation.animation import Animation
from gesture_hri.simulation.follow_scenario import FollowScenario
from gesture_hri.simulation.hand_scenario import HandScenario
from gesture_hri.simulation.progress_logger import ProgressLogger
from gesture_hri.simulation.robot import Robot

IMAGE_TOPIC, COMMAND_TOPIC = "camera/image_raw", "cmd_vel"
FRAME_RATE = 30
STARTUP_TIMEOUT_S = 60.0
CAMERA_CAPTION = "Hold up a palm, then point a thumb or a finger"


class DemoSimulation:
    """The simulated robot and the rendered scene. `scenario` is None with a real camera.

    Attributes:
        label, state, camera_fault: The last values that the nodes published.
        elapsed_s: Time since the first label.
    """

    def __init__(
        self,
        robot: Robot,
        scenario: HandScenario | FollowScenario | None,
        animation: Animation | None,
        logger: ProgressLogger,
    ) -> None:
        self.robot, self.scenario, self.animation = robot, scenario, animation
        self.label = ""
        self.state: State | None = None
        self.camera_fault: Fault | None = None
        self.elapsed_s = 0.0
        self._logger = logger
        self._start_time: float | None = None
        self._first_label_time: float | None = None
        self._startup_duration_s = 0.0

    @property
    def failure(self) -> str:
        """Why the demo has failed, or ""."""
        if self._first_label_time is not None:
            return self.scenario.course.failure if self.scenario and self.is_finished else ""
        if self.scenario is None and self._has_camera_fault(FaultCode.NO_CAMERA):
            return str(self.camera_fault)
        if self._startup_duration_s > STARTUP_TIMEOUT_S:
            message = f"the nodes published no label within {STARTUP_TIMEOUT_S:g} s"
            return f"{message}: {self.camera_fault}" if self.camera_fault else message
        return ""

    @property
    def is_finished(self) -> bool:
        """Whether the course or the video file has ended."""
        if self.scenario:
            return self.scenario.is_finished
        return self._has_camera_fault(FaultCode.END_OF_VIDEO)

    def advance_time(self, is_teaching: bool, time: float) -> np.ndarray | None:
        """Advance to `time`. Return the rendered frame, or None with a real camera."""
        self.robot.advance(time)
        if self._start_time is None:
            self._start_time = time
        if not self.label or self.state is None:
            self._startup_duration_s = time - self._start_time
            return self.scenario.render_background() if self.scenario else None
        if self._first_label_time is None:
            self._first_label_time = time
        self.elapsed_s = time - self._first_label_time
        frame = self.scenario.render_frame(self.state, is_teaching, time) if self.scenario else None
        self._logger.log_caption(self._caption)
        note = str(self.camera_fault or "")
        self._logger.log_status(self.label, self.state, note, self.robot, self.elapsed_s)
        return frame

    def process_event(self, event: GestureEvent) -> None:
        """Log a movement event and pass it to the course."""
        if event.phase == Phase.ONCE:
            self._logger.log_event(event.label, self.elapsed_s)
            if self.scenario:
                self.scenario.course.movement = event.label

    def record_frame(self, image: np.ndarray, time: float) -> None:
        """Add the nodes' annotated `image` to the animation."""
        if self.animation and self._first_label_time is not None:
            people = self.scenario.people if self.scenario else ()
            self.animation.add_frame(image, self.robot, people, self._caption, time)

    def _has_camera_fault(self, code: FaultCode) -> bool:
        return self.camera_fault is not None and self.camera_fault.code == code

    @property
    def _caption(self) -> str:
        return self.scenario.caption if self.scenario else CAMERA_CAPTION
