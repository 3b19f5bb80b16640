"""Kernels that copy, multiply or sum values one by one. Each public function returns the call to make."""

import numpy as np

from legibly.kernels.accumulators import vectors
from legibly.kernels.activations import Activation, Channels
from legibly.kernels.compiler import Work, kernel
from legibly.kernels.control import Variable, blocks, loop
from legibly.kernels.images import Image, Output
from legibly.kernels.program import Call
from legibly.kernels.target import LANES
from legibly.kernels.values import Int, Pointer, Vector


def copy(x: Image, out: Output) -> Call:
    """Copy `x` to `out`. If `out` is larger this is `depth_to_space`, and if smaller `space_to_depth`."""
    height = out.image.height.value
    down, up = max(x.height.value // height, 1), max(height // x.height.value, 1)
    return Call(_copy(x, out, down, up), out.image.row_count)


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


def multiply(a: Image, b: Image, out: Output) -> Call:
    """out = a · b"""
    return Call(_combine(a, b, out, None), a.row_count)


def activation_gradient(x: Image, dy: Image, dx: Output, activation: Activation) -> Call:
    """Backpropagate `dy` through an activation whose input was `x`."""
    return Call(_combine(dy, x, dx, activation), x.row_count)


@kernel
def _combine(work: Work, a: Image, b: Image, out: Output, activation: Activation | None) -> None:
    for n, y in out.image.rows(work):
        for column in loop(out.image.width):
            for c, count in blocks(a.channels, LANES):
                channels = Channels(c, count)
                first, second = (channels.load(image.pixel(n, y, column)) for image in (a, b))
                value = first * second if activation is None else activation.backward(first, second, channels)
                out.store(n, y, column, c, value, count)


def sum_pixels(dy: Image, total: np.ndarray, x: Image | None = None) -> Call:
    """total[c] += Σ dy[n, v, u, c], the gradient of biases. A `total` of one element receives all channels.

    With `x`, each term is multiplied by min(x, 0), which gives the gradient of a PReLU's slopes.
    """
    return Call(_sum_pixels(dy, Pointer(total), x, total.size < dy.channels), dy.row_count)


@kernel
def _sum_pixels(work: Work, dy: Image, total: Pointer, x: Image | None, shared: bool) -> None:
    for n, y in dy.rows(work):
        for first, width in blocks(dy.channels, 8 * LANES):
            sums = {part: Variable(Vector.full(0)) for part in vectors(width)}
            for column in loop(dy.width):
                for (c, count), partial in sums.items():
                    term = (dy.pixel(n, y, column) + first + c).load(count)
                    if x is not None:
                        term *= (x.pixel(n, y, column) + first + c).load(count).clip(-np.inf, 0)
                    partial.set(partial.get() + term)
            for (c, count), partial in sums.items():
                if shared:
                    total.accumulate(partial.get().total(), 1)
                else:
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
