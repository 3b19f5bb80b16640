"""`Layer`, and a function that makes one for each built-in block.

Without `inputs`, a layer reads the one before it.
"""

import math
import zlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from legibly import blocks
from legibly.arrays import Array
from legibly.blocks import Block
from legibly.blocks.windows import Sizes, expand
from legibly.errors import InputError

Names = tuple[str, ...]
INPUT, LABEL = "input", "label"  # the two tensors that no layer makes


@dataclass(frozen=True, eq=False)
class Layer:
    """A block in its place. Its output has the layer's name.

    With no `inputs` it reads the layer before it. `learning_rate` and `weight_decay` hold
    multipliers by the name of the weight, and are 1 for a weight that they do not name.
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
    """Filters of H×W×C×K, drawn as gain · randn · √(2 / (H·W·C)), and zero biases, which do not decay.

    Unless `pad` is given, padding keeps the image's size. The draw depends on `seed` and `name`.
    """
    if len(shape) != 4 or min(shape) < 1:
        raise InputError(f"The filters of {name} need four sizes, H×W×C×K, not {shape}.")
    if pad is None:
        rows, columns = (np.subtract(shape[:2], 1) * expand("dilation", dilation, 2, 1)).tolist()
        pad = rows // 2, rows - rows // 2, columns // 2, columns - columns // 2
    rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
    filters = rng.standard_normal(shape, np.float32) * np.float32(gain * math.sqrt(2 / math.prod(shape[:3])))
    weights = {"filters": filters, "biases": np.zeros(shape[3], np.float32)}
    options = {"stride": stride, "pad": pad, "dilation": dilation}
    return Layer(name, blocks.CONV, inputs, weights, options, weight_decay={"biases": 0})


def relu(name: str, *, leak: float = 0, inputs: Names = ()) -> Layer:
    return Layer(name, blocks.RELU, inputs, options={"leak": leak})


def max_pool(
    name: str, size: Sizes = 2, *, stride: Sizes | None = None, pad: Sizes = 0, inputs: Names = ()
) -> Layer:
    return Layer(name, blocks.MAX_POOL, inputs, options={"size": size, "stride": stride, "pad": pad})


def depth_to_space(name: str, factor: int = 2, *, inputs: Names = ()) -> Layer:
    return Layer(name, blocks.DEPTH_TO_SPACE, inputs, options={"factor": factor})


def space_to_depth(name: str, factor: int = 2, *, inputs: Names = ()) -> Layer:
    return Layer(name, blocks.SPACE_TO_DEPTH, inputs, options={"factor": factor})


def add(name: str, first: str, second: str) -> Layer:
    return Layer(name, blocks.ADD, (first, second))


def concatenate(name: str, *inputs: str) -> Layer:
    return Layer(name, blocks.CONCATENATE, inputs)
