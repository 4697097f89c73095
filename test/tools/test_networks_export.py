"""The TFLite writer, checked against LiteRT; needs no PyTorch."""

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from tools.networks.graph import Graph, Layer, LayerKind
from tools.networks.tflite_writer import MAX_FLOAT16_WEIGHT_COUNT, write_tflite

SIZE = 8
RANDOM = np.random.default_rng(0)
IMAGE = RANDOM.integers(0, 256, (1, SIZE, SIZE, 3), np.uint8)


def draw_parameters(*shape):
    weight = RANDOM.normal(0, np.prod(shape[1:]) ** -0.5, shape)
    return weight.astype(np.float32), RANDOM.normal(0, 0.1, shape[0]).astype(np.float32)


def run_tflite(content):
    interpreter = Interpreter(model_content=content, num_threads=1)
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], IMAGE)
    interpreter.invoke()
    return interpreter.get_tensor(interpreter.get_output_details()[0]["index"])[0]


def apply_pointwise(values, layer):
    weight, bias = layer.parameters
    result = values @ weight.reshape(len(weight), -1).T + bias
    return result.clip(0, 6) if layer.has_relu6 else result


@pytest.mark.parametrize(("is_quantized", "tolerance"), [(False, 0.01), (True, 0.04)])
def test_written_network_matches_numpy(is_quantized, tolerance):
    layers = [
        Layer(LayerKind.CONVOLUTION, (0,), 1, draw_parameters(96, 3, 1, 1), has_relu6=True),
        Layer(LayerKind.CONVOLUTION, (1,), 2, draw_parameters(96, 96, 1, 1)),
        Layer(LayerKind.ADD, (1, 2), 3),
        Layer(LayerKind.MEAN, (3,), 4),
        Layer(LayerKind.DENSE, (4,), 5, draw_parameters(5, 96)),
    ]
    layers[1].parameters[0][0] = 0  # An inactive filter must not get a scale of 0.
    assert layers[1].parameters[0].size > MAX_FLOAT16_WEIGHT_COUNT
    tensors = {1: apply_pointwise(IMAGE[0] / 255, layers[0])}
    tensors[2] = apply_pointwise(tensors[1], layers[1])
    tensors[3] = tensors[1] + tensors[2]
    ranges = {index: (values.min(), values.max()) for index, values in tensors.items()}

    content = write_tflite(Graph(layers, 0, (5,)), SIZE, ranges if is_quantized else None)

    expected = apply_pointwise(tensors[3].mean((0, 1)), layers[4])
    np.testing.assert_allclose(run_tflite(content), expected, atol=tolerance)


def test_strided_depthwise_pads_right_and_bottom():
    weight, bias = draw_parameters(3, 1, 3, 3)
    graph = Graph([Layer(LayerKind.DEPTHWISE, (0,), 1, (weight, bias), stride=2)], 0, (1,))
    padded = np.pad(IMAGE[0] / 255, ((0, 1), (0, 1), (0, 0)))
    patches = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (0, 1))[::2, ::2]
    expected = (patches * weight[:, 0]).sum((-2, -1)) + bias
    np.testing.assert_allclose(run_tflite(write_tflite(graph, SIZE)), expected, atol=0.003)
