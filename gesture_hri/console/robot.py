"""What the console needs from the running nodes. Every method may be called from any thread."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from gesture_hri.nodes.support.messages import MappingInfo, ModelInfo

if TYPE_CHECKING:
    from gesture_hri.training.recorder import FrameSource


class Robot(Protocol):
    """The part of `RobotClient` that the console calls; that class documents it."""

    model: ModelInfo | None
    mapping: MappingInfo | None

    def get_parameters(self, node_name: str) -> dict[str, Any]: ...
    def load_profile(self, directory: Path) -> None: ...
    def set_trial_model(self, path: Path | None) -> None: ...
    def set_enabled(self, is_enabled: bool) -> None: ...
    def set_hold(self, reason: str | None) -> None: ...
    def learn_background(self) -> None: ...
    def open_camera(self) -> "FrameSource": ...


class Monitor(Protocol):
    """The live readings; `image` is the newest annotated frame, as JPEG."""

    image: bytes

    def set_image_callback(self, on_image: Callable[[], object] | None) -> None:
        """Subscribe and call `on_image` after each new image; None unsubscribes."""

    def get_readings(self) -> dict[str, Any]:
        """Return the state, label, command and rates for the page, without blocking."""
