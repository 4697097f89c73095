"""gesture_mapper: labels in, velocity commands out."""

import math
import signal
import time
import uuid
from typing import Any

from rclpy.node import Node
from std_msgs.msg import String
from std_srvs.srv import SetBool

from gesture_hri.control.label_check import ModelLabels
from gesture_hri.control.pose import HandPose
from gesture_hri.control.reasons import describe_commands, get_config_warnings
from gesture_hri.control.smoother import PUBLISH_PERIOD_S
from gesture_hri.control.state import ReasonCode
from gesture_hri.control.teleop import TeleopController
from gesture_hri.nodes.support import topics
from gesture_hri.nodes.support.disabled_flag import DisabledFlag
from gesture_hri.nodes.support.joy_publisher import JoyPublisher
from gesture_hri.nodes.support.mapper_parameters import MapperParameterServer
from gesture_hri.nodes.support.mapper_status import StatusPublisher
from gesture_hri.nodes.support.messages import MappingInfo, ModelInfo, RecognitionMessage
from gesture_hri.nodes.support.runner import create_steady_timer, run_node
from gesture_hri.nodes.support.trigger_clients import TriggerClients
from gesture_hri.nodes.support.twist_publisher import TwistPublisher
from gesture_hri.parameters.mapper import ZERO_VELOCITY, Action, MapperParameters
from gesture_hri.results import GestureEvent, OperatorStatus
from gesture_hri.startup.config import MAPPER

# During start-up the graph is polled at the command rate, for a robot that may still be moving.
GRAPH_POLL_PERIOD_S = 0.25
IDLE_TIMER_PERIOD_S = 1.0
TIMER_TOLERANCE_S = 0.002
_DEFAULT_HOLD_REASON = "a program holds gesture/hold"


