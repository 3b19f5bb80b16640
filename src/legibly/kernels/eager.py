"""One convolution at a time, on float32 arrays in and out."""

import functools
import math
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from legibly.kernels import moves
from legibly.kernels.convolution import convolve, filter_gradient, input_gradient
from legibly.kernels.images import Image, Output, Window
from legibly.kernels.pool import add_up, clear, in_slices, thread_count
from legibly.kernels.program import Program, aligned
from legibly.kernels.target import whole_lines
from legibly.kernels.values import Pointer

_WORTH_A_THREAD = 10_000_000  # multiply-adds that take about as long as waking one
_WORTH_COPYING = 50_000  # floats that take about as long to copy as a program does to set up

Job = Callable[[], tuple[np.ndarray, ...]]


def forward(
    x: np.ndarray, w: np.ndarray, b: np.ndarray, window: Window, size: tuple[int, int]
) -> tuple[np.ndarray, bool]:
    """The output, `size` pixels high and wide, and whether it is finite throughout."""
    y, alarm = _do(_forward, (x, w, b), (window, size), math.prod(size) * len(x) * len(b))
    return y, not alarm[0]


def backward(x: np.ndarray, w: np.ndarray, dy: np.ndarray, window: Window) -> tuple[np.ndarray, ...]:
    """The gradients of the input, the filters and the biases."""
    return _do(_backward, (x, w, dy), (window,), dy.size)


def _do(set_up: Callable[..., Job], arrays: tuple[np.ndarray, ...], settings: Any, outputs: int) -> Any:
    if arrays[0].size + arrays[1].size + outputs > _WORTH_COPYING:
        return set_up(*(np.require(array, requirements=["C", "A"]) for array in arrays), *settings)()
    buffers, job = _kept(set_up, tuple([array.shape for array in arrays]), settings, threading.get_ident())
    for buffer, array in zip(buffers, arrays, strict=True):
        buffer[...] = array
    return tuple([result.copy() for result in job()])


@functools.lru_cache(64)
def _kept(
    set_up: Callable[..., Job], shapes: Any, settings: Any, thread: int
) -> tuple[list[np.ndarray], Job]:
    """A small job, with arrays of its own, for one thread to use again."""
    buffers = [aligned(*shape) for shape in shapes]
    return buffers, set_up(*buffers, *settings)


def _forward(x: np.ndarray, w: np.ndarray, b: np.ndarray, window: Window, size: tuple[int, int]) -> Job:
    y, alarm = aligned(len(x), *size, len(b)), np.empty(1, np.float32)
    prepare, apply = convolve(Image.of(x), w, Output(Image.of(y), Pointer(b), alarm=Pointer(alarm)), window)
    program = Program(_threads(y, w))
    program.add(*prepare, apply)

    def job() -> tuple[np.ndarray, ...]:
        alarm[0] = 0
        program.run()
        return y, alarm

    return job


def _backward(x: np.ndarray, w: np.ndarray, dy: np.ndarray, window: Window) -> Job:
    program = Program(_threads(dy, w))
    dx, source, derivative = aligned(*x.shape), Image.of(x), Image.of(dy)
    program.add(*input_gradient(derivative, w, Output(Image.of(dx)), window))

    # Each thread adds up its share of the pixels in memory of its own.
    memory = aligned(program.threads, whole_lines(w.size + w.shape[3]))
    shares = list(memory)
    filters, biases = memory[:, : w.size], memory[:, w.size : w.size + w.shape[3]]
    calls, totals = zip(*(filter_gradient(source, derivative, own, window) for own in filters), strict=True)
    program.add_shares(calls, [moves.add_pixels(derivative, own) for own in biases])

    def job() -> tuple[np.ndarray, ...]:
        in_slices(clear, shares)
        program.run()
        in_slices(add_up, shares)
        return dx, np.ascontiguousarray(totals[0]), biases[0].copy()

    return job


def _threads(y: np.ndarray, w: np.ndarray) -> int:
    work = math.prod(y.shape[:3]) * w.size + 32 * y.size
    return min(thread_count(), work // _WORTH_A_THREAD) if work > _WORTH_A_THREAD else 1
