"""The third stage: labels in, velocity commands and service calls out."""

import math
from collections import deque
from collections.abc import Hashable, Set
from statistics import median

from gesture_hri.control.duplicates import LIVENESS_TIMEOUT_S, LabelSourceMonitor
from gesture_hri.control.label_check import ModelLabels, get_model_mismatch
from gesture_hri.control.pose import compute_hand_pose
from gesture_hri.control.smoother import VelocitySmoother
from gesture_hri.control.state import Reason, ReasonCode, State
from gesture_hri.control.state_machine import ControlStateMachine
from gesture_hri.parameters.mapper import ZERO_VELOCITY, MapperParameters, Velocity
from gesture_hri.results import FrameResult, GestureEvent, OperatorStatus, Phase

# A longer interval between labels is an outage, and says nothing about the frame rate.
MAX_LABEL_INTERVAL_S = 3.0

_DUPLICATE_MAPPER = "a second mapper is running in this namespace; end one of them"
_DUPLICATE_SOURCE = "two programs publish on gesture; end one of them"


class TeleopController:
    """The state machine behind its interlocks, followed by the velocity smoother.

    Pass in every input, and call `compute_command` after each and at `deadline`. Times are seconds
    on one monotonic clock.

    Attributes:
        machine: Engagement, the held gesture, steering and following.
        interlocks: The message of each condition under which nobody can take control.
    """

    def __init__(self, parameters: MapperParameters) -> None:
        self.machine = ControlStateMachine(parameters)
        self.is_enabled = True
        self.interlocks: dict[ReasonCode, str] = {}
        self.model: ModelLabels | None = None
        self._smoother = VelocitySmoother()
        self._sources = LabelSourceMonitor()
        self._operator = OperatorStatus()
        self._peer_time = -math.inf
        self._label_intervals: deque[float] = deque(maxlen=5)
        self._check_labels()

    def configure(self, parameters: MapperParameters) -> None:
        self.machine.configure(parameters)
        self._check_labels()

    def set_model(self, model: ModelLabels) -> None:
        if self.model is not None:
            self.machine.disengage("the model changed")
        self.model = model
        self._check_labels()

    def set_enabled(self, is_enabled: bool, timestamp: float) -> None:
        if is_enabled != self.is_enabled:
            self.is_enabled = is_enabled
            self._disengage("enabled again" if is_enabled else "disabled")
        if not is_enabled:
            self.request_stop(timestamp)

    def set_interlock(self, code: ReasonCode, message: str) -> None:
        """Stay idle for the reason `message`, until `code` is set to the empty string."""
        if message == self.interlocks.get(code, ""):
            return
        if message:
            self.interlocks[code] = message
        else:
            del self.interlocks[code]
        self._disengage(message)

    def request_stop(self, timestamp: float) -> None:
        """Publish a burst of zeros, for a robot whose velocity is unknown."""
        self._smoother.request_stop(timestamp)

    def process_peer_heartbeat(self, timestamp: float) -> None:
        """Record a message from another mapper."""
        self._peer_time = timestamp
        self._check_duplicates(timestamp)

    def update_label_publishers(self, publisher_ids: Set[Hashable], timestamp: float) -> None:
        """Record the publishers of the label topic in the ROS graph; call it periodically."""
        self._sources.update_publishers(publisher_ids, timestamp)
        self._check_duplicates(timestamp)

    def process_label(
        self, label: str, timestamp: float, sequence_number: int | None = None
    ) -> str | None:
        """Update with one frame's `label`. Return the Trigger service to call, or None."""
        machine = self.machine
        interval = timestamp - machine.last_label_time
        if interval > MAX_LABEL_INTERVAL_S:
            self._label_intervals.clear()
        else:
            self._label_intervals.append(interval)
        if self._sources.process_message(sequence_number, timestamp):
            machine.disengage("the source of the labels changed")
        self._check_duplicates(timestamp)
        if self._operator.is_moving:
            machine.operator_motion_time = timestamp
        if self._operator.is_stop_shown or machine.parameters.is_stop_label(label):
            self._smoother.request_stop(timestamp)
        return machine.process_label(label, timestamp)

    def process_operator_status(self, status: OperatorStatus) -> None:
        self._operator = status
        if status.is_revoked and self.machine.is_engaged:
            self.machine.disengage("a stop gesture was shown by a hand that was not in control")

    def process_event(self, event: GestureEvent, timestamp: float) -> str | None:
        """Fire the action of the operator's movement. Return the service to call, or None."""
        is_held_label = self.model is not None and event.label in self.model.held_labels
        if event.phase != Phase.ONCE or not event.is_operator or is_held_label:
            return None
        return self.machine.process_movement(event.label, timestamp)

    def process_result(self, result: FrameResult, timestamp: float) -> list[str]:
        """Update with all that the mapper receives for a frame. Return the services to call."""
        self.process_operator_status(result.operator)
        services = [self.process_label(result.label, timestamp)]
        pose = compute_hand_pose(result.hand, *result.image_size) if result.hand else None
        self.machine.process_hand_pose(result.label, pose, timestamp)
        self.machine.process_position(result.position, timestamp)
        services += [self.process_event(event, timestamp) for event in result.events]
        return [service for service in services if service]

    def compute_command(self, timestamp: float) -> Velocity | None:
        """Apply the timeouts, and return the velocity to publish now, if any."""
        machine = self.machine
        machine.apply_timeouts(timestamp)
        target = ZERO_VELOCITY if self._operator.is_stop_shown else machine.target_velocity
        return self._smoother.compute_command(target, timestamp, machine.parameters)

    @property
    def deadline(self) -> float:
        """The latest time for the next call of `compute_command`."""
        return min(self.machine.deadline, self._smoother.deadline)

    @property
    def command_deadline(self) -> float:
        """When the next command is due; infinite while nothing is published."""
        return self._smoother.deadline

    @property
    def velocity(self) -> Velocity:
        """The last command."""
        return self._smoother.velocity

    @property
    def state(self) -> State:
        if not self.machine.is_engaged:
            return State.IDLE if self.is_enabled else State.DISABLED
        return State.ENGAGED if self.machine.target_velocity == ZERO_VELOCITY else State.DRIVING

    @property
    def interlock(self) -> Reason | None:
        """The active interlock with the highest priority."""
        code = next((code for code in ReasonCode if code in self.interlocks), None)
        return Reason(code, self.interlocks[code]) if code else None

    @property
    def label_rate(self) -> float | None:
        """The recent number of labels per second."""
        intervals = self._label_intervals
        return 1 / max(median(intervals), 1e-6) if len(intervals) >= 3 else None

    def _check_labels(self) -> None:
        mismatch = get_model_mismatch(self.machine.parameters, self.model)
        self.set_interlock(ReasonCode.MODEL_MISMATCH, mismatch)

    def _check_duplicates(self, timestamp: float) -> None:
        has_peer = timestamp - self._peer_time < LIVENESS_TIMEOUT_S
        self.set_interlock(ReasonCode.DUPLICATE_MAPPER, _DUPLICATE_MAPPER if has_peer else "")
        has_source = self._sources.has_duplicate(timestamp)
        self.set_interlock(ReasonCode.DUPLICATE_SOURCE, _DUPLICATE_SOURCE if has_source else "")

    def _disengage(self, cause: str) -> None:
        self.machine.can_engage = self.is_enabled and not self.interlocks
        self.machine.disengage(cause)
