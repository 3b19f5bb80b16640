"""Convolution of stride 1 by Winograd's method, a block of tiles at a time.

Transformed, a block is one small matrix (tiles × channels) for each point of the transform, and the
convolution is one matrix product for each point. Vectors run along the channels throughout.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from legibly.kernels.compiler import Work, kernel
from legibly.kernels.control import blocks, cases, loop, minimum, strides, when
from legibly.kernels.images import Image, Output, Window
from legibly.kernels.sums import Sums
from legibly.kernels.target import LANES, LINE, padded, register_block
from legibly.kernels.transforms import collect, matrices, on_both_axes, spread
from legibly.kernels.values import Flag, Int, Pointer, Vector

# Every closure here is called before the loop that made it moves on.
# ruff: noqa: B023

PASSES = 4  # register blocks in a block of tiles: enough to pay for fetching the filters
Upcoming = Callable[[Int], list[tuple[Pointer, int]]]


class Scheme(NamedTuple):
    """The sizes of one Winograd convolution."""

    window: Window
    tile: tuple[int, int]  # output rows and columns
    channels: int
    filters: int
    block: int  # tiles

    @property
    def points(self) -> int:
        height, width = self.window.span(self.tile)
        return height * width

    @property
    def slot(self) -> int:
        """Floats from one point's matrix to the next. The extra line keeps them in different cache sets."""
        return self.block * padded(max(self.channels, self.filters)) + LINE

    @property
    def filter_slot(self) -> int:
        return self.channels * padded(self.filters) + LINE

    def point(self, i: int, j: int) -> int:
        return i * self.window.span(self.tile)[1] + j

    def axes(self, matrix: str) -> tuple[np.ndarray, np.ndarray]:
        down, across = (matrices(m, r) for m, r in zip(self.tile, self.window.size, strict=True))
        return getattr(down, matrix), getattr(across, matrix)

    def tap(self, filters: Pointer, i: int, j: int, c: Int) -> Pointer:
        """filters[i, j, c]"""
        return filters + (c + (i * self.window.size[1] + j) * self.channels) * self.filters


@kernel
def transform_filters(work: Work, filters: Pointer, packed: Pointer, scheme: Scheme) -> None:
    """packed[point, panel, c, k] = G filters[:, :, c, k] Gᵀ, in the order of use. Items are channels."""
    for panel, width in blocks(scheme.filters, register_block(scheme.filters)[1]):
        for c in loop(work.stop, start=work.start):
            for k, count in blocks(width, LANES):
                target = packed + (panel * scheme.channels + c * padded(width) + k)
                on_both_axes(
                    spread,
                    *scheme.axes("filters"),
                    lambda i, j: (scheme.tap(filters, i, j, c) + (panel + k)).load(count),
                    lambda i, j, value: (target + scheme.point(i, j) * scheme.filter_slot).store(value),
                )


@kernel
def forward(work: Work, x: Image, packed: Pointer, out: Output, scheme: Scheme) -> None:
    """out = x ⋆ filters. Items are tiles, and scratch holds `points + 1` slots."""
    for first in loop(work.stop, start=work.start, step=scheme.block):
        tiles = minimum(work.stop - first, scheme.block)
        for t in loop(tiles):
            n, row, column = out.image.locate(first + t, *scheme.tile)
            target = work.scratch + (t * padded(scheme.channels) + scheme.slot)
            _transform_tile(x, n, *scheme.window.corner(row, column), "inputs", target, scheme)
        for point in loop(scheme.points):
            # A product overwrites the inputs of the point before, which are done with and still in cache.
            products = work.scratch + point * scheme.slot
            upcoming = functools.partial(_upcoming, x, out, scheme, first, point)
            weights = packed + point * scheme.filter_slot
            _multiply(products + scheme.slot, weights, products, tiles, upcoming, scheme)
        for t in loop(tiles):
            source = work.scratch + t * padded(scheme.filters)
            _finish_tile(source, out, *out.image.locate(first + t, *scheme.tile), scheme)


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
                collect,
                *scheme.axes("filters"),
                lambda i, j: (source + scheme.point(i, j) * scheme.filter_slot).load(),
                lambda i, j, value: (scheme.tap(gradient, i, j, c) + k).accumulate(value, count),
            )


