"""The parameter file that `teach` prints for mapping new gestures."""

from collections.abc import Iterable, Mapping

import yaml

from gesture_hri.startup.config import MAPPER, RECOGNIZER


def format_parameter_file(recognizer_values: Mapping[str, str], labels: Iterable[str]) -> str:
    """Return YAML for `params_file` in which each of `labels` has a zero velocity to fill in."""
    # Each command is a new object, because ROS rejects the aliases of a shared one.
    gestures = {label: {"linear": {"x": 0.0}, "angular": {"z": 0.0}} for label in labels}
    sections = {RECOGNIZER: dict(recognizer_values), MAPPER: {"gestures": gestures}}
    tree = {f"/**/{node}": {"ros__parameters": values} for node, values in sections.items()}
    return yaml.safe_dump(tree, allow_unicode=True, sort_keys=False, width=1000)
