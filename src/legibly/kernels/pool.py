"""A pool of worker threads. Kernels release the GIL, so plain threads run side by side."""

import functools
import math
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from numbers import Integral
from pathlib import Path
from typing import TypeVar

import numpy as np

from legibly.errors import InputError

T = TypeVar("T")
Item = TypeVar("Item")
_QUOTA = Path("/sys/fs/cgroup/cpu.max")  # where a container finds its limit, as in `docker run --cpus`
_chosen: int | None = None


def set_threads(count: int | None) -> None:
    """Set how many threads networks and blocks use from now on, in the whole process.

    Args:
        count: 1 or more. `None`, the default at the start, means one for each CPU that the process may use.

    >>> set_threads(1)
    >>> thread_count()
    1
    >>> set_threads(None)
    """
    global _chosen
    if count is not None and not (isinstance(count, Integral) and count >= 1):
        raise InputError(f"The number of threads must be 1 or more, not {count!r}.")
    _chosen = count and int(count)


def thread_count() -> int:
    """The number of threads in use: see `set_threads`."""
    if _chosen:
        return _chosen
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cpus, _cpu_quota() or cpus)


@functools.cache
def _cpu_quota() -> int | None:
    """The CPUs that a container may use, if limited. More threads would spend its quota on waiting."""
    try:
        allowed, period = map(int, _QUOTA.read_bytes().split())
    except (OSError, ValueError):  # there is no such file, or it says `max`
        return None
    return math.ceil(allowed / period)


def offer(task: Callable[[], T]) -> Future[T]:
    """Queue `task` for a worker. It may never be run, so the caller must not depend on it."""
    try:
        return _workers(max(thread_count() - 1, 1)).submit(task)
    except RuntimeError:  # the main thread has ended, and the workers with it
        return Future()


@functools.cache
def _workers(count: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(count, thread_name_prefix="legibly")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_workers.cache_clear)  # a child has none of the threads


def in_parallel(task: Callable[[int], T], count: int) -> list[T]:
    """`[task(0), ..., task(count - 1)]`, the first on this thread and the others on workers.

    This thread then does any task that no worker has begun, so nested calls cannot deadlock.
    """
    if count == 1:
        return [task(0)]
    futures = [offer(functools.partial(task, index)) for index in range(1, count)]
    try:
        results = [task(0)]
        return results + [task(i) if f.cancel() else f.result() for i, f in enumerate(futures, start=1)]
    finally:
        # Even after Ctrl-C, no worker may still be writing to the caller's arrays.
        if running := [f for f in futures if not f.done() and not f.cancel()]:
            wait(running)


def parallel_map(task: Callable[[Item], T], items: Sequence[Item], threads: int | None = None) -> list[T]:
    """`task` for each item, in order. Each thread takes the next item when it is free."""
    results: dict[int, T] = {}
    waiting = deque(enumerate(items))

    def work(_: int) -> None:
        try:
            for number, item in _draining(waiting):
                results[number] = task(item)
        finally:
            waiting.clear()  # after an error, the others stop too

    in_parallel(work, max(min(threads or thread_count(), len(items)), 1))
    return [results[number] for number in range(len(items))]


def _draining(queue: deque[T]) -> Iterator[T]:
    """Take from a queue that threads share, until it is empty."""
    with suppress(IndexError):
        while True:
            yield queue.popleft()


def in_slices(task: Callable[..., object], arrays: Sequence[np.ndarray]) -> None:
    """`task(*arrays)` for flat arrays of one length. If they are long, each thread takes a slice of all."""
    size = len(arrays[0])
    count = min(size * len(arrays) // 200_000 + 1, thread_count())
    in_parallel(
        lambda i: task(*(array[size * i // count : size * (i + 1) // count] for array in arrays)), count
    )


def clear(*arrays: np.ndarray) -> None:
    """Fill each array with zeros."""
    for array in arrays:
        array.fill(0)


def add_up(total: np.ndarray, *others: np.ndarray) -> None:
    """Add the other arrays to `total`, in place."""
    for other in others:
        total += other
