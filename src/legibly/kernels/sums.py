"""A block of running sums that stays in registers: the inner loop of every convolution."""

from collections.abc import Iterator, Sequence

from legibly.kernels.control import Variable
from legibly.kernels.target import LANES
from legibly.kernels.values import Pointer, Vector


def vectors(columns: int) -> list[tuple[int, int]]:
    """The start and length of each vector that covers `columns` floats."""
    return [(start, min(LANES, columns - start)) for start in range(0, columns, LANES)]


class Sums:
    """A rows × columns matrix, at first zero, to which outer products are added."""

    def __init__(self, rows: int, columns: int) -> None:
        self._vectors = vectors(columns)
        self._sums = [[Variable(Vector.full(0)) for _ in self._vectors] for _ in range(rows)]

    def add_outer(self, left: Sequence[Pointer], right: Pointer) -> None:
        """sums[r, k] += left[r][0] * right[k]"""
        loaded = [(right + start).load(count) for start, count in self._vectors]
        for row, pointer in zip(self._sums, left, strict=True):
            factor = pointer.broadcast()
            for total, vector in zip(row, loaded, strict=True):
                total.set(total.get() + factor * vector)

    def __iter__(self) -> Iterator[list[tuple[int, Vector, int]]]:
        """Each row, as the first column, value and length of each of its vectors."""
        for row in self._sums:
            yield [(k, total.get(), count) for total, (k, count) in zip(row, self._vectors, strict=True)]
