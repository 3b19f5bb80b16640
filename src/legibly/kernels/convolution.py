"""The calls that make up a convolution and each of its gradients. Filters are H×W×C×K."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from legibly.kernels import direct, moves, winograd
from legibly.kernels.choice import is_thin, winograd_scheme
from legibly.kernels.images import Image, Output, Window
from legibly.kernels.program import Call, aligned
from legibly.kernels.target import LANES, register_block
from legibly.kernels.values import Pointer

Allocate = Callable[..., np.ndarray]  # takes a shape, like `aligned`


class Convolution(NamedTuple):
    prepare: list[Call]  # to be made again whenever the filters change
    apply: Call


def convolve(
    x: Image,
    filters: np.ndarray,
    out: Output,
    window: Window,
    allocate: Allocate = aligned,
    peak: np.ndarray | None = None,
) -> Convolution:
    """out = x ⋆ filters. The size of `out` decides the padding below and to the right.

    Given a `peak`, an array of one float, it is quantized if it can be, and records there the largest
    magnitude that it reads.
    """
    height, width, channels, count = filters.shape
    if scheme := winograd_scheme(window, channels, count, out.image.shape[:3], peak is not None):
        packed = Pointer(allocate(scheme.points * scheme.filter_slot))
        arguments = Pointer(filters), packed, scheme._replace(block=0)
        if scheme.quantized:
            panels = -(-count // register_block(count)[1])
            scratch = scheme.points * (channels + 1) * LANES
            prepare = Call(winograd.quantize_filters(*arguments), panels, scratch=scratch)
        else:
            prepare = Call(winograd.transform_filters(*arguments), channels, 16)
        tiles, band = out.image.tiling(*scheme.tile)
        bound = winograd.forward(x, packed, out, scheme, Pointer(peak) if scheme.quantized else None)
        scratch = (scheme.points + 1) * scheme.slot + scheme.block
        return Convolution([prepare], Call(bound, tiles, scheme.block // winograd.PASSES, scratch, band))
    rows = out.image.images.value * out.image.height.value
    if is_thin(channels, count):
        transposed = allocate(height, width, count, channels)
        apply = Call(direct.forward_thin(x, Pointer(transposed), out, window), rows)
        return Convolution([moves.transpose(filters, transposed, flip=False)], apply)
    return Convolution([], Call(direct.forward(x, Pointer(filters), out, window), rows))


def band_height(window: Window, channels: int, shape: tuple[int, ...], threads: int, quantize: bool) -> int:
    """The fewest rows of an N×H×W×K output that are worth a call. They are whole rows of tiles."""
    count, height, width, filters = shape
    pieces = 1 if threads == 1 else 4 * threads
    if scheme := winograd_scheme(window, channels, filters, (count, height, width), quantize):
        across = -(-width // scheme.tile[1])
        return max(round(pieces * scheme.block / across), 1) * scheme.tile[0]
    return pieces * -(-128 // width)


def input_gradient(
    dy: Image, filters: np.ndarray, dx: Output, window: Window, allocate: Allocate = aligned
) -> list[Call]:
    """dx = dy convolved with the filters, flipped and with their last two axes exchanged.

    With a stride, the pixels of `dx` fall into stride² phases. Each is reached by only some of the
    taps, and is a convolution of stride 1 with those.
    """
    height, width, channels, count = filters.shape
    flipped = allocate(height, width, count, channels)
    calls = [moves.transpose(filters, flipped, flip=True)]
    for phase in np.ndindex(*map(min, window.stride, dx.image.shape[1:3])):
        part = Output._make(
            _phase(item, phase, window.stride) if isinstance(item, Image) else item for item in dx
        )
        (rows, top, down), (columns, left, across) = (
            _phase_taps(window, axis, phase[axis]) for axis in (0, 1)
        )
        taps = flipped[rows, columns]
        if taps.size == 0:
            taps = np.zeros((1, 1, count, channels), np.float32)
        elif not taps.flags.c_contiguous:
            source, taps = taps, allocate(*taps.shape)
            calls.append(moves.copy(_as_row(source), Output(_as_row(taps))))
        reverse = Window(taps.shape[:2], dilation=(down, across), offset=(top, left))
        prepare, apply = convolve(dy, taps, part, reverse, allocate)
        calls += [*prepare, apply]
    return calls


class FilterGradient(NamedTuple):
    call: Call  # its pieces add to the same array, so it is for one thread
    total: np.ndarray  # H×W×C×K: a view of the memory that was given


def filter_gradient(x: Image, dy: Image, memory: np.ndarray, window: Window) -> FilterGradient:
    """Add the filters' gradient to `memory`, a flat array, in whichever order is quickest."""
    (height, width), channels, count = window.size, x.channels, dy.channels
    if is_thin(channels, count) and window.stride == (1, 1):
        # Exchanging x and dy makes the vectors run along the channels.
        span = window.span()
        mirrored = window._replace(offset=(span[0] - 1 - window.offset[0], span[1] - 1 - window.offset[1]))
        call = Call(direct.filter_gradient(dy, x, Pointer(memory), mirrored), x.images.value * x.height.value)
        return FilterGradient(call, memory.reshape(height, width, count, channels)[::-1, ::-1].swapaxes(2, 3))
    if scheme := winograd_scheme(window, channels, count, dy.shape[:3]):
        scratch = scheme.points * (2 * scheme.slot + scheme.filter_slot)
        bound = winograd.filter_gradient(x, dy, Pointer(memory), scheme)
        call = Call(bound, dy.tiling(*scheme.tile)[0], scratch=scratch)
    else:
        call = Call(direct.filter_gradient(x, dy, Pointer(memory), window), dy.images.value * dy.height.value)
    return FilterGradient(call, memory.reshape(height, width, channels, count))


def _phase(image: Image, phase: tuple[int, ...], stride: tuple[int, int]) -> Image:
    return Image.of(image.data.value[:, phase[0] :: stride[0], phase[1] :: stride[1]])


def _phase_taps(window: Window, axis: int, phase: int) -> tuple[slice, int, int]:
    """Along one axis: the flipped taps that reach a phase of dx, and their offset and dilation."""
    size, stride, dilation, offset = (field[axis] for field in window)
    common = math.gcd(stride, dilation)
    for tap in range(size):
        shift, misses = divmod((size - 1 - tap) * dilation - offset - phase, stride)
        if not misses:
            return slice(tap, None, stride // common), shift, dilation // common
    return slice(0), 0, 1


def _as_row(filters: np.ndarray) -> Image:
    """Filters as an image with one pixel a tap."""
    return Image.of(filters.reshape(1, *filters.shape[:2], -1))
