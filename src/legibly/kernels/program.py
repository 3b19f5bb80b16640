"""A list of kernel calls that any number of threads carry out together, without the interpreter.

Each call is cut into pieces: ranges of its items. A thread claims the next piece, waits until the pieces of
all earlier calls are done, and runs it. That loop is itself a kernel, `execute`.
"""

import ctypes
import functools
import math
import sys
import threading
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, NoReturn

import numpy as np
from llvmlite import ir
from numpy.typing import DTypeLike

from legibly.kernels.compiler import SIGNATURE, BoundKernel, Work, kernel
from legibly.kernels.control import Variable, repeat_while
from legibly.kernels.pool import offer
from legibly.kernels.target import LINE_BYTES
from legibly.kernels.values import I64, POINTER, Int, Pointer, tracing

# A piece of work is five words: code, arguments, first item, end item, and how many pieces precede it.
_PIECE = 5
_PIECES_PER_THREAD = 4  # so that a thread that is held up delays the others little
_GRAINS_PER_PIECE = 8  # with fewer, each thread gets just one piece
_ENTRY = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64, ctypes.c_void_p)
_local = threading.local()


class Call(NamedTuple):
    """A kernel, ready to run, and how its work may be divided."""

    bound: BoundKernel
    items: int
    grain: int = 1  # pieces are multiples of this many items
    scratch: int = 0  # floats of temporary memory that a thread needs
    band: tuple[int, int] = (1, 1)  # (rows, items): each so many rows of output are so many items


class Calls(NamedTuple):
    """The calls that make one result."""

    prepare: list[Call]  # they rearrange the weights, and are needed again only when those change
    apply: list[Call]


