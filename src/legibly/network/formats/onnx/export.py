"""A model as one ONNX file. Every built-in block is one of ONNX's own operators."""

import inspect
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from legibly import blocks
from legibly.blocks.upsampling import CUBIC_COEFFICIENT
from legibly.blocks.windows import expand
from legibly.errors import InputError
from legibly.files.atomic import writing
from legibly.network.geometry import geometries, input_channels, output_scales, total_stride
from legibly.network.guided import GUIDES, GuidedModel
from legibly.network.layers import INPUT, Layer
from legibly.network.model import Model

OPSET = 17  # old enough for most runtimes
_PLAIN_OPERATORS = {
    blocks.RELU: "Relu",
    blocks.SIGMOID: "Sigmoid",
    blocks.TANH: "Tanh",
    blocks.ADD: "Add",
    blocks.MULTIPLY: "Mul",
}


def export_onnx(model: Model, path: str | PathLike[str], *, guided: bool = False) -> None:
    """Write what `model(x)` computes, preprocessing included, as an ONNX file.

    The file takes `damaged` and gives `restored`, both N×C×H×W float32 in 0..1, of any size.

    Args:
        model: Any model without blocks of your own.
        path: The file to write.
        guided: For a model like the shipped one, write `model.guided` instead. The file then also
            takes `guides`, N×2×H×W, and also gives `doubt`, N×1×H×W.

    >>> import legibly, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     legibly.export_onnx(legibly.load("quick"), f"{folder}/quick.onnx", guided=True)
    """
    network, graph = model.network, _Graph()
    has_guides = isinstance(model, GuidedModel)
    if guided and not has_guides:
        raise InputError("This model takes no guides and gives no doubt, so there are none to export.")
    if own := [layer for layer in network if layer.block not in blocks.BUILT_IN.values()]:
        raise InputError(f"ONNX has no operator for the block {own[0].block.name!r} in {own[0].name!r}.")
    stride = total_stride(network)
    side = 1024 * stride
    geometry_of = geometries(network, (1, side, side, input_channels(network)))
    _, *made, channels = geometry_of[network.output].shape
    black, white = model.preprocessing.value_range

    x = graph.scale_shift("damaged", white - black, black)
    if guided:
        x = graph.node("Concat", x, "guides", axis=1)
    elif has_guides:  # it works blind, on guides of zero
        x = graph.node("Pad", x, [0, 0, 0, 0, 0, GUIDES, 0, 0])
    if stride > 1:
        size = graph.node("Shape", "damaged", start=2)
        missing = graph.node("Mod", graph.node("Neg", size), [stride])
        x = graph.node("Pad", x, graph.node("Concat", [0] * 6, missing, axis=0))
    tensors = {INPUT: x}
    for layer in network:
        inputs = [tensors[name] for name in layer.inputs]
        tensors[layer.name] = _add_layer(graph, layer, geometry_of[layer.name], inputs)
    y = tensors[network.output]
    if stride > 1:
        y = _cut(graph, y, size, missing, output_scales(network, geometry_of))
    if guided:
        graph.node("Relu", graph.node("Slice", y, [1], [2], [1]), output="doubt")
    if has_guides:
        y, channels = graph.node("Slice", y, [0], [1], [1]), 1

    if model.preprocessing.predicts == "image":
        y = graph.scale_shift(y, 1 / (white - black), -black / (white - black))
    else:
        x = "damaged" if channels == model.channels else graph.node("Slice", "damaged", [0], [channels], [1])
        operator = "Add" if model.preprocessing.predicts == "residual" else "Sub"
        y = graph.node(operator, x, graph.scale_shift(y, 1 / (white - black), 0))
    graph.node("Identity", y, output="restored")

    takes = [_image("damaged", model.channels), *([_image("guides", GUIDES)] if guided else [])]
    gives = [_image("restored", channels, made == [side, side]), *([_image("doubt", 1)] if guided else [])]
    onnx_model = helper.make_model_gen_version(
        helper.make_graph(graph.nodes, "legibly", takes, gives, graph.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        producer_name="legibly",
    )
    with writing(Path(path)) as temporary:
        temporary.write_bytes(onnx_model.SerializeToString())


def _image(name: str, channels: int, input_sized: bool = True) -> Any:
    """The declaration of one of the file's inputs or outputs."""
    sides = ["height", "width"] if input_sized else [None, None]
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", channels, *sides])


class _Graph:
    """The nodes and constants of the file being written."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[TensorProto] = []

    def node(self, operator: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        """Add a node and return the name of its output. An input that is not a name is a constant."""
        names = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        output = output or f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], output, **attributes))
        return output

    def scale_shift(self, x: str, scale: Any, shift: Any) -> str:
        """scale · x + shift, where each is one number or one for each channel."""
        for operator, value, neutral in ("Mul", scale, 1), ("Add", shift, 0):
            if np.any(np.not_equal(value, neutral)):
                x = self.node(operator, x, np.asarray(value, np.float32).reshape(-1, 1, 1))
        return x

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
    """Add the nodes that compute `layer`, and return the name of their output."""
    options, window = _with_defaults(layer), geometry.window
    top, bottom, left, right = expand("pad", options.get("pad", 0), 4, 0)
    pads = top, left, bottom, right
    sliding: dict[str, Any] = {"kernel_shape": window.size, "strides": window.stride, "pads": pads}
    match layer.block:
        case blocks.CONV:
            filters, biases = layer.weights.values()
            weights = filters.transpose(3, 2, 0, 1), biases
            return graph.node("Conv", *inputs, *weights, **sliding, dilations=window.dilation)
        case blocks.CONV_TRANSPOSE:
            filters, biases = layer.weights.values()
            weights, strides = (filters.transpose(2, 3, 0, 1), biases), [geometry.upscale] * 2
            extra = expand("output_pad", options["output_pad"], 2, 0)
            return graph.node(
                "ConvTranspose", *inputs, *weights, strides=strides, pads=pads, output_padding=extra
            )
        case blocks.MAX_POOL:
            return graph.node("MaxPool", *inputs, **sliding)
        case blocks.AVERAGE_POOL:
            return graph.node(
                "AveragePool", *inputs, **sliding, count_include_pad=int(options["count_padding"])
            )
        case blocks.RELU if options["leak"]:
            return graph.node("LeakyRelu", *inputs, alpha=float(options["leak"]))
        case blocks.PRELU:
            (slopes,) = layer.weights.values()
            return graph.node("PRelu", *inputs, slopes.reshape(-1, 1, 1))
        case blocks.CLIP:
            limits = ("" if options[end] is None else np.float32(options[end]) for end in ("low", "high"))
            return graph.node("Clip", *inputs, *limits)
        case blocks.SCALE_SHIFT:
            return graph.scale_shift(inputs[0], options["scale"], options["shift"])
        case blocks.PAD_BORDER:
            mode = "constant" if options["mode"] == "zeros" else options["mode"]
            return graph.node("Pad", *inputs, [0, 0, top, left, 0, 0, bottom, right], mode=mode)
        case blocks.UPSAMPLE:
            return graph.node(
                "Resize",
                *inputs,
                "",
                np.array([1, 1, geometry.upscale, geometry.upscale], np.float32),
                mode=options["mode"].removeprefix("bi"),
                coordinate_transformation_mode="align_corners" if options["align_corners"] else "half_pixel",
                cubic_coeff_a=CUBIC_COEFFICIENT,
            )
        case blocks.CONCATENATE:
            return graph.node("Concat", *inputs, axis=1)
        case blocks.DEPTH_TO_SPACE:
            return graph.node("DepthToSpace", *inputs, blocksize=geometry.upscale, mode="DCR")
        case blocks.SPACE_TO_DEPTH:
            return graph.node("SpaceToDepth", *inputs, blocksize=window.size[0])
    return graph.node(_PLAIN_OPERATORS[layer.block], *inputs)


def _with_defaults(layer: Layer) -> dict[str, Any]:
    """The layer's options, with the block's defaults for those that it leaves out."""
    parameters = inspect.signature(layer.block.forward).parameters
    return {name: parameter.default for name, parameter in parameters.items()} | layer.options
