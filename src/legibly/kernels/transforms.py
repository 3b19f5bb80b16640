"""Winograd's minimal filtering, which makes m outputs of an r-tap filter with m + r − 1 products:

    y = Aᵀ [(G w) ⊙ (Bᵀ x)]          and, for the filter,          dw = Gᵀ [(A dy) ⊙ (Bᵀ x)]

A and G evaluate polynomials at the points 0, ±p, ..., ∞, and B interpolates. In two dimensions
each matrix is applied to the columns and then to the rows.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from legibly.kernels.values import Vector

# Ordered so that each prefix of odd length keeps float32's rounding errors small.
POINTS = (0, 1, -1, 2, -2, 0.5, -0.5, 0.75, -0.75)
# For six products. These amplify the rounding of 16-bit operands less than half as much as the usual five.
QUANTIZED_POINTS = (0, 2 / 3, -2 / 3, 1.5, -1.5)


class Matrices(NamedTuple):
    """The three transforms along one axis. Each has a row for each product."""

    outputs: np.ndarray  # A
    filters: np.ndarray  # G
    inputs: np.ndarray  # Bᵀ


@functools.cache
def matrices(outputs: int, taps: int, stride: int = 1, quantized: bool = False) -> Matrices:
    """The transforms that make `outputs` results of a filter with `taps` taps.

    A filter with a stride is a sum of filters without one, each of every stride-th tap and input.
    """
    phases = []
    for phase in range(min(stride, taps)):
        own_taps, own_inputs = (np.eye(n)[phase::stride] for n in (taps, (outputs - 1) * stride + taps))
        a, g, b = _without_stride(outputs, len(own_taps), quantized)
        phases.append((a, g @ own_taps, b @ own_inputs[: len(b)]))
    # Rounding makes the entries that should be 0 or 1 exactly that, so that they cost no multiplication.
    return Matrices(*(np.vstack(parts).round(14) for parts in zip(*phases, strict=True)))


def _without_stride(outputs: int, taps: int, quantized: bool) -> Matrices:
    if taps == 1:
        return Matrices(np.eye(outputs), np.ones((outputs, 1)), np.eye(outputs))
    size = outputs + taps - 1
    points = np.array(QUANTIZED_POINTS if quantized and size == 6 else POINTS[: size - 1], float)
    others = [np.delete(points, i) for i in range(size - 1)]
    scales = [np.prod(point - rest) for point, rest in zip(points, others, strict=True)]

    def evaluation(terms: int) -> np.ndarray:
        return np.vstack([np.vander(points, terms, increasing=True), np.eye(terms)[-1]])

    inputs = [np.append(np.poly(rest)[::-1], 0) for rest in others] + [np.poly(points)[::-1]]
    return Matrices(evaluation(outputs), evaluation(taps) / np.c_[[*scales, 1]], np.array(inputs))


def transform(matrix: np.ndarray, values: Sequence[Vector]) -> list[Vector]:
    """matrix @ values"""
    results = []
    for even, odd in _symmetric_rows(matrix):
        if odd is None:
            results.append(_dot(even, values))
        else:
            shared, opposite = _dot(even, values), _dot(odd, values)
            results += [shared + opposite, shared - opposite]
    return results


def transform_back(matrix: np.ndarray, values: Sequence[Vector]) -> list[Vector]:
    """matrix.T @ values"""
    rows, terms, remaining = [], [], iter(values)
    for even, odd in _symmetric_rows(matrix):
        if odd is None:
            rows.append(even)
            terms.append(next(remaining))
        else:
            first, second = next(remaining), next(remaining)
            rows += [even, odd]
            terms += [first + second, first - second]
    return [_dot(column, terms) for column in np.transpose(rows)]


def on_both_axes(
    apply: Callable[[np.ndarray, Sequence[Vector]], list[Vector]],
    down: np.ndarray,
    across: np.ndarray,
    load: Callable[[int, int], Vector],
    store: Callable[[int, int, Vector], None],
) -> None:
    """Transform a tile. Loads and stores are interleaved with the sums, so fewer registers are needed."""
    axis = 1 if apply is transform else 0
    height, width = down.shape[axis], across.shape[axis]
    columns = [apply(down, [load(i, j) for i in range(height)]) for j in range(width)]
    for i, row in enumerate(zip(*columns, strict=True)):
        for j, value in enumerate(apply(across, row)):
            store(i, j, value)


def _symmetric_rows(matrix: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray | None]]:
    """The rows for p and −p, which are even ± odd, as one (even, odd). Other rows as (row, None)."""
    rows = list(matrix)
    while rows:
        row = rows.pop(0)
        if rows and np.allclose(abs(row), abs(rows[0])) and not np.allclose(row, rows[0]):
            is_even = row * rows.pop(0) > 0
            yield row * is_even, row * ~is_even
        else:
            yield row, None


def _dot(factors: np.ndarray, values: Sequence[Vector]) -> Vector:
    terms = [(float(factor), value) for factor, value in zip(factors, values, strict=True) if factor]
    (factor, total), *rest = sorted(terms, key=lambda term: term[0] != 1)
    if factor != 1:
        total *= factor
    for factor, value in rest:
        total += value * factor  # the compiler drops a factor of ±1
    return total
