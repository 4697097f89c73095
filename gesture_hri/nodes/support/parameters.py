"""Declaring and validating a node's ROS parameters from their specs."""

import math
import sys
from collections.abc import Callable, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.exceptions import NameValidationException
from rclpy.expand_topic_name import expand_topic_name
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.validate_full_topic_name import validate_full_topic_name

from gesture_hri.errors import GestureError
from gesture_hri.parameters.spec import (
    ParameterSpec,
    find_near_miss,
    get_specs,
    make_unknown_name_error,
)
from gesture_hri.startup import config


def get_parameter_overrides(node: Node) -> dict[str, Any]:
    """Return the values from the command line and parameter files, declared or not."""
    # rclpy's only public way to see these is to declare them all, without descriptions.
    return {name: override.value for name, override in node._parameter_overrides.items()}


def declare_parameter(
    node: Node,
    name: str,
    spec: ParameterSpec,
    *,
    values: Mapping[str, Any] | None = None,
) -> Any:
    """Declare a parameter and return its validated value, from `values` or else the overrides."""
    value = spec.validate(name, (values or get_parameter_overrides(node)).get(name, spec.default))
    node.declare_parameter(name, value, make_descriptor(spec), ignore_override=True)
    return value


def declare_parameters[T](node: Node, schema: type[T]) -> T:
    """Declare every field of a parameter dataclass, and return the validated values."""
    specs = get_specs(schema)
    return schema(**{name: declare_parameter(node, name, spec) for name, spec in specs.items()})


def make_descriptor(spec: ParameterSpec) -> ParameterDescriptor:
    """Return the descriptor. Typing is dynamic because `spec.validate` also accepts 1 for 1.0."""
    descriptor = ParameterDescriptor(
        description=spec.description,
        additional_constraints=spec.constraint,
        read_only=not spec.is_dynamic,
        dynamic_typing=True,
    )
    if math.isfinite(spec.high - spec.low):
        if isinstance(spec.default, float):
            float_range = FloatingPointRange(from_value=float(spec.low), to_value=float(spec.high))
            descriptor.floating_point_range = [float_range]
        elif isinstance(spec.default, int):
            integer_range = IntegerRange(from_value=int(spec.low), to_value=int(spec.high), step=1)
            descriptor.integer_range = [integer_range]
    return descriptor


def add_change_callback(node: Node, apply: Callable[[dict[str, Any]], None]) -> None:
    """Call `apply` with each set of new values; a GestureError from it rejects the set."""

    def callback(parameters: list[Parameter]) -> SetParametersResult:
        changes = {each.name: each.value for each in parameters if each.name != "use_sim_time"}
        try:
            if changes:
                apply(changes)
        except (GestureError, OSError) as error:
            node.get_logger().error(f"Rejected: {error}")
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(callback)


def validate_ros_name(node: Node, parameter: str, name: str) -> str:
    """Return `name`, the topic or service name in `parameter`, or raise GestureError."""
    try:
        full_name = expand_topic_name(name, node.get_name(), node.get_namespace())
        validate_full_topic_name(full_name)
    except (ValueError, NameValidationException) as error:
        raise GestureError(
            f"{parameter} must be a ROS name of letters, digits, _ and /, not {name!r}"
        ) from error
    return name


def reject_unknown_parameters(node: Node) -> None:
    """Raise GestureError for a misspelled section or parameter name, which ROS would ignore."""
    shared_names: set[str] = set()
    for flag, argument in pairwise(sys.argv):
        if flag == "--params-file":
            path = Path(argument)
            nodes = {node.get_name()} & set(config.NODES)
            config.read_config(path, node.get_namespace(), nodes, is_required=False)
            entries = config.read_entries(path)
            shared_names |= {name for key, name, _ in entries if config.is_shared_section(key)}
    valid_names = node.get_parameters_by_prefix("")
    for name in get_parameter_overrides(node):
        is_foreign = name in shared_names and not find_near_miss(name, valid_names)
        if not (name in valid_names or is_foreign or config.find_declaring_nodes(name)):
            raise make_unknown_name_error("parameter", name, valid_names)