def _transform_tile(x: Image, n: Int, top: Int, left: Int, matrix: str, out: Pointer, scheme: Scheme) -> None:
    down, across = scheme.axes(matrix)
    for inside in cases(x.holds(top, left, down.shape[1], across.shape[1])):
        for c, count in blocks(x.channels, LANES):
            on_both_axes(
                spread,
                down,
                across,
                lambda i, j: (x.padded_pixel(n, top + i, left + j, inside) + c).load(count),
                lambda i, j, value: (out + c + scheme.point(i, j) * scheme.slot).store(value),
            )


def _finish_tile(products: Pointer, out: Output, n: Int, top: Int, left: Int, scheme: Scheme) -> None:
    for inside in cases(out.image.holds(top, left, *scheme.tile)):
        for k, count in blocks(scheme.filters, LANES):

            def store(i: int, j: int, value: Vector) -> None:
                if inside:
                    out.store(n, top + i, left + j, k, value, count)
                else:
                    with when((top + i < out.image.height) & (left + j < out.image.width)):
                        out.store(n, top + i, left + j, k, value, count)

            on_both_axes(
                collect,
                *scheme.axes("outputs"),
                lambda i, j: (products + k + scheme.point(i, j) * scheme.slot).load(),
                store,
            )


def _multiply(
    inputs: Pointer, packed: Pointer, products: Pointer, tiles: Int, upcoming: Upcoming, scheme: Scheme
) -> None:
    """products[t, k] = Σ inputs[t, c] packed[c, k]. Rows past `tiles` are computed and never read.

    Memory is idle meanwhile, so each pass over a panel of filters prefetches a share of the next
    panel, and a row of pixels that a transform will soon need.
    """
    rows, columns = register_block(scheme.filters)
    depth, pitch = padded(scheme.channels), padded(scheme.filters)
    for panel, width in blocks(pitch, columns):
        weights = packed + panel * scheme.channels
        for t, height in strides(tiles, rows):
            share = scheme.channels * width // PASSES
            streams = [(weights + (t // rows + PASSES) * share, share), *upcoming(t // rows)]
            sums = Sums(height, width)
            for c in loop(scheme.channels):
                for start, length in streams:
                    (start + c * -(-length // scheme.channels)).prefetch()
                sums.add_outer(
                    [inputs + t * depth + c + r * depth for r in range(height)], weights + c * width
                )
            for r, row in enumerate(sums):
                for k, value, _ in row:
                    (products + (t * pitch + panel) + (r * pitch + k)).store(value)


def _upcoming(
    x: Image, out: Output, scheme: Scheme, first: Int, point: Int, turn: Int
) -> list[tuple[Pointer, int]]:
    """What to prefetch in one pass over a point: a row of this block's output and of the next one's input."""
    if 1 in scheme.tile:
        return []
    rows = scheme.block * scheme.tile[0]
    row = first * scheme.tile[0] + minimum(point * PASSES + turn, rows - 1)
    own = _tile_row([out.image, out.addend, out.gate], out.image, row, 0, scheme)
    return own + _tile_row([x], out.image, row + rows, 1, scheme)


def _tile_row(
    images: list[Image | None], grid: Image, index: Int, shift: int, scheme: Scheme
) -> list[tuple[Pointer, int]]:
    """Where a row of a tile starts in each image, and its length. `index` counts rows, tile by tile."""
    n, top, left = grid.locate(index // scheme.tile[0], *scheme.tile)
    y = top + index % scheme.tile[0] + shift
    return [(image.pixel(n, y, left), scheme.tile[1] * image.pixel_stride) for image in images if image]


def _correlate(
    inputs: Pointer, outputs: Pointer, totals: Pointer, tiles: Int, add: Flag, scheme: Scheme
) -> None:
    """totals[c, k] = Σ inputs[t, c] outputs[t, k], on top of what is there if `add`."""
    rows, columns = register_block(scheme.filters)
    pitch = padded(scheme.filters)
    for panel, width in blocks(pitch, columns):
        for c, height in blocks(scheme.channels, rows):
            sums = Sums(height, width)
            for t in loop(tiles):
                left = inputs + (t * padded(scheme.channels) + c)
                sums.add_outer([left + r for r in range(height)], outputs + (t * pitch + panel))
            for adding in cases(add):
                for r, row in enumerate(sums):
                    for k, value, _ in row:
                        target = totals + (c * pitch + panel) + (r * pitch + k)
                        target.store(target.load() + value if adding else value)
