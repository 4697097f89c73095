"""Reads a floating-point TFLite file as a Graph, without TensorFlow."""

from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tools.networks.graph import Graph, Layer, LayerKind

OPCODES = {
    LayerKind.CONVOLUTION: schema.BuiltinOperator.CONV_2D,
    LayerKind.DEPTHWISE: schema.BuiltinOperator.DEPTHWISE_CONV_2D,
    LayerKind.DENSE: schema.BuiltinOperator.FULLY_CONNECTED,
    LayerKind.ADD: schema.BuiltinOperator.ADD,
    LayerKind.MAX_POOL: schema.BuiltinOperator.MAX_POOL_2D,
    LayerKind.MEAN: schema.BuiltinOperator.MEAN,
    LayerKind.SIGMOID: schema.BuiltinOperator.LOGISTIC,
    LayerKind.PRELU: schema.BuiltinOperator.PRELU,
    LayerKind.PAD: schema.BuiltinOperator.PAD,
    LayerKind.RESIZE: schema.BuiltinOperator.RESIZE_BILINEAR,
    LayerKind.RESHAPE: schema.BuiltinOperator.RESHAPE,
    LayerKind.CONCATENATE: schema.BuiltinOperator.CONCATENATION,
    LayerKind.DEPTH_TO_SPACE: schema.BuiltinOperator.DEPTH_TO_SPACE,
}
DTYPES = {
    schema.TensorType.FLOAT32: np.float32,
    schema.TensorType.FLOAT16: np.float16,
    schema.TensorType.INT32: np.int32,
    schema.TensorType.INT8: np.int8,
}
# The transposition from a Layer's weight to TFLite's.
WEIGHT_AXES = {
    LayerKind.CONVOLUTION: (0, 2, 3, 1),
    LayerKind.DEPTHWISE: (1, 2, 3, 0),
    LayerKind.DENSE: (0, 1),
}
RELU6 = schema.ActivationFunctionType.RELU6


def read_tflite(content: bytes) -> Graph:
    """Parse `content`; the graph's outputs are in the order of their tensors' names."""
    model: Any = schema.ModelT.InitFromPackedBuf(content, 0)
    subgraph = model.subgraphs[0]
    kinds = {opcode: kind for kind, opcode in OPCODES.items()}
    constants: dict[int, Any] = {
        index: np.frombuffer(data.tobytes(), DTYPES[tensor.type]).reshape(tensor.shape)
        for index, tensor in enumerate(subgraph.tensors)
        if (data := model.buffers[tensor.buffer].data) is not None and len(data)
    }
    layers = []
    for operator in subgraph.operators:
        code = model.operatorCodes[operator.opcodeIndex]
        opcode, output = max(code.builtinCode, code.deprecatedBuiltinCode), int(operator.outputs[0])
        if opcode == schema.BuiltinOperator.DEQUANTIZE:
            constants[output] = constants[operator.inputs[0]].astype(np.float32)
            continue
        kind, options = kinds[opcode], operator.builtinOptions
        values = [constants[index] for index in operator.inputs if index in constants]
        parameters: tuple[np.ndarray, ...] = ()
        channel_count = 0
        if kind in WEIGHT_AXES:
            parameters = values[0].transpose(np.argsort(WEIGHT_AXES[kind])).copy(), values[1].copy()
        elif kind == LayerKind.PRELU:
            parameters = (values[0].flatten(),)
        elif kind in (LayerKind.PAD, LayerKind.RESHAPE):
            channel_count = int(np.ravel(values[0] if values else options.newShape)[-1])
        inputs = tuple(int(index) for index in operator.inputs if index not in constants)
        stride = getattr(options, "strideW", 1)
        has_relu6 = getattr(options, "fusedActivationFunction", 0) == RELU6
        layers.append(Layer(kind, inputs, output, parameters, stride, has_relu6, channel_count))
    outputs = sorted(map(int, subgraph.outputs), key=lambda index: subgraph.tensors[index].name)
    return Graph(layers, int(subgraph.inputs[0]), tuple(outputs))
