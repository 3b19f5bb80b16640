"""`Layer`, and a function that makes one for each built-in block.

Each function takes the layer's `name` and returns a `Layer`. Its other arguments are those of the function
of the same name in `legibly.blocks`, which also gives the shapes. `inputs` names the layer to read, in a
tuple. Without it, a layer reads the one before it.

>>> from legibly.network import Network
>>> Network([conv("a", (3, 3, 1, 8)), prelu("b", 8), max_pool("c"), upsample("d"), add("skip", "d", "b")])
Network(a, b, c, d, skip)
"""

import math
import zlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from legibly import blocks
from legibly.arrays import Array
from legibly.blocks import Block
from legibly.blocks.scaling import Constants
from legibly.blocks.windows import Sizes, expand
from legibly.errors import InputError

Names = tuple[str, ...]
INPUT, LABEL = "input", "label"  # the two tensors that no layer makes


@dataclass(frozen=True, eq=False)
class Layer:
    """One use of a block in a network, with its own weights and options.

    Args:
        name: Of the layer, and of its output.
        block: What it computes.
        inputs: The names of the layers that it reads, or `"input"`. By default the layer before it.
        weights: Arrays by name, which follow the inputs as the block's arguments.
        options: The block's keyword arguments.
        learning_rate: Multipliers by the name of the weight. The default is 1, and 0 freezes it.
        weight_decay: Multipliers of the weight decay, likewise.

    >>> Layer("leaky", blocks.RELU, options={"leak": 0.1}).block.name
    'relu'
    """

    name: str
    block: Block
    inputs: tuple[str, ...] = ()
    weights: dict[str, Array] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    learning_rate: dict[str, float] = field(default_factory=dict)
    weight_decay: dict[str, float] = field(default_factory=dict)


def conv(
    name: str,
    shape: tuple[int, int, int, int],
    *,
    stride: Sizes = 1,
    pad: Sizes | None = None,
    dilation: Sizes = 1,
    gain: float = 1,
    seed: int = 0,
    inputs: Names = (),
) -> Layer:
    """A convolution with random filters and zero biases. The biases have no weight decay.

    Args:
        name: Of the layer.
        shape: H×W×C×K: K filters of H×W pixels, for an input of C channels.
        stride, pad, dilation: As for `legibly.blocks.conv`, but the default padding keeps the image's size.
        gain: The filters are drawn as gain · randn · √(2 / (H·W·C)).
        seed: The draw depends on this and on `name`.
        inputs: The name of the layer to read, in a tuple, if not the one before.

    Returns:
        A `Layer` with the weights `filters` and `biases`.

    >>> conv("conv1", (3, 3, 1, 32)).weights["biases"].shape
    (32,)
    """
    weights = _random_weights(name, shape, gain, seed)
    if pad is None:
        rows, columns = (np.subtract(shape[:2], 1) * expand("dilation", dilation, 2, 1)).tolist()
        pad = rows // 2, rows - rows // 2, columns // 2, columns - columns // 2
    options = {"stride": stride, "pad": pad, "dilation": dilation}
    return Layer(name, blocks.CONV, inputs, weights, options, weight_decay={"biases": 0})


def conv_transpose(
    name: str,
    shape: tuple[int, int, int, int],
    *,
    stride: int = 2,
    pad: Sizes = 0,
    output_pad: Sizes = 0,
    gain: float = 1,
    seed: int = 0,
    inputs: Names = (),
) -> Layer:
    """A transposed convolution with H×W×C×K filters, which enlarges by `stride`.

    The weights are drawn as for `conv`, but `stride` times larger, since each output pixel meets only
    one in stride² of a filter's taps.

    Args:
        name, shape, gain, seed, inputs: As for `conv`.
        stride, pad, output_pad: As for `legibly.blocks.conv_transpose`.

    Returns:
        A `Layer` with the weights `filters` and `biases`.

    >>> conv_transpose("up", (2, 2, 32, 16)).weights["biases"].shape
    (16,)
    """
    options = {"stride": stride, "pad": pad, "output_pad": output_pad}
    weights = _random_weights(name, shape, gain * stride, seed)
    return Layer(name, blocks.CONV_TRANSPOSE, inputs, weights, options, weight_decay={"biases": 0})


