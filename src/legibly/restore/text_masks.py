"""From the finder's estimates to decisions: which cells are text, and which of those are blurred."""

import cv2
import numpy as np
from scipy import ndimage

from legibly.arrays import Array
from legibly.restore import cells, thresholds
from legibly.restore.finder import TextMap

_PARAGRAPH = 200  # squares of the text's height


def text_mask(found: TextMap) -> Array:
    """The cells that may be text, on a sheet where at least one letter is likely to be."""
    possible = found.text > thresholds.TEXT
    on_sheet = possible | (found.sheet > thresholds.SURE_SHEET)
    return possible & _hysteresis(on_sheet, found.text > thresholds.LIKELY_TEXT, found, letters=1)


def has_sure_text(found: TextMap, mask: Array | bool = True) -> bool:
    """Whether at least one letter's worth of `mask` is surely text."""
    return bool(found.letters[mask & (found.text > thresholds.SURE_TEXT)].sum() >= 1)


def is_tiny(found: TextMap, text: Array) -> bool:
    """Whether most of `text` has too few pixels to be read, however sharp it is."""
    sure = text & (found.text > thresholds.SURE_TEXT)
    is_much = found.letters[sure].sum() >= _PARAGRAPH  # more than the labels of a figure
    return bool(is_much and np.percentile(found.height[sure], 70) < thresholds.TINY)


def blurred_mask(found: TextMap, text: Array, brightness: Array) -> Array:
    """Which of one sheet's `text` to work on. `brightness` is the mean of each cell.

    If most of it is soft, all is tried, since a heading under the same blur looks much sharper.
    Otherwise it takes at least a short word that is hard to read, with the soft text that joins it.
    """
    text = text & ~_shows_through(found, text, brightness)
    soft = text & (found.blur > np.hypot(thresholds.SOFT_PIXELS, thresholds.SOFT * found.height))
    if found.letters[soft].sum() > found.letters[text].sum() / 2:
        return text
    return _hysteresis(soft, soft & (found.relative_blur > thresholds.LEGIBLE), found, letters=3)


def _shows_through(found: TextMap, text: Array, brightness: Array) -> Array:
    """Soft `text` that is far fainter than the sheet's legible text. It is on the back, or only a stain."""
    soft = text & (found.relative_blur > thresholds.LEGIBLE)
    front = text & ~soft & (found.blur < 0.6 * np.median(found.blur[soft])) if soft.any() else soft
    if front.sum() <= 0.2 * soft.sum():
        return np.zeros_like(text)
    # Smoothed to the scale of whole lines, contrast depends on the ink, and little on a moderate blur.
    height = np.median(found.height[front]) / cells.CELL
    lines = cv2.GaussianBlur(brightness, (0, 0), 0.2 * height)
    contrast = cells.spread(lines, int(2 * height) + 2, text.shape)
    least = thresholds.SHOW_THROUGH * contrast[front].mean()
    inked = soft & (contrast > least) & ~cells.within(front, height + 1)
    return soft & ~ndimage.binary_fill_holes(cells.within(inked, 2 * height))


def _hysteresis(weak: Array, strong: Array, found: TextMap, letters: float) -> Array:
    """Hysteresis: the connected parts of `weak` that have so many letters in `strong`."""
    labels, count = ndimage.label(weak)
    return weak & (np.bincount(labels[strong], found.letters[strong], count + 1) >= letters)[labels]