class Program:
    """Calls in order. Each is cut into pieces for `threads`, and starts when the one before has ended."""

    def __init__(self, threads: int = 1) -> None:
        self.threads = threads
        self._pieces: list[int] = []
        self._arguments: dict[int, tuple[BoundKernel, ctypes.Array[ctypes.c_int64]]] = {}
        self._table: ctypes.Array[ctypes.c_int64] | None = None
        self._scratch = 0

    def __reduce__(self) -> NoReturn:
        raise TypeError("A program holds the addresses of its arrays, so it cannot be copied or pickled.")

    def add(self, *calls: Call) -> None:
        for call in calls:
            self._add_stage(self._cut(call, 0, call.items))

    def add_rows(self, call: Call, top: int, bottom: int) -> None:
        """Only the part of `call` that makes those rows of a single image."""
        rows, items = call.band
        self._add_stage(self._cut(call, top // rows * items, -(-bottom // rows) * items))

    def add_shares(self, *groups: Sequence[Call]) -> None:
        """Groups of calls that differ only in where they add their result. Each does a share of the items."""
        shares = [
            (call, call.items * share // len(calls), call.items * (share + 1) // len(calls))
            for calls in groups
            for share, call in enumerate(calls)
        ]
        self._add_stage([(call, start, stop) for call, start, stop in shares if start < stop])

    def _cut(self, call: Call, start: int, stop: int) -> list[tuple[Call, int, int]]:
        if self.threads == 1:
            return [(call, start, stop)]
        grains = -(-(stop - start) // call.grain)
        each = min(max(grains // (self.threads * _GRAINS_PER_PIECE), 1), _PIECES_PER_THREAD)
        count = min(grains, self.threads * each)
        cuts = [start + grains * piece // count * call.grain for piece in range(count)]
        return [(call, first, end) for first, end in pairwise([*cuts, stop])]

    def _add_stage(self, pieces: list[tuple[Call, int, int]]) -> None:
        """Add pieces that may run side by side, once all earlier ones are done."""
        preceding, self._table = len(self._pieces) // _PIECE, None
        for call, start, stop in pieces:
            self._pieces += (call.bound.code, self._bind(call.bound), start, stop, preceding)
            self._scratch = max(self._scratch, call.scratch)

    def _bind(self, bound: BoundKernel) -> int:
        """The address of a kernel's arguments, which the program keeps alive."""
        if id(bound) not in self._arguments:
            words = (ctypes.c_int64 * len(bound.words))(*bound.words)
            for position, array in bound.arrays:
                words[position] = _address(array)
            self._arguments[id(bound)] = bound, words
        return ctypes.addressof(self._arguments[id(bound)][1])

    def run(self) -> None:
        """Do every call. This thread takes part, and does them all if no worker is free."""
        if self._table is None:
            self._table = (ctypes.c_int64 * len(self._pieces))(*self._pieces)
        execute, pause = _executor()
        counters = (ctypes.c_int64 * 16)()  # pieces claimed and pieces done, a cache line apart
        words = (ctypes.c_int64 * 3)(ctypes.addressof(self._table), ctypes.addressof(counters), pause)
        count, unfinished = len(self._pieces) // _PIECE, [(self, counters)]

        def take_part() -> None:
            for program, _ in unfinished.copy():  # which keeps both alive while the machine code reads them
                execute(words, 0, count, _scratch(program._scratch))

        for _ in range(self.threads - 1):
            offer(take_part)
        take_part()
        unfinished.clear()  # offers that wait behind a busy worker must not hold on to the arrays


def aligned(*shape: int, dtype: DTypeLike = np.float32) -> np.ndarray:
    """An array, not yet filled, that starts on a cache line."""
    size = math.prod(shape)
    memory = np.empty(size + LINE_BYTES, dtype)
    start = -_address(memory) % LINE_BYTES // memory.itemsize
    return memory[start : start + size].reshape(shape)


def _address(array: np.ndarray) -> int:
    if array.flags.carray:  # the buffer protocol is several times quicker
        return ctypes.addressof(ctypes.c_char.from_buffer(array.data))
    return array.ctypes.data


def _scratch(size: int) -> int:
    """The address of this thread's temporary memory, grown to `size` floats."""
    if getattr(_local, "size", -1) < size:
        _local.memory = aligned(size + 1)
        _local.memory.fill(0)
        _local.size, _local.address = size, _address(_local.memory)
    return _local.address


@functools.cache
def _executor() -> tuple["ctypes._CFunctionType", int]:
    """`execute` as a Python function, and the address of the system's call that lets other threads run."""
    if sys.platform == "win32":
        pause = ctypes.windll.kernel32.SwitchToThread
    else:
        pause = ctypes.CDLL(None).sched_yield
    code = execute(Pointer(None), Pointer(None), Pointer(None)).code
    return _ENTRY(code), ctypes.cast(pause, ctypes.c_void_p).value or 0


@kernel
def execute(work: Work, pieces: Pointer, counters: Pointer, pause: Pointer) -> None:
    """Claim the next piece, wait until all that precede it are done, do it, and so on to the end."""
    builder = tracing.builder

    def word(base: Pointer, index: Int | int) -> ir.Value:
        return (base + index * 2).value  # a word is two floats long

    def call(address: ir.Value, kind: ir.FunctionType, *arguments: ir.Value) -> None:
        builder.call(builder.inttoptr(builder.ptrtoint(address, I64), kind.as_pointer()), arguments)

    def wait_for(count: Int) -> None:
        for _ in repeat_while(lambda: Int(builder.load_atomic(done, "acquire", 8, typ=I64)) < count):
            call(pause.value, ir.FunctionType(ir.VoidType(), []))

    def claim() -> Int:
        return Int(builder.atomic_rmw("add", claimed, I64(1), "monotonic"))

    claimed, done = word(counters, 0), word(counters, 8)
    index = Variable(claim())
    for _ in repeat_while(lambda: index.get() < work.stop):
        code, arguments, start, stop, preceding = (
            builder.load(word(pieces, index.get() * _PIECE + field), typ=kind)
            for field, kind in enumerate([POINTER, POINTER, I64, I64, I64])
        )
        wait_for(Int(preceding))
        call(code, SIGNATURE, arguments, start, stop, work.scratch.value)
        builder.atomic_rmw("add", done, I64(1), "release")
        index.set(claim())
    wait_for(work.stop)