def _random_weights(name: str, shape: tuple[int, int, int, int], gain: float, seed: int) -> dict[str, Array]:
    """He's initialisation: filters with a variance of 2 / fan-in, times gain², and zero biases."""
    if len(shape) != 4 or min(shape) < 1:
        raise InputError(f"The filters of {name} need four sizes, H×W×C×K, not {shape}.")
    rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
    filters = rng.standard_normal(shape, np.float32) * np.float32(gain * math.sqrt(2 / math.prod(shape[:3])))
    return {"filters": filters, "biases": np.zeros(shape[3], np.float32)}


def relu(name: str, *, leak: float = 0, inputs: Names = ()) -> Layer:
    """A ReLU. A `leak` above zero makes it a leaky one.

    Args:
        name, inputs: As for `conv`.
        leak: The slope for negative values.

    Returns:
        A `Layer` without weights.

    >>> relu("relu1", leak=0.1).options
    {'leak': 0.1}
    """
    return Layer(name, blocks.RELU, inputs, options={"leak": leak})


def prelu(name: str, channels: int = 1, *, slope: float = 0.25, inputs: Names = ()) -> Layer:
    """A ReLU with learnt slopes, which have no weight decay.

    Args:
        name, inputs: As for `conv`.
        channels: Those of the input, for a slope each, or 1 for a slope that all share.
        slope: The value that they start at.

    Returns:
        A `Layer` with the weights `slopes`.

    >>> prelu("prelu1", channels=32).weights["slopes"].shape
    (32,)
    """
    weights = {"slopes": np.full(channels, slope, np.float32)}
    return Layer(name, blocks.PRELU, inputs, weights, weight_decay={"slopes": 0})


def sigmoid(name: str, *, inputs: Names = ()) -> Layer:
    """The logistic function, which gives values in 0..1.

    Args:
        name, inputs: As for `conv`.

    Returns:
        A `Layer` without weights.

    >>> sigmoid("mask", inputs=("conv1",)).inputs
    ('conv1',)
    """
    return Layer(name, blocks.SIGMOID, inputs)


def tanh(name: str, *, inputs: Names = ()) -> Layer:
    """The hyperbolic tangent, which gives values in −1..1.

    Args:
        name, inputs: As for `conv`.

    Returns:
        A `Layer` without weights.

    >>> tanh("bounded").name
    'bounded'
    """
    return Layer(name, blocks.TANH, inputs)


def clip(name: str, low: float | None = 0, high: float | None = 1, *, inputs: Names = ()) -> Layer:
    """Brings values into low..high.

    Args:
        name, inputs: As for `conv`.
        low, high: The limits. One of them may be `None`, for no limit.

    Returns:
        A `Layer` without weights.

    >>> clip("relu6", 0, 6).options
    {'low': 0, 'high': 6}
    """
    return Layer(name, blocks.CLIP, inputs, options={"low": low, "high": high})


def scale_shift(name: str, scale: Constants = 1, shift: Constants = 0, *, inputs: Names = ()) -> Layer:
    """scale · x + shift, with constants that are not learnt.

    Args:
        name, inputs: As for `conv`.
        scale, shift: Each is one number, or one for each channel.

    Returns:
        A `Layer` without weights.

    >>> scale_shift("centred", 2, -1).options
    {'scale': 2, 'shift': -1}
    """
    options = {"scale": np.asarray(scale).tolist(), "shift": np.asarray(shift).tolist()}
    return Layer(name, blocks.SCALE_SHIFT, inputs, options=options)


def pad_border(name: str, pad: Sizes = 1, mode: str = "reflect", *, inputs: Names = ()) -> Layer:
    """Adds a border round each image.

    Args:
        name, inputs: As for `conv`.
        pad, mode: As for `legibly.blocks.pad_border`.

    Returns:
        A `Layer` without weights.

    >>> pad_border("border", 2).options
    {'pad': 2, 'mode': 'reflect'}
    """
    return Layer(name, blocks.PAD_BORDER, inputs, options={"pad": pad, "mode": mode})


