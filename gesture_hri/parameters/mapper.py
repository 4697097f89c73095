"""The parameters of gesture_mapper, with its table of gestures."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto
from functools import partial
from typing import Any, NamedTuple, Self

from gesture_hri.errors import GestureError
from gesture_hri.labels import ARMS_UP, PALM, RESERVED
from gesture_hri.parameters.spec import (
    ParameterSpec,
    define_parameter,
    get_specs,
    make_unknown_name_error,
)


class Action(StrEnum):
    """What a gesture can do instead of setting a velocity."""

    STOP = auto()
    RELEASE = auto()
    NEXT_GEAR = auto()
    FOLLOW = auto()


_make_spec = partial(ParameterSpec, is_dynamic=True)


def _define(*arguments: Any, **options: Any) -> Any:
    return define_parameter(*arguments, is_dynamic=True, **options)


# The keys below gestures.<label>.
GESTURE_SPECS = {
    "linear.x": _make_spec(0.0, "forward speed in m/s", -10, 10),
    "linear.y": _make_spec(0.0, "leftward speed in m/s, for a holonomic base", -10, 10),
    "angular.z": _make_spec(0.0, "leftward turn in rad/s", -20, 20),
    "action": _make_spec("", "what to do instead of moving", choices=("", *map(str, Action))),
    "service": _make_spec("", "a std_srvs/Trigger service to call instead of moving"),
}
DEFAULT_GESTURES = {
    "gestures.thumb_up.linear.x": 0.15,
    "gestures.thumb_down.linear.x": -0.10,
    "gestures.thumb_left.angular.z": 0.6,
    "gestures.thumb_right.angular.z": -0.6,
    "gestures.arm_up.linear.x": 0.15,
    "gestures.arm_left.angular.z": 0.6,
    "gestures.arm_right.angular.z": -0.6,
}


class Velocity(NamedTuple):
    """In m/s and rad/s, in the robot's base frame."""

    linear_x: float = 0.0
    linear_y: float = 0.0
    angular_z: float = 0.0


ZERO_VELOCITY = Velocity()


@dataclass(frozen=True)
class Command:
    """What one gesture does: a velocity, an `Action` or a service call."""

    velocity: Velocity = ZERO_VELOCITY
    action: str = ""
    service: str = ""


STOP_COMMAND = Command()


class _StopLabels:
    """`arms_up` always stops, and takes control wherever `palm` does."""

    engage_label: str
    stop_label: str

    def is_stop_label(self, label: str) -> bool:
        return label in (self.engage_label, self.stop_label, ARMS_UP)

    def is_engage_label(self, label: str) -> bool:
        return label == self.engage_label or (label, self.engage_label) == (ARMS_UP, PALM)


