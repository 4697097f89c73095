"""The format name and version that model files and profiles carry."""

from collections.abc import Mapping
from typing import Any

from gesture_hri.errors import GestureError


def validate_format(header: Mapping[str, Any], name: str, max_version: int, kind: str) -> None:
    """Raise GestureError unless `header` has the format `name` in a version up to `max_version`.

    `kind` is the message's word for the file, such as "model".
    """
    if header.get("format") != name:
        raise GestureError(f"it is not a gesture_hri {kind}")
    if header["version"] > max_version:
        raise GestureError(
            f"it has format version {header['version']} and this release reads up to "
            f"{max_version}; update gesture_hri"
        )
