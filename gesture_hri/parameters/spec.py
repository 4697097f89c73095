"""The type, default, bounds and description of a parameter, and its validation."""

import difflib
import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from typing import Any

from gesture_hri.errors import GestureError


@dataclass(frozen=True)
class ParameterSpec:
    """A parameter of the default's type; a sequence holds numbers from `low` to `high`.

    Attributes:
        is_dynamic: Whether it may be set while the node runs.
        is_argument: Whether it is also a launch argument and a flag of `gesture-hri run`.
    """

    default: Any
    description: str
    low: float = -math.inf
    high: float = math.inf
    choices: Sequence[Any] = ()
    is_dynamic: bool = False
    is_argument: bool = False

    @property
    def constraint(self) -> str:
        """The valid values, in words."""
        if self.choices:
            return "one of " + ", ".join(repr(choice) for choice in self.choices)
        if isinstance(self.default, bool):
            return "true or false"
        if isinstance(self.default, str):
            return "text"
        type_names = {int: "a whole number", float: "a number"}
        type_name = type_names.get(type(self.default), "a list of numbers")
        return f"{type_name} from {self.low:g} to {self.high:g}"

    def validate(self, name: str, value: Any) -> Any:
        """Return `value` in the default's type, so that 1 serves for 1.0, or raise GestureError."""
        converted = self._convert_value(value, type(self.default))
        if converted is None or (self.choices and converted not in self.choices):
            raise GestureError(f"{name} must be {self.constraint}, not {value!r}")
        return converted

    def parse_text(self, name: str, text: str) -> Any:
        """Return the validated value of a command line's `text`, or raise GestureError."""
        value: Any = text.lower() if self.choices else text
        if isinstance(self.default, bool):
            value = {"true": True, "false": False}.get(text.lower(), text)
        elif not isinstance(self.default, str):
            with suppress(ValueError):
                value = int(text) if text.isdecimal() else float(text)
        return self.validate(name, value)

    def _convert_value(self, value: Any, value_type: type) -> Any:
        if value_type is bool:
            return value if isinstance(value, bool) else None
        if value_type is str:
            # YAML parses `stamped: true` as a boolean and `camera: 0` as an integer.
            if isinstance(value, int):
                return str(value).lower()
            return value if isinstance(value, str) else None
        if value_type in (int, float):
            if isinstance(value, bool) or not isinstance(value, int | float):
                return None
            is_in_range = self.low <= value <= self.high and math.isfinite(value)
            return value_type(value) if is_in_range and value_type(value) == value else None
        if isinstance(value, str) or not isinstance(value, Sequence):
            return None
        numbers = [self._convert_value(item, float) for item in value]
        return numbers if numbers and None not in numbers else None


def define_parameter(default: Any, description: str, *bounds: float, **options: Any) -> Any:
    """Return a dataclass field that carries `ParameterSpec(default, description, ...)`."""
    spec = ParameterSpec(default, description, *bounds, **options)  # type: ignore[arg-type]
    return field(default=default, metadata={"spec": spec})


def get_specs(schema: Any) -> dict[str, ParameterSpec]:
    """Return the specs of a dataclass's `define_parameter` fields, by name."""
    return {each.name: each.metadata["spec"] for each in fields(schema) if each.metadata}


def find_near_miss(name: str, valid_names: Iterable[str]) -> str | None:
    """Return the valid name that `name` is probably a misspelling of, if there is one.

    This is strict, for contexts that also hold other programs' names: `mode` is not `model`.
    """
    letters = sorted(filter(str.isalnum, name.lower()))
    names = list(valid_names)
    for valid_name in names:  # differs in case, separators or the order of letters
        if letters == sorted(filter(str.isalnum, valid_name)):
            return valid_name
    long_names = [valid_name for valid_name in names if len(valid_name) > 5]
    return next(iter(difflib.get_close_matches(name.lower(), long_names, 1, 0.85)), None)


def make_unknown_name_error(category: str, name: str, valid_names: Iterable[str]) -> GestureError:
    """Return the error for a misspelled name, with the nearest valid name or else all of them."""
    names = sorted(valid_names)
    matches = difflib.get_close_matches(name.lower(), names, n=1)
    nearest = find_near_miss(name, names) or next(iter(matches), None)
    hint = f"did you mean {nearest!r}?" if nearest else f"allowed: {', '.join(names)}"
    return GestureError(f"unknown {category} {name!r}; {hint}")
