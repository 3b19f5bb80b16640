"""One convolution at a time, on arrays in and arrays out."""

import math

import numpy as np

from legibly.kernels import moves
from legibly.kernels.convolution import convolve, filter_gradient, input_gradient
from legibly.kernels.images import Image, Output, Window
from legibly.kernels.pool import thread_count
from legibly.kernels.program import Program, aligned
from legibly.kernels.values import Pointer

_WORTH_A_THREAD = 10_000_000  # multiply-adds that take about as long as waking one


def forward(
    x: np.ndarray, filters: np.ndarray, biases: np.ndarray | None, window: Window, size: tuple[int, int]
) -> np.ndarray:
    """The output, `size` pixels high and wide."""
    x, filters = _plain(x), _plain(filters)
    y = aligned(len(x), *size, filters.shape[3])
    out = Output(Image.of(y), None if biases is None else Pointer(_plain(biases)))
    prepare, apply = convolve(Image.of(x), filters, out, window)
    program = Program(_threads(y, filters))
    program.add(*prepare, apply)
    program.run()
    return y


def backward(
    x: np.ndarray, filters: np.ndarray, dy: np.ndarray, window: Window
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The gradients of the input, filters and biases."""
    x, filters, dy = _plain(x), _plain(filters), _plain(dy)
    program = Program(_threads(dy, filters))
    dx, source, derivative = aligned(*x.shape), Image.of(x), Image.of(dy)
    program.add(*input_gradient(derivative, filters, Output(Image.of(dx)), window))

    # Each thread adds up a share of the pixels in an array of its own.
    biases = np.zeros((program.threads, filters.shape[3] + 16), np.float32)
    gradients = [
        filter_gradient(source, derivative, np.zeros(filters.size, np.float32), window) for _ in biases
    ]
    shares = []
    for calls in [call for call, _ in gradients], [moves.add_pixels(derivative, total) for total in biases]:
        for share, call in enumerate(calls):
            start, stop = (call.items * edge // len(calls) for edge in (share, share + 1))
            if start < stop:
                shares.append((call._replace(grain=call.items), start, stop))
    program.add_together(shares)
    program.run()
    first, *rest = (total for _, total in gradients)
    for total in rest:
        first += total
    return dx, np.ascontiguousarray(first), biases.sum(axis=0)[:-16]


def _plain(array: np.ndarray) -> np.ndarray:
    return array if array.flags.c_contiguous and array.flags.aligned else array.copy()


def _threads(y: np.ndarray, filters: np.ndarray) -> int:
    work = math.prod(y.shape[:3]) * filters.size + 32 * y.size
    return max(min(thread_count(), work // _WORTH_A_THREAD), 1)
