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
from legibly.restore.covering import covering_areas
from legibly.restore.finder import TextMap
from legibly.restore.lighting import LIT_PAPER, EvenPage
from legibly.restore.text_blocks import TextBlock
from legibly.restore.text_masks import has_sure_text

_VISIBLE_GAIN = 2e-4  # in the power of the gradients
_MENDED = 0.15  # the power of a change that counts, over that of the gradients
_NOISE = 0.04**2  # the power of a change that only removes noise
_FAINTEST_PRINT = 0.28  # of the contrast of a page's text
_NEARLY_ALL, _A_FEW_WORDS = 0.93, 60  # a share of the text, and squares of its height
_DIFFERENCE = np.array([[-1.0, 1]])


@dataclass(frozen=True)
class Trust:
    """Maps and areas of the cells of an `EvenPage`."""

    improved: Array  # the answer is visibly better
    unreliable: list[Area]  # round the words that are blurred beyond the model
    doubt: Array  # the relative doubt in text


def check(block: TextBlock, page: EvenPage, answer: Deblurred, found_again: TextMap) -> Trust:
    """Judge an answer by the network's own doubt, and by what the finder makes of it."""
    grid = page.text.shape
    blur_before, blur_after = (
        cells.resized(each, grid) for each in (block.relative_blur, found_again.relative_blur)
    )
    # What looks like text in the answer is judged too, even if it did not before.
    text_after = cells.resized(found_again.text, grid)
    text = page.text | (page.marked & (text_after > thresholds.TEXT))
    doubt = _relative_doubt(answer) * text
    is_sharpened = _is_sharpened(page.pixels, answer.sharp) & page.marked
    # The network takes a very wide blur for shading, and is sure of it.
    is_still_blurred = page.text & (np.minimum(blur_before, blur_after) > thresholds.STILL_BLURRED)
    failed = _failed(np.where(is_still_blurred, 1, doubt), text & is_sharpened)
    if failed.any() and not block.sure.any():  # probably a texture, where letters are invented
        return Trust(np.zeros_like(failed), [], np.zeros_like(doubt))

    # Text that is only a little soft can be read as it is, so a poor answer for it is simply dropped.
    unreliable = _opened(failed & ~cells.resized_mask(block.legible, grid))
    # Nor is part of a picture boxed, merely because it might be text.
    is_sure = cells.resized_mask(block.sure, grid) | (text_after > thresholds.SURE_TEXT)
    unreliable = ndimage.binary_propagation(unreliable & _opened(is_sure), mask=unreliable)
    # Pictures and marks share the fate of the text nearest to them.
    improved = is_sharpened & (cells.distance(text & ~failed) + 1 < cells.distance(failed))
    if not (block.is_chosen or has_sure_text(found_again)):  # the finder was wrong: this is a figure
        improved[:] = False
    if unreliable.any():
        unreliable = (
            _whole_words(cells.grown(unreliable, 1), answer, block.height / page.scale) & page.allowed
        )
    return Trust(improved, list(covering_areas(unreliable)), doubt)


def _failed(doubt: Array, redrawn: Array) -> Array:
    """Doubtful cells, and the shaky ones that join them. The worse a page is, the less it takes."""
    doubtful, shaky = (_opened(doubt > level) for level in (thresholds.DOUBTFUL, thresholds.SHAKY))
    if shaky.sum() > (redrawn | shaky).sum() / 2:  # then what seems right is mostly luck
        return doubt > thresholds.CONFIDENT
    if (
        redrawn.any()
        and np.interp(doubt[redrawn], *np.transpose(thresholds.WORD_ERRORS)).mean() > thresholds.POOR_PAGE
    ):
        return shaky
    return ndimage.binary_propagation(doubtful, mask=shaky)


def describe_doubt(boxes: Iterable[Box], found: TextMap, text: Array) -> str:
    """How much of the `text` lies in `boxes`, in words."""
    boxed = np.zeros_like(text)
    for box in boxes:
        boxed[cells.covering(box)] = True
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
    contrast = cells.highest(cells.spread(cells.shrunk(answer.sharp, 2), 9, sizes.shape), 13)
    return (
        squares
        / (sizes + 1e-9)
        / contrast.clip(min=max(_FAINTEST_PRINT * answer.contrast, thresholds.LEAST_CONTRAST))
    )


def _without_rim(values: Array) -> Array:
    """Letters that the image's edge cuts through are always in doubt, and nobody reads them."""
    for lines in values, values.T:
        if len(lines) > 8:
            lines[[0, 1, -2, -1]] = 0
    return values


def _opened(mask: Array) -> Array:
    """Without specks. Even one wrong word raises the doubt of more cells than that."""
    return cells.highest(cells.lowest(mask.astype(np.uint8), 3), 3).astype(bool)


def _whole_words(mask: Array, answer: Deblurred, height: float) -> Array:
    """`mask`, grown along the ink to the ends of the words that it touches, so no number is cut."""
    ink = LIT_PAPER - cv2.GaussianBlur(cells.shrunk(answer.sharp, 2), (0, 0), 0.06 * height)
    is_ink = ink > 0.3 * cells.highest(ink, int(height) | 1).clip(min=thresholds.LEAST_CONTRAST)
    seeds = is_ink & cells.resized_mask(mask, ink.shape)
    words = ndimage.binary_dilation(seeds, iterations=round(1.5 * height), mask=is_ink)
    return mask | (cells.resized(words.astype(np.float32), mask.shape) > 0)


def _gradient_power(image: Array) -> Array:
    across, down = (cv2.filter2D(image, -1, each) for each in (_DIFFERENCE, _DIFFERENCE.T))
    return across**2 + down**2
