"""The nodes' parameter schemas and defaults, and reading and merging parameter files."""

import difflib
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import yaml

from gesture_hri.errors import GestureError
from gesture_hri.parameters.console import ConsoleParameters
from gesture_hri.parameters.mapper import DEFAULT_GESTURES, MapperParameters
from gesture_hri.parameters.preprocessor import PreprocessorParameters
from gesture_hri.parameters.recognizer import RecognizerParameters
from gesture_hri.parameters.spec import find_near_miss, get_specs, make_unknown_name_error

PREPROCESSOR = "gesture_preprocessor"
RECOGNIZER = "gesture_recognizer"
MAPPER = "gesture_mapper"
CONSOLE = "gesture_console"
NODE_SPECS = {
    MAPPER: get_specs(MapperParameters),
    RECOGNIZER: get_specs(RecognizerParameters),
    PREPROCESSOR: get_specs(PreprocessorParameters),
    CONSOLE: get_specs(ConsoleParameters),
}
NODES = tuple(NODE_SPECS)

CONFIG_DIRECTORY = Path(__file__).parents[1] / "config"
GESTURE_PREFIX = "gestures."
MAX_FILE_SIZE = 1 << 18
# ROS itself declares these on every node, and `ros2 param dump` lists them.
_ROS_PARAMETER_PATTERN = re.compile(
    r"use_sim_time|start_type_description_service|qos_overrides\..+"
)
_PATH_PARAMETERS = ("model", "profile", "recordings")

# Node name -> dotted parameter name -> value.
type Config = dict[str, dict[str, Any]]
# The section name, dotted parameter name and value of one line of a parameter file.
type Entry = tuple[str, str, Any]


def get_default_parameters() -> Config:
    """Return the default of every parameter of every node."""
    config = {
        node: {name: spec.validate(name, spec.default) for name, spec in specs.items()}
        for node, specs in NODE_SPECS.items()
    }
    config[MAPPER] |= DEFAULT_GESTURES
    return config


def find_declaring_nodes(name: str) -> list[str]:
    """Return the nodes that have a parameter of this name."""
    if name.startswith(GESTURE_PREFIX):
        return [MAPPER]
    is_common = _ROS_PARAMETER_PATTERN.fullmatch(name)
    return [node for node in NODES if is_common or name in NODE_SPECS[node]]


def get_gesture_label(name: str) -> str | None:
    """Return the label in a parameter name such as gestures.fist.action."""
    return name.split(".")[1] if name.startswith(GESTURE_PREFIX) else None


