"""Which text needs restoring, in blocks that each lie on one sheet and are worked at one scale."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from legibly.arrays import Array
from legibly.restore import cells, thresholds
from legibly.restore.boxes import Area, Box, whole
from legibly.restore.cells import CELL
from legibly.restore.double_image import has_double_image
from legibly.restore.finder import TextMap
from legibly.restore.text_masks import blurred_mask, has_sure_text

_KNOWN_HEIGHTS = 9, 80  # in the restoring networks' training pages, from footnotes to headlines
_A_LINE = 12  # squares of the text's height. Less can repeat by chance
_PIXEL_BUDGET = 900_000  # pixels of text, which two cores restore in about a second


@dataclass(frozen=True)
class TextBlock:
    """Blurred text and its surroundings. The masks are of the cells in `area`."""

    area: Area  # in cells of the whole image
    scale: float  # pixels of the image for each pixel that the network sees
    height: float  # of its usual text, in pixels of the image
    blur: float  # the standard deviation of its usual kernel, likewise
    text: Array
    sure: Array  # the part of it that is surely text. With none, the block counts only if it is restored
    relative_blur: Array  # the finder's blur over its height; NaN in a region where it sees no text
    legible: Array  # text so little blurred that it can be read as it is
    allowed: Array  # where pixels may change: the text, and what lies nearer to it than to other text
    context: Array  # what the network is shown. The rest, such as a desk, is replaced by paper
    is_chosen: bool = False  # by the user, so it need not be text

    @property
    def size(self) -> float:
        """In proportion to the work that it takes."""
        return self.text.sum() / self.scale**2

    def with_nothing_legible(self) -> "TextBlock":
        """The same block, none of which is taken to be legible."""
        return replace(self, legible=np.zeros_like(self.legible))


def blocks_of(found: TextMap, text: Array, grey: Array, only_blurred: bool = True) -> Iterator[TextBlock]:
    """The `text` that needs work, by sheet and by scale. `grey` is the image."""
    if not text.any():
        return
    brightness = cells.resized(grey, text.shape)
    paragraphs = cells.within(text, 2 + 1.5 * np.median(found.height[text]) / CELL)
    sheets, _ = ndimage.label(ndimage.binary_fill_holes((found.sheet > 0.5) | paragraphs))
    for number, bounds in enumerate(ndimage.find_objects(sheets), 1):
        heights = found.height[bounds][text[bounds] & (sheets[bounds] == number)]
        if not heights.size:
            continue
        rim = int(3 + 4 * heights.max() / CELL)
        rows, columns = (slice(max(span.start - rim, 0), span.stop + rim) for span in bounds)
        near, sheet = found.within((rows, columns)), sheets[rows, columns] == number
        own = text[rows, columns] & sheet
        wanted = blurred_mask(near, own, brightness[rows, columns]) if only_blurred else own
        # Both copies of a double image can be so sharp that the finder takes them for legible print.
        pixels, height = grey[cells.in_pixels((rows, columns))], float(np.median(heights))
        is_doubled = near.letters[own].sum() > _A_LINE and has_double_image(pixels, own, height)
        for part in _split_by_scale(near, own if is_doubled else wanted):
            block = _translated(_block(near, part, text[rows, columns], sheet), rows.start, columns.start)
            yield block.with_nothing_legible() if is_doubled else block


def blocks_in(found: TextMap, regions: Sequence[Box]) -> Iterator[TextBlock]:
    """A block for each region, with all that it holds taken for text. The finder only suggests the scale."""
    for left, top, right, bottom in regions:
        own = np.zeros(found.text.shape, bool)
        own[cells.covering((left, top, right, bottom))] = True
        likeliest = own & (found.text >= min(found.text[own].max() / 2, thresholds.TEXT))
        height, blur = _median_height_and_blur(found, likeliest)
        if not has_sure_text(found, own):  # then its sizes mean nothing
            height = thresholds.WORKING_HEIGHT
        height = min(height, right - left, bottom - top)
        scale = _scale(height, blur, own.sum() * CELL**2)
        allowed = cells.within(own, 2 + (height + 16 * scale) / CELL)
        area = cells.bounds(allowed)
        relative = np.where(found.text > thresholds.TEXT, found.relative_blur, np.nan)[area]
        yield TextBlock(
            area,
            scale,
            height,
            blur,
            text=own[area],
            sure=own[area],
            relative_blur=relative,
            legible=relative < thresholds.LEGIBLE,
            allowed=allowed[area],
            context=np.ones_like(own[area]),
            is_chosen=True,
        )


def whole_image(found: TextMap) -> TextBlock:
    """All of an image in which no text was seen. It counts only if restoring it brings text to light."""
    (block,) = blocks_in(found, [whole([CELL * count for count in found.text.shape])])
    return replace(block, sure=np.zeros_like(block.sure), is_chosen=False)


def _median_height_and_blur(found: TextMap, mask: Array) -> tuple[float, float]:
    """The median height and blur in `mask`, weighted so that a few large letters count less."""
    weights = 1 / found.height[mask]
    height, blur = (
        np.quantile(each[mask], 0.5, weights=weights, method="inverted_cdf")
        for each in (found.height, found.blur)
    )
    return float(height), float(blur)


def _scale(height: float, blur: float, pixels: float) -> float:
    """How far to shrink text that covers so many `pixels`. Shrinking saves time and loses fine detail.

    Letters and blur must come down to what the networks know. Large pages shrink further, until the
    letters are of the working height, or the blur is so few pixels wide that real detail would be lost.
    """
    useful = min(height / thresholds.WORKING_HEIGHT, blur / thresholds.WORKING_BLUR)
    needed = max(height / thresholds.LARGEST_HEIGHT, min(blur / thresholds.LARGEST_BLUR, useful))
    scale = max(needed, min(math.sqrt(pixels / _PIXEL_BUDGET), useful))
    return scale if scale > thresholds.LEAST_SCALE else 1


def _split_by_scale(found: TextMap, mask: Array) -> Iterator[Array]:
    """Split `mask` so that one scale suits all the paragraphs, lines or words of each part."""
    labels, count = ndimage.label(mask)
    numbers = np.arange(1, count + 1)
    heights, blurs = (
        np.exp(ndimage.mean(np.log(each), labels, numbers)) for each in (found.height, found.blur)
    )
    letters = np.bincount(labels.ravel())[1:] / heights**2
    while numbers.size:
        most = letters.argmax()
        scale = _scale(heights[most], blurs[most], mask.sum() * CELL**2)
        fits = (_KNOWN_HEIGHTS[0] * (scale > 1) * scale <= heights) & (heights <= _KNOWN_HEIGHTS[1] * scale)
        fits &= blurs <= max(2 * thresholds.LARGEST_BLUR * scale, 2 * blurs[most])
        fits[most] = True
        yield np.isin(labels, numbers[fits])
        numbers, heights, blurs, letters = (each[~fits] for each in (numbers, heights, blurs, letters))


def _block(found: TextMap, own: Array, text: Array, sheet: Array) -> TextBlock:
    height, blur = _median_height_and_blur(found, own)
    to_own, to_edge = CELL * cells.distance(own), CELL * cells.distance(~sheet)
    # How far beyond its letters a word's ink can lie, with room for the change to fade out.
    smear = 2.5 * blur + 0.3 * height + 1.5 * CELL
    allowed = (to_own <= smear) | (to_edge > 2 * height + smear)
    allowed &= to_own <= CELL * cells.distance(text & ~own)
    context = cells.within(allowed, (height + smear) / CELL)
    area = cells.bounds(context)
    relative = found.relative_blur[area]
    return TextBlock(
        area,
        _scale(height, blur, own.sum() * CELL**2),
        height,
        blur,
        text=own[area],
        sure=(own & (found.text > thresholds.SURE_TEXT))[area] & has_sure_text(found, own),
        relative_blur=relative,
        legible=relative < thresholds.LEGIBLE,
        allowed=allowed[area],
        context=context[area],
    )


def _translated(block: TextBlock, down: int, across: int) -> TextBlock:
    rows, columns = (
        slice(span.start + by, span.stop + by) for span, by in zip(block.area, (down, across), strict=True)
    )
    return replace(block, area=(rows, columns))
