"""Bringing text that was restored at a smaller size back towards its own."""

import math

from legibly.arrays import Array
from legibly.restore import cells
from legibly.restore.estimates import Patch, Solver

_MOST_PIXELS = 1_500_000  # on a whole photo this pass would double the time, and OCR reads no more
_FACTORS = 1.2, 3  # below, there is little to gain; above, interpolation blurs more than a blind pass undoes


def enlarge(solver: Solver, sharp: Array, scale: float) -> Array:
    """`sharp`, up to `scale` times as large, with a blind pass to undo the softness of interpolation."""
    factor = min(scale, _FACTORS[1])
    if factor < _FACTORS[0] or factor > math.sqrt(_MOST_PIXELS / sharp.size):
        return sharp
    soft = cells.enlarged(sharp, cells.shrunk_shape(sharp, 1 / factor), smooth=True)
    return solver.estimate(Patch(soft[None]), None).sharp[0]