class Mapper(Node):
    """Wires a `TeleopController` to ROS. Every callback passes its input on, then publishes."""

    def __init__(self) -> None:
        super().__init__(MAPPER, allow_undeclared_parameters=True)
        self._server = MapperParameterServer(self, self._on_parameters)
        parameters = self._server.parameters
        self._output = TwistPublisher(
            self, parameters.cmd_vel_topic, parameters.stamped, parameters.frame_id
        )
        self._controller = TeleopController(parameters)
        self._disabled_flag = DisabledFlag(parameters.disabled_file)
        self._controller.set_enabled(not self._disabled_flag.is_set, time.monotonic())
        self._joy, self._triggers = JoyPublisher(self), TriggerClients(self)
        self._status = StatusPublisher(self, self._controller, self._output)
        self._mapping_publisher = topics.MAPPING.create_publisher(self)
        self._heartbeat_publisher = topics.HEARTBEAT.create_publisher(self)
        self._instance_id = uuid.uuid4().hex

        self._control_timer = create_steady_timer(self, PUBLISH_PERIOD_S, self._publish_outputs)
        self._graph_timer = create_steady_timer(self, PUBLISH_PERIOD_S, self._poll_graph)
        # A deep queue, so that load drops no palm and no `none` between two hands.
        on_label: Any = self._on_label  # rclpy's annotations omit callbacks with message info.
        self.create_subscription(String, topics.GESTURE, on_label, 10)
        self.create_subscription(String, topics.HOLD, self._on_hold, topics.LATCHED_QOS)
        topics.MODEL.subscribe(self, self._on_model)
        topics.OPERATOR_STATUS.subscribe(self, self._on_operator_status)
        topics.HEARTBEAT.subscribe(self, self._on_heartbeat)
        self._recognitions = topics.OptionalSubscription(
            self, topics.RECOGNITION, self._on_recognition
        )
        self._events = topics.OptionalSubscription(self, topics.EVENTS, self._on_event)
        self.create_service(SetBool, topics.ENABLE, self._on_enable)
        self._on_parameters(parameters)

    def close(self) -> None:
        self._output.publish(ZERO_VELOCITY)
        try:
            self._controller.machine.disengage("the mapper is ending")
            self._publish_outputs()
        finally:
            for _ in range(2):
                time.sleep(PUBLISH_PERIOD_S)
                self._output.publish(ZERO_VELOCITY)
            self._output.flush(0.5)
            self._output.close()

    def _publish_outputs(self, service: str | None = None) -> None:
        controller, now = self._controller, time.monotonic()
        if (command := controller.compute_command(now)) is not None:
            self._output.publish(command)
        self._joy.publish_if_changed(controller.machine.held_label, controller.machine.stick)
        self._status.publish_status(now)
        self._schedule_timer(controller.deadline)
        if service:
            self._triggers.call_service(service)

    def _schedule_timer(self, deadline: float) -> None:
        # Resetting a timer costs a wake-up of its own, so it keeps its period where that suffices.
        timer, delay_ns = self._control_timer, (deadline - time.monotonic()) * 1e9
        if delay_ns < timer.time_until_next_call() - TIMER_TOLERANCE_S * 1e9:
            timer.timer_period_ns = max(int(delay_ns), 100_000)
            timer.reset()
        is_publishing = not math.isinf(self._controller.command_deadline)
        timer.timer_period_ns = int(
            (PUBLISH_PERIOD_S if is_publishing else IDLE_TIMER_PERIOD_S) * 1e9
        )

    def _on_label(self, message: String, info: dict[str, Any]) -> None:
        number = info["publication_sequence_number"]
        self._publish_outputs(
            self._controller.process_label(message.data, time.monotonic(), number)
        )

    def _on_operator_status(self, status: OperatorStatus) -> None:
        self._controller.process_operator_status(status)
        self._publish_outputs()

    def _on_recognition(self, recognition: RecognitionMessage) -> None:
        machine, now = self._controller.machine, time.monotonic()
        pose = HandPose(*recognition.pose) if recognition.pose else None
        machine.process_hand_pose(recognition.label, pose, now)
        machine.process_position(recognition.position, now)
        self._joy.stamp = recognition.stamp
        self._joy.publish(machine.held_label, machine.stick)
        self._publish_outputs()

    def _on_event(self, event: GestureEvent) -> None:
        self._publish_outputs(self._controller.process_event(event, time.monotonic()))

    def _on_heartbeat(self, instance_id: str) -> None:
        if instance_id != self._instance_id:
            self._controller.process_peer_heartbeat(time.monotonic())
            self._publish_outputs()

    def _on_enable(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        self._controller.set_enabled(request.data, time.monotonic())
        self._publish_outputs()
        response.success, response.message = True, str(self._controller.state)
        is_driving = self._controller.machine.is_engaged
        if not is_driving and (error := self._disabled_flag.store(not request.data)):
            response.message += f", but a restart would forget it: {error}"
            self.get_logger().error(response.message)
        return response

    def _on_hold(self, message: String) -> None:
        self._controller.set_interlock(ReasonCode.HOLD, message.data or _DEFAULT_HOLD_REASON)
        self._publish_outputs()

    def _on_model(self, model: ModelInfo) -> None:
        controller = self._controller
        controller.set_model(ModelLabels(model.labels, model.arm_labels, model.movement_labels))
        trial_reason = "the console is trying an unsaved model" if model.is_trial else ""
        controller.set_interlock(ReasonCode.MODEL_NOT_READY, trial_reason)
        self._server.set_profile_commands(model.commands)
        self._joy.button_labels = model.button_labels or model.labels
        self._announce_parameters()

    def _on_parameters(self, parameters: MapperParameters) -> None:
        self._controller.configure(parameters)
        commands = parameters.gestures.values()
        self._triggers.create_clients(command.service for command in commands if command.service)
        self._announce_parameters()

    def _announce_parameters(self) -> None:
        parameters = self._server.parameters
        self._status.set_warnings(get_config_warnings(parameters, self._controller.model))
        commands = describe_commands(parameters)
        steering_labels = [parameters.steering_label] if parameters.steering else []
        mapping = MappingInfo(
            parameters.engage_label,
            parameters.stop_label,
            parameters.engage_time,
            commands,
            fixed_labels=sorted({*self._server.explicit_labels, *steering_labels}),
            motion_labels=list(filter(parameters.is_motion_label, commands)),
        )
        self._mapping_publisher.publish(mapping)
        self._publish_outputs()

    def _poll_graph(self) -> None:
        """Follow the ROS graph, for which rclpy has no callbacks."""
        controller, now = self._controller, time.monotonic()
        if self._output.poll_subscribers():
            controller.request_stop(now)
        if not self._output.is_starting:
            self._graph_timer.timer_period_ns = int(GRAPH_POLL_PERIOD_S * 1e9)
        if self._heartbeat_publisher.subscriber_count > 1:
            self._heartbeat_publisher.publish(self._instance_id)
        sources = self.get_publishers_info_by_topic(topics.GESTURE)
        controller.update_label_publishers({bytes(each.endpoint_gid) for each in sources}, now)

        if not self.count_publishers(topics.OPERATOR_STATUS.name):
            controller.process_operator_status(OperatorStatus())
        hold_reason = controller.interlocks.get(ReasonCode.HOLD, _DEFAULT_HOLD_REASON)
        is_held = self.count_publishers(topics.HOLD) > 0
        controller.set_interlock(ReasonCode.HOLD, hold_reason if is_held else "")
        if controller.model is None:  # The model brings the profile's commands.
            is_expected = self.count_publishers(topics.MODEL.name) > 0
            reason = "waiting for the recognizer's model" if is_expected else ""
            controller.set_interlock(ReasonCode.MODEL_NOT_READY, reason)

        parameters = self._server.parameters
        commands = parameters.gestures.values()
        can_follow = any(command.action == Action.FOLLOW for command in commands)
        self._recognitions.set_active(
            parameters.steering or can_follow or self._joy.has_subscribers
        )
        self._events.set_active(any(command.action or command.service for command in commands))
        self._publish_outputs()


def main() -> int:
    # Ctrl-Z would leave the robot at its last velocity with nobody to stop it.
    signal.signal(signal.SIGTSTP, signal.SIG_IGN)
    return run_node(Mapper, is_stage=True)
