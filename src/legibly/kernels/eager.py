"""One convolution at a time, on float32 arrays in and out."""

import functools
import math
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from legibly.kernels import elementwise
from legibly.kernels.convolution import convolve, filter_gradient, input_gradient
from legibly.kernels.images import Image, Output, Window
from legibly.kernels.pool import add_up, clear, in_slices, thread_count
from legibly.kernels.program import Program, aligned
from legibly.kernels.target import whole_cache_lines
from legibly.kernels.values import Pointer

_LEAST_WORK_PER_THREAD = 10_000_000  # multiply-adds; they take about as long as waking a thread
_LARGEST_CACHED_JOB = 50_000  # floats; copying more takes longer than setting up a new program

Job = Callable[[], tuple[np.ndarray, ...]]


def forward(
    x: np.ndarray, w: np.ndarray, b: np.ndarray, window: Window, size: tuple[int, int]
) -> tuple[np.ndarray, bool]:
    """The output, `size` pixels high and wide, and whether it is finite throughout."""
    y, not_finite = _run(_forward, (x, w, b), (window, size), math.prod(size) * len(x) * len(b))
    return y, not not_finite[0]


def backward(x: np.ndarray, w: np.ndarray, dy: np.ndarray, window: Window) -> tuple[np.ndarray, ...]:
    """The gradients of the input, the filters and the biases."""
    return _run(_backward, (x, w, dy), (window,), dy.size)


def _run(set_up: Callable[..., Job], arrays: tuple[np.ndarray, ...], settings: Any, outputs: int) -> Any:
    """Run a job on `arrays`. A small one is set up once, and its arrays are copied in and out."""
    if arrays[0].size + arrays[1].size + outputs > _LARGEST_CACHED_JOB:
        return set_up(*(np.require(array, requirements=["C", "A"]) for array in arrays), *settings)()
    buffers, job = _cached_job(
        set_up, tuple([array.shape for array in arrays]), settings, threading.get_ident()
    )
    for buffer, array in zip(buffers, arrays, strict=True):
        buffer[...] = array
    return tuple([result.copy() for result in job()])


@functools.lru_cache(64)
def _cached_job(
    set_up: Callable[..., Job], shapes: Any, settings: Any, thread: int
) -> tuple[list[np.ndarray], Job]:
    """A small job, with arrays of its own, for one thread to use again."""
    buffers = [aligned(*shape) for shape in shapes]
    return buffers, set_up(*buffers, *settings)


def _forward(x: np.ndarray, w: np.ndarray, b: np.ndarray, window: Window, size: tuple[int, int]) -> Job:
    y, not_finite = aligned(len(x), *size, len(b)), np.empty(1, np.float32)
    prepare, apply = convolve(
        Image.of(x), w, Output(Image.of(y), Pointer(b), not_finite=Pointer(not_finite)), window
    )
    program = Program(_threads(y, w))
    program.add(*prepare, *apply)

    def job() -> tuple[np.ndarray, ...]:
        not_finite[0] = 0
        program.run()
        return y, not_finite

    return job


def _backward(x: np.ndarray, w: np.ndarray, dy: np.ndarray, window: Window) -> Job:
    program = Program(_threads(dy, w))
    dx, source, derivative = aligned(*x.shape), Image.of(x), Image.of(dy)
    prepare, apply = input_gradient(derivative, w, Output(Image.of(dx)), window)
    program.add(*prepare, *apply)

    # Each thread adds up its share of the pixels in memory of its own.
    memory = aligned(program.threads, whole_cache_lines(w.size + w.shape[3]))
    shares = list(memory)
    filters, biases = memory[:, : w.size], memory[:, w.size : w.size + w.shape[3]]
    calls, totals = zip(*(filter_gradient(source, derivative, own, window) for own in filters), strict=True)
    program.add_shares(calls, [elementwise.sum_pixels(derivative, own) for own in biases])

    def job() -> tuple[np.ndarray, ...]:
        in_slices(clear, shares)
        program.run()
        in_slices(add_up, shares)
        return dx, np.ascontiguousarray(totals[0]), biases[0].copy()

    return job


def _threads(y: np.ndarray, w: np.ndarray) -> int:
    """How many threads pay off. Writing an output counts as 32 multiply-adds."""
    work = math.prod(y.shape[:3]) * w.size + 32 * y.size
    return min(thread_count(), work // _LEAST_WORK_PER_THREAD) if work > _LEAST_WORK_PER_THREAD else 1
