"""Convolution straight from its definition, for any window, and for few input or output channels."""

from collections.abc import Iterator

from legibly.kernels.accumulators import UNROLL, Accumulators, vectors
from legibly.kernels.compiler import Work, kernel
from legibly.kernels.control import (
    Variable,
    blocks,
    cases,
    loop,
    maximum,
    minimum,
    overshooting_blocks,
    select,
    unrolled,
    when,
)
from legibly.kernels.images import Image, Output, Window
from legibly.kernels.target import LANES, REGISTERS, padded, register_block
from legibly.kernels.values import Int, Pointer, Vector

PIXELS_AT_ONCE = 64  # they stay in cache while all the filters pass over them
_SHORT_SUM = 32  # with so few products an output, writing takes as long, so the next row is prefetched


@kernel
def pack_filters(work: Work, filters: Pointer, packed: Pointer, depth: int, count: int) -> None:
    """packed[panel, d, k] = filters[d, panel + k], so that `forward` reads them in order. Items are d."""
    for d in loop(work.stop, start=work.start):
        for panel, width in blocks(count, register_block(count)[1]):
            for k, lanes in vectors(width):
                value = (filters + (d * count + panel + k)).load(lanes)
                (packed + (panel * depth + d * padded(width) + k)).store(value)


@kernel
def forward(work: Work, x: Image, packed: Pointer, out: Output, window: Window) -> None:
    """out[y, x, k] = Σ x[y + i, x + j, c] filters[i, j, c, k], with vectors along k. Items are rows."""
    channels, count = x.channels, out.image.channels
    rows, columns = register_block(count)
    depth = window.size[0] * window.size[1] * channels
    for group in _row_groups(work, out.image):
        for panel, width in blocks(count, columns):
            for n, y in out.image.rows(group):
                for first, pixels in overshooting_blocks(out.image.width, rows):
                    if depth <= _SHORT_SUM:
                        for r in range(pixels):
                            (out.image.pixel(n, y + 1, first + r) + panel).prefetch(width)
                    sums = Accumulators(pixels, padded(width))
                    for tap, inputs in _taps(x, n, y, first, pixels, window):
                        weights = packed + (panel * depth + tap * (channels * padded(width)))
                        for c in unrolled(channels, UNROLL):
                            sums.add_outer([pixel + c for pixel in inputs], weights + c * padded(width))
                    for r, row in enumerate(sums):
                        with when(first + r < out.image.width):
                            for k, value, _ in row:
                                # A NaN in x reaches every filter, and one in a weight every pixel.
                                target = out._replace(not_finite=None) if r and k else out
                                target.store(n, y, first + r, panel + k, value, min(width - k, LANES))


