"""The mapper's state and table of gestures, in words."""

from gesture_hri.control.label_check import ModelLabels
from gesture_hri.control.state import Reason, ReasonCode, State
from gesture_hri.control.state_machine import ControlStateMachine
from gesture_hri.control.teleop import MAX_LABEL_INTERVAL_S, TeleopController
from gesture_hri.faults import Fault
from gesture_hri.labels import ARM_LABELS, NONE, UNKNOWN
from gesture_hri.parameters.mapper import STOP_COMMAND, Action, Command, MapperParameters

_ACTION_DESCRIPTIONS: dict[str, str] = {
    Action.RELEASE: "release control",
    Action.NEXT_GEAR: "change gear",
    Action.FOLLOW: "follow",
}
_AXIS_DESCRIPTIONS = (
    ("forward", "backward", "m/s"),
    ("slide left", "slide right", "m/s"),
    ("turn left", "turn right", "rad/s"),
)


def get_stop_reason(
    controller: TeleopController, timestamp: float, camera_fault: Fault | None = None
) -> Reason | None:
    """Return why `controller` requests no motion, or None if it does."""
    if controller.state == State.DRIVING:
        return None
    if controller.interlocks:
        return controller.interlock
    if not controller.is_enabled:
        return Reason(ReasonCode.DISABLED, "disabled, until gesture/enable is called with true")
    if camera_fault:
        return Reason(ReasonCode.CAMERA_FAULT, camera_fault.message)
    machine, rate = controller.machine, controller.label_rate
    label_age = timestamp - machine.last_label_time
    min_rate = 2 / machine.parameters.label_timeout  # The timeout should outlast one lost frame.
    if rate and rate < 0.9 * min_rate and label_age < min(MAX_LABEL_INTERVAL_S, 2 / rate + 0.5):
        message = (
            f"the camera is too slow: {rate:.2g} fps, where driving needs about {min_rate:.0f}"
        )
        return Reason(ReasonCode.LOW_FRAME_RATE, message)
    if label_age >= machine.parameters.label_timeout:
        message = (
            "no labels on gesture: no camera, or the preprocessor or recognizer is not running"
        )
        return Reason(ReasonCode.NO_LABELS, message)
    return Reason(*_explain_label(machine))


def _explain_label(machine: ControlStateMachine) -> tuple[ReasonCode, str]:
    parameters, label = machine.parameters, machine.label
    if not machine.is_engaged:
        advice = f"hold {parameters.engage_label} for {parameters.engage_time:g} s"
        if label == NONE:
            return ReasonCode.NO_HAND, f"no hand in view; {advice}"
        return ReasonCode.NOT_ENGAGED, f"not engaged; {advice}"
    if machine.is_following:
        return ReasonCode.ZERO_SPEED, "following; the operator is within follow_distance"
    if label == NONE:
        return ReasonCode.NO_OPERATOR, "no hand from the operator in view"
    if label == UNKNOWN:
        return ReasonCode.UNKNOWN_GESTURE, "the hand shows no known gesture"
    if not parameters.is_motion_label(label):
        description = _describe_command(parameters.get_command(label), parameters)
        return ReasonCode.NO_MOTION_COMMAND, f"{label} means {description}"
    if label != machine.held_label:
        return ReasonCode.NOT_STABLE, f"{label} is not yet held steadily"
    if not parameters.is_steering_label(label):
        return ReasonCode.ZERO_SPEED, f"the speed limits leave {label} no speed"
    if machine.stick is None:
        return ReasonCode.NO_LANDMARKS, "steering needs the hand's landmarks, and receives none"
    return ReasonCode.ZERO_SPEED, "the steering hand is at neutral"


def describe_commands(parameters: MapperParameters) -> dict[str, str]:
    """Return what each label does, for the labels that do more than stop."""
    descriptions = {
        label: _describe_command(command, parameters)
        for label, command in parameters.gestures.items()
        if command != STOP_COMMAND
    }
    return descriptions | ({parameters.steering_label: "steer"} if parameters.steering else {})


def _describe_command(command: Command, parameters: MapperParameters) -> str:
    if command.service:
        return f"call {command.service}"
    if command.action:
        return _ACTION_DESCRIPTIONS[command.action]
    velocity = parameters.clamp_velocity(command.velocity)
    parts = [
        f"{positive if speed > 0 else negative} {abs(speed):.3g} {unit}"
        for speed, (positive, negative, unit) in zip(velocity, _AXIS_DESCRIPTIONS, strict=True)
        if speed
    ]
    return ", ".join(parts) or "stop"


def get_config_warnings(parameters: MapperParameters, model: ModelLabels | None) -> list[str]:
    """Return the harmless inconsistencies in the table of gestures."""
    warnings = [
        f"gestures.{label} is past a speed limit, and becomes: "
        + _describe_command(command, parameters)
        for label, command in parameters.gestures.items()
        if parameters.clamp_velocity(command.velocity) != command.velocity
        and label not in ARM_LABELS  # Their defaults repeat the thumbs', and so would the warning.
    ]
    if model:
        known_labels = {*model.all_labels, *ARM_LABELS}
        if missing := [each for each in describe_commands(parameters) if each not in known_labels]:
            warnings.append(f"the config maps gestures that the model lacks: {', '.join(missing)}")
    return warnings
