"""Kernels for pooling, upsampling and padding. Each public function returns the call to make."""

from typing import Any

import numpy as np

from legibly.kernels.accumulators import vectors
from legibly.kernels.compiler import Work, kernel
from legibly.kernels.control import Variable, blocks, loop, maximum, minimum
from legibly.kernels.images import Image, Output, Window
from legibly.kernels.program import Call
from legibly.kernels.target import LANES
from legibly.kernels.values import Int, Pointer, Vector


def resample(x: Image, out: Output, down: Any, across: Any) -> Call:
    """out[v, u] = Σ down[v, y] across[u, x] x[y, x], for two of SciPy's sparse matrices."""
    tables = [_as_table(matrix.tocsr()) for matrix in (down, across)]
    taps = tables[0].shape[1], tables[1].shape[1]
    return Call(_resample(x, out, Pointer(tables[0]), Pointer(tables[1]), taps), out.image.row_count)


def _as_table(matrix: Any) -> np.ndarray:
    """rows × taps × (int32 column, float32 weight). Rows with fewer entries are filled up with column −1."""
    counts = np.diff(matrix.indptr)
    filled = np.arange(max(counts.max(), 1)) < counts[:, None]
    table = np.zeros((*filled.shape, 2), np.float32)
    columns = table.view(np.int32)[..., 0]
    columns[...] = -1
    columns[filled], table[..., 1][filled] = matrix.indices, matrix.data
    return table


@kernel
def _resample(
    work: Work, x: Image, out: Output, down: Pointer, across: Pointer, taps: tuple[int, int]
) -> None:
    for n, y in out.image.rows(work):
        for column in loop(out.image.width):
            for first, width in blocks(x.channels, 4 * LANES):
                sums = {part: Variable(Vector.full(0)) for part in vectors(width)}
                for i in loop(taps[0]):
                    for j in loop(taps[1]):
                        row_tap = down + (y * taps[0] + i) * 2
                        column_tap = across + (column * taps[1] + j) * 2
                        pixel = x.padded_pixel(n, row_tap.load_int32(), column_tap.load_int32()) + first
                        weight = (row_tap + 1).broadcast() * (column_tap + 1).broadcast()
                        for (c, count), total in sums.items():
                            total.set(total.get() + (pixel + c).load(count) * weight)
                for (c, count), total in sums.items():
                    out.store(n, y, column, first + c, total.get(), count)


def max_pool(x: Image, out: Output, window: Window, winners: Image | None) -> Call:
    """The largest value in each window. `winners` records its pixel (the argmax), for `max_pool_gradient`."""
    return Call(_max_pool(x, out, window, winners), out.image.row_count)


@kernel
def _max_pool(work: Work, x: Image, out: Output, window: Window, winners: Image | None) -> None:
    for n, y in out.image.rows(work):
        for column in loop(out.image.width):
            top, left = window.corner(y, column)
            bottom, right = minimum(x.height, top + window.size[0]), minimum(x.width, left + window.size[1])
            top, left = maximum(top, 0), maximum(left, 0)
            for c, count in blocks(x.channels, LANES):
                largest, winner = Variable(Vector.full(-np.inf)), Variable(_pixel_number(x, top, left))
                for i in loop(bottom, start=top):
                    for j in loop(right, start=left):
                        value = (x.pixel(n, i, j) + c).load(count)
                        wins = (value > largest.get()) | value.is_nan()
                        largest.set(Vector.where(wins, value, largest.get()))
                        winner.set(Vector.where(wins, _pixel_number(x, i, j), winner.get()))
                out.store(n, y, column, c, largest.get(), count)
                if winners is not None:
                    (winners.pixel(n, y, column) + c).store(winner.get(), count)


def max_pool_gradient(dy: Image, winners: Image, dx: Output, window: Window) -> Call:
    """Each pixel receives `dy` from the windows that it won."""
    return Call(_max_pool_gradient(dy, winners, dx, window), dx.image.row_count)


@kernel
def _max_pool_gradient(work: Work, dy: Image, winners: Image, dx: Output, window: Window) -> None:
    overlaps = [-(-size // stride) for size, stride in zip(window.size, window.stride, strict=True)]
    for n, y in dx.image.rows(work):
        for column in loop(dx.image.width):
            # The last window that starts at or before this pixel.
            v, u = (y + window.offset[0]) // window.stride[0], (column + window.offset[1]) // window.stride[1]
            for c, count in blocks(dy.channels, LANES):
                total = Variable(Vector.full(0))
                for i in loop(overlaps[0]):
                    for j in loop(overlaps[1]):
                        winner, share = (
                            (image.padded_pixel(n, v - i, u - j) + c).load(count) for image in (winners, dy)
                        )
                        won = winner.has_bits_of(_pixel_number(dx.image, y, column))
                        total.set(total.get() + Vector.where(won, share, Vector.full(0)))
                dx.store(n, y, column, c, total.get(), count)


def _pixel_number(image: Image, y: Int, x: Int) -> Vector:
    """A pixel's place in reading order, as the bits of every lane."""
    return Vector.with_bits(y * image.width + x)
