"""Sort a page's pictures into scans and figures.

A scan stands for the page, and is treated as an image file is. A figure is any other picture: a logo, a
chart or a pasted photo. It is changed only if the text finder sees blurred text in it.
"""

from collections.abc import Iterable
from typing import NamedTuple

from pikepdf import Object

from legibly.files.document import Digital, Unexamined
from legibly.files.image_page import ONE_BIT
from legibly.files.pdf import streams
from legibly.files.pdf.content import PageContent, Placement
from legibly.files.pdf.mosaic import Mosaic, mosaics_of

DIGITAL = "a digital page, on which no picture of blurred text was found"


class ScanRule(NamedTuple):
    """A picture is a scan if it meets any one rule."""

    least_share: float  # of the page's area
    least_span: float  # of the page's width or height, whichever is more
    most_marks: int  # visible characters and shapes on the page


_SCAN_RULES = (
    # A scan is usually fitted to its page, and may be stamped.
    ScanRule(0.5, 0.85, 500),
    ScanRule(0.15, 0.85, 60),
    # A receipt or a card may lie alone on a larger page. A figure has a caption or a heading.
    ScanRule(0.15, 0, 12),
    ScanRule(0.01, 0, 0),
)
_SMALLEST_FIGURE = 16  # pixels a side. Rules, bullets and gradients are smaller


def scans_in(content: PageContent) -> list[Mosaic]:
    """The scans that can be restored. Raises `Unexamined` with the reason if there are none."""
    pictures, one_bit = _pictures_and_one_bit_layers(content)
    scans = [mosaic for mosaic in pictures if _is_scan(content, mosaic)]
    if scans and _is_layered(content, scans, one_bit):
        raise Unexamined("a layered scan, whose text is a 1-bit mask")
    if scans:
        return scans
    if _meets_a_rule(content, _total_share(content, one_bit)):
        raise Unexamined(ONE_BIT)
    if _meets_a_rule(content, content.inline_share):
        raise Unexamined("its scan is written into the page's drawing commands")
    raise Digital(DIGITAL)


def figures_in(content: PageContent) -> list[Mosaic]:
    """The visible pictures that `scans_in` does not give, if they are large enough to hold a word."""
    pictures, one_bit = _pictures_and_one_bit_layers(content)
    scans = [mosaic for mosaic in pictures if _is_scan(content, mosaic)]
    is_layered = _is_layered(content, scans, one_bit)
    return [
        mosaic
        for mosaic in pictures
        if (is_layered or not _is_scan(content, mosaic))
        and min(mosaic.size) >= _SMALLEST_FIGURE
        and any(min(each.clip.width, each.clip.height) > 0 for each in (mosaic, *mosaic.repeats))
        and not _is_background(mosaic, one_bit)
    ]


def _is_scan(content: PageContent, mosaic: Mosaic) -> bool:
    return _meets_a_rule(content, content.share(mosaic.box), content.span(mosaic.box))


def _meets_a_rule(content: PageContent, share: float, span: float = 1) -> bool:
    return any(
        share >= rule.least_share and span >= rule.least_span and content.marks <= rule.most_marks
        for rule in _SCAN_RULES
    )


def _pictures_and_one_bit_layers(content: PageContent) -> tuple[list[Mosaic], list[Placement]]:
    """In a layered (MRC) scan, the text is a 1-bit image, or the 1-bit mask of an image of ink colours.

    Such a mask lies over a picture of the paper. One that lies over nothing only cuts out its picture.
    """
    pictures: list[Placement] = []
    one_bit: list[Placement] = []
    for placement in content.placements:
        is_ink = _has_one_bit_mask(placement.image) and any(_overlap(placement, each) for each in pictures)
        (one_bit if is_ink or streams.is_one_bit(placement.image) else pictures).append(placement)
    return mosaics_of(pictures), one_bit


def _has_one_bit_mask(image: Object) -> bool:
    return streams.is_one_bit(image.get("/Mask", image.get("/SMask")))


def _is_layered(content: PageContent, scans: list[Mosaic], one_bit: list[Placement]) -> bool:
    """Whether 1-bit images, which then hold the text, are over half as large as the scans."""
    return _total_share(content, one_bit) > _total_share(content, scans) / 2


def _total_share(content: PageContent, images: Iterable[Placement | Mosaic]) -> float:
    return sum(content.share(each.box) for each in images)


def _is_background(mosaic: Mosaic, one_bit: list[Placement]) -> bool:
    """Whether 1-bit layers are drawn over most of a picture. What is left of text there looks blurred."""
    above = [layer for layer in one_bit if layer.order > mosaic.first.order]
    return sum(_overlap(layer, mosaic) for layer in above) > mosaic.box.width * mosaic.box.height / 2


def _overlap(first: Placement, second: Placement | Mosaic) -> float:
    """The area that their bounding boxes share, in square points."""
    common = first.box & second.box
    return max(common.width, 0) * max(common.height, 0)
