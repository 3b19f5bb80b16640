"""Where the network's answer is better than the page, and where it cannot be trusted."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from legibly.arrays import Array
from legibly.restore import cells, thresholds
from legibly.restore.blur_field import Deblurred
from legibly.restore.boxes import Area, Box
from legibly.restore.checker import Risk, local_contrast
from legibly.restore.finder import TextMap
from legibly.restore.lighting import EvenPage
from legibly.restore.numbers import doubtful_numbers
from legibly.restore.progress import Progress
from legibly.restore.text_blocks import TextBlock
from legibly.restore.text_masks import has_sure_text
from legibly.restore.words import boxes_round_words, painted

_VISIBLE_GAIN = 2e-4  # in the power of the gradients
_MENDED = 0.15  # the power of a change that counts, over that of the gradients
_NOISE = 0.04**2  # the power of a change that only removes noise
_LEAST_INK = 0.15  # a cell's contrast, over that of the page's text
_NEARLY_ALL, _A_FEW_WORDS = 0.93, 60  # a share of the text, and squares of its height
_DIFFERENCE = np.array([[-1.0, 1]])


@dataclass(frozen=True)
class Trust:
    """Maps and areas of the cells of an `EvenPage`."""

    improved: Array  # the answer is visibly better
    unreliable: list[Area]  # round the words that are blurred beyond the model
    risk: Array  # in text, the checker's probability of a wrong stroke


def check(
    block: TextBlock, page: EvenPage, answer: Deblurred, found_again: TextMap, risk: Risk, progress: Progress
) -> Trust:
    """Judge an answer by the network's own doubt, and by what the checker and the finder make of it."""
    grid, height = page.text.shape, block.height / page.scale
    blur_before, blur_after = (
        cells.resized(each, grid) for each in (block.relative_blur, found_again.relative_blur)
    )
    # What looks like text in the answer is judged too, even if it did not before.
    text_after = cells.resized(found_again.text, grid)
    text = page.text | (page.marked & (text_after > thresholds.TEXT))
    mistake = _without_rim(cells.resized(risk.mistake, grid)) * text
    number = cells.resized(risk.number, grid)
    is_sharpened = _is_sharpened(page.pixels, answer.sharp) & page.marked
    # The network takes a very wide blur for shading, and is sure of it.
    is_still_blurred = page.text & (np.minimum(blur_before, blur_after) > thresholds.STILL_BLURRED)
    is_doubted = text & (_relative_doubt(answer) > thresholds.DOUBTFUL)
    failed = cells.grown(
        _opened(is_still_blurred | is_doubted) | (cells.around(mistake, 5) > thresholds.WRONG_WORD), 1
    )
    numbers = doubtful_numbers(answer.sharp, Risk(mistake, number), text & is_sharpened, height, progress)
    if (failed | numbers).any() and not block.sure.any():  # probably a texture, where letters are invented
        return Trust(np.zeros_like(failed), [], np.zeros_like(mistake))

    # Text that is only a little soft can be read as it is, so a poor answer for it is simply dropped.
    illegible = ~cells.resized_mask(block.legible, grid)
    unreliable = failed & illegible
    # Nor is part of a picture boxed, merely because it might be text.
    is_sure = cells.resized_mask(block.sure, grid) | (text_after > thresholds.SURE_TEXT)
    unreliable = ndimage.binary_propagation(unreliable & _opened(is_sure), mask=unreliable)
    unreliable |= ndimage.binary_propagation(numbers & is_sure & illegible, mask=numbers)
    boxes = boxes_round_words(unreliable, answer.sharp, page.allowed, height)
    # Paper, pictures and marks share the fate of the letters nearest to them.
    failed |= numbers | painted(boxes, grid)
    is_ink = cells.spread(cells.shrunk(answer.sharp, 2), 3, grid) > _LEAST_INK * answer.contrast
    passed = text & is_ink & ~cells.grown(failed, 1)
    improved = is_sharpened & ~failed & (cells.distance(passed) <= cells.distance(failed))
    if not (block.is_chosen or has_sure_text(found_again)):  # the finder was wrong: this is a figure
        improved[:] = False
    return Trust(improved, boxes, mistake)


def describe_doubt(boxes: Iterable[Box], found: TextMap, text: Array) -> str:
    """How much of the `text` lies in `boxes`, in words."""
    boxed = painted([cells.covering(box) for box in boxes], text.shape)
    letters = found.letters * text
    count, share = letters[boxed].sum(), letters[boxed].sum() / letters.sum() if text.any() else 1
    if share > _NEARLY_ALL:
        return "all of the text is too blurred to trust"
    if (count < _A_FEW_WORDS and share < 0.5) or share < 0.015:
        return "a few words are too blurred to trust"
    return f"about {round(100 * share, -1 if share > 0.1 else 0):.0f}% of the text is too blurred to trust"


def _is_sharpened(page: Array, sharp: Array) -> Array:
    before, after = (cells.around(cells.means(_gradient_power, image), 7) for image in (page, sharp))
    # A model that was tuned on other damage, such as stripes, mends a page without sharpening it.
    change = cells.around(cells.means(lambda a, b: np.square(a - b), sharp, page), 7)
    return (after > thresholds.SHARPER * before + _VISIBLE_GAIN) | (change > _MENDED * after + _NOISE)


def _relative_doubt(answer: Deblurred) -> Array:
    """`Estimate.relative_doubt`, for the few words round each cell."""
    squares, sizes = (
        cells.around(_without_rim(cells.means(f, answer.doubt)), 9) for f in (np.square, np.asarray)
    )
    return squares / (sizes + 1e-9) / local_contrast(answer.sharp, answer.contrast)


def _without_rim(values: Array) -> Array:
    """Letters that the image's edge cuts through are always in doubt, and nobody reads them."""
    for lines in values, values.T:
        if len(lines) > 8:
            lines[[0, 1, -2, -1]] = 0
    return values


def _opened(mask: Array) -> Array:
    """Without specks. Even one wrong word raises the doubt of more cells than that."""
    return cells.highest(cells.lowest(mask.astype(np.uint8), 3), 3).astype(bool)


def _gradient_power(image: Array) -> Array:
    across, down = (cv2.filter2D(image, -1, each) for each in (_DIFFERENCE, _DIFFERENCE.T))
    return across**2 + down**2
