"""The error that users see."""


class GestureError(ValueError):
    """Bad input or set-up, with a one-line message that names the cause."""
