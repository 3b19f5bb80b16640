"""Which parts of a page were sharp already, and in which the network's answer cannot be trusted."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage

from legibly.blocks.checks import Array
from legibly.restore import cells
from legibly.restore.estimates import CONFIDENT

# Relative doubts, chosen from what recipes/calibrate.py prints.
DOUBTFUL = 0.2  # too much, even in a few words
SHAKY = 0.165  # too much beside such words, or over most of a page

_SHARP_GAIN = 1.5  # in the power of the gradients; less is too little to see
_VISIBLE_GAIN = 2e-4  # the same, in absolute terms
_MENDED = 0.15  # the power of a change that counts, over that of the gradients
_NOISE = 0.04**2  # the power of a change that only removes noise
_STAIN = 0.33  # of the least contrast
_PAPER_GRAIN = 0.12  # likewise
_PHOTO_LENIENCE = 2.5
_NEAR_A_PHOTO = 0.1
_STRAY_SHARE = 0.15  # of the marks
_WORD = 24  # cells
_DIFFERENCE = np.array([[-1.0, 1]])


class Judgement(NamedTuple):
    blurred: Array  # a mask of cells
    unreliable: Array  # likewise
    doubt: float  # the worst


def judge(page: Array, sharp: Array, doubt: Array, marked: Array, least_contrast: float) -> Judgement:
    half = cells.shrunk(sharp, 2)
    photo = _like_a_photo(half, least_contrast, marked.shape)
    blurred = _blurred(page, sharp, marked, photo)
    # Faint print has its own low contrast to go by. A photo's faint texture must stand comparison with ink.
    risk = _relative_doubt(half, doubt, least_contrast * (1 + _PHOTO_LENIENCE * photo))
    # Blur spreads ink and loses none, so even a hopeless word darkens its paper more than a stain does.
    is_inked = cells.spread(cells.shrunk(page, 8), 9, marked.shape) > _STAIN * least_contrast
    risk *= is_inked | blurred
    risk = cells.highest(cells.lowest(risk, 3), 3) * marked  # even one word raises more cells than that
    doubtful, shaky = risk > DOUBTFUL, risk > SHAKY
    at_stake = blurred | doubtful
    if (shaky & at_stake).sum() > at_stake.sum() / 2:  # then what seems right is mostly luck
        unreliable = cells.grown(risk > CONFIDENT, 2)
    else:
        unreliable = cells.grown(ndimage.binary_propagation(doubtful, mask=shaky), 1)
    return Judgement(blurred, unreliable, float(risk.max()))


def _blurred(page: Array, sharp: Array, marked: Array, photo: Array) -> Array:
    """The cells in which the answer is visibly better than the page."""
    before, after = (cells.around(cells.means(_gradient_power, image), 3) for image in (page, sharp))
    # A model that was tuned on other damage, such as stripes, mends a page without sharpening it.
    change = cells.around(cells.means(lambda a, b: np.square(a - b), sharp, page), 3)
    blurred = marked & ((after > _SHARP_GAIN * before + _VISIBLE_GAIN) | (change > _MENDED * after + _NOISE))
    printed = cells.around(photo, 7) < _NEAR_A_PHOTO
    if (blurred & printed).sum() >= _STRAY_SHARE * (marked & printed).sum():
        return blurred
    # On a sharp page, only whole words are a reason to rewrite a file: not a soft mark, nor part of a photo.
    blurred &= printed
    parts, _ = ndimage.label(blurred)
    return blurred & (np.bincount(parts.ravel())[parts] >= _WORD)


def _relative_doubt(half: Array, doubt: Array, least_contrast: Array) -> Array:
    """`Estimate.relative_doubt`, for the few words round each cell. `half` is the answer, shrunk."""
    squares, sizes = (cells.around(_without_rim(cells.means(f, doubt)), 5) for f in (np.square, np.asarray))
    contrast = cells.highest(cells.spread(half, 9, sizes.shape), 7)
    return squares / (sizes + 1e-9) / np.maximum(contrast, least_contrast)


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