@kernel
def forward_few_filters(work: Work, x: Image, filters: Pointer, out: Output, window: Window) -> None:
    """The same for too few filters to fill a vector. Vectors run along c, of filters[i, j, k, c]."""
    channels, count = x.channels, out.image.channels
    pixels = min(LANES, REGISTERS // 2) // count
    for n, y in out.image.rows(work):
        for first in loop(out.image.width, step=pixels):
            sums = [Variable(Vector.full(0)) for _ in range(pixels * count)]
            for tap, inputs in _taps(x, n, y, first, pixels, window):
                for c, lanes in blocks(channels, LANES):
                    weights = [
                        (filters + ((tap * count + k) * channels + c)).load(lanes) for k in range(count)
                    ]
                    products = ((pixel + c).load(lanes) * weight for pixel in inputs for weight in weights)
                    for total, product in zip(sums, products, strict=True):
                        total.set(total.get() + product)
            totals = _add_lanes([total.get() for total in sums])
            for r in range(pixels):
                with when(first + r < out.image.width):
                    own = totals.shuffle(totals, range(r * count, r * count + LANES))
                    out.store(n, y, first + r, 0, own, count)


@kernel
def filter_gradient(work: Work, x: Image, dy: Image, gradient: Pointer, window: Window) -> None:
    """gradient[i, j, c, k] += Σ x[y + i, x + j, c] dy[y, x, k]. Items are rows of dy."""
    rows, columns = register_block(dy.channels)
    taps_at_once = max((REGISTERS - 8) * LANES // columns // x.channels, 1)
    for group in _row_groups(work, dy):
        for panel, width in blocks(dy.channels, columns):
            for tap, taps in blocks(window.size[0] * window.size[1], taps_at_once):
                for c, channels in blocks(x.channels, rows if taps == 1 else x.channels):
                    sums = Accumulators(taps * channels, width)
                    for n, y in dy.rows(group):
                        for column, inputs in _along_row(x, n, y, dy.width, tap, taps, window):
                            left = [pixel + c + r for pixel in inputs for r in range(channels)]
                            sums.add_outer(left, dy.pixel(n, y, column) + panel)
                    corner = gradient + ((tap * x.channels + c) * dy.channels + panel)
                    for r, row in enumerate(sums):
                        for k, value, lanes in row:
                            (corner + (r * dy.channels + k)).accumulate(value, lanes)


def _row_groups(work: Work, image: Image) -> Iterator[Work]:
    """Divide rows of `image` into groups of about `PIXELS_AT_ONCE` pixels."""
    rows = (image.width + (PIXELS_AT_ONCE - 1)) // image.width
    for first in loop(work.stop, start=work.start, step=rows):
        yield work._replace(start=first, stop=minimum(work.stop, first + rows))


def _taps(
    x: Image, n: Int, y: Int, first: Int, pixels: int, window: Window
) -> Iterator[tuple[Int, list[Pointer]]]:
    """Each tap of the filter, with the input that it reads for each of `pixels` outputs in a row."""
    top, left = window.corner(y, first)
    for inside in cases(x.holds(top, left, *window.span((1, pixels)))):
        for i in loop(window.size[0]):
            for j in loop(window.size[1]):
                row, column = top + i * window.dilation[0], left + j * window.dilation[1]
                steps = range(0, pixels * window.stride[1], window.stride[1])
                yield i * window.size[1] + j, [x.padded_pixel(n, row, column + s, inside) for s in steps]


def _along_row(
    x: Image, n: Int, y: Int, width: Int, tap: Int, taps: int, window: Window
) -> Iterator[tuple[Int, list[Pointer]]]:
    """Each output pixel of a row, with the inputs that `taps` taps from `tap` on read for it."""
    offsets = [
        ((tap + t) // window.size[1] * window.dilation[0], (tap + t) % window.size[1] * window.dilation[1])
        for t in range(taps)
    ]
    # Between `first` and `end` the whole window lies inside, so that loop has no tests in it.
    (height, span), stride, top = window.span(), window.stride[1], window.corner(y, width)[0]
    first = minimum(width, max(-(-window.offset[1] // stride), 0))
    end = minimum(width, maximum(x.width + (window.offset[1] - span + stride), 0) // stride)
    end = select((top >= 0) & (x.height >= top + height), maximum(end, first), first)
    for inside in True, False:
        for index in loop(end, start=first) if inside else loop(width - (end - first)):
            column = index if inside else select(index < first, index, index + (end - first))
            left = window.corner(y, column)[1]
            yield column, [x.padded_pixel(n, top + i, left + j, inside) for i, j in offsets]


def _add_lanes(vectors: list[Vector]) -> Vector:
    """A vector whose lane i is the sum of the lanes of vectors[i]."""
    vectors = vectors + [Vector.full(0)] * (LANES - len(vectors))
    even, odd = range(0, 2 * LANES, 2), range(1, 2 * LANES, 2)
    while len(vectors) > 1:
        pairs = zip(vectors[::2], vectors[1::2], strict=True)
        vectors = [a.shuffle(b, even) + a.shuffle(b, odd) for a, b in pairs]
    return vectors[0]
