"""Convolution by Winograd's method, a block of tiles at a time.

A tile is a small square of outputs, such as 4×4. Its 6×6 inputs are transformed to 36 values a channel,
the points (see `transforms`). For each point the convolution is then one matrix product, of tiles ×
channels by channels × filters, and the products are transformed back. Each point's matrix has a slot in
the thread's temporary memory. Vectors run along the channels throughout.

The operands of those products are float32, or 16-bit integers (see `quantization`). All else is the same.
"""

from typing import NamedTuple

import numpy as np

from legibly.kernels import quantization
from legibly.kernels.accumulators import UNROLL, Accumulators, vectors
from legibly.kernels.compiler import Work, kernel
from legibly.kernels.control import blocks, cases, loop, minimum, overshooting_blocks, when
from legibly.kernels.images import Image, Output, Window
from legibly.kernels.target import LANES, LINE_FLOATS, padded, register_block
from legibly.kernels.transforms import matrices, on_both_axes, transform, transform_back
from legibly.kernels.values import Flag, Int, Pointer, Vector

# Every closure here is called before the loop that made it moves on.
# ruff: noqa: B023

PASSES = 4  # register blocks in a block of tiles, and so how often filters are used once fetched


class Region(NamedTuple):
    """A rectangle of pixels to prefetch."""

    image: Image
    n: Int
    top: Int
    left: Int
    height: int
    width: int

    def row(self, index: Int) -> tuple[Pointer, int]:
        """Where a row starts, and its length in elements. Any index past the end gives the last row."""
        y = self.top + minimum(index, self.height - 1)
        return self.image.pixel(self.n, y, self.left), self.width * self.image.pixel_stride


