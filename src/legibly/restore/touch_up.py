"""Text that is only a little soft gets crisper strokes, and nothing else changes."""

from dataclasses import replace

import cv2
import numpy as np

from legibly.restore import cells, thresholds
from legibly.restore.blur_field import Deblurred
from legibly.restore.lighting import EvenPage
from legibly.restore.text_blocks import TextBlock


def spare_faint_marks(block: TextBlock, page: EvenPage, answer: Deblurred) -> Deblurred:
    """The answer, with the page's own pixels away from its ink if the block is mostly legible.

    The network sharpens show-through, stains and ruling like any print, which only clutters such a page.
    """
    if block.is_chosen or block.legible[block.text].mean() < 0.5:
        return answer
    contrast = cv2.morphologyEx(page.pixels, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
    usual = np.percentile(cells.resized(cells.highest(contrast, cells.CELL), page.text.shape)[page.text], 75)
    near_ink = cells.highest((contrast > thresholds.INK * usual).astype(np.uint8), 5)
    weight = cv2.blur(near_ink.astype(np.float32), (3, 3))
    return replace(
        answer, sharp=page.pixels + weight * (answer.sharp - page.pixels), doubt=weight * answer.doubt
    )
