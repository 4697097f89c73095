"""Directory listing in natural order, without hidden and system files."""

import re
from pathlib import Path

_SYSTEM_FILE_NAMES = {"thumbs.db", "ehthumbs.db", "desktop.ini", "__macosx", "@eadir", "icon\r"}


def is_visible(name: str) -> bool:
    """Return whether `name` is neither a hidden file nor a system file."""
    return not name.startswith(".") and name.lower() not in _SYSTEM_FILE_NAMES


def list_entries(directory: str | Path) -> list[Path]:
    """Return the visible entries directly inside `directory`, with 2.jpg before 10.jpg."""
    visible = (entry for entry in Path(directory).iterdir() if is_visible(entry.name))
    return sorted(visible, key=_get_natural_sort_key)


def _get_natural_sort_key(path: Path) -> tuple[list[int | str], str]:
    # Splitting on a group alternates text and digits, so only equal types are compared.
    parts = re.split(r"([0-9]+)", path.stem.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name
