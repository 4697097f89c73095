"""Which nodes to start and with which parameters; shared by the launch file and the commands."""

import os
import re
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from gesture_hri.errors import GestureError
from gesture_hri.parameters.mapper import MapperParameters, validate_parameters
from gesture_hri.parameters.spec import make_unknown_name_error
from gesture_hri.startup import config
from gesture_hri.startup.arguments import ARGUMENTS, NODE_GROUPS, ROBOT_FILES, parse_arguments
from gesture_hri.startup.config import CONSOLE, MAPPER, RECOGNIZER, Config

_DIRECTORY_PREFIX = "gesture_hri_"
_TEMPORARY_FLAG_PATTERN = re.compile(rf".*/{_DIRECTORY_PREFIX}\w{{8}}/disabled")


@dataclass(frozen=True)
class LaunchPlan:
    """The nodes to start, each with all of its parameters. `namespace` has no outer slashes."""

    namespace: str
    parameters: Config


class TemporaryParameterFiles:
    """A plan's parameter files, and the flag file that keeps a restarted mapper disabled."""

    def __init__(self, plan: LaunchPlan) -> None:
        self._directory = tempfile.TemporaryDirectory(prefix=_DIRECTORY_PREFIX)
        directory = Path(self._directory.name)
        self.files = {node: directory / f"{node}.yaml" for node in plan.parameters}
        for node, parameters in plan.parameters.items():
            flag_path = parameters.get("disabled_file")
            # The output of `ros2 param dump` holds the flag file of an earlier run.
            if node == MAPPER and (not flag_path or _TEMPORARY_FLAG_PATTERN.fullmatch(flag_path)):
                parameters = {**parameters, "disabled_file": str(directory / "disabled")}
            tree = {"/**": {"ros__parameters": parameters}}
            text = yaml.dump(tree, Dumper=_QuotingDumper, allow_unicode=True)
            self.files[node].write_text(text, encoding="utf-8")

    def close(self) -> None:
        self._directory.cleanup()


class _QuotingDumper(yaml.SafeDumper):
    """Quotes every string, which rcl would otherwise parse as a number or boolean if it can."""


_QuotingDumper.add_representer(
    str, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, style='"')
)


def make_plan(
    arguments: Mapping[str, Any],
    extra: Config | None = None,
    *,
    parent_namespace: str = "",
    parent_parameters: Iterable[str | tuple[str, Any]] = (),
) -> LaunchPlan:
    """Merge the defaults, `robot`, the parent's parameters, `params_file`, `extra` and arguments.

    Args:
        arguments: Launch arguments, as values or as text. An empty one overrides nothing.
        parent_namespace: The namespace that a parent launch file pushed.
        parent_parameters: The file paths and (name, value) pairs that it set for all nodes.

    Raises:
        GestureError: An argument, a file or a parameter is invalid.
    """
    arguments = parse_arguments(arguments)
    namespace = _resolve_namespace(parent_namespace, arguments.get("namespace", ""))
    overrides = [_read_parent_parameter(item, namespace) for item in parent_parameters]
    if "params_file" in arguments:
        overrides.append(config.read_config(_expand_user(arguments["params_file"]), namespace))
    overrides += [extra or {}, _convert_arguments(arguments)]

    parameters = config.get_default_parameters()
    for layer in [_read_robot_config(arguments.get("robot"), namespace), *overrides]:
        for node, values in layer.items():
            parameters[node] = config.merge_parameters(parameters[node], values)
    _link_profile(parameters, overrides)

    nodes = NODE_GROUPS[arguments.get("nodes", "all")]
    nodes += (CONSOLE,) if arguments.get("console") else ()
    MapperParameters.from_parameters(parameters[MAPPER])  # validates the table of gestures
    parameters[MAPPER] |= validate_parameters(parameters[MAPPER])
    for node in nodes:
        for name, spec in config.NODE_SPECS[node].items():
            parameters[node][name] = spec.validate(name, parameters[node][name])
        ARGUMENTS["use_sim_time"].validate(
            "use_sim_time", parameters[node].get("use_sim_time", False)
        )
    model = parameters[RECOGNIZER]["model"]
    if RECOGNIZER in nodes and model and not _expand_user(model).is_file():
        raise GestureError(f"there is no model file {model}")
    return LaunchPlan(namespace, {node: parameters[node] for node in nodes})


def _expand_user(path: str) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's raises for an unknown ~user)


def _resolve_namespace(parent_namespace: str, namespace: str) -> str:
    """Prefix `namespace` as launch_ros does: an absolute one ignores the parent's."""
    full_name = namespace if namespace.startswith("/") else f"{parent_namespace}/{namespace}"
    if not re.fullmatch(r"([A-Za-z_]\w*(/[A-Za-z_]\w*)*)?", full_name.strip("/"), re.ASCII):
        raise GestureError(f"namespace {namespace!r} may hold only letters, digits, _ and /")
    return full_name.strip("/")


def _read_parent_parameter(item: str | tuple[str, Any], namespace: str) -> Config:
    if isinstance(item, tuple):
        return config.select_parameters([("/**", *item)], namespace)
    return config.read_config(Path(item), namespace, is_required=False)


def _read_robot_config(robot: str | None, namespace: str) -> Config:
    if robot is None:
        return {}
    if robot not in ROBOT_FILES:
        raise make_unknown_name_error("robot", robot, ROBOT_FILES)
    return config.read_config(ROBOT_FILES[robot], namespace)


def _convert_arguments(arguments: Mapping[str, Any]) -> Config:
    values = dict(arguments)
    for first, second in (("camera", "image_topic"), ("model", "classifier")):
        if first in arguments and arguments.get(second, "auto") != "auto":
            raise GestureError(f"give either {first} or {second}, not both")
        if second in arguments:  # `first` in a parameter file would take precedence
            values.setdefault(first, "")
    return {
        node: {name: values[name] for name in values if node in config.find_declaring_nodes(name)}
        for node in config.NODES
    }


def _link_profile(parameters: Config, overrides: list[Config]) -> None:
    """Let the stored profile replace the gestures that the user has not configured."""
    configured_names = [name for layer in overrides for name in layer.get(MAPPER, {})]
    labels = set(map(config.get_gesture_label, parameters[MAPPER]))
    labels -= set(map(config.get_gesture_label, configured_names))
    parameters[MAPPER]["default_gestures"] = ",".join(sorted(filter(None, labels)))
    # The console's `recordings` names the same directory.
    profile = parameters[RECOGNIZER]["profile"] or parameters[CONSOLE]["recordings"]
    parameters[RECOGNIZER]["profile"] = profile