@dataclass(frozen=True)
class MapperParameters(_StopLabels):
    """`gestures` has an entry for each configured label; any other label stops the robot."""

    gestures: Mapping[str, Command] = field(default_factory=dict)
    cmd_vel_topic: str = define_parameter(
        "cmd_vel", "topic of the velocity commands", is_argument=True
    )
    stamped: str = define_parameter(
        "auto", "whether to send TwistStamped", choices=("auto", "true", "false"), is_argument=True
    )
    frame_id: str = define_parameter("base_link", "the frame in the header of a TwistStamped")
    disabled_file: str = define_parameter(
        "", "a file that exists while driving is disabled, to outlive a restart"
    )
    default_gestures: str = define_parameter(
        "", "labels, with commas, whose entries a profile may replace; set by the launchers"
    )
    engage_label: str = _define("palm", "the gesture that takes control; it also stops at once")
    stop_label: str = _define("palm", "the gesture that stops at once, whoever shows it")
    engage_time: float = _define(0.5, "seconds to hold the engage gesture", 0.2, 5)
    hold_time: float = _define(0.15, "seconds to hold a motion gesture", 0.05, 2)
    action_time: float = _define(0.5, "seconds to hold a gesture that has an action", 0.15, 4)
    label_timeout: float = _define(0.24, "seconds without a label that stop the robot", 0.1, 0.5)
    no_hand_timeout: float = _define(2.0, "seconds without the hand that end control", 0.2, 30)
    idle_timeout: float = _define(5.0, "seconds without a command that end control", 1, 120)
    max_linear: float = _define(0.22, "speed limit in m/s", 0, 5, is_argument=True)
    max_angular: float = _define(1.0, "turn limit in rad/s", 0, 10, is_argument=True)
    linear_acceleration: float = _define(0.5, "acceleration limit in m/s²", 0.01, 20)
    angular_acceleration: float = _define(2.0, "turn acceleration limit in rad/s²", 0.01, 50)
    gears: Sequence[float] = _define((1.0, 0.5), "speed factors that next_gear cycles", 0.05, 10)
    steering: bool = _define(False, "whether the steering gesture is a joystick", is_argument=True)
    steering_label: str = _define("point", "the gesture that steers")
    steering_forward: float = _define(0.22, "speed in m/s with the hand fully raised", 0, 5)
    steering_backward: float = _define(0.1, "speed in m/s with the hand fully lowered", 0, 5)
    steering_turn: float = _define(1.0, "turn in rad/s with the finger fully tilted", 0, 10)
    camera_fixed: bool = _define(False, "true tells steering that the camera is not on the robot")
    follow_distance: float = _define(1.5, "meters that the action follow keeps", 1.3, 10)

    def get_command(self, label: str) -> Command:
        return self.gestures.get(label, STOP_COMMAND)

    def is_steering_label(self, label: str) -> bool:
        return self.steering and label == self.steering_label

    def is_motion_label(self, label: str) -> bool:
        return self.is_steering_label(label) or self.get_command(label).velocity != ZERO_VELOCITY

    def clamp_velocity(self, velocity: Velocity) -> Velocity:
        """Return `velocity` within the speed limits, in the same direction of travel."""
        x, y, angular_z = velocity
        if (speed := math.hypot(x, y)) > self.max_linear:
            x, y = x / speed * self.max_linear, y / speed * self.max_linear
        return Velocity(x, y, min(max(angular_z, -self.max_angular), self.max_angular))

    @classmethod
    def from_parameters(cls, parameters: Mapping[str, Any]) -> Self:
        """Parse dotted names such as gestures.thumb_up.linear.x, ignoring other nodes' names.

        Raises:
            GestureError: A value is invalid, or a label has two roles.
        """
        values = validate_parameters(parameters)
        scalars = {name: values[name] for name in MAPPER_SPECS if name in values}
        parsed = cls(_parse_gestures(values), **scalars)
        parsed._validate_roles()
        return parsed

    def _validate_roles(self) -> None:
        for role in ("engage_label", "stop_label", *(["steering_label"] if self.steering else [])):
            label = getattr(self, role)
            if label in ("", *RESERVED):
                raise GestureError(f"{role} must name a gesture, not {label!r}")
            if self.get_command(label) != STOP_COMMAND:
                raise GestureError(f"gestures.{label} cannot be mapped: it is the {role}")
        if self.steering and self.is_stop_label(self.steering_label):
            raise GestureError(f"steering_label cannot be {self.steering_label!r}, which stops")
        for label in (*RESERVED, ARMS_UP):
            if self.get_command(label) != STOP_COMMAND:
                raise GestureError(f"gestures.{label} cannot be mapped: it always stops the robot")
        if self.camera_fixed and any(
            each.action == Action.FOLLOW for each in self.gestures.values()
        ):
            raise GestureError(
                "the action follow needs a camera on the robot; camera_fixed is true"
            )


@dataclass(frozen=True)
class LabelRoles(_StopLabels):
    """The part of the mapper's parameters that operator selection depends on.

    Attributes:
        commands: The labels that do more than stop.
    """

    engage_label: str = MapperParameters.engage_label
    stop_label: str = MapperParameters.stop_label
    engage_time: float = MapperParameters.engage_time
    commands: Collection[str] = tuple(name.split(".")[1] for name in DEFAULT_GESTURES)


MAPPER_SPECS = get_specs(MapperParameters)


def get_parameter_spec(name: str) -> ParameterSpec | None:
    """Return the spec of a mapper parameter, or None if the mapper has none of that name."""
    if not name.startswith("gestures."):
        return MAPPER_SPECS.get(name)
    label, _, key = name.removeprefix("gestures.").partition(".")
    if key not in GESTURE_SPECS:
        error = make_unknown_name_error("key", key, GESTURE_SPECS)
        raise GestureError(f"gestures.{label}: {error}")
    return GESTURE_SPECS[key]


def validate_parameters(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Return the mapper's own parameters, each validated and converted to its type."""
    return {
        name: spec.validate(name, value)
        for name, value in parameters.items()
        if (spec := get_parameter_spec(name))
    }


def _parse_gestures(values: Mapping[str, Any]) -> dict[str, Command]:
    table = {}
    for label in dict.fromkeys(name.split(".")[1] for name in values if name not in MAPPER_SPECS):
        x, y, angular_z, action, service = (
            values.get(f"gestures.{label}.{key}", spec.default)
            for key, spec in GESTURE_SPECS.items()
        )
        parts = {"velocity": any((x, y, angular_z)), "action": action, "service": service}
        if len(keys := [key for key, value in parts.items() if value]) > 1:
            raise GestureError(
                f"gestures.{label} must set only one of velocity, action and service; "
                f"got {' and '.join(keys)}"
            )
        command = Command(Velocity(x, y, angular_z), action, service)
        table[label] = STOP_COMMAND if action == Action.STOP else command
    return table
