"""`MapperParameters` as ROS parameters that may change while the mapper runs."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node

from gesture_hri.nodes.support.parameters import (
    add_change_callback,
    declare_parameter,
    get_parameter_overrides,
    make_descriptor,
    validate_ros_name,
)
from gesture_hri.parameters.mapper import MAPPER_SPECS, MapperParameters, get_parameter_spec
from gesture_hri.parameters.spec import make_unknown_name_error
from gesture_hri.profile.commands import Commands, merge_profile_commands
from gesture_hri.startup.config import (
    MAPPER,
    get_default_parameters,
    get_gesture_label,
    merge_parameters,
)


class MapperParameterServer:
    """Merges the ROS parameters with the profile's commands; `on_change` gets each new result.

    The node must allow undeclared parameters, because a newly taught gesture brings new ones.

    Attributes:
        parameters: The merged result.
        explicit_labels: The gestures that the user configured, which a profile cannot change.
    """

    def __init__(self, node: Node, on_change: Callable[[MapperParameters], None]) -> None:
        self._node, self._on_change = node, on_change
        overrides = get_parameter_overrides(node)
        initial = merge_parameters(get_default_parameters()[MAPPER], overrides)
        self._values = {
            name: declare_parameter(node, name, spec, values=initial)
            for name in dict.fromkeys((*MAPPER_SPECS, *initial))
            if (spec := get_parameter_spec(name))
        }
        self._commands: Commands = {}
        default_labels = self._values["default_gestures"].split(",")
        self.explicit_labels = _get_labels(overrides).difference(default_labels)
        self.parameters = self._parse_values(self._values, self.explicit_labels)
        add_change_callback(node, self._apply_changes)

    def set_profile_commands(self, commands: Commands) -> None:
        self._commands = commands
        self._set_parameters(self._parse_values(self._values, self.explicit_labels))

    def _apply_changes(self, changes: dict[str, Any]) -> None:
        descriptors = {}
        for name in changes.keys() - self._values.keys():
            if (spec := get_parameter_spec(name)) is None:
                raise make_unknown_name_error("parameter", name, self._values)
            descriptors[name] = make_descriptor(spec)
        values, labels = self._values | changes, self.explicit_labels | _get_labels(changes)
        parameters = self._parse_values(values, labels)
        self._values, self.explicit_labels = values, labels
        self._set_parameters(parameters)
        for name, descriptor in descriptors.items():
            if self._node.executor:  # Deferred: the parameter exists only once it is accepted.
                self._node.executor.create_task(self._node.set_descriptor, name, descriptor)

    def _set_parameters(self, parameters: MapperParameters) -> None:
        if parameters != self.parameters:
            self.parameters = parameters
            self._on_change(parameters)

    def _parse_values(self, values: dict[str, Any], explicit_labels: set[str]) -> MapperParameters:
        merged = merge_profile_commands(values, self._commands, explicit_labels)
        parameters = MapperParameters.from_parameters(merged)
        validate_ros_name(self._node, "cmd_vel_topic", parameters.cmd_vel_topic)
        for label, command in parameters.gestures.items():
            if command.service:
                validate_ros_name(self._node, f"gestures.{label}.service", command.service)
        return parameters


def _get_labels(values: dict[str, Any]) -> set[str]:
    return {label for name in values if (label := get_gesture_label(name))}
