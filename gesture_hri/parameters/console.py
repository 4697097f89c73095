"""The parameters of gesture_console."""

from dataclasses import dataclass

from gesture_hri.parameters.spec import define_parameter


@dataclass(frozen=True)
class ConsoleParameters:
    host: str = define_parameter(
        "127.0.0.1", "the address to listen on; any but loopback needs a token"
    )
    port: int = define_parameter(8765, "the port to listen on; 0 selects a free one", 0, 65535)
    recordings: str = define_parameter(
        "", "the profile directory to save into; empty selects the recognizer's"
    )