class Scheme(NamedTuple):
    """The sizes of one Winograd convolution."""

    window: Window
    tile: tuple[int, int]  # output rows and columns
    channels: int
    filters: int
    block: int  # tiles that are transformed and multiplied together
    quantized: bool = False

    @property
    def points(self) -> int:
        """Products for one tile, channel and filter."""
        down, across = self.axes("inputs")
        return len(down) * len(across)

    @property
    def depth(self) -> int:
        """Steps in each sum of products: one for each channel, or for each pair of quantized ones."""
        return -(-self.channels // 2) if self.quantized else self.channels

    @property
    def input_pitch(self) -> int:
        """Floats from one tile's transformed channels to the next tile's."""
        return padded(self.channels) // (2 if self.quantized else 1)

    @property
    def slot(self) -> int:
        """Floats from one point's matrix to the next. The extra line keeps them in different cache sets."""
        return self.block * max(self.input_pitch, padded(self.filters)) + LINE_FLOATS

    @property
    def filter_slot(self) -> int:
        """The same for the filters. If they are quantized, a last row holds their quantization steps."""
        return (self.depth + self.quantized) * padded(self.filters) + LINE_FLOATS

    def point(self, i: int, j: int) -> int:
        """The number of the point in row i and column j of a transformed tile."""
        return i * len(self.axes("inputs")[1]) + j

    def axes(self, matrix: str) -> tuple[np.ndarray, np.ndarray]:
        """One of the `Matrices`, by name: for the columns of a tile, and for its rows."""
        sizes = zip(self.tile, self.window.size, self.window.stride, strict=True)
        down, across = (matrices(*size, self.quantized) for size in sizes)
        return getattr(down, matrix), getattr(across, matrix)

    def input_scale(self, i: int, j: int) -> float:
        """The largest factor that keeps a point within the quantized range, for inputs within ±1."""
        down, across = self.axes("inputs")
        return quantization.input_limit(self.channels) / float(abs(down[i]).sum() * abs(across[j]).sum())

    def tap(self, filters: Pointer, i: int, j: int, c: Int) -> Pointer:
        """The address of filters[i, j, c]."""
        return filters + (c + (i * self.window.size[1] + j) * self.channels) * self.filters


@kernel
def transform_filters(work: Work, filters: Pointer, packed: Pointer, scheme: Scheme) -> None:
    """packed[point, panel, c, k] = G filters[:, :, c, k] Gᵀ, in the order of use. Items are channels."""
    for panel, width in blocks(scheme.filters, register_block(scheme.filters)[1]):
        for c in loop(work.stop, start=work.start):
            for k, count in blocks(width, LANES):
                target = packed + (panel * scheme.channels + c * padded(width) + k)
                on_both_axes(
                    transform,
                    *scheme.axes("filters"),
                    lambda i, j: (scheme.tap(filters, i, j, c) + (panel + k)).load(count),
                    lambda i, j, value: (target + scheme.point(i, j) * scheme.filter_slot).store(value),
                )


@kernel
def quantize_filters(work: Work, filters: Pointer, packed: Pointer, scheme: Scheme) -> None:
    """`transform_filters` for a quantized scheme. Items are panels of filters.

    Scratch holds one vector of filters: for each point, all its channels and a vector of zeros.
    """
    columns, pitch = register_block(scheme.filters)[1], (scheme.channels + 1) * LANES
    for panel, width in blocks(scheme.filters, columns):
        with when((panel // columns - work.start).within(work.stop - work.start)):
            for k, count in blocks(width, LANES):
                for c in loop(scheme.channels):
                    on_both_axes(
                        transform,
                        *scheme.axes("filters"),
                        lambda i, j: (scheme.tap(filters, i, j, c) + (panel + k)).load(count),
                        lambda i, j, value: (work.scratch + c * LANES + scheme.point(i, j) * pitch).store(
                            value * (1 / scheme.input_scale(i, j))
                        ),
                    )
                for point in loop(scheme.points):
                    source, slot = work.scratch + point * pitch, packed + point * scheme.filter_slot
                    (source + scheme.channels * LANES).store(Vector.full(0))
                    target = slot + (panel * scheme.depth + k)
                    step = quantization.quantize_filters(source, target, padded(width), scheme.channels)
                    (slot + (panel + k + scheme.depth * padded(scheme.filters))).store(step)


@kernel
def forward(work: Work, x: Image, packed: Pointer, out: Output, scheme: Scheme, peak: Pointer | None) -> None:
    """out = x ⋆ filters. Items are tiles. Scratch holds `points + 1` slots, then a float for each tile.

    A quantized scheme raises `peak` to the largest magnitude that it reads.
    """
    magnitudes = work.scratch + (scheme.points + 1) * scheme.slot
    for first in loop(work.stop, start=work.start, step=scheme.block):
        tiles = minimum(work.stop - first, scheme.block)
        for t in loop(tiles):
            n, row, column = out.image.locate(first + t, *scheme.tile)
            target = work.scratch + (t * scheme.input_pitch + scheme.slot)
            corner = scheme.window.corner(row, column)
            _transform_tile(x, n, *corner, "inputs", target, scheme, peak, magnitudes + t)
        for point in loop(scheme.points):
            # A product overwrites the inputs of the point before, which are done with and still in cache.
            products = work.scratch + point * scheme.slot
            upcoming = _upcoming(x, out, first + minimum(point, scheme.block - 1), scheme)
            weights = packed + point * scheme.filter_slot
            _multiply(products + scheme.slot, weights, products, tiles, upcoming, scheme)
        for t in loop(tiles):
            source = work.scratch + t * padded(scheme.filters)
            scale = (magnitudes + t).broadcast() if scheme.quantized else None
            _finish_tile(source, scale, out, *out.image.locate(first + t, *scheme.tile), scheme)


@kernel
def filter_gradient(work: Work, x: Image, dy: Image, gradient: Pointer, scheme: Scheme) -> None:
    """gradient += Σ x ⋆ dy over the tiles. Scratch holds two slots and a filter slot for each point."""
    inputs, outputs, totals = (work.scratch + part * scheme.points * scheme.slot for part in range(3))
    for first in loop(work.stop, start=work.start, step=scheme.block):
        tiles = minimum(work.stop - first, scheme.block)
        for t in loop(tiles):
            n, row, column = dy.locate(first + t, *scheme.tile)
            corner = scheme.window.corner(row, column)
            _transform_tile(x, n, *corner, "inputs", inputs + t * padded(scheme.channels), scheme)
            _transform_tile(dy, n, row, column, "outputs", outputs + t * padded(scheme.filters), scheme)
        for point in loop(scheme.points):
            left, right = inputs + point * scheme.slot, outputs + point * scheme.slot
            _correlate(left, right, totals + point * scheme.filter_slot, tiles, work.start < first, scheme)
    for c in loop(scheme.channels):
        for k, count in blocks(scheme.filters, LANES):
            source = totals + (c * padded(scheme.filters) + k)
            on_both_axes(
                transform_back,
                *scheme.axes("filters"),
                lambda i, j: (source + scheme.point(i, j) * scheme.filter_slot).load(),
                lambda i, j, value: (scheme.tap(gradient, i, j, c) + k).accumulate(value, count),
            )


def _transform_tile(
    x: Image,
    n: Int,
    top: Int,
    left: Int,
    matrix: str,
    out: Pointer,
    scheme: Scheme,
    peak: Pointer | None = None,
    magnitude: Pointer | None = None,
) -> None:
    """Write a tile's transform, a point to each slot from `out` on.

    With a `peak` it is quantized, relative to the tile's largest value, which is written to `magnitude`.
    """
    down, across = scheme.axes(matrix)
    height, width = down.shape[1], across.shape[1]
    for inside in cases(x.holds(top, left, height, width)):
        pixels = {(i, j): x.padded_pixel(n, top + i, left + j, inside) for i, j in np.ndindex(height, width)}
        if peak is not None and magnitude is not None:
            largest = quantization.tile_magnitude(list(pixels.values()), x.channels, peak)
            magnitude.store(largest, 1)
            scale = Vector.full(1) / largest
        for c, count in blocks(x.channels, LANES):

            def store(i: int, j: int, value: Vector) -> None:
                slot = out + scheme.point(i, j) * scheme.slot
                if peak is None:
                    (slot + c).store(value)
                else:
                    quantization.store_rounded(slot, c, value * (scale * scheme.input_scale(i, j)))

            on_both_axes(transform, down, across, lambda i, j: (pixels[i, j] + c).load(count), store)


def _finish_tile(
    products: Pointer, scale: Vector | None, out: Output, n: Int, top: Int, left: Int, scheme: Scheme
) -> None:
    """Transform a tile's products back, multiply them by any `scale`, and store them."""
    for inside in cases(out.image.holds(top, left, *scheme.tile)):
        for k, count in blocks(scheme.filters, LANES):

            def store(i: int, j: int, value: Vector) -> None:
                value = value if scale is None else value * scale
                if inside:
                    out.store(n, top + i, left + j, k, value, count)
                else:
                    with when((top + i < out.image.height) & (left + j < out.image.width)):
                        out.store(n, top + i, left + j, k, value, count)

            on_both_axes(
                transform_back,
                *scheme.axes("outputs"),
                lambda i, j: (products + k + scheme.point(i, j) * scheme.slot).load(),
                store,
            )


def _multiply(
    inputs: Pointer, packed: Pointer, products: Pointer, tiles: Int, upcoming: list[Region], scheme: Scheme
) -> None:
    """products[t, k] = Σ inputs[t, c] packed[c, k]. Rows past `tiles` are computed and never read.

    The operands are in cache, so memory would be idle. Each pass over a panel of filters therefore
    prefetches a share of the next panel, and one row of each `upcoming` region.
    """
    rows, columns = register_block(scheme.filters)
    pitch = padded(scheme.filters)
    for panel, width in blocks(pitch, columns):
        weights = packed + panel * scheme.depth
        for t, height in overshooting_blocks(tiles, rows):
            share = scheme.depth * width // PASSES
            streams = [(weights + (t // rows + PASSES) * share, share)]
            streams += [region.row(panel // columns * PASSES + t // rows) for region in upcoming]
            sums = Accumulators(height, width, scheme.quantized)
            first_row = inputs + t * scheme.input_pitch
            for first, count in blocks(scheme.depth, UNROLL):
                for start, length in streams:
                    each = -(-length // scheme.depth)
                    (start + first * each).prefetch(count * each)
                for c in (first + i for i in range(count)):
                    left = [first_row + c + r * scheme.input_pitch for r in range(height)]
                    sums.add_outer(left, weights + c * width)
            if scheme.quantized:
                steps = {k: (packed + (panel + scheme.depth * pitch + k)).load() for k, _ in vectors(width)}
            for r, row in enumerate(sums):
                for k, value, _ in row:
                    target = products + (t * pitch + panel) + (r * pitch + k)
                    target.store(value * steps[k] if scheme.quantized else value)


def _upcoming(x: Image, out: Output, tile: Int, scheme: Scheme) -> list[Region]:
    """What the transforms will soon need: a tile's output, and the input of the tile one block later."""
    if 1 in scheme.tile:
        return []
    place = out.image.locate(tile, *scheme.tile)
    regions = [Region(image, *place, *scheme.tile) for image in (out.image, out.addend, out.saved) if image]
    n, row, column = out.image.locate(tile + scheme.block, *scheme.tile)
    (top, left), span = scheme.window.corner(row, column), scheme.window.span(scheme.tile)
    # Only the lower right of that input is new. The tiles above and to the left have read the rest.
    height, width = (side * stride for side, stride in zip(scheme.tile, scheme.window.stride, strict=True))
    return [*regions, Region(x, n, top + (span[0] - height), left + (span[1] - width), height, width)]


def _correlate(
    inputs: Pointer, outputs: Pointer, totals: Pointer, tiles: Int, add: Flag, scheme: Scheme
) -> None:
    """totals[c, k] = Σ inputs[t, c] outputs[t, k], on top of what is there if `add`."""
    rows, columns = register_block(scheme.filters)
    pitch = padded(scheme.filters)
    for panel, width in blocks(pitch, columns):
        for c, height in blocks(scheme.channels, rows):
            sums = Accumulators(height, width)
            for t in loop(tiles):
                left = inputs + (t * padded(scheme.channels) + c)
                sums.add_outer([left + r for r in range(height)], outputs + (t * pitch + panel))
            for adding in cases(add):
                for r, row in enumerate(sums):
                    for k, value, _ in row:
                        target = totals + (c * pitch + panel) + (r * pitch + k)
                        target.store(target.load() + value if adding else value)
