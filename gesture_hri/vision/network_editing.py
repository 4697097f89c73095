"""Edits the content of a TFLite file before it is loaded."""

from functools import cache

import numpy as np

from gesture_hri.vision.inference import require_litert


@cache
def resize_network(content: bytes, size: int) -> bytes:
    """Return a fully convolutional network with fixed square shapes, edited for another `size`."""
    require_litert()
    from ai_edge_litert.schema_py_generated import BuiltinOperator, Model

    # The arrays below are views of `edited`. Unpacking and packing the model takes far longer.
    model = Model.GetRootAs(edited := bytearray(content))
    graph = model.Subgraphs(0)
    input_shape = graph.Tensors(graph.Inputs(0)).ShapeAsNumpy()
    factor, input_shape[1:3] = size / input_shape[1], size
    for layer in map(graph.Operators, range(graph.OperatorsLength())):
        code = model.OperatorCodes(layer.OpcodeIndex())
        opcode = max(code.BuiltinCode(), code.DeprecatedBuiltinCode())
        if opcode != BuiltinOperator.DEQUANTIZE:
            # A feature map has two spatial axes; a list of anchors has their product.
            lengths = graph.Tensors(layer.Outputs(0)).ShapeAsNumpy()[1:-1]
            lengths[:] = np.rint(lengths * factor ** (2 / len(lengths)))
            if opcode == BuiltinOperator.RESIZE_BILINEAR:
                buffer = model.Buffers(graph.Tensors(layer.Inputs(1)).Buffer())
                buffer.DataAsNumpy().view(np.int32)[:] = lengths
    return bytes(edited)


@cache
def prune_network(content: bytes, output_names: tuple[str, ...]) -> bytes:
    """Return the network with only the layers that lead to `output_names`."""
    require_litert()
    import flatbuffers
    from ai_edge_litert.schema_py_generated import ModelT

    model = ModelT.InitFromPackedBuf(content, 0)
    graph = model.subgraphs[0]
    graph.outputs = [i for i in graph.outputs if graph.tensors[i].name.decode() in output_names]
    required_tensors, layers = set(graph.outputs), []
    for layer in reversed(graph.operators):
        if required_tensors.intersection(layer.outputs):
            required_tensors.update(layer.inputs)
            layers.append(layer)
    graph.operators, model.signatureDefs = layers[::-1], None
    builder = flatbuffers.Builder(len(content))
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())
