"""Loops, branches and variables that are decided when a kernel runs."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Generic, TypeVar

from llvmlite import ir

from legibly.kernels.values import POINTER, Flag, Index, Int, Value, integer, tracing

V = TypeVar("V", bound=Value)


class Variable(Generic[V]):
    """A value that changes from one iteration of a loop to the next. It ends up in a register."""

    def __init__(self, first: V) -> None:
        self._wrap, self._kind = type(first), first.value.type
        self._slot = stack_slot(self._kind)
        self.set(first)

    def get(self) -> V:
        return self._wrap(tracing.builder.load(self._slot, typ=self._kind))

    def set(self, new: V) -> None:
        tracing.builder.store(new.value, self._slot)


def stack_slot(kind: ir.Type) -> ir.Value:
    """The address of room on the stack for one value of that type."""
    with tracing.builder.goto_entry_block():
        slot = tracing.builder.alloca(kind)
    slot.type = POINTER
    return slot


def select(flag: Flag, yes: V, no: V) -> V:
    """`yes if flag else no`"""
    return type(yes)(tracing.builder.select(flag.value, yes.value, no.value))


def minimum(a: Int, b: Index) -> Int:
    return select(a < b, a, integer(b))


def maximum(a: Int, b: Index) -> Int:
    return select(a < b, integer(b), a)


def when(flag: Flag) -> AbstractContextManager[None]:
    """`with when(flag):` is `if flag:`."""
    return tracing.builder.if_then(flag.value)


def cases(flag: Flag) -> Iterator[bool]:
    """Compile the body twice, for a true `flag` and for a false one, and run the one that applies."""
    with tracing.builder.if_else(flag.value) as (then, otherwise):
        with then:
            yield True
        with otherwise:
            yield False


def repeat_while(condition: Callable[[], Flag]) -> Iterator[None]:
    """`for _ in repeat_while(condition):` is `while condition():`."""
    builder = tracing.builder
    test, body, end = (builder.append_basic_block() for _ in range(3))
    builder.branch(test)
    builder.position_at_end(test)
    builder.cbranch(condition().value, body, end)
    builder.position_at_end(body)
    yield
    builder.branch(test)
    builder.position_at_end(end)


def loop(stop: Index, *, start: Index = 0, step: Index = 1) -> Iterator[Int]:
    """`range(start, stop, step)`, with the body compiled once."""
    counter = Variable(integer(start))
    for _ in repeat_while(lambda: counter.get() < stop):
        index = counter.get()
        yield index
        counter.set(index + step)


def overshooting_blocks(stop: Int, size: int) -> Iterator[tuple[Int, int]]:
    """Cover `stop` with blocks, as (start, size), where `stop` is known only when the kernel runs.

    The last block may reach past `stop`. It has half the size if that is enough.
    """
    for start in loop(stop, step=size):
        for is_short in cases(stop - start < size // 2 + 1):
            yield start, size // 2 if is_short else size


def blocks(total: int, size: int) -> Iterator[tuple[Int, int]]:
    """Cover `total` with blocks, as (start, size): a loop over the whole ones, then what is left."""
    whole = total - total % size
    if whole:
        for start in loop(whole, step=size):
            yield start, size
    if total > whole:
        yield integer(whole), total - whole


def unrolled(total: int, copies: int) -> Iterator[Int]:
    """`range(total)`, as a loop whose body is compiled `copies` times over."""
    for first, count in blocks(total, copies):
        yield from (first + i for i in range(count))
