"""Checks a derivative against finite differences."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from legibly.arrays import Array
from legibly.blocks.block import Block
from legibly.blocks.checks import require_finite, require_floats, require_shape
from legibly.errors import InputError
from legibly.figures.tables import html_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class GradientCheck:
    """A derivative as it was given and as it was measured."""

    given: Array
    numerical: Array

    @property
    def error(self) -> float:
        """The largest difference, relative to the largest derivative. In float64, expect under 1e-6."""
        scale = max(np.abs(self.given).max(), np.abs(self.numerical).max())
        return float(np.abs(self.given - self.numerical).max() / (scale or 1))

    def plot(self) -> "Figure":
        """The given derivative, the numerical one and their difference, side by side."""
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
    """Compare `dx` with the slope of `function`, which returns one number, along each element of `x`.

    The slope is (f(x + h) − f(x − h)) / 2h. Unless given, the step h suits the precision of `x`.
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
    """Check every derivative that `block.backward` returns, for a random projection of the output."""
    y = np.asarray(block.forward(*arguments, **options))
    p = np.asarray(np.random.default_rng(seed).standard_normal(y.shape), y.dtype)

    def projected(position: int) -> Callable[[Array], Any]:
        before, after = arguments[:position], arguments[position + 1 :]
        return lambda x: (p * block.forward(*before, x, *after, **options)).sum()

    derivatives = block.derivatives(list(arguments), p, options)
    pairs = enumerate(zip(arguments, derivatives, strict=False))
    return [check_gradient(projected(i), x, dx) for i, (x, dx) in pairs if x is not None]
