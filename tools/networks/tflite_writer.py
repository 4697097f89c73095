"""Writes a Graph as a TFLite file with uint8 RGB input and float output, without TensorFlow."""

from collections.abc import Sequence
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import ArrayLike

from tools.networks.graph import Graph, Layer, LayerKind, TensorRanges
from tools.networks.tflite_reader import DTYPES, OPCODES, RELU6, WEIGHT_AXES

# A schema.TensorT, whose generated annotations make every field optional and exclude arrays.
type Tensor = Any
Opcode, TensorType = schema.BuiltinOperator, schema.TensorType
# In a float network, larger convolutions store int8 weights, which LiteRT expands on loading.
MAX_FLOAT16_WEIGHT_COUNT = 8000
MIN_WEIGHT_SCALE = 1e-9


class ModelBuilder:
    """Accumulates the tensors and operators of one TFLite file."""

    def __init__(self) -> None:
        self.tensors: list[Tensor] = []
        self.operators: list[schema.OperatorT] = []
        self.operator_codes: list[schema.OperatorCodeT] = []
        self.buffers = [schema.BufferT()]

    def add_tensor(
        self,
        shape: Sequence[int],
        tensor_type: int = TensorType.FLOAT32,
        scale: ArrayLike | None = None,
        zero_point: int = 0,
        quantized_axis: int = 0,
        data: ArrayLike | None = None,
    ) -> int:
        tensor: Tensor = schema.TensorT()
        tensor.shape, tensor.type, tensor.name = list(shape), tensor_type, f"t{len(self.tensors)}"
        if scale is not None:
            tensor.quantization = schema.QuantizationParametersT()
            tensor.quantization.scale = np.atleast_1d(scale).astype(np.float32)
            tensor.quantization.zeroPoint = np.full(np.size(scale), zero_point, np.int64)
            tensor.quantization.quantizedDimension = quantized_axis
        if data is not None:
            tensor.buffer = len(self.buffers)
            buffer: Any = schema.BufferT()
            buffer.data = np.frombuffer(np.asarray(data, DTYPES[tensor_type]).tobytes(), np.uint8)
            self.buffers.append(buffer)
        self.tensors.append(tensor)
        return len(self.tensors) - 1

    def add_operator(
        self, opcode: int, inputs: list[int], output: int, options_name: str = "", **options: int
    ) -> int:
        code, operator = schema.OperatorCodeT(), schema.OperatorT()
        code.builtinCode = code.deprecatedBuiltinCode = opcode
        code.version = 2
        operator.opcodeIndex = len(self.operator_codes)
        operator.inputs, operator.outputs = inputs, [output]
        if options_name:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, options_name)
            operator.builtinOptions = getattr(schema, options_name + "T")()
            vars(operator.builtinOptions).update(options)
        self.operator_codes.append(code)
        self.operators.append(operator)
        return output

    def dequantize_tensor(self, index: int) -> int:
        output = self.add_tensor(self.tensors[index].shape)
        return self.add_operator(Opcode.DEQUANTIZE, [index], output)

    def add_int8_weight(self, weight: np.ndarray, axes: Sequence[int], scales: np.ndarray) -> int:
        scales = np.maximum(scales, MIN_WEIGHT_SCALE)
        weight = np.round(weight / scales[:, None, None, None]).transpose(axes)
        return self.add_tensor(weight.shape, TensorType.INT8, scales, 0, axes.index(0), weight)

    def add_parameters(self, layer: Layer, operand: Tensor) -> list[int]:
        """Add a weight and bias for `operand`, which is int8 or float."""
        (weight, bias), axes = layer.parameters, WEIGHT_AXES[layer.kind]
        if operand.type != TensorType.INT8:
            if layer.kind == LayerKind.CONVOLUTION and weight.size > MAX_FLOAT16_WEIGHT_COUNT:
                stored = self.add_int8_weight(weight, axes, abs(weight).max((1, 2, 3)) / 127)
            else:
                weight = weight.transpose(axes)
                stored = self.add_tensor(weight.shape, TensorType.FLOAT16, data=weight)
            return [self.dequantize_tensor(stored), self.add_tensor(bias.shape, data=bias)]
        input_scale = operand.quantization.scale[0]
        # The second term keeps the int32 bias from overflowing.
        scales = np.maximum(abs(weight).max((1, 2, 3)) / 127, abs(bias) / input_scale / 2**30)
        scales = np.maximum(scales, MIN_WEIGHT_SCALE)
        bias = np.round(bias / (scales * input_scale))
        return [
            self.add_int8_weight(weight, axes, scales),
            self.add_tensor(bias.shape, TensorType.INT32, scales * input_scale, data=bias),
        ]

    def add_layer(self, layer: Layer, inputs: list[int], ranges: TensorRanges) -> int:
        """Add `layer` in the type of its first input; return the index of its output tensor."""
        operand = self.tensors[inputs[0]]
        shape = compute_output_shape(layer, operand.shape)
        if operand.type != TensorType.INT8:
            output = self.add_tensor(shape)
        elif layer.kind == LayerKind.DEPTH_TO_SPACE:
            scale, zero_point = operand.quantization.scale, operand.quantization.zeroPoint[0]
            output = self.add_tensor(shape, TensorType.INT8, scale, zero_point)
        else:
            minimum, maximum = ranges[layer.output]
            scale = (maximum - minimum) / 255
            output = self.add_tensor(shape, TensorType.INT8, scale, round(-128 - minimum / scale))
        if layer.parameters:
            inputs = inputs + self.add_parameters(layer, operand)
        if layer.kind == LayerKind.MEAN:
            inputs = [*inputs, self.add_tensor((2,), TensorType.INT32, data=[1, 2])]
        options_name, options = get_operator_options(layer)
        return self.add_operator(OPCODES[layer.kind], inputs, output, options_name, **options)

    def serialize_model(self, input_index: int, output_indices: list[int]) -> bytes:
        model, subgraph = schema.ModelT(), schema.SubGraphT()
        subgraph.tensors, subgraph.operators = self.tensors, self.operators
        subgraph.inputs, subgraph.outputs = [input_index], output_indices
        model.version, model.subgraphs = 3, [subgraph]
        model.buffers, model.operatorCodes = self.buffers, self.operator_codes
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytes(builder.Output())