def max_pool(
    name: str, size: Sizes = 2, *, stride: Sizes | None = None, pad: Sizes = 0, inputs: Names = ()
) -> Layer:
    """The largest value in each window of `size`. The stride is that size unless given.

    Args:
        name, inputs: As for `conv`.
        size, stride, pad: As for `legibly.blocks.max_pool`.

    Returns:
        A `Layer` without weights.

    >>> max_pool("pool", 3, stride=2).options["stride"]
    2
    """
    return Layer(name, blocks.MAX_POOL, inputs, options={"size": size, "stride": stride, "pad": pad})


def average_pool(
    name: str,
    size: Sizes = 2,
    *,
    stride: Sizes | None = None,
    pad: Sizes = 0,
    count_padding: bool = True,
    inputs: Names = (),
) -> Layer:
    """The mean of each window of `size`. The stride is that size unless given.

    Args:
        name, inputs: As for `conv`.
        size, stride, pad, count_padding: As for `legibly.blocks.average_pool`.

    Returns:
        A `Layer` without weights.

    >>> average_pool("pool", 3, stride=2).options["stride"]
    2
    """
    options = {"size": size, "stride": stride, "pad": pad, "count_padding": count_padding}
    return Layer(name, blocks.AVERAGE_POOL, inputs, options=options)


def upsample(
    name: str, factor: int = 2, mode: str = "nearest", *, align_corners: bool = False, inputs: Names = ()
) -> Layer:
    """Enlarges by interpolation. `mode` is `nearest`, `bilinear` or `bicubic`.

    Args:
        name, inputs: As for `conv`.
        factor, mode, align_corners: As for `legibly.blocks.upsample`.

    Returns:
        A `Layer` without weights.

    >>> upsample("up", 2, "bilinear").options["mode"]
    'bilinear'
    """
    options = {"factor": factor, "mode": mode, "align_corners": align_corners}
    return Layer(name, blocks.UPSAMPLE, inputs, options=options)


def depth_to_space(name: str, factor: int = 2, *, inputs: Names = ()) -> Layer:
    """Trades factor² channels for `factor` times the height and width: a pixel shuffle.

    Args:
        name, inputs: As for `conv`.
        factor: A whole number, whose square divides the input's channels.

    Returns:
        A `Layer` without weights.

    >>> depth_to_space("unfold").options
    {'factor': 2}
    """
    return Layer(name, blocks.DEPTH_TO_SPACE, inputs, options={"factor": factor})


def space_to_depth(name: str, factor: int = 2, *, inputs: Names = ()) -> Layer:
    """Folds each square of `factor` pixels a side into one pixel with factor² times the channels.

    Args:
        name, inputs: As for `conv`.
        factor: A whole number.

    Returns:
        A `Layer` without weights.

    >>> space_to_depth("fold").options
    {'factor': 2}
    """
    return Layer(name, blocks.SPACE_TO_DEPTH, inputs, options={"factor": factor})


def add(name: str, first: str, second: str) -> Layer:
    """The sum of the outputs of two earlier layers.

    Args:
        name: Of the layer.
        first, second: The names of two layers whose outputs have one shape. The image is `"input"`.

    Returns:
        A `Layer` without weights.

    >>> add("sum", "conv3", "input").inputs
    ('conv3', 'input')
    """
    return Layer(name, blocks.ADD, (first, second))


def multiply(name: str, first: str, second: str) -> Layer:
    """The product of the outputs of two earlier layers, element by element.

    Args:
        name: Of the layer.
        first, second: The names of two layers whose outputs have one shape. The image is `"input"`.

    Returns:
        A `Layer` without weights.

    >>> multiply("gated", "conv3", "mask").inputs
    ('conv3', 'mask')
    """
    return Layer(name, blocks.MULTIPLY, (first, second))


def concatenate(name: str, *inputs: str) -> Layer:
    """The channels of several earlier layers, one after another.

    Args:
        name: Of the layer.
        *inputs: The names of layers whose outputs have one height and width.

    Returns:
        A `Layer` without weights.

    >>> concatenate("joined", "up", "conv1").inputs
    ('up', 'conv1')
    """
    return Layer(name, blocks.CONCATENATE, inputs)
