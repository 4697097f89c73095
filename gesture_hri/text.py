"""Formatting of users' file names and labels for the terminal."""

from collections.abc import Sequence


def escape_unprintable(text: str) -> str:
    """Return `text` with control characters and undecodable bytes as escape sequences."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def format_listing(heading: str, items: Sequence[object]) -> list[str]:
    """Return a heading with the item count and one indented line per item; [] for no items."""
    return [f"{heading} ({len(items)}):", *(f"  {item}" for item in items)] if items else []
