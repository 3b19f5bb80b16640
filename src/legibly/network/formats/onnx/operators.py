"""The layers that each of ONNX's operators becomes. `rearranging` has those that only move values."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import TensorProto

from legibly.arrays import Array
from legibly.blocks import CONV, CONV_TRANSPOSE, PRELU
from legibly.blocks.upsampling import CUBIC_COEFFICIENT
from legibly.network import layers
from legibly.network.formats.onnx import rearranging
from legibly.network.formats.onnx.constants import Constant
from legibly.network.formats.onnx.draft import BatchNorm, Draft, FeatureMap
from legibly.network.formats.onnx.operation import Operation, UnsupportedError
from legibly.network.layers import Layer

_FLOATS = TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.FLOAT16, TensorProto.BFLOAT16
_HALF_PIXEL = "half_pixel", "pytorch_half_pixel", "half_pixel_symmetric"  # alike, for a whole factor


def _convolution(op: Operation) -> FeatureMap:
    """Conv has K×C×H×W filters, and ConvTranspose C×K×H×W."""
    filters, biases = op.constant(1), op.constant(2)
    if filters is None or filters.value.ndim != 4:
        raise UnsupportedError("in other than two dimensions")
    if op.attributes.get("group", 1) != 1:
        raise UnsupportedError("with groups, as in a depthwise convolution")
    if biases and not biases.source and not biases.value.any():  # how PyTorch writes bias=False
        biases = None
    strides, dilations = (tuple(op.attributes.get(name, (1, 1))) for name in ("strides", "dilations"))
    pad = _pad(op, (np.array(filters.value.shape[2:]) - 1) * dilations + 1, strides)
    if op.kind == "Conv":
        block, axes, options = CONV, (2, 3, 1, 0), {"stride": strides, "pad": pad, "dilation": dilations}
    elif dilations != (1, 1) or strides[0] != strides[1] or "output_shape" in op.attributes:
        raise UnsupportedError("with dilation, unequal strides or an output_shape")
    else:
        extra = tuple(op.attributes.get("output_padding", (0, 0)))
        block, axes, options = (
            CONV_TRANSPOSE,
            (2, 3, 0, 1),
            {"stride": strides[0], "pad": pad, "output_pad": extra},
        )
    ours = filters.value.transpose(axes).astype(np.float32, order="C")
    weights = {
        "filters": ours,
        "biases": (biases.value if biases else np.zeros(ours.shape[3])).astype(np.float32),
    }
    layer = Layer(block.name, block, weights=weights, options=options, weight_decay={"biases": 0})
    return op.draft.add_weighted(
        layer, op.x, {"filters": filters, "biases": biases}, np.argsort(axes).tolist()
    )


def _pad(op: Operation, span: Array, strides: tuple[int, ...]) -> tuple[int, ...]:
    """(top, bottom, left, right) for a window that covers `span` pixels, on sides that the stride divides."""
    automatic = op.attributes.get("auto_pad", "NOTSET")
    if automatic not in ("SAME_UPPER", "SAME_LOWER"):
        top, left, bottom, right = op.attributes.get("pads", (0, 0, 0, 0))
        return top, bottom, left, right
    total = np.maximum(span - strides, 0)
    before = total // 2 if automatic == "SAME_UPPER" else total - total // 2
    return tuple(np.ravel([before, total - before], "F").tolist())


def _pooling(op: Operation) -> FeatureMap:
    size, strides = tuple(op.attributes["kernel_shape"]), tuple(op.attributes.get("strides", (1, 1)))
    if len(size) != 2 or set(op.attributes.get("dilations", [1])) != {1}:
        raise UnsupportedError("with dilation, or in other than two dimensions")
    pad = _pad(op, np.array(size), strides)
    if op.attributes.get("ceil_mode") and ((np.reshape(pad, (2, 2)).sum(axis=1) - size) % strides).any():
        raise UnsupportedError("with a ceil_mode that adds a row or column")
    if op.kind == "MaxPool":
        return op.draft.add(layers.max_pool("max_pool", size, stride=strides, pad=pad), op.x)
    counted = bool(op.attributes.get("count_include_pad")) or not any(pad)
    return op.draft.add(
        layers.average_pool("average_pool", size, stride=strides, pad=pad, count_padding=counted), op.x
    )


def _resize(op: Operation) -> FeatureMap:
    """Resize, or the Upsample that it replaced. With two inputs at most, it is of opset 10 or earlier."""
    early, attributes = len(op.inputs) <= 2, op.attributes
    axes, factors = list(attributes.get("axes", range(4))), np.ones(4)
    sizes = op.setting(3, "sizes")
    factors[axes] = (
        np.divide(sizes, np.take(op.x.shape, axes)) if sizes else op.setting(1 if early else 2, "scales")
    )
    factor = round(factors[2])
    if factor < 1 or factors.tolist() != [1, 1, factor, factor]:
        raise UnsupportedError("other than to enlarge height and width by one whole number")
    if factor == 1:
        return op.x
    mode = attributes.get("mode", "nearest")
    grid = attributes.get("coordinate_transformation_mode", "asymmetric" if early else "half_pixel")
    if mode == "nearest":
        rounding = attributes.get("nearest_mode", "floor" if early else "round_prefer_floor")
        usual = (grid, rounding) == ("asymmetric", "floor") or (grid in _HALF_PIXEL and "round" in rounding)
    else:
        cubic = attributes.get("cubic_coeff_a", CUBIC_COEFFICIENT), attributes.get("exclude_outside", 0)
        usual = grid in (*_HALF_PIXEL, "align_corners") and (
            mode == "linear" or cubic == (CUBIC_COEFFICIENT, 0)
        )
        mode = f"bi{mode}"
    if not usual or (mode == "bicubic" and attributes.get("antialias")):
        raise UnsupportedError("with sampling other than that of PyTorch's interpolate without antialias")
    return op.draft.add(
        layers.upsample("upsample", factor, mode, align_corners=grid == "align_corners"), op.x
    )


def _batch_norm(op: Operation) -> FeatureMap:
    """With its stored mean and variance, batch normalisation is a scale and a shift for each channel."""
    if op.attributes.get("training_mode") or op.outputs > 1:
        raise UnsupportedError("in training mode (call eval() before exporting)")
    gain, bias, mean, variance = (op.constant(position) for position in range(1, 5))
    if not (gain and bias and mean and variance):
        raise ValueError("an input is missing")
    deviation = np.sqrt(variance.value.astype(float) + op.attributes.get("epsilon", 1e-5))
    norm = BatchNorm(gain, bias, mean.value.astype(float), deviation)
    scale = gain.value.astype(float) / deviation
    y = op.draft.add(
        layers.scale_shift("batch_norm", scale, bias.value.astype(float) - norm.mean * scale), op.x
    )
    op.draft.batch_norms[y.layer] = norm
    return y


def _prelu(op: Operation) -> FeatureMap:
    layer = Layer("prelu", PRELU, weights={"slopes": op.per_channel(1, op.x)}, weight_decay={"slopes": 0})
    return op.draft.add_weighted(layer, op.x, {"slopes": op.constant(1)})


def _clip(op: Operation) -> FeatureMap:
    """Clip, or the Max or Min of features and one number."""
    if op.kind == "Clip":
        limits = [op.setting(1, "min", -np.inf), op.setting(2, "max", np.inf)]
    elif len(op.inputs) == 2 and np.size(limit := op.setting(1, "limit")) == 1:
        limits = [limit, np.inf] if op.kind == "Max" else [-np.inf, limit]
    else:
        raise UnsupportedError("with other than one number")
    low, high = (np.asarray(limit).item() if np.isfinite(limit) else None for limit in limits)
    return op.x if low is high is None else op.draft.add(layers.clip("clip", low, high), op.x)


def _arithmetic(op: Operation) -> FeatureMap:
    """Add, Sub, Mul or Div, of two feature maps or of one and a constant."""
    draft, constants = op.draft, [isinstance(given, Constant) for given in op.inputs]
    if op.kind == "Div" and not constants[1]:
        raise UnsupportedError("with a divisor that depends on the image")
    if not any(constants):
        a, b = op.feature_maps()
        channels = max(a.channels, b.channels)  # a single channel is broadcast over the other's
        a, b = (draft.select_channels(x, [0] * channels) if x.channels == 1 else x for x in (a, b))
        if op.kind == "Mul":
            return draft.add(layers.multiply("multiply", a.layer, b.layer), a, b)
        b = _scale_shift(draft, b, -1, 0) if op.kind == "Sub" else b
        return draft.add(layers.add("add", a.layer, b.layer), a, b)
    position = constants.index(True)
    x = op.inputs[1 - position]
    value = op.per_channel(position, x).astype(float)
    if op.kind == "Sub":
        return _scale_shift(draft, x, 1, -value) if position == 1 else _scale_shift(draft, x, -1, value)
    if op.kind == "Add":
        return _scale_shift(draft, x, 1, value)
    return _scale_shift(draft, x, value if op.kind == "Mul" else 1 / value, 0)


def _scale_shift(draft: Draft, x: FeatureMap, scale: Any, shift: Any) -> FeatureMap:
    if np.all(scale == 1) and np.all(shift == 0):
        return x
    return draft.add(layers.scale_shift("scale_shift", np.squeeze(scale), np.squeeze(shift)), x)


def _sum(op: Operation) -> FeatureMap:
    return functools.reduce(
        lambda a, b: op.draft.add(layers.add("add", a.layer, b.layer), a, b), op.feature_maps()
    )


def _cast(op: Operation) -> FeatureMap:
    """Models compute in float32, whichever type of float the source used."""
    if op.attributes["to"] not in _FLOATS:
        raise UnsupportedError("to other than floats")
    return op.x


OPERATORS: dict[str, Callable[[Operation], Any]] = {
    **dict.fromkeys(["Conv", "ConvTranspose"], _convolution),
    **dict.fromkeys(["MaxPool", "AveragePool"], _pooling),
    **dict.fromkeys(["Resize", "Upsample"], _resize),
    **dict.fromkeys(["Clip", "Max", "Min"], _clip),
    **dict.fromkeys(["Add", "Sub", "Mul", "Div"], _arithmetic),
    **dict.fromkeys(["Identity", "Dropout"], lambda op: op.x),
    "BatchNormalization": _batch_norm,
    "Relu": lambda op: op.draft.add(layers.relu("relu"), op.x),
    "LeakyRelu": lambda op: op.draft.add(layers.relu("relu", leak=op.attributes.get("alpha", 0.01)), op.x),
    "PRelu": _prelu,
    "Sigmoid": lambda op: op.draft.add(layers.sigmoid("sigmoid"), op.x),
    "Tanh": lambda op: op.draft.add(layers.tanh("tanh"), op.x),
    "Neg": lambda op: _scale_shift(op.draft, op.x, -1, 0),
    "Sum": _sum,
    "Cast": _cast,
    **rearranging.OPERATORS,
}
