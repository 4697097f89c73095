"""The launch arguments and command-line flags, derived from the parameter schemas."""

import argparse
import difflib
import re
from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from gesture_hri.errors import GestureError
from gesture_hri.parameters.spec import ParameterSpec, find_near_miss, make_unknown_name_error
from gesture_hri.startup.config import (
    CONFIG_DIRECTORY,
    MAPPER,
    NODE_SPECS,
    NODES,
    PREPROCESSOR,
    RECOGNIZER,
    find_declaring_nodes,
)

ROBOT_FILES = {path.stem: path for path in sorted(CONFIG_DIRECTORY.glob("robots/*.yaml"))}
NODE_GROUPS = {
    "all": (MAPPER, PREPROCESSOR, RECOGNIZER),
    "vision": (PREPROCESSOR, RECOGNIZER),
    "mapper": (MAPPER,),
}
_PARAMETER_SPECS = {
    name: spec for specs in reversed(NODE_SPECS.values()) for name, spec in specs.items()
}
ARGUMENTS = {name: spec for name, spec in _PARAMETER_SPECS.items() if spec.is_argument} | {
    "robot": ParameterSpec("", f"a bundled config: {', '.join(ROBOT_FILES)}"),
    "params_file": ParameterSpec("", "a ROS parameter file that overrides the defaults"),
    "console": ParameterSpec(False, "true serves the browser console"),
    "nodes": ParameterSpec("all", "which nodes run on this machine", choices=tuple(NODE_GROUPS)),
    "namespace": ParameterSpec("", "namespace of the nodes and their topics"),
    "use_sim_time": ParameterSpec(False, "true stamps commands with the time on /clock"),
}


def add_parameter_flags(
    parser: argparse._ActionsContainer, *names: str, has_boolean_values: bool = False
) -> None:
    """Add a validated flag, such as --max-linear, for each node parameter or launch argument.

    A flag that is not given is None, so that it overrides no parameter file.

    Args:
        parser: A parser or an argument group.
        has_boolean_values: Whether booleans are `--mirror [true|false]`, which would consume a
            positional argument, instead of `--mirror` and `--no-mirror`.
    """
    for name in names:
        spec = ARGUMENTS.get(name) or _PARAMETER_SPECS[name]
        options: dict[str, Any] = {
            "type": partial(_parse_flag, name, spec),
            "metavar": "|".join(map(str, spec.choices)) or None,
        }
        if isinstance(spec.default, bool) and has_boolean_values:
            options |= {"nargs": "?", "const": True, "metavar": "true|false"}
        elif isinstance(spec.default, bool):
            options = {"action": argparse.BooleanOptionalAction}
        elif isinstance(spec.default, tuple):
            item_spec = ParameterSpec(0.0, "", spec.low, spec.high)
            options = {"type": partial(_parse_flag, name, item_spec), "nargs": len(spec.default)}
        default = f" (default: {spec.default})" if spec.default else ""
        help_text = (spec.description + default).replace("%", "%%")
        parser.add_argument("--" + name.replace("_", "-"), help=help_text, **options)


def _parse_flag(name: str, spec: ParameterSpec, text: str) -> Any:
    try:
        return spec.parse_text(name, text)
    except GestureError as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def parse_arguments(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return the validated arguments, given as values or as text, without the empty ones."""
    for name in arguments.keys() - ARGUMENTS.keys():
        raise make_unknown_name_error("argument", name, ARGUMENTS)
    return {
        name: ARGUMENTS[name].parse_text(name, str(value))
        for name, value in arguments.items()
        if value not in ("", None)
    }


def reject_misspelled_argument(name: str, *, is_standalone: bool) -> None:
    """Raise GestureError if `name` is not in ARGUMENTS but is evidently meant for our nodes.

    Args:
        is_standalone: Whether no other launch file can be its recipient, so that a loose
            resemblance suffices.
    """
    if name in ARGUMENTS:
        return
    valid_names = [*ARGUMENTS, *_PARAMETER_SPECS]
    valid_name = name if find_declaring_nodes(name) else find_near_miss(name, valid_names)
    if valid_name is None and is_standalone:
        valid_name = next(iter(difflib.get_close_matches(name.lower(), valid_names, 1)), None)
        if valid_name is None and re.search("max|speed|velocity", name.lower()):
            valid_name = "max_linear"
    if valid_name in ARGUMENTS:
        raise GestureError(f"unknown argument {name!r}; did you mean {valid_name!r}?")
    if valid_name:
        node = find_declaring_nodes(valid_name)[0]
        raise GestureError(
            f"{name} is not a launch argument; set {valid_name} under {node} in params_file"
        )


def select_inherited_arguments(
    configurations: Mapping[str, Any], forwarded_names: Collection[str]
) -> dict[str, str]:
    """Return those launch configurations of a parent launch file that apply to our nodes.

    Launch configurations are global, and robots' own launch files use names such as `model`,
    `camera` and `params_file`. A parent's own value applies only where ignoring it is unsafe.

    Args:
        forwarded_names: The names that were passed to the parent and that no other launch file
            declares, so that they can only be ours.

    Raises:
        GestureError: A forwarded name is evidently meant as a setting of the mapper.
    """
    control_names = [name for name, spec in NODE_SPECS[MAPPER].items() if spec.is_dynamic]
    for name in forwarded_names:
        if find_near_miss(name, control_names):
            reject_misspelled_argument(name, is_standalone=False)
    inherited = {}
    for name in configurations.keys() & ARGUMENTS.keys():
        text = str(configurations[name])
        if (
            name in forwarded_names
            or name == "use_sim_time"
            # The global /cmd_vel may be another robot's.
            or (name == "namespace" and not configurations.get("ros_namespace"))
            or (name == "params_file" and _mentions_nodes(Path(text)))
            or (name in ("max_linear", "max_angular") and _is_below_default(name, text))
        ):
            inherited[name] = text
    return inherited


def _mentions_nodes(path: Path) -> bool:
    content = path.read_bytes() if path.is_file() else b""
    return any(node.encode() in content for node in NODES)


def _is_below_default(name: str, text: str) -> bool:
    try:
        return bool(float(text) < ARGUMENTS[name].default)
    except ValueError:
        return False
