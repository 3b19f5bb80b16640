"""Winograd's minimal filtering, which makes m outputs of an r-tap filter with m + r − 1 products:

    y = Aᵀ [(G w) ⊙ (Bᵀ x)]          and, for the filter,          dw = Gᵀ [(A dy) ⊙ (Bᵀ x)]

A and G evaluate polynomials at the points 0, ±p, ..., ∞, and B interpolates. In two dimensions
each matrix is applied to the columns and then to the rows.
"""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from legibly.kernels.values import Vector

# Ordered so that each prefix of odd length keeps float32's rounding errors small.
POINTS = (0, 1, -1, 2, -2, 0.5, -0.5, 0.75, -0.75)


class Matrices(NamedTuple):
    outputs: np.ndarray  # A
    filters: np.ndarray  # G
    inputs: np.ndarray  # Bᵀ


@functools.cache
def matrices(outputs: int, taps: int) -> Matrices:
    """For one axis. `outputs + taps − 1` is even, or 1 along an axis that the filter does not span."""
    size = outputs + taps - 1
    if size == 1:
        return Matrices(np.ones((1, 1)), np.ones((1, 1)), np.ones((1, 1)))
    points = np.array(POINTS[: size - 1], float)
    others = [np.delete(points, i) for i in range(size - 1)]
    scales = [np.prod(point - rest) for point, rest in zip(points, others, strict=True)]

    def evaluation(terms: int) -> np.ndarray:
        return np.vstack([np.vander(points, terms, increasing=True), np.eye(terms)[-1]])

    inputs = [np.append(np.poly(rest)[::-1], 0) for rest in others] + [np.poly(points)[::-1]]
    return Matrices(evaluation(outputs), evaluation(taps) / np.c_[[*scales, 1]], np.array(inputs))


def spread(matrix: np.ndarray, values: Sequence[Vector]) -> list[Vector]:
    """matrix @ values. The rows for p and −p differ only in the sign of their odd terms."""
    if len(matrix) == 1:
        return list(values)
    results = [_dot(matrix[0], values)]
    for row in matrix[1:-1:2]:
        even, odd = _dot(row[::2], values[::2]), _dot(row[1::2], values[1::2])
        results += [even + odd, even - odd]
    return [*results, _dot(matrix[-1], values)]


def collect(matrix: np.ndarray, values: Sequence[Vector]) -> list[Vector]:
    """matrix.T @ values, by the same symmetry."""
    if len(matrix) == 1:
        return list(values)
    pairs = list(zip(values[1:-1:2], values[2:-1:2], strict=True))
    even = [values[0], *(a + b for a, b in pairs), values[-1]]
    odd = [values[0], *(a - b for a, b in pairs), values[-1]]
    columns = matrix[[0, *range(1, len(matrix), 2)]].T
    return [_dot(column, odd if i % 2 else even) for i, column in enumerate(columns)]


def on_both_axes(
    apply: Callable[[np.ndarray, Sequence[Vector]], list[Vector]],
    down: np.ndarray,
    across: np.ndarray,
    load: Callable[[int, int], Vector],
    store: Callable[[int, int, Vector], None],
) -> None:
    """Transform a tile. Loads and stores are interleaved with the sums, which spares registers."""
    axis = 1 if apply is spread else 0
    height, width = down.shape[axis], across.shape[axis]
    columns = [apply(down, [load(i, j) for i in range(height)]) for j in range(width)]
    for i, row in enumerate(zip(*columns, strict=True)):
        for j, value in enumerate(apply(across, row)):
            store(i, j, value)


def _dot(factors: np.ndarray, values: Sequence[Vector]) -> Vector:
    terms = [(float(factor), value) for factor, value in zip(factors, values, strict=True) if factor]
    (factor, total), *rest = sorted(terms, key=lambda term: term[0] != 1)
    if factor != 1:
        total *= factor
    for factor, value in rest:
        total += value * factor  # the compiler drops a factor of ±1
    return total
