"""A Graph as a trainable PyTorch module."""

from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn import functional

from tools.networks.graph import CONVOLUTION_KINDS, Graph, Layer, LayerKind, TensorRanges

# The stem keeps its pretrained edge filters, which saves a sixth of the training time.
FROZEN_LAYER_COUNT = 2

type Observer = Callable[[Layer, Tensor], None]


class Network(nn.Module):
    """Runs `graph` on (N, 3, H, W) RGB in 0..1.

    With `has_batch_norms`, a batch norm replaces the bias of each hidden convolution.
    """

    def __init__(self, graph: Graph, has_batch_norms: bool = False) -> None:
        super().__init__()
        self.graph, self.norms = graph, nn.ModuleDict()
        self.weights, self.biases = nn.ParameterDict(), nn.ParameterDict()
        for layer in graph.layers:
            key, values = str(layer.output), [torch.tensor(array) for array in layer.parameters]
            if values:
                self.weights[key] = nn.Parameter(
                    values[0].contiguous(), layer.output > FROZEN_LAYER_COUNT
                )
            is_hidden = layer.kind in CONVOLUTION_KINDS and layer.output not in graph.outputs
            if has_batch_norms and is_hidden and layer.output > FROZEN_LAYER_COUNT:
                self.norms[key] = nn.BatchNorm2d(len(values[0]), eps=1e-4, momentum=0.03)
            elif len(values) > 1:
                self.biases[key] = nn.Parameter(values[1], layer.output > FROZEN_LAYER_COUNT)

    def forward(self, images: Tensor, observer: Observer | None = None) -> list[Tensor]:
        tensors = {self.graph.input: images.contiguous(memory_format=torch.channels_last)}
        for layer in self.graph.layers:
            result = self.run_layer(layer, *(tensors[index] for index in layer.inputs))
            if str(layer.output) in self.norms:
                result = self.norms[str(layer.output)](result)
            if observer is not None:
                observer(layer, result)
            tensors[layer.output] = functional.relu6(result) if layer.has_relu6 else result
        return [tensors[index].float() for index in self.graph.outputs]

    def run_layer(self, layer: Layer, x: Tensor, *others: Tensor) -> Tensor:
        weight, bias = self.weights.get(str(layer.output)), self.biases.get(str(layer.output))
        match layer.kind:
            case LayerKind.CONVOLUTION | LayerKind.DEPTHWISE:
                padding = weight.shape[-1] // 2
                if layer.stride == 2 and padding:  # TFLite's SAME padding is asymmetric.
                    x, padding = functional.pad(x, (padding - 1, padding) * 2), 0
                groups = len(weight) if layer.kind == LayerKind.DEPTHWISE else 1
                return functional.conv2d(x, weight, bias, layer.stride, padding, groups=groups)
            case LayerKind.DENSE:
                with torch.autocast(x.device.type, enabled=False):
                    return functional.linear(x.float(), weight, bias)
            case LayerKind.ADD:
                return x + others[0]
            case LayerKind.MAX_POOL:
                return functional.max_pool2d(x, 2)
            case LayerKind.MEAN:
                return x.float().mean((2, 3))
            case LayerKind.SIGMOID:
                return x.sigmoid()
            case LayerKind.PRELU:
                return functional.prelu(x, weight.to(x.dtype))
            case LayerKind.PAD:
                return functional.pad(x, (0, 0, 0, 0, 0, layer.channel_count))
            case LayerKind.RESIZE:
                return functional.interpolate(x, scale_factor=2, mode="bilinear").to(x.dtype)
            case LayerKind.RESHAPE:
                return x.permute(0, 2, 3, 1).reshape(len(x), -1, layer.channel_count)
            case LayerKind.CONCATENATE:
                return torch.cat([x, *others], 1)
            case LayerKind.DEPTH_TO_SPACE:
                count, channel_count, height, width = x.shape
                x = x.permute(0, 2, 3, 1).reshape(count, height, width, 2, 2, channel_count // 4)
                x = x.transpose(2, 3).reshape(count, 2 * height, 2 * width, channel_count // 4)
                return x.permute(0, 3, 1, 2)

    @torch.no_grad()
    def initialize_batch_norms(self, images: Tensor) -> None:
        """Offset each batch norm so that its channel is about as often active as in the graph.

        The offsets are clamped, which revives inactive channels. Filters are scaled to unit norm,
        which equalizes their effective learning rates.
        """

        def initialize_norm(layer: Layer, result: Tensor) -> None:
            if (key := str(layer.output)) not in self.norms:
                return
            deviation, mean = torch.std_mean(result, (0, 2, 3))
            self.norms[key].bias.copy_((mean / (deviation + 1e-6)).clamp(-1, 1) * layer.has_relu6)
            self.weights[key].div_(self.weights[key].square().sum((1, 2, 3), True).sqrt() + 1e-8)

        Network(self.graph).to(images.device)(images, initialize_norm)

    @torch.no_grad()
    def export_graph(self) -> Graph:
        """Return the graph with the trained parameters and the batch norms folded in."""
        layers = []
        for layer in self.graph.layers:
            weight, bias = self.weights.get(key := str(layer.output)), self.biases.get(key)
            if key in self.norms:
                norm = self.norms[key]
                gain = norm.weight / (norm.running_var + norm.eps).sqrt()
                weight = weight * gain[:, None, None, None]
                bias = norm.bias - norm.running_mean * gain
            values = [value.cpu().numpy().copy() for value in (weight, bias) if value is not None]
            layers.append(replace(layer, parameters=tuple(values)))
        return replace(self.graph, layers=layers)


@torch.no_grad()
def calibrate_ranges(graph: Graph, images: Tensor) -> TensorRanges:
    """Return each tensor's minimum and maximum on `images`, less the extreme 0.005%."""
    ranges = {}

    def record_range(layer: Layer, result: Tensor) -> None:
        values = (functional.relu6(result) if layer.has_relu6 else result).flatten()
        values = values[torch.randint(len(values), (1_000_000,), device=values.device)]
        minimum, maximum = values.quantile(values.new_tensor([0.00005, 0.99995])).tolist()
        ranges[layer.output] = min(minimum, 0.0), max(maximum, 0.01)

    Network(graph).to(images.device)(images, record_range)
    return ranges
