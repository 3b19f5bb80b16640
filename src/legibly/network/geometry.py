"""What follows from a network's layers alone: shapes, strides, receptive fields and cost."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from legibly.arrays import Shape
from legibly.blocks import (
    AVERAGE_POOL,
    CONCATENATE,
    CONV,
    CONV_TRANSPOSE,
    DEPTH_TO_SPACE,
    MAX_POOL,
    SPACE_TO_DEPTH,
    UPSAMPLE,
    Geometry,
)
from legibly.blocks.windows import expand
from legibly.errors import InputError
from legibly.network.layers import INPUT, LABEL, Layer

if TYPE_CHECKING:
    from legibly.network.graph import Network

CONVOLUTIONS, POOLS = (CONV, CONV_TRANSPOSE), (MAX_POOL, AVERAGE_POOL)


class ReceptiveField(NamedTuple):
    """Along one axis, a tensor's pixel p depends on input pixels step · p + first to step · p + last."""

    step: Fraction = Fraction(1)
    first: Fraction = Fraction(0)
    last: Fraction = Fraction(0)

    @property
    def size(self) -> int:
        return math.ceil(self.last - self.first) + 1


@contextmanager
def errors_naming(layer: Layer) -> Iterator[None]:
    """Put the layer's name before the message of any `InputError` raised within."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"In layer {layer.name!r}: {error}") from None


def geometries(network: Network, shape: Shape) -> dict[str, Geometry]:
    """The geometry of every tensor, for an input of `shape`. A block without one is tried on zeros."""
    geometry_of = {INPUT: Geometry(tuple(shape))}
    for layer in network:
        shapes = [geometry_of[layer.inputs[0] if name == LABEL else name].shape for name in layer.inputs]
        weights = layer.weights.values()
        with errors_naming(layer):
            if layer.block.geometry:
                geometry_of[layer.name] = layer.block.geometry(
                    *shapes, *(w.shape for w in weights), **layer.options
                )
            else:
                with np.errstate(all="ignore"):
                    y = layer.block.forward(
                        *(np.zeros(s, np.float32) for s in shapes), *weights, **layer.options
                    )
                geometry_of[layer.name] = Geometry(np.shape(y))
    return geometry_of


def receptive_fields(
    network: Network, geometry_of: dict[str, Geometry], axis: int
) -> dict[str, ReceptiveField]:
    """The receptive field of every tensor, down (axis 0) or across (axis 1)."""
    result = {INPUT: ReceptiveField(), LABEL: ReceptiveField()}
    for layer in network:
        _, window, upscale = geometry_of[layer.name]
        steps, firsts, lasts = zip(*(result[name] for name in layer.inputs), strict=True)
        step = steps[0]
        first = min(firsts) - step * (window.offset[axis] + 1 - Fraction(1, upscale))
        last = max(lasts) + step * (window.span()[axis] - 1 - window.offset[axis])
        result[layer.name] = ReceptiveField(step * window.stride[axis] / upscale, first, last)
    return result


def total_stride(network: Network) -> int:
    """Shifting the input by a multiple of this shifts every tensor by whole pixels."""
    steps = {INPUT: [Fraction(1)] * 2}
    for layer in network:
        steps[layer.name] = [a * b for a, b in zip(steps[layer.inputs[0]], _stride(layer), strict=True)]
    return math.lcm(*(step.numerator for pair in steps.values() for step in pair))


def padded_size(size: Iterable[int], stride: int) -> list[int]:
    """The height and width to which a model pads its input."""
    return [-(-side // stride) * stride for side in size]


def output_scales(network: Network, geometry_of: dict[str, Geometry]) -> list[Fraction]:
    """Down and across: how many pixels of output one of input makes, or 1 if that is fewer."""
    if network.has_geometry:
        scales = [1 / receptive_fields(network, geometry_of, axis)[network.output].step for axis in (0, 1)]
    else:  # rounded, since the sizes also show what a user's block gains or loses at the edges
        before, after = geometry_of[INPUT].shape, geometry_of[network.output].shape
        scales = [Fraction(round(after[axis] / before[axis])) for axis in (1, 2)]
    return [max(scale, Fraction(1)) for scale in scales]


def output_size(network: Network, geometry_of: dict[str, Geometry], size: Sequence[int]) -> list[int]:
    """The height and width that a model gives for an image of `size`.

    `geometry_of` is for the padded image. An axis that was padded is cut back to the image's own length,
    enlarged as the network enlarges it.
    """
    padded, made = geometry_of[INPUT].shape[1:3], geometry_of[network.output].shape[1:3]
    return [
        whole if side == read else min(math.ceil(side * scale), whole)
        for side, read, whole, scale in zip(
            size, padded, made, output_scales(network, geometry_of), strict=True
        )
    ]


def whole_enlargement(network: Network, geometry_of: dict[str, Geometry]) -> int | None:
    """The whole number by which the network multiplies height and width, if there is one. Often 1."""
    count, height, width, _ = geometry_of[INPUT].shape
    factor = round(output_scales(network, geometry_of)[0])
    return (
        factor if geometry_of[network.output].shape[:3] == (count, height * factor, width * factor) else None
    )


def tile_halo(network: Network, geometry_of: dict[str, Geometry]) -> int | None:
    """The halo: how far a tile must read beyond what it writes. `None` if the network cannot be tiled."""
    if not network.has_geometry or whole_enlargement(network, geometry_of) is None:
        return None
    if any(layer.block is UPSAMPLE and layer.options.get("align_corners") for layer in network):
        return None  # where it samples depends on the size of the whole image
    stride, axes = total_stride(network), [receptive_fields(network, geometry_of, axis) for axis in (0, 1)]
    if any(stride % field.step.numerator for axis in axes for field in axis.values()):
        return None  # a user's block has a stride of its own
    reach = max(max(-axis[network.output].first, axis[network.output].last) for axis in axes)
    return math.ceil(reach / stride) * stride


def input_channels(network: Network) -> int:
    """The number of channels that the first convolution asks of the input, or 1 if there is none.

    Layers before that convolution may multiply the channels, so each tensor's multiple is tracked.
    """
    multiple = {INPUT: Fraction(1)}
    for layer in network.without_loss():
        if layer.block in CONVOLUTIONS:
            return max(int(layer.weights["filters"].shape[2] / multiple[layer.inputs[0]]), 1)
        trades_space = layer.block in (SPACE_TO_DEPTH, DEPTH_TO_SPACE)
        total = sum(
            map(multiple.__getitem__, layer.inputs if layer.block is CONCATENATE else layer.inputs[:1])
        )
        multiple[layer.name] = Fraction(total) * (math.prod(_stride(layer)) if trades_space else 1)
    return 1


def trial_shape(network: Network) -> Shape:
    """The shape of one image of about 64×64 that the network takes, for when any size will do."""
    return 1, *padded_size((64, 64), total_stride(network)), input_channels(network)


def multiply_adds(network: Network, geometry_of: dict[str, Geometry]) -> float:
    """The convolutions' multiply-adds for each pixel of input, counted by the direct method."""
    total = 0
    for layer in network:
        if layer.block in CONVOLUTIONS:
            # The filters are applied once for each output pixel or, if transposed, each input pixel.
            pixels = geometry_of[layer.name if layer.block is CONV else layer.inputs[0]].shape[:3]
            total += math.prod(pixels) * layer.weights["filters"].size
    return total / math.prod(geometry_of[INPUT].shape[:3])


def _stride(layer: Layer) -> list[Fraction]:
    """Down and across, the input pixels between neighbouring output pixels: below 1 if the layer enlarges."""
    options = layer.options
    if layer.block in (SPACE_TO_DEPTH, DEPTH_TO_SPACE, UPSAMPLE, CONV_TRANSPOSE):
        name = "stride" if layer.block is CONV_TRANSPOSE else "factor"
        (factor,) = expand(name, options.get(name, 2), 1, 1)
        return [Fraction(factor) ** (1 if layer.block is SPACE_TO_DEPTH else -1)] * 2
    stride = 1
    if layer.block in (CONV, *POOLS):
        stride = options.get("stride") or (options.get("size", 2) if layer.block in POOLS else 1)
    return [Fraction(step) for step in expand("stride", stride, 2, 1)]