def merge_parameters(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Apply `overrides` to `base`. A gesture is replaced whole, so no old velocity remains."""
    replaced_labels = {get_gesture_label(name) for name in overrides} - {None}
    kept = {name: base[name] for name in base if get_gesture_label(name) not in replaced_labels}
    return {**kept, **overrides}


def read_config(
    path: Path, namespace: str = "", nodes: Collection[str] = NODES, *, is_required: bool = True
) -> Config:
    """Return the parameters that a ROS parameter file sets for `nodes` in `namespace`.

    Args:
        is_required: Whether a file that sets none of their parameters is an error.

    Raises:
        GestureError: The file is unreadable, or a section or parameter name is misspelled.
    """
    entries = list(read_entries(path))
    try:
        config = select_parameters(entries, namespace, nodes)
    except GestureError as error:
        raise GestureError(f"{path}: {error}") from error
    if is_required and not any(config.values()):
        raise GestureError(f"{path} sets no parameter of {_get_full_name(namespace, 'gesture_*')}")
    for values in config.values():
        for name in values.keys() & _PATH_PARAMETERS:
            values[name] = _resolve_path(values[name], path.parent)
    return config


def select_parameters(
    entries: Collection[Entry], namespace: str = "", nodes: Collection[str] = NODES
) -> Config:
    """Return the entries that apply to `nodes` in `namespace`, skipping those of other nodes.

    Raises:
        GestureError: A section or parameter name is misspelled, or a value is missing.
    """
    config: Config = {node: {} for node in nodes}
    for section in dict.fromkeys(entry[0] for entry in entries):
        values = {name: value for key, name, value in entries if key == section}
        _validate_section_name(section, values, nodes)
        section_nodes = _match_section(section, namespace, nodes)
        for name, value in values.items() if section_nodes else ():
            declaring_nodes = [node for node in section_nodes if node in find_declaring_nodes(name)]
            if not declaring_nodes:
                _validate_foreign_name(section, name, section_nodes)
            elif value is None:
                raise GestureError(f"{section}: {name} has no value")
            for node in declaring_nodes:
                config[node][name] = value
    return config


def read_entries(path: Path) -> Iterator[Entry]:
    """Yield every parameter in a file, with None for a missing value."""
    if not path.is_file():
        raise GestureError(f"no parameter file {path}")
    if path.stat().st_size > MAX_FILE_SIZE:
        raise GestureError(f"{path} is over {MAX_FILE_SIZE >> 10} KiB: not a parameter file")
    try:
        tree = yaml.load(path.read_bytes(), _RosLoader)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise GestureError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    for key, value in _flatten_tree(tree if isinstance(tree, dict) else {}):
        section, separator, name = key.partition(".ros__parameters.")
        if separator:
            yield section.replace(".", "/"), name, value
        elif value is not None or not key.endswith(".ros__parameters"):
            raise GestureError(f"{path}: {key} is not under a node's name and 'ros__parameters:'")


def is_shared_section(section: str) -> bool:
    """Return whether a section, such as `/**`, also applies to other packages' nodes."""
    return section.endswith(("/*", "/**")) or section in ("*", "**")


def _get_full_name(namespace: str, node: str) -> str:
    return "/" + f"{namespace.strip('/')}/{node}".lstrip("/")


def _match_section(section: str, namespace: str, nodes: Iterable[str]) -> list[str]:
    """Return the nodes that a section applies to. A bare node name matches in any namespace."""
    *namespace_parts, node_pattern = parts = section.strip("/").split("/")
    matches = [node for node in nodes if fnmatchcase(node, node_pattern)]
    if not namespace_parts and node_pattern != "*":
        return matches
    wildcards = {"**": "(/[^/]+)*", "*": "/[^/]+"}
    pattern = "".join(wildcards.get(part, f"/{re.escape(part)}") for part in parts)
    return [node for node in matches if re.fullmatch(pattern, _get_full_name(namespace, node))]


def _validate_section_name(section: str, names: Collection[str], nodes: Collection[str]) -> None:
    """Reject a section that matches none of our nodes but is evidently meant for one."""
    section_name = section.strip("/").rpartition("/")[2]
    if any(fnmatchcase(node, section_name) for node in NODES):
        return
    # Another package may have a node called `mapper`, so a loose match also needs our parameters.
    intended_node = find_near_miss(section_name, NODES)
    owners = [_find_intended_node(name) for name in names if not _ROS_PARAMETER_PATTERN.match(name)]
    words = re.findall("[a-z]+", section_name.lower())
    for node in filter(None, owners):
        has_short_name = difflib.get_close_matches(node.removeprefix("gesture_"), words, 1, 0.8)
        if has_short_name or ("gesture" in section_name.lower() and all(owners)):
            intended_node = intended_node or node
    if intended_node in nodes:
        raise GestureError(f"unknown node {section_name!r}; did you mean {intended_node!r}?")


def _find_intended_node(name: str) -> str | None:
    """Return the node that has a parameter of this name or of nearly this name."""
    valid_name = name if find_declaring_nodes(name) else _find_intended_name(name, NODES)
    return find_declaring_nodes(valid_name)[0] if valid_name else None


def _find_intended_name(name: str, nodes: Collection[str]) -> str | None:
    group, _, key = name.partition(".")
    if key and MAPPER in nodes:
        if find_near_miss(group, ["gestures"]):
            return GESTURE_PREFIX + key
        if group in map(get_gesture_label, DEFAULT_GESTURES):
            return GESTURE_PREFIX + name
    valid_names = [valid_name for node in nodes for valid_name in NODE_SPECS[node]]
    return find_near_miss(name, [*valid_names, "use_sim_time"])


def _validate_foreign_name(section: str, name: str, nodes: Collection[str]) -> None:
    """Reject a name that none of `nodes` declares, unless it may be another node's."""
    if declaring_nodes := find_declaring_nodes(name):
        if "*" not in section.rpartition("/")[2]:
            raise GestureError(f"{section}: {name} belongs under {declaring_nodes[0]}")
    elif valid_name := _find_intended_name(name, nodes):
        raise GestureError(f"{section}: unknown parameter {name!r}; did you mean {valid_name!r}?")
    elif not is_shared_section(section):
        valid_names = {valid_name for node in nodes for valid_name in NODE_SPECS[node]}
        raise GestureError(f"{section}: {make_unknown_name_error('parameter', name, valid_names)}")


def _resolve_path(value: Any, directory: Path) -> Any:
    """Anchor a relative path at `directory`, unless it exists only in the working directory."""
    if not isinstance(value, str) or value in ("", "none") or value.startswith("~"):
        return value
    path = directory.absolute() / value
    return value if Path(value).exists() and not path.exists() else str(path)


def _flatten_tree(tree: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, dict) and value:
            yield from _flatten_tree(value, f"{prefix}{key}.")
        else:
            yield prefix + key, None if value == {} else value


class _RosLoader(yaml.SafeLoader):
    """Parses as rcl does: keys are strings (a label may be `no`), and aliases are rejected."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            raise yaml.YAMLError("ROS parameter files cannot hold aliases")
        return super().compose_node(parent, index)

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        mapping = {}
        for key, value in node.value:
            if str(key.value) in mapping:
                raise yaml.YAMLError(f"line {key.start_mark.line + 1} repeats {key.value!r}")
            mapping[str(key.value)] = self.construct_object(value, deep=True)
        return mapping

    def construct_tuple(self, node: Any) -> Any:
        return self.construct_sequence(node)


# YAML 1.1 parses 1e-2 as a string.
_RosLoader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?\d+\.?\d*[eE][-+]?\d+$"), list("-+0123456789")
)
# launch_ros writes a Node's list parameters with this tag.
_RosLoader.add_constructor("tag:yaml.org,2002:python/tuple", _RosLoader.construct_tuple)
