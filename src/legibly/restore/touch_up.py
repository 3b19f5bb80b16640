"""Text that is only a little soft gets crisper strokes, and nothing else changes."""

import cv2
import numpy as np

from legibly.restore import cells, thresholds
from legibly.restore.blur_field import Deblurred
from legibly.restore.lighting import EvenPage
from legibly.restore.pixels import as_floats, bands
from legibly.restore.text_blocks import TextBlock


def needs_only_touch_up(block: TextBlock) -> bool:
    """Whether the block is mostly legible, and the user did not ask for it."""
    return not block.is_chosen and block.legible[block.text].mean() >= 0.5


def spare_faint_marks(block: TextBlock, page: EvenPage, answer: Deblurred) -> None:
    """Put the page's own pixels back into `answer`, between the strokes of the legible text.

    The network sharpens show-through, stains and ruling like any print, which only clutters such a page.
    """
    levels = cv2.convertScaleAbs(page.pixels, alpha=255)  # bytes, to spare time and memory
    contrast = cv2.morphologyEx(levels, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
    usual = np.percentile(cells.resized(cells.highest(contrast, cells.CELL), page.text.shape)[page.text], 75)
    _, is_ink = cv2.threshold(contrast, thresholds.INK * usual, 255, cv2.THRESH_BINARY)
    near_ink = cv2.blur(cells.highest(is_ink, 5), (3, 3))
    # Blurred text is faint too, as at the far edge of a tilted page. Unlike show-through, it is surely text.
    blurred = cells.resized_mask(block.sure & ~block.legible, page.text.shape)
    near_blurred = cells.distance(blurred) <= cells.distance(page.text & ~blurred)
    near_blurred = cells.around(cells.grown(near_blurred, 2).astype(np.float32), 3)
    for rows in bands(near_ink.shape):
        weight = np.maximum(as_floats(near_ink[rows]), cells.enlarged(near_blurred, near_ink.shape, rows))
        answer.sharp[rows] = page.pixels[rows] + weight * (answer.sharp[rows] - page.pixels[rows])
        answer.doubt[rows] *= weight
