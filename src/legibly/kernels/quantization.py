"""Rounding the operands of a convolution to 16-bit integers, which multiply twice as fast as float32.

Each input tile is scaled by its own largest value, so nothing is calibrated beforehand, and no tile's
result depends on another's. The scales are chosen so that a 32-bit sum cannot overflow:

    |Σ input[c] filter[c]|  ≤  max |input[c]| · Σ |filter[c]|  ≤  input_limit · filter_limit  <  2³¹

Tensors between such convolutions are stored as float16, whose range is narrow. So each convolution
records the largest value that it read, its peak, for `in_range` to judge afterwards.
"""

import math
from collections.abc import Sequence

import numpy as np
from llvmlite import ir

from legibly.kernels.control import Variable, blocks, loop, when
from legibly.kernels.target import LANES
from legibly.kernels.values import (
    FLOAT,
    I16,
    I32,
    INT32_VECTOR,
    Flag,
    Index,
    Pointer,
    Vector,
    integer,
    intrinsic,
    tracing,
)

INT16_MAX = 2**15 - 1
_TINY = 1e-25  # added to a magnitude, so that dividing by that of all zeros stays finite
_SMALLEST_PEAK = 2.0**-12  # float16's steps, never finer than 2⁻²⁴, would be coarse beside a smaller one


def input_limit(channels: int) -> int:
    """The largest quantized input. With many channels it is lower, to leave the filters enough bits."""
    return int(INT16_MAX * min(math.sqrt(32 / channels), 1))


def filter_limit(channels: int) -> int:
    """The largest sum of one filter's magnitudes, with a margin for rounding each of them up."""
    return (2**31 - 1) // input_limit(channels) - channels


def in_range(peaks: np.ndarray) -> bool:
    """Whether float16 could hold the tensors with these largest magnitudes. NaN fails."""
    return bool(((peaks >= _SMALLEST_PEAK) & (peaks <= np.finfo(np.float16).max)).all())


def tile_magnitude(pixels: Sequence[Pointer], channels: int, peak: Pointer) -> Vector:
    """The largest magnitude in `pixels`, in every lane, and never 0. `peak` is raised to it.

    Floats without their sign are ordered as their bits are, with NaN above all. So they are compared
    as integers, which needs no conversion from float16.
    """
    builder, element = tracing.builder, pixels[0].element
    bits = ir.IntType(8 * pixels[0].itemsize)
    lanes = LANES * 32 // bits.width
    kind = ir.VectorType(bits, lanes)
    largest = Variable(Vector(kind(None)))
    for c, count in blocks(channels, lanes):
        loaded = [(pixel + c).load_as(bits, count, lanes).value for pixel in pixels]
        unsigned = [builder.and_(value, kind([2 ** (bits.width - 1) - 1] * lanes)) for value in loaded]
        for value in unsigned:
            largest.set(Vector(intrinsic("llvm.umax", largest.get().value, value, returns=kind)))
    found = builder.bitcast(intrinsic("llvm.vector.reduce.umax", largest.get().value, returns=bits), element)
    found = found if element == FLOAT else builder.fpext(found, FLOAT)
    as_integer, recorded = (
        builder.bitcast(found, I32),
        builder.load_atomic(peak.value, "monotonic", 4, typ=I32),
    )
    with when(Flag(builder.icmp_unsigned(">", as_integer, recorded))):
        builder.atomic_rmw("umax", peak.value, as_integer, "monotonic")
    return Vector.splat(found) + Vector.full(_TINY)


def store_rounded(target: Pointer, position: Index, value: Vector) -> None:
    """Store `value` as 16-bit integers, from the one at `position` on. It must be in their range."""
    address = tracing.builder.gep(target.value, [integer(position).value], source_etype=I16)
    tracing.builder.store(_rounded(value).value, address, align=2)


def quantize_filters(source: Pointer, target: Pointer, pitch: int, channels: int) -> Vector:
    """Round `channels` vectors of weights, a filter to a lane, and return each filter's quantization step.

    Channels 2i and 2i + 1 go, interleaved, to `target + i * pitch`. A vector of zeros must follow the last.
    """
    total, largest = Variable(Vector.full(_TINY)), Variable(Vector.full(0))
    for c in loop(channels):
        magnitude = abs((source + c * LANES).load())
        total.set(total.get() + magnitude)
        largest.set(largest.get().maximum(magnitude))
    step = (largest.get() * (1 / INT16_MAX)).maximum(total.get() * (1 / filter_limit(channels)))
    scale = Vector.full(1) / step
    interleaved = [lane + half for lane in range(LANES) for half in (0, LANES)]
    for pair in loop(-(-channels // 2)):
        first, second = (_rounded((source + (pair * 2 + i) * LANES).load() * scale) for i in range(2))
        tracing.builder.store(
            first.shuffle(second, interleaved).value, (target + pair * pitch).value, align=4
        )
    return step


def _rounded(value: Vector) -> Vector:
    """The nearest 16-bit integers. Adding 1.5 · 2²³ leaves them in a float's lowest bits."""
    shifted = tracing.builder.bitcast((value + Vector.full(1.5 * 2**23)).value, INT32_VECTOR)
    return Vector(tracing.builder.trunc(shifted, ir.VectorType(I16, LANES)))
