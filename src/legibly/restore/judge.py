"""Which parts of a page were sharp already, and in which the network's answer cannot be trusted."""

from typing import NamedTuple

import cv2
import numpy as np

from legibly.blocks.checks import Array
from legibly.restore import cells

# Calibrated on generated pages by recipes/calibrate.py.
DOUBTFUL = 0.2
_SHARP_GAIN = 1.5  # in the power of the gradients; less is too little to see
_VISIBLE_GAIN = 2e-4  # the same, in absolute terms
_MENDED, _NOISE = 0.15, 0.04**2  # the power of a change: relative to the gradients, and beyond any noise
_STAIN = 0.33  # of the least contrast
_STRAY_SHARE = 0.15  # of the marks
_HOPELESS_SHARE = 0.5  # of the marks: past this, what seems right in the rest is luck


class Judgement(NamedTuple):
    blurred: Array  # a mask of cells
    unreliable: Array  # likewise
    doubt: float  # the worst


def judge(page: Array, sharp: Array, doubt: Array, marked: Array, least_contrast: float) -> Judgement:
    before, after = (cells.around(_gradient_power(image), 3) for image in (page, sharp))
    risk = relative_doubt(sharp, doubt, least_contrast)
    # Blur spreads ink and loses none, so even a hopeless word darkens its paper more than a stain does.
    risk *= cells.spread(cells.shrunk(page, 8), 9, marked.shape) > _STAIN * least_contrast
    risk = cells.highest(cells.lowest(risk, 3), 3)  # even one doubtful word raises more cells than that
    doubtful = marked & (risk > DOUBTFUL)
    # A model that was tuned on other damage, such as stripes, mends a page without sharpening it.
    is_mended = cells.around(cells.means(np.square(sharp - page)), 3) > _MENDED * after + _NOISE
    blurred = marked & ((after > _SHARP_GAIN * before + _VISIBLE_GAIN) | is_mended)
    if blurred.sum() < _STRAY_SHARE * marked.sum() and not cells.lowest(blurred.astype(np.uint8), 5).any():
        blurred[:] = False  # a soft mark here and there is no reason to rewrite a file
    is_hopeless = doubtful.sum() > _HOPELESS_SHARE * marked.sum()
    unreliable = np.ones_like(marked) if is_hopeless else cells.grown(doubtful, 1)
    return Judgement(blurred, unreliable, float(risk.max(initial=0, where=marked)))


def relative_doubt(sharp: Array, doubt: Array, least_contrast: float) -> Array:
    """`Estimate.relative_doubt`, for the few words round each cell."""
    spread = cells.spread(cells.shrunk(sharp, 2), 9, cells.shrunk_shape(sharp))
    expected = cells.around(cells.means(np.square(doubt)), 5) / (cells.around(cells.means(doubt), 5) + 1e-9)
    return expected / np.maximum(cells.highest(spread, 7), least_contrast)


def _gradient_power(image: Array) -> Array:
    total = np.zeros(cells.shrunk_shape(image), image.dtype)
    for difference in np.array([[-1.0, 1]]), np.array([[-1.0], [1]]):
        gradient = cv2.filter2D(image, -1, difference)
        total += cells.means(np.square(gradient, out=gradient))
    return total
