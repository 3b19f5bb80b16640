"""Kernels that move or add up values and multiply none. Each function returns the call to make."""

import numpy as np

from legibly.kernels.compiler import Work, kernel
from legibly.kernels.control import Variable, blocks, loop
from legibly.kernels.images import Image, Output
from legibly.kernels.program import Call
from legibly.kernels.sums import vectors
from legibly.kernels.target import LANES
from legibly.kernels.values import Int, Pointer, Vector


def copy(x: Image, out: Output) -> Call:
    """Pass `x` to `out`. Where they differ in size, depth becomes space or space becomes depth."""
    count, height, _, _ = out.image.shape
    down, up = max(x.height.value // height, 1), max(height // x.height.value, 1)
    return Call(_copy(x, out, down, up), count * height)


@kernel
def _copy(work: Work, x: Image, out: Output, down: int, up: int) -> None:
    channels = min(x.channels, out.image.channels)
    for n, y in out.image.rows(work):
        for column in loop(out.image.width):
            for i, j in np.ndindex(down, down):
                source = x.pixel(n, y * down // up + i, column * down // up + j)
                source += (y % up * up + column % up) * channels
                for c, count in blocks(channels, LANES):
                    out.store(n, y, column, c + (i * down + j) * channels, (source + c).load(count), count)


def add_pixels(x: Image, total: np.ndarray) -> Call:
    """total[c] += Σ x[n, y, x, c]"""
    return Call(_add_pixels(x, Pointer(total)), x.images.value * x.height.value)


@kernel
def _add_pixels(work: Work, x: Image, total: Pointer) -> None:
    for n, y in x.rows(work):
        for first, width in blocks(x.channels, 8 * LANES):
            sums = {part: Variable(Vector.full(0)) for part in vectors(width)}
            for column in loop(x.width):
                for (c, count), partial in sums.items():
                    partial.set(partial.get() + (x.pixel(n, y, column) + first + c).load(count))
            for (c, count), partial in sums.items():
                (total + first + c).accumulate(partial.get(), count)


def transpose(filters: np.ndarray, out: np.ndarray, *, flip: bool) -> Call:
    """out[i, j, k, c] = filters[i, j, c, k], with the taps in reverse order if `flip`."""
    height, width, channels, count = filters.shape
    first, step = (height * width - 1, -1) if flip else (0, 1)
    return Call(
        _transpose(Pointer(filters), Pointer(out), Int(first), Int(step), channels, count), height * width
    )


@kernel
def _transpose(
    work: Work, source: Pointer, target: Pointer, first: Int, step: Int, rows: int, columns: int
) -> None:
    half = LANES // 2
    low = [lane for i in range(half) for lane in (i, i + LANES)]
    high = [lane + half for lane in low]
    for tap in loop(work.stop, start=work.start):
        matrix, transposed = source + (first + tap * step) * (rows * columns), target + tap * (rows * columns)
        for row, height in blocks(rows, LANES):
            for column, width in blocks(columns, LANES):
                square = [(matrix + ((row + r) * columns + column)).load(width) for r in range(height)]
                square += [Vector.full(0)] * (LANES - height)
                for _ in range(half.bit_length()):  # log₂ n perfect shuffles transpose an n×n square
                    pairs = zip(square[:half], square[half:], strict=True)
                    square = [a.shuffle(b, lanes) for a, b in pairs for lanes in (low, high)]
                for r in range(width):
                    (transposed + ((column + r) * rows + row)).store(square[r], height)
