"""Merging an imported network's layers into its convolutions, without changing what it computes.

Each change to a layer's weights also extends `draft.to_source` by the inverse change, so that trained
weights can go back to where they came from.
"""

from collections import Counter
from dataclasses import replace

import numpy as np

from legibly.arrays import Array
from legibly.blocks import CONV, CONV_TRANSPOSE, PAD_BORDER, SCALE_SHIFT
from legibly.blocks.windows import expand
from legibly.errors import InputError
from legibly.network import layers
from legibly.network.formats.onnx.draft import BatchNorm, Draft, Weights
from legibly.network.geometry import CONVOLUTIONS
from legibly.network.graph import Network
from legibly.network.layers import INPUT, Layer

_SMALLEST_SCALE = 1e-12  # dividing by less could overflow


def fold(draft: Draft, output: str) -> Network:
    """The layers on which `output` depends, with each merged into the one before it where that is exact."""
    readers = Counter([output])
    for layer in reversed(draft.layers.values()):
        if readers[layer.name]:
            readers.update(layer.inputs)
    folded: dict[str, Layer] = {}
    new_names = {INPUT: INPUT}
    for original in (layer for layer in draft.layers.values() if readers[layer.name]):
        layer = replace(original, inputs=tuple(new_names[name] for name in original.inputs))
        before = folded.get(layer.inputs[0]) if readers[original.inputs[0]] == 1 else None
        if before and (merged := _merged(draft, before, layer)):
            del folded[before.name]
            layer = merged
        folded[layer.name], new_names[original.name] = layer, layer.name
    return Network(part for layer in folded.values() for part in _without_transposition(draft, layer))


def _merged(draft: Draft, first: Layer, second: Layer) -> Layer | None:
    """One layer that does the work of both, if there is one."""
    if first.block in CONVOLUTIONS and second.name in draft.permutations:
        return _with_reordered_filters(draft, first, draft.permutations[second.name])
    if first.block in CONVOLUTIONS and second.name in draft.batch_norms:
        return _with_batch_norm(draft, first, second, draft.batch_norms[second.name])
    if second.block is SCALE_SHIFT:
        scale, shift = (np.asarray(second.options[name]) for name in ("scale", "shift"))
        if first.block in CONVOLUTIONS and abs(scale).min() > _SMALLEST_SCALE:
            return _with_constants(draft, first, scale, shift)
        if first.block is SCALE_SHIFT:
            both = scale * first.options["scale"], scale * first.options["shift"] + shift
            return layers.scale_shift(first.name, *both, inputs=first.inputs)
    if first.block is PAD_BORDER and first.options["mode"] == "zeros" and second.block is CONV:
        pad = np.add(first.options["pad"], expand("pad", second.options.get("pad", 0), 4, 0)).tolist()
        return replace(second, inputs=first.inputs, options=second.options | {"pad": tuple(pad)})
    return None


def _with_reordered_filters(draft: Draft, conv: Layer, order: Array) -> Layer:
    to_source, inverse = draft.to_source[conv.name], np.argsort(order)
    draft.to_source[conv.name] = lambda weights: to_source(
        {key: w[..., inverse] for key, w in weights.items()}
    )
    return replace(conv, weights={key: w[..., order] for key, w in conv.weights.items()})


def _scaled(conv: Layer, scale: Array, shift: Array) -> Weights:
    """The weights that give scale · conv(x) + shift."""
    filters, biases = conv.weights.values()
    return {
        "filters": filters * scale.astype(np.float32),
        "biases": (biases * scale + shift).astype(np.float32),
    }


def _with_constants(draft: Draft, conv: Layer, scale: Array, shift: Array) -> Layer:
    to_source = draft.to_source[conv.name]
    draft.to_source[conv.name] = lambda weights: to_source(
        {"filters": weights["filters"] / scale, "biases": (weights["biases"] - shift) / scale}
    )
    # Adam moves a weight equally far whatever its size, so scaled weights need a rate that is scaled too.
    rates = {key: conv.learning_rate.get(key, 1) * float(abs(scale).mean()) for key in conv.weights}
    return replace(conv, weights=_scaled(conv, scale, shift), learning_rate=rates)


def _with_batch_norm(draft: Draft, conv: Layer, layer: Layer, norm: BatchNorm) -> Layer:
    """On the way back, the source keeps its mean and variance, and its filters and bias take the change."""
    scale, shift = (np.asarray(layer.options[name]) for name in ("scale", "shift"))
    to_source, biases = draft.to_source[conv.name], conv.weights["biases"]
    divisor = np.where(abs(scale) > _SMALLEST_SCALE, scale, 1)  # a gain of zero would hide trained filters
    gain_name = norm.gain.source or f"the gain of {layer.name}"
    bias_name = norm.bias.source or f"the bias of {layer.name}"
    draft.to_source[conv.name] = lambda weights: {
        **to_source({"filters": weights["filters"] / divisor, "biases": biases}),
        gain_name: divisor * norm.deviation,
        bias_name: weights["biases"] - (biases - norm.mean) * divisor,
    }
    rates = conv.learning_rate | {"biases": float(draft.trains(norm.bias) and bool(norm.bias.source))}
    return replace(conv, weights=_scaled(conv, scale, shift), learning_rate=rates)


def _without_transposition(draft: Draft, layer: Layer) -> list[Layer]:
    """A transposed convolution whose filters do not overlap is a 1×1 convolution and a `depth_to_space`.

    Those have fast kernels. The 1×1 convolution has a copy of each bias for each of a filter's pixels.
    Copies that training had moved apart could not go back to the source, so they are not trained.
    """
    if layer.block is not CONV_TRANSPOSE:
        return [layer]
    (filters, biases), stride = layer.weights.values(), layer.options["stride"]
    if filters.shape[:2] != (stride, stride) or any(layer.options["pad"] + layer.options["output_pad"]):
        return [layer]
    channels, to_source = filters.shape[2], draft.to_source[layer.name]

    def to_transposed(weights: Weights) -> Weights:
        copies = weights["biases"].reshape(stride**2, -1)
        if (copies != copies[0]).any():
            raise InputError(
                f"The biases of {name!r} were trained, so they no longer fit a transposed convolution."
            )
        spread = weights["filters"].reshape(channels, stride, stride, -1).transpose(1, 2, 0, 3)
        return to_source({"filters": spread, "biases": copies[0]})

    name = f"{layer.name}_1x1"
    draft.to_source[name] = to_transposed
    weights = {
        "filters": filters.transpose(2, 0, 1, 3).reshape(1, 1, channels, -1),
        "biases": np.tile(biases, stride**2),
    }
    rates = layer.learning_rate | {"biases": 0.0}
    conv = replace(layer, name=name, block=CONV, weights=weights, options={}, learning_rate=rates)
    return [conv, layers.depth_to_space(layer.name, stride)]
