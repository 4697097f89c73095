"""Runs a network on LiteRT."""

from collections.abc import Sequence
from importlib.util import find_spec

import cv2
import numpy as np

from gesture_hri.errors import GestureError


class Network:
    """A TFLite network with one RGB image input, run on the calling thread.

    Args:
        content: The .tflite file.
        output_names: The outputs to return, in this order. The default is all of them.
        input_size: The width and height to which a fully convolutional network is resized.
        input_range: What gray levels 0 and 255 become for a float input. A uint8 input is unscaled.

    Attributes:
        run_count: The number of images processed.

    Raises:
        GestureError: LiteRT is not installed.
    """

    def __init__(
        self,
        content: bytes,
        output_names: Sequence[str] | None = None,
        input_size: tuple[int, int] | None = None,
        input_range: tuple[float, float] = (0.0, 1.0),
    ) -> None:
        require_litert()
        from ai_edge_litert.interpreter import Interpreter

        self.run_count = 0
        self._input_range = input_range
        self._interpreter = interpreter = Interpreter(model_content=content, num_threads=1)
        input_index = interpreter.get_input_details()[0]["index"]
        if input_size:
            interpreter.resize_tensor_input(input_index, (1, input_size[1], input_size[0], 3))
        interpreter.allocate_tensors()
        self._get_input = interpreter.tensor(input_index)
        indices = {output["name"]: output["index"] for output in interpreter.get_output_details()}
        self._output_indices = [indices[name] for name in output_names or indices]

    def run(self, image: np.ndarray) -> list[np.ndarray]:
        """Return the outputs, without the batch axis, for a uint8 BGR image of the input size."""
        self._set_input(image)
        self._interpreter.invoke()
        self.run_count += 1
        return [self._interpreter.get_tensor(index)[0] for index in self._output_indices]

    def _set_input(self, image: np.ndarray) -> None:
        # LiteRT does not run while a view of its memory exists, so `tensor` must stay local.
        tensor, rgb = self._get_input()[0], cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
        if tensor.dtype == np.uint8:
            tensor[:] = rgb
        else:
            black, white = self._input_range
            np.multiply(rgb, np.float32((white - black) / 255), out=tensor, dtype=np.float32)
            tensor += black


def require_litert() -> None:
    """Raise a GestureError that says how to install LiteRT, if it is missing."""
    if not (find_spec("ai_edge_litert") and find_spec("flatbuffers")):
        raise GestureError(
            "LiteRT is missing; install it with "
            "`python3 -m pip install --no-deps ai-edge-litert flatbuffers`"
        )
