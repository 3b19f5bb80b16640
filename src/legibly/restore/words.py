"""The words of a restored image, and boxes that cut through none of them."""

import cv2
import numpy as np

from legibly.arrays import Array
from legibly.restore import cells
from legibly.restore.boxes import Area
from legibly.restore.covering import covering_areas

LONGEST = 25  # times the text's height. Anything longer is a rule or a picture
_TALLEST = 3
_LETTER_GAP = 0.3  # of the text's height. Marks that are nearer than this belong to one word
_EDGE = 0.35  # of the strongest nearby: a difference of brightness that is the edge of a stroke
_GRAZED = 0.2  # of a word. A box that covers no more than this touches only its rim
_ROUNDS = 4  # in which boxes grow to hold the words that they cut


def label_words(sharp: Array, where: Array, height: float) -> Array:
    """H×W: 0 on paper, and a number for each word, within the mask of cells `where`.

    Words are found by the edges of their strokes, so the print may be light or dark.
    """
    levels, gap = cv2.convertScaleAbs(sharp, alpha=255), max(int(_LETTER_GAP * height) | 1, 3)
    edges = cells.highest(levels, gap) - cells.lowest(levels, gap)
    is_ink = edges > cv2.convertScaleAbs(cells.highest(edges, 4 * gap + 1), alpha=_EDGE, beta=8)
    is_ink &= in_pixels(where, sharp.shape)
    return cv2.connectedComponents(is_ink.astype(np.uint8))[1]


def boxes_round_words(mask: Array, sharp: Array, allowed: Array, height: float) -> list[Area]:
    """Areas of cells that cover `mask`, and each word of `sharp` either wholly or not at all.

    Half a restored number beside half a blurred one reads as another number.
    """
    if not mask.any():
        return []
    words = label_words(sharp, allowed, height)
    sizes = np.bincount(words.ravel())
    is_word = sizes < LONGEST * _TALLEST * height**2 / 2
    is_word[0] = False
    for _ in range(_ROUNDS):
        areas = list(covering_areas(mask & allowed))
        boxed = painted(areas, mask.shape)
        covered = np.bincount(words[in_pixels(boxed, words.shape)], minlength=len(sizes)) / sizes.clip(min=1)
        is_cut = is_word & (covered > _GRAZED) & (covered < 0.95)
        if not is_cut.any():
            break
        mask = mask | in_cells(is_cut[words], mask.shape)
    return areas


def painted(areas: list[Area], shape: tuple[int, ...]) -> Array:
    """The mask of what lies in any of `areas`."""
    mask = np.zeros(shape, bool)
    for area in areas:
        mask[area] = True
    return mask


def in_cells(mask: Array, grid: tuple[int, ...]) -> Array:
    """The cells of which a mask of pixels covers more than the rim."""
    return cells.resized(255 * mask.astype(np.uint8), grid) > 50


def in_pixels(mask: Array, shape: tuple[int, ...]) -> Array:
    """A mask of cells, as one of pixels."""
    return cv2.resize(mask.astype(np.uint8), shape[::-1], interpolation=cv2.INTER_NEAREST) > 0
