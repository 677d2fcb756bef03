"""Rewiring a quantised network so that it takes a slide's 8-bit pixels as they are."""

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, helper, numpy_helper

SCALED = "scaled"
"""The traced network's input: floats from 0 to 1, with the channels first."""


def take_bytes(model: onnx.ModelProto) -> None:
    """Feed the pixels straight to the first convolution, with no detour by floats.

    Each block of 2 by 2 pixels becomes one pixel of 12 channels. The sums are the same, but ONNX
    Runtime's quick convolution needs channels in fours, and takes half the time.
    """
    graph = model.graph
    constants = {constant.name: constant for constant in graph.initializer}

    def reader(name: str) -> NodeProto:
        found: NodeProto = next(node for node in graph.node if name in node.input)
        return found

    quantiser = reader(SCALED)
    for name, exact in zip(quantiser.input[1:], (np.float32(1 / 255), np.uint8(0)), strict=True):
        constants[name].CopyFrom(numpy_helper.from_array(np.array(exact), name))
    first = reader(reader(quantiser.output[0]).output[0])
    weights = next(node for node in graph.node if first.input[1] in node.output).input[0]
    _convolve_blocks(first, constants[weights])

    nodes = [*_blocks("rgb", quantiser.output[0]), *(n for n in graph.node if n is not quantiser)]
    graph.ClearField("node")
    graph.ClearField("value_info")
    graph.node.extend(nodes)
    shape: list[str | int] = ["batch", "rows", "columns", 3]
    graph.input[0].CopyFrom(helper.make_tensor_value_info("rgb", TensorProto.UINT8, shape))


def _blocks(source: str, target: str) -> list[NodeProto]:
    numbers = {"pairs": [0, 0, -1, 6], "0": [0], "1": [1], "2": [2], "end": [2**31]}
    return [
        *(helper.make_node("Constant", [], [k], value_ints=v) for k, v in numbers.items()),
        helper.make_node("Reshape", [source, "pairs"], ["paired"]),
        helper.make_node("Slice", ["paired", "0", "end", "1", "2"], ["upper"]),
        helper.make_node("Slice", ["paired", "1", "end", "1", "2"], ["lower"]),
        helper.make_node("Concat", ["upper", "lower"], ["blocks"], axis=3),
        helper.make_node("Transpose", ["blocks"], [target], perm=[0, 3, 1, 2]),
    ]


def _convolve_blocks(convolution: NodeProto, weights: TensorProto) -> None:
    """Turn a convolution of pixels with stride 2 into one of blocks with stride 1."""
    kernel = numpy_helper.to_array(weights)
    size = kernel.shape[-1]
    padding = (size - 1) // 2
    spare = (padding % 2, (size + padding) % 2)
    kernel = np.pad(kernel, [(0, 0), (0, 0), spare, spare])
    side = kernel.shape[-1] // 2
    before = (padding + 1) // 2
    kernel = kernel.reshape(-1, 3, side, 2, side, 2).transpose(0, 3, 5, 1, 2, 4)
    weights.CopyFrom(numpy_helper.from_array(kernel.reshape(-1, 12, side, side), weights.name))
    after = side - 1 - before
    convolution.ClearField("attribute")
    convolution.attribute.append(helper.make_attribute("pads", [before, before, after, after]))
