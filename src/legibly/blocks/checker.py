"""Checks a derivative against finite differences."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from legibly.arrays import Array
from legibly.blocks.block import Block
from legibly.blocks.checks import require_finite, require_floats, require_shape
from legibly.errors import InputError, needs_extra
from legibly.figures.tables import html_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class GradientCheck:
    """What `check_gradient` returns.

    Attributes:
        given: The derivative that was to be checked.
        numerical: The same derivative by finite differences, in the same shape.
    """

    given: Array
    numerical: Array

    @property
    def error(self) -> float:
        """The largest difference, relative to the largest derivative. In float64, expect under 1e-6."""
        scale = max(np.abs(self.given).max(), np.abs(self.numerical).max())
        return float(np.abs(self.given - self.numerical).max() / (scale or 1))

    def plot(self) -> "Figure":
        """The given derivative, the numerical one and their difference, side by side."""
        with needs_extra("figures"):
            from legibly.figures.derivatives import compare_derivatives

        return compare_derivatives(self.given, self.numerical)

    def __repr__(self) -> str:
        return f"GradientCheck(error={self.error:.2g})"

    def _repr_html_(self) -> str:
        arrays = self.given, self.numerical, self.given - self.numerical
        numbers = *(np.abs(array).max() for array in arrays), self.error
        titles = "largest given", "largest numerical", "largest difference", "relative error"
        return html_table([titles, [f"{number:.3g}" for number in numbers]])


def check_gradient(
    function: Callable[[Array], Any], x: Array, dx: Array, step: float | None = None
) -> GradientCheck:
    """Compare a derivative with central finite differences, (f(x + h) − f(x − h)) / 2h.

    Args:
        function: f, which takes an array like `x` and returns one number.
        x: Where to take the derivative. float64 gives the sharpest test.
        dx: The derivative to be checked, in the shape of `x`.
        step: h. By default it suits the precision of `x`.

    Returns:
        Both derivatives, with their relative `error` and a `plot()`.

    >>> x = np.array([1.0, 2.0])
    >>> check_gradient(lambda x: (x**2).sum(), x, 2 * x).error < 1e-6
    True
    """
    require_floats(x=x)
    require_finite(x=x)
    require_shape("dx", np.asarray(dx), x.shape)
    if np.size(function(x)) != 1:
        raise InputError("The function must return one number. Project its output first: (p * y).sum().")
    if step is None:
        step = 1e-6 if x.dtype == np.float64 else 1e-2
    moved, numerical = x.copy(), np.empty(x.shape)
    for index in np.ndindex(x.shape):
        moved[index] = x[index] + step
        above = np.asarray(function(moved)).item()
        moved[index] = x[index] - step
        below = np.asarray(function(moved)).item()
        moved[index] = x[index]
        numerical[index] = (above - below) / (2 * step)
    return GradientCheck(np.asarray(dx), numerical)


def check_block(block: Block, *arguments: Array, seed: int = 0, **options: Any) -> list[GradientCheck]:
    """Check a block's backward function against finite differences of Σ p · y, for a random p.

    Args:
        block: The block to check.
        *arguments: Its inputs and then its weights, best as small float64 arrays.
        seed: For p.
        **options: Passed to the block's functions.

    Returns:
        A `GradientCheck` for each derivative that the backward function returns.

    >>> square = Block("square", lambda x: x**2, lambda x, dy: 2 * x * dy)
    >>> check_block(square, np.array([1.0, 2.0]))[0].error < 1e-6
    True
    """
    y = np.asarray(block.forward(*arguments, **options))
    p = np.asarray(np.random.default_rng(seed).standard_normal(y.shape), y.dtype)

    def projected(position: int) -> Callable[[Array], Any]:
        before, after = arguments[:position], arguments[position + 1 :]
        return lambda x: (p * block.forward(*before, x, *after, **options)).sum()

    derivatives = block.derivatives(list(arguments), p, options)
    pairs = enumerate(zip(arguments, derivatives, strict=False))
    return [check_gradient(projected(i), x, dx) for i, (x, dx) in pairs if x is not None]
