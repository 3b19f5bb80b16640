"""Which parts of a page were sharp already, and in which the network's answer cannot be trusted."""

from typing import NamedTuple

import cv2
import numpy as np

from legibly.blocks.checks import Array
from legibly.restore import cells

# Calibrated on generated pages by recipes/calibrate.py.
DOUBTFUL = 0.2  # for a few words
HOPELESS = 0.165  # for most of a page: what seems right in the rest is then luck

_SHARP_GAIN = 1.5  # in the power of the gradients; less is too little to see
_VISIBLE_GAIN = 2e-4  # the same, in absolute terms
_MENDED, _NOISE = 0.15, 0.04**2  # the power of a change: relative to the gradients, and beyond any noise
_STAIN = 0.33  # of the least contrast
_PAPER_GRAIN = 0.12  # likewise
_PHOTO_LENIENCE = 2.5
_DIFFERENCE = np.array([[-1.0, 1]])
_STRAY_SHARE = 0.15  # of the marks


class Judgement(NamedTuple):
    blurred: Array  # a mask of cells
    unreliable: Array  # likewise
    doubt: float  # the worst


def judge(page: Array, sharp: Array, doubt: Array, marked: Array, least_contrast: float) -> Judgement:
    before, after = (cells.around(cells.means(_gradient_power, image), 3) for image in (page, sharp))
    risk = relative_doubt(sharp, doubt, least_contrast)
    # Blur spreads ink and loses none, so even a hopeless word darkens its paper more than a stain does.
    risk *= cells.spread(cells.shrunk(page, 8), 9, marked.shape) > _STAIN * least_contrast
    risk = cells.highest(cells.lowest(risk, 3), 3)  # even one doubtful word raises more cells than that
    doubtful = marked & (risk > DOUBTFUL)
    # A model that was tuned on other damage, such as stripes, mends a page without sharpening it.
    is_mended = (
        cells.around(cells.means(lambda a, b: np.square(a - b), sharp, page), 3) > _MENDED * after + _NOISE
    )
    blurred = marked & ((after > _SHARP_GAIN * before + _VISIBLE_GAIN) | is_mended)
    if blurred.sum() < _STRAY_SHARE * marked.sum() and not cells.lowest(blurred.astype(np.uint8), 5).any():
        blurred[:] = False  # a soft mark here and there is no reason to rewrite a file
    is_hopeless = (marked & (risk > HOPELESS)).sum() > marked.sum() / 2
    unreliable = np.ones_like(marked) if is_hopeless else cells.grown(doubtful, 1)
    return Judgement(blurred, unreliable, float(risk.max(initial=0, where=marked)))


def relative_doubt(sharp: Array, doubt: Array, least_contrast: float) -> Array:
    """`Estimate.relative_doubt`, for the few words round each cell."""
    squares, sizes = (cells.around(_without_rim(cells.means(f, doubt)), 5) for f in (np.square, np.asarray))
    half, grid = cells.shrunk(sharp, 2), cells.shrunk_shape(sharp)
    # Faint print has its own low contrast to go by. A photo's faint texture must stand comparison with ink.
    floor = least_contrast * (1 + _PHOTO_LENIENCE * _like_a_photo(half, least_contrast, grid))
    return squares / (sizes + 1e-9) / np.maximum(cells.highest(cells.spread(half, 9, grid), 7), floor)


def _without_rim(values: Array) -> Array:
    """Letters that the page's edge cuts through are always in doubt, and nobody reads them."""
    for lines in values, values.T:
        if len(lines) > 4:
            lines[[0, -1]] = 0
    return values


def _like_a_photo(image: Array, least_contrast: float, grid: tuple[int, ...]) -> Array:
    """For each cell, from 0 where half the surroundings are plain paper, light or dark, to 1."""
    shares = []
    for paper in cells.highest, cells.lowest:
        is_paper = cv2.absdiff(paper(image, 9), image) < _PAPER_GRAIN * least_contrast
        shares.append(cells.around(cells.resized(is_paper.astype(np.float32), grid), 5))
    return np.interp(np.maximum(*shares), [0.3, 0.5], [1, 0])


def _gradient_power(image: Array) -> Array:
    across, down = (cv2.filter2D(image, -1, each) for each in (_DIFFERENCE, _DIFFERENCE.T))
    return across**2 + down**2
