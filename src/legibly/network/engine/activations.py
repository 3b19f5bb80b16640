"""Translates elementwise layers into the `Activation` that a kernel applies to its results."""

import math

import numpy as np

from legibly.blocks import CLIP, PRELU, RELU, SCALE_SHIFT, SIGMOID, TANH
from legibly.kernels.activations import Activation, Clip, ParametricRelu, Relu, ScaleShift, Sigmoid, Tanh
from legibly.kernels.values import Pointer
from legibly.network.layers import Layer

ACTIVATIONS = RELU, PRELU, SIGMOID, TANH, CLIP, SCALE_SHIFT


def activation_of(layer: Layer, channels: int = 1) -> Activation:
    """What a layer with one of the `ACTIVATIONS` does to a tensor of `channels` channels."""
    options = layer.options
    if layer.block is RELU:
        return Relu(float(options.get("leak", 0)))
    if layer.block is PRELU:
        (slopes,) = layer.weights.values()
        return ParametricRelu(Pointer(slopes), shared=slopes.size == 1)
    if layer.block is CLIP:
        low, high = options.get("low", 0), options.get("high", 1)
        return Clip(-math.inf if low is None else float(low), math.inf if high is None else float(high))
    if layer.block is SCALE_SHIFT:
        constants = options.get("scale", 1), options.get("shift", 0)
        return ScaleShift(*(Pointer(np.resize(np.float32(values), channels)) for values in constants))
    return Sigmoid() if layer.block is SIGMOID else Tanh()
