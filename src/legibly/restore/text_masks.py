"""From the finder's estimates to decisions: which cells are text, and which of those are blurred."""

import cv2
import numpy as np
from scipy import ndimage

from legibly.blocks.checks import Array
from legibly.restore import cells, thresholds
from legibly.restore.finder import TextMap


def text_mask(found: TextMap) -> Array:
    """The cells that may be text, on a sheet where at least one letter is likely to be."""
    possible = found.text > thresholds.TEXT
    on_sheet = possible | (found.sheet > thresholds.SURE_SHEET)
    return possible & _patches(on_sheet, found.text > thresholds.LIKELY_TEXT, found, letters=1)


def has_sure_text(found: TextMap, mask: Array | bool = True) -> bool:
    """Whether at least one letter's worth of `mask` is surely text."""
    return bool(found.letters[mask & (found.text > thresholds.SURE_TEXT)].sum() >= 1)


def blurred_mask(found: TextMap, text: Array, brightness: Array) -> Array:
    """Which of one sheet's `text` to work on. `brightness` is the mean of each cell.

    That is each patch that is soft, and clearly blurred over at least a short word. If they make up most
    of the text, the rest is tried as well, since a heading under the same blur looks much sharper.
    """
    relative = np.where(text & (found.blur > thresholds.LEAST_BLUR), found.blur / found.height, 0)
    blurred = _patches(relative > thresholds.SOFT, relative > thresholds.BLURRED, found, letters=3)
    blurred &= ~_shows_through(found, blurred, text, brightness)
    return text if found.letters[blurred].sum() > found.letters[text].sum() / 2 else blurred


def _shows_through(found: TextMap, blurred: Array, text: Array, brightness: Array) -> Array:
    """The `blurred` patches that are on the back: far fainter and softer than a good part of the text."""
    soft = blurred & (found.blur > thresholds.LEGIBLE * found.height)
    front = text & ~soft & (found.blur < 0.6 * np.median(found.blur[soft])) if soft.any() else soft
    if found.letters[front].sum() <= 0.2 * found.letters[soft].sum():
        return np.zeros_like(blurred)
    # Smoothed to the scale of whole lines, contrast depends on the ink, and little on a moderate blur.
    height = np.median(found.height[front]) / cells.CELL
    contrast = cells.spread(
        cv2.GaussianBlur(brightness, (0, 0), 0.2 * height), int(2 * height) + 2, text.shape
    )
    is_faint = soft & (contrast < thresholds.SHOW_THROUGH * contrast[front].mean())
    is_faint &= found.blur < thresholds.AMBIGUOUS_BLURS[0] * found.height
    labels, count = ndimage.label(blurred)
    faint_cells, soft_cells = (np.bincount(labels[each], minlength=count + 1) for each in (is_faint, soft))
    return (faint_cells > soft_cells / 2)[labels]


def _patches(weak: Array, strong: Array, found: TextMap, letters: float) -> Array:
    """Hysteresis: the connected parts of `weak` that have so many letters in `strong`."""
    labels, count = ndimage.label(weak)
    return weak & (np.bincount(labels[strong], found.letters[strong], count + 1) >= letters)[labels]
