"""The graphs of the two networks, initialized from MediaPipe's lite landmark network."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np

from tools.networks.graph import CONVOLUTION_KINDS, Graph, Layer, LayerKind

LANDMARK_INPUT_SIZE = 128
TEACHER_INPUT_SIZE = 224
DETECTOR_STRIDE = 8
DETECTOR_REFERENCE_SIDE_PX = 64
# The landmark networks' first output is 21 x (x, y, z), followed by these.
PRESENCE_INDEX, HANDEDNESS_INDEX, LOG_ERROR_INDEX = 63, 64, 65
# From this block on the maps are 4 x 4, and a 5 x 5 kernel mostly reads padding.
FIRST_COARSE_BLOCK = 12


class GraphBuilder:
    """Builds a graph from pruned blocks of `pretrained` and new layers. Tensor 0 is the input.

    `pretrained` is a MobileNetV2: a stem of three convolutions, then blocks of three (expansion,
    depthwise, projection), which are numbered from 1.
    """

    def __init__(self, pretrained: Graph) -> None:
        self.convolutions = [item for item in pretrained.layers if item.kind in CONVOLUTION_KINDS]
        self.layers: list[Layer] = []
        self.channel_counts = [3]
        self.random = np.random.default_rng(0)

    def append_layer(self, layer: Layer, *inputs: int) -> int:
        self.layers.append(replace(layer, inputs=inputs, output=len(self.layers) + 1))
        self.channel_counts.append(
            len(layer.parameters[0]) if layer.parameters else self.channel_counts[inputs[0]]
        )
        return len(self.layers)

    def add_operator(self, kind: LayerKind, *inputs: int) -> int:
        return self.append_layer(Layer(kind, (), 0), *inputs)

    def add_stem(self) -> int:
        """Add the stem with a stride of 4, twice that in `pretrained`."""
        first, depthwise, projection = self.convolutions[:3]
        tensor = self.append_layer(replace(depthwise, stride=2), self.append_layer(first, 0))
        return self.append_layer(projection, tensor)

    def add_block(self, tensor: int, number: int, hidden_channel_count: int) -> int:
        """Add block `number`, keeping the hidden channels with the largest weights."""
        layers = self.convolutions[3 * number : 3 * number + 3]
        # The last block has no projection.
        importance = np.ones(len(layers[0].parameters[0]))
        for layer, axes in zip(layers, ((1, 2, 3), (1, 2, 3), (0, 2, 3)), strict=False):
            importance *= np.square(layer.parameters[0]).sum(axes)
        kept, output = np.sort(np.argsort(-importance)[:hidden_channel_count]), tensor
        for index, layer in enumerate(layers):
            weight, bias = layer.parameters
            if number >= FIRST_COARSE_BLOCK and weight.shape[-1] == 5:
                weight = weight[..., 1:4, 1:4]
            parameters = (weight[kept], bias[kept]) if index < 2 else (weight[:, kept], bias)
            output = self.append_layer(replace(layer, parameters=parameters), output)
        if layers[1].stride == 1 and self.channel_counts[output] == self.channel_counts[tensor]:
            return self.add_operator(LayerKind.ADD, tensor, output)
        return output

    def add_blocks(self, tensor: int, hidden_channel_counts: dict[int, int]) -> int:
        for number, channel_count in hidden_channel_counts.items():
            tensor = self.add_block(tensor, number, channel_count)
        return tensor

    def add_random_layer(
        self, kind: LayerKind, tensor: int, shape: tuple[int, ...], has_relu6: bool = False
    ) -> int:
        weight = self.random.normal(0, np.prod(shape[1:]) ** -0.5, shape).astype(np.float32)
        parameters = weight, np.zeros(shape[0], np.float32)
        return self.append_layer(Layer(kind, (), 0, parameters, has_relu6=has_relu6), tensor)

    def add_pointwise(self, tensor: int, channel_count: int, has_relu6: bool = False) -> int:
        shape = channel_count, self.channel_counts[tensor], 1, 1
        return self.add_random_layer(LayerKind.CONVOLUTION, tensor, shape, has_relu6)

    def merge_levels(self, coarse: int, fine: int, channel_count: int, kernel_size: int) -> int:
        """Upsample `coarse` by 2, add `fine`, and apply a separable convolution."""
        coarse = self.add_pointwise(coarse, 4 * channel_count)
        coarse = self.add_operator(LayerKind.DEPTH_TO_SPACE, coarse)
        merged = self.add_operator(LayerKind.ADD, self.add_pointwise(fine, channel_count), coarse)
        shape = channel_count, 1, kernel_size, kernel_size
        merged = self.add_random_layer(LayerKind.DEPTHWISE, merged, shape, has_relu6=True)
        return self.add_pointwise(merged, channel_count, has_relu6=True)

    def add_map_head(self, levels: Sequence[int], width: int, channel_count: int) -> int:
        """Merge `levels` at strides 8, 16 and 32 into maps at stride 8, which start near 0."""
        stride_8, stride_16, stride_32 = levels
        head = self.merge_levels(self.merge_levels(stride_32, stride_16, 64, 3), stride_8, width, 3)
        output = self.add_pointwise(head, channel_count)
        self.layers[-1].parameters[0][:] *= 0.05
        return output

    def add_levels(self, tensor: int, *levels: dict[int, int]) -> list[int]:
        """Add the blocks of each of `levels` in turn; return each level's output."""
        return list(accumulate(levels, self.add_blocks, initial=tensor))[1:]


def build_detector_graph(lite: Graph) -> Graph:
    """Return a pruned trunk of hand_landmark_lite with a top-down head at stride 8."""
    builder = GraphBuilder(lite)
    blocks = {3: 32, 4: 48}, {5: 96, 6: 144, 7: 144, 8: 144}, {11: 192, 12: 288}
    output = builder.add_map_head(builder.add_levels(builder.add_stem(), *blocks), 32, 6)
    builder.layers[-1].parameters[1][0] = -4
    return Graph(builder.layers, 0, (output,))


def build_landmark_graph(lite: Graph) -> Graph:
    """Return a pruned hand_landmark_lite with a new dense output and a heatmap per joint."""
    builder = GraphBuilder(lite)
    blocks = {3: 48, 4: 72}, {5: 96, 6: 144, 7: 144, 8: 192, 9: 192}, {11: 256, 12: 384, 13: 384}
    levels = builder.add_levels(builder.add_stem(), *blocks)
    tensor = builder.add_operator(LayerKind.MEAN, builder.add_block(levels[-1], 15, 576))
    shape = LOG_ERROR_INDEX + 1, builder.channel_counts[tensor]
    output = builder.add_random_layer(LayerKind.DENSE, tensor, shape)
    builder.layers[-1].parameters[0][:] *= 0.05
    return Graph(builder.layers, 0, (output, builder.add_map_head(levels, 48, 21)))