def compute_output_shape(layer: Layer, input_shape: Sequence[int]) -> tuple[int, ...]:
    _, *sides, channel_count = input_shape
    if layer.kind == LayerKind.MEAN:
        return 1, channel_count
    if layer.kind == LayerKind.DEPTH_TO_SPACE:
        return 1, *(2 * side for side in sides), channel_count // 4
    if layer.parameters:
        channel_count = len(layer.parameters[0])
    return 1, *(-(-side // layer.stride) for side in sides), channel_count


def get_operator_options(layer: Layer) -> tuple[str, dict[str, Any]]:
    convolution = {
        "strideW": layer.stride,
        "strideH": layer.stride,
        "fusedActivationFunction": RELU6 * layer.has_relu6,
    }
    options: dict[LayerKind, tuple[str, dict[str, Any]]] = {
        LayerKind.CONVOLUTION: ("Conv2DOptions", convolution),
        LayerKind.DEPTHWISE: ("DepthwiseConv2DOptions", convolution | {"depthMultiplier": 1}),
        LayerKind.DEPTH_TO_SPACE: ("DepthToSpaceOptions", {"blockSize": 2}),
        LayerKind.ADD: ("AddOptions", {}),
        LayerKind.MEAN: ("ReducerOptions", {}),
        LayerKind.DENSE: ("FullyConnectedOptions", {}),
    }
    return options[layer.kind]


def write_tflite(graph: Graph, input_size: int, ranges: TensorRanges | None = None) -> bytes:
    """Serialize `graph`, whose input is RGB in 0..1, as a file whose input is uint8 RGB.

    Args:
        graph: The network.
        input_size: Height and width of the input tensor.
        ranges: Each tensor's minimum and maximum. With them the layers are int8, except for global
            pooling and the output layers; without them, float.
    """
    builder, shape = ModelBuilder(), (1, input_size, input_size, 3)
    input_index = builder.add_tensor(shape, TensorType.UINT8, 1 / 255)
    if ranges:
        signed_input = builder.add_tensor(shape, TensorType.INT8, 1 / 255, -128)
        indices = {graph.input: builder.add_operator(Opcode.QUANTIZE, [input_index], signed_input)}
    else:
        indices = {graph.input: builder.dequantize_tensor(input_index)}
    for layer in graph.layers:
        inputs = [indices[tensor_id] for tensor_id in layer.inputs]
        needs_float = layer.kind == LayerKind.MEAN or layer.output in graph.outputs
        if needs_float and builder.tensors[inputs[0]].type == TensorType.INT8:
            inputs = [builder.dequantize_tensor(index) for index in inputs]
        indices[layer.output] = builder.add_layer(layer, inputs, ranges or {})
    return builder.serialize_model(input_index, [indices[output] for output in graph.outputs])
