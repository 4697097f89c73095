"""The optional libraries, which `pip install .` leaves out."""

from importlib import import_module
from typing import Literal

from gesture_hri.errors import GestureError

# Extra in setup.py -> the library's module and distribution names.
EXTRA_LIBRARIES = {
    "plots": ("matplotlib", "matplotlib"),
    "bags": ("rosbags", "rosbags"),
    "console": ("aiohttp", "aiohttp"),
    "baselines": ("sklearn", "scikit-learn"),
}


def require_extra(extra: Literal["plots", "bags", "console", "baselines"]) -> None:
    """Import the library of `extra`. Call this before importing a module that uses the library.

    Raises:
        GestureError: The library is not installed. The message has the install command.
    """
    module, distribution = EXTRA_LIBRARIES[extra]
    try:
        import_module(module)
    except ModuleNotFoundError as error:
        raise GestureError(
            f'{error.name} is not installed; run `pip install ".[{extra}]"` in the gesture_hri '
            f"checkout, or `pip install {distribution}`"
        ) from error
