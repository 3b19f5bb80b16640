"""A model as one ONNX file. Every built-in block is one of ONNX's own operators."""

from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from legibly import blocks
from legibly.blocks.windows import expand
from legibly.errors import InputError
from legibly.files.atomic import writing
from legibly.network import Layer, Model
from legibly.network.geometry import geometries, input_channels, output_scales, total_stride
from legibly.network.layers import INPUT

OPSET = 17  # old enough for most runtimes


def export(model: Model, path: str | PathLike[str]) -> None:
    """Write what `model(x)` computes, from `damaged` to `restored`: N×C×H×W float32 in 0..1, of any size."""
    network, graph = model.network, _Graph()
    if own := [layer for layer in network if layer.block not in blocks.BUILT_IN.values()]:
        raise InputError(f"ONNX has no operator for the block {own[0].block.name!r} in {own[0].name!r}.")
    stride = total_stride(network)
    side = 1024 * stride
    found = geometries(network, (1, side, side, input_channels(network)))
    _, *made, channels = found[network.output].shape
    black, white = model.preprocessing.value_range

    x = graph.affine("damaged", white - black, black)
    if stride > 1:
        size = graph.node("Shape", "damaged", start=2)
        missing = graph.node("Mod", graph.node("Neg", size), [stride])
        x = graph.node("Pad", x, graph.node("Concat", [0] * 6, missing, axis=0))
    guides = input_channels(network) - model.channels
    if guides:  # it works blind, on guides of zero
        x = graph.node("Pad", x, [0, 0, 0, 0, 0, guides, 0, 0])
    tensors = {INPUT: x}
    for layer in network:
        inputs = [tensors[name] for name in layer.inputs]
        tensors[layer.name] = _add_layer(graph, layer, found[layer.name], inputs)
    y = tensors[network.output]
    if guides:  # and its doubt is left out
        y, channels = graph.node("Slice", y, [0], [1], [1]), 1
    if stride > 1:
        y = _cut(graph, y, size, missing, output_scales(network, found))

    if model.preprocessing.predicts == "image":
        graph.affine(y, 1 / (white - black), -black / (white - black))
    else:
        x = "damaged" if channels == model.channels else graph.node("Slice", "damaged", [0], [channels], [1])
        operator = "Add" if model.preprocessing.predicts == "residual" else "Sub"
        graph.node(operator, x, graph.affine(y, 1 / (white - black), 0))
    graph.nodes[-1].output[0] = "restored"

    sides = ["height", "width"] if made == [side, side] else [None, None]
    ends = {"damaged": ["batch", model.channels, "height", "width"], "restored": ["batch", channels, *sides]}
    first, last = (helper.make_tensor_value_info(name, TensorProto.FLOAT, s) for name, s in ends.items())
    onnx_model = helper.make_model_gen_version(
        helper.make_graph(graph.nodes, "legibly", [first], [last], graph.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        producer_name="legibly",
    )
    with writing(Path(path)) as temporary:
        temporary.write_bytes(onnx_model.SerializeToString())


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[TensorProto] = []

    def node(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node and return the name of its output. An input that is not a name is a constant."""
        names = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        output = f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], output, **attributes))
        return output

    def affine(self, x: str, scale: float, offset: float) -> str:
        x = x if scale == 1 else self.node("Mul", x, np.float32(scale))
        return x if offset == 0 else self.node("Add", x, np.float32(offset))

    def _constant(self, value: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"constant_{len(self.constants)}"))
        return self.constants[-1].name


def _cut(graph: _Graph, y: str, size: str, missing: str, scales: list[Fraction]) -> str:
    """`geometry.output_size`, for a `size` that is known only when the file runs."""
    above, below = np.transpose([scale.as_integer_ratio() for scale in scales])
    scaled = graph.node("Div", graph.node("Add", graph.node("Mul", size, above), below - 1), below)
    stops = graph.node("Where", graph.node("Equal", missing, [0]), [np.iinfo(np.int64).max], scaled)
    return graph.node("Slice", y, [0, 0], stops, [2, 3])


def _add_layer(graph: _Graph, layer: Layer, geometry: blocks.Geometry, inputs: list[str]) -> str:
    options, window = layer.options, geometry.window
    top, bottom, left, right = expand("pad", options.get("pad", 0), 4, 0)
    sliding = {"kernel_shape": window.size, "strides": window.stride, "pads": (top, left, bottom, right)}
    match layer.block:
        case blocks.CONV:
            filters, biases = layer.weights.values()
            weights = filters.transpose(3, 2, 0, 1), biases
            return graph.node("Conv", *inputs, *weights, **sliding, dilations=window.dilation)
        case blocks.MAX_POOL:
            return graph.node("MaxPool", *inputs, **sliding)
        case blocks.RELU if options.get("leak"):
            return graph.node("LeakyRelu", *inputs, alpha=float(options["leak"]))
        case blocks.RELU:
            return graph.node("Relu", *inputs)
        case blocks.ADD:
            return graph.node("Add", *inputs)
        case blocks.CONCATENATE:
            return graph.node("Concat", *inputs, axis=1)
        case blocks.DEPTH_TO_SPACE:
            return graph.node("DepthToSpace", *inputs, blocksize=geometry.upscale, mode="DCR")
    return graph.node("SpaceToDepth", *inputs, blocksize=window.size[0])
