"""A network as a plain list of layers, which both PyTorch and TFLite code can interpret."""

from dataclasses import dataclass
from enum import StrEnum, auto

import numpy as np


class LayerKind(StrEnum):
    CONVOLUTION = auto()
    DEPTHWISE = auto()
    DENSE = auto()
    ADD = auto()
    MAX_POOL = auto()
    MEAN = auto()
    SIGMOID = auto()
    PRELU = auto()
    PAD = auto()
    RESIZE = auto()
    RESHAPE = auto()
    CONCATENATE = auto()
    DEPTH_TO_SPACE = auto()


CONVOLUTION_KINDS = (LayerKind.CONVOLUTION, LayerKind.DEPTHWISE)


@dataclass(frozen=True, eq=False)
class Layer:
    """One operator.

    Attributes:
        inputs: Ids of its input tensors.
        output: Id of its output tensor.
        parameters: Its weight (OIHW for a convolution) and then its bias, where it has them.
        channel_count: Channels that PAD appends, or the last dimension of a RESHAPE.
    """

    kind: LayerKind
    inputs: tuple[int, ...]
    output: int
    parameters: tuple[np.ndarray, ...] = ()
    stride: int = 1
    has_relu6: bool = False
    channel_count: int = 0


@dataclass(frozen=True, eq=False)
class Graph:
    """Layers in execution order, with the ids of the input tensor and the output tensors."""

    layers: list[Layer]
    input: int
    outputs: tuple[int, ...]


type TensorRanges = dict[int, tuple[float, float]]
