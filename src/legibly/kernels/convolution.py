"""The calls that make up a convolution and each of its gradients. Filters are H×W×C×K.

x ⋆ filters is what `legibly.blocks.conv` computes. A tap is one position in a filter.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from legibly.kernels import direct, elementwise, winograd
from legibly.kernels.images import Image, Output, Window
from legibly.kernels.method_choice import has_few_filters, winograd_scheme
from legibly.kernels.program import Call, Calls, aligned
from legibly.kernels.target import LANES, padded, register_block
from legibly.kernels.values import Pointer

Allocate = Callable[..., np.ndarray]  # takes a shape, like `aligned`


def convolve(
    x: Image,
    filters: np.ndarray,
    out: Output,
    window: Window,
    allocate: Allocate = aligned,
    peak: np.ndarray | None = None,
) -> Calls:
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
        return Calls([prepare], [Call(bound, tiles, scheme.block // winograd.PASSES, scratch, band)])
    rows = out.image.row_count
    if has_few_filters(channels, count):
        transposed = allocate(height, width, count, channels)
        apply = Call(direct.forward_few_filters(x, Pointer(transposed), out, window), rows)
        return Calls([elementwise.transpose(filters, transposed, flip=False)], [apply])
    depth = height * width * channels
    packed = Pointer(allocate(depth * padded(count)))
    prepare = Call(direct.pack_filters(Pointer(filters), packed, depth, count), depth, 256)
    return Calls([prepare], [Call(direct.forward(x, packed, out, window), rows)])


def band_height(window: Window, channels: int, shape: tuple[int, ...], threads: int, quantize: bool) -> int:
    """The fewest rows of an N×H×W×K output that are worth a call. They are whole rows of tiles.

    Each call fetches all the filters, perhaps from main memory, so it should cover as many bytes of image.
    """
    count, height, width, filters = shape
    pieces = 1 if threads == 1 else 4 * threads
    if scheme := winograd_scheme(window, channels, filters, (count, height, width), quantize):
        across = -(-width // scheme.tile[1])
        tiles = max(pieces * scheme.block, min(channels, filters))
        return max(round(tiles / across), 1) * scheme.tile[0]
    return max(pieces * -(-128 // width), min(channels, filters) // width)


def input_gradient(
    dy: Image, filters: np.ndarray, dx: Output, window: Window, allocate: Allocate = aligned
) -> Calls:
    """dx = dy convolved with the filters, flipped and with their last two axes exchanged.

    With a stride, the pixels of `dx` fall into stride² phases. Each is reached by only some of the
    taps, and is a convolution of stride 1 with those.
    """
    height, width, channels, count = filters.shape
    flipped = allocate(height, width, count, channels)
    calls = Calls([elementwise.transpose(filters, flipped, flip=True)], [])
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
            calls.prepare.append(elementwise.copy(_as_row(source), Output(_as_row(taps))))
        reverse = Window(taps.shape[:2], dilation=(down, across), offset=(top, left))
        prepare, apply = convolve(dy, taps, part, reverse, allocate)
        calls.prepare.extend(prepare)
        calls.apply.extend(apply)
    return calls


class FilterGradient(NamedTuple):
    """The call that sums the filters' gradient, and where the sum is."""

    call: Call  # its pieces add to the same array, so it is for one thread
    total: np.ndarray  # H×W×C×K: a view of the memory that was given


def filter_gradient(x: Image, dy: Image, memory: np.ndarray, window: Window) -> FilterGradient:
    """Add the filters' gradient to `memory`, a flat array, in whichever order is quickest."""
    (height, width), channels, count = window.size, x.channels, dy.channels
    if has_few_filters(channels, count) and window.stride == (1, 1):
        # Exchanging x and dy makes the vectors run along the channels.
        span = window.span()
        mirrored = window._replace(offset=(span[0] - 1 - window.offset[0], span[1] - 1 - window.offset[1]))
        call = Call(direct.filter_gradient(dy, x, Pointer(memory), mirrored), x.row_count)
        return FilterGradient(call, memory.reshape(height, width, count, channels)[::-1, ::-1].swapaxes(2, 3))
    if scheme := winograd_scheme(window, channels, count, dy.shape[:3]):
        scratch = scheme.points * (2 * scheme.slot + scheme.filter_slot)
        bound = winograd.filter_gradient(x, dy, Pointer(memory), scheme)
        call = Call(bound, dy.tiling(*scheme.tile)[0], scratch=scratch)
    else:
        call = Call(direct.filter_gradient(x, dy, Pointer(memory), window), dy.row_count)
    return FilterGradient(call, memory.reshape(height, width, channels, count))


def _phase(image: Image, phase: tuple[int, ...], stride: tuple[int, int]) -> Image:
    """Every stride-th pixel of `image`, from the one at `phase` on."""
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
