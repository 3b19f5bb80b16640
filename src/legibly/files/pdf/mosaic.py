"""Which images on a page are scans, with strips and tiles joined into one picture."""

import math
from dataclasses import dataclass, replace

from pikepdf import Rectangle

from legibly.files.document import Digital, Unexamined
from legibly.files.page import ONE_BIT
from legibly.files.pdf import streams
from legibly.files.pdf.layout import Layout, Placement
from legibly.files.raster import TURNS

# A picture is a scan if it covers this share of the page, spans this much of its width or height, and
# the page has no more visible characters and drawn shapes than this. A scan is fitted to its page and
# may be stamped. A figure lies within the margins, and has a caption or a heading.
_SCAN_RULES = ((0.5, 0.85, 500), (0.15, 0.85, 60), (0.15, 0, 12), (0.01, 0, 0))
_GAP = 1.0  # points between strips that still count as touching


@dataclass(frozen=True)
class Mosaic:
    """Upright images that abut. Pairs are (x, y): `start` and `end` in points, the others in pixels."""

    pieces: tuple[tuple[Placement, tuple[int, int]], ...]
    size: tuple[int, int]
    start: tuple[float, float]
    end: tuple[float, float]
    kind: object  # equal for images whose pixels can lie in one array

    @property
    def box(self) -> Rectangle:
        return Rectangle(*self.start, *self.end)


def scans_in(layout: Layout) -> list[Mosaic]:
    """The scans that can be restored. Raises `Unexamined` with the reason if there are none."""
    bilevel = 0.0
    pictures = []
    for placement in layout.placements:
        mask = placement.image.get("/Mask", placement.image.get("/SMask"))
        if streams.is_bilevel(placement.image) or (streams.is_bilevel(mask) and len(layout.placements) > 1):
            bilevel += layout.share(placement.box)
        elif layout.share(placement.box) > 0:
            pictures.append(_single(placement))

    def is_scan(share: float, span: float = 1) -> bool:
        return any(
            share >= area and span >= side and layout.marks <= marks for area, side, marks in _SCAN_RULES
        )

    mosaics = _joined(_joined(pictures, 0), 1)
    scans = [each for each in mosaics if is_scan(layout.share(each.box), layout.span(each.box))]
    if scans and bilevel > sum(layout.share(scan.box) for scan in scans) / 2:
        raise Unexamined("a layered scan, whose text is a 1-bit mask")
    if scans:
        return scans
    if is_scan(bilevel):
        raise Unexamined(ONE_BIT)
    if is_scan(layout.inline):
        raise Unexamined("its scan is written into the page's drawing commands")
    raise Digital("a digital page, not a scan")


def _single(placement: Placement) -> Mosaic:
    width, height = streams.size(placement.image)
    size = (height, width) if TURNS[placement.orientation][0] else (width, height)
    box = placement.box
    return Mosaic(
        ((placement, (0, 0)),), size, (box.llx, box.lly), (box.urx, box.ury), streams.kind(placement.image)
    )


def _joined(mosaics: list[Mosaic], axis: int) -> list[Mosaic]:
    """Join neighbours along `axis`: 0 makes rows of tiles, 1 stacks strips."""
    across = 1 - axis
    done: list[Mosaic] = []
    growing: list[Mosaic] = []
    for new in sorted(mosaics, key=lambda mosaic: mosaic.start[axis]):
        done += (each for each in growing if each.end[axis] < new.start[axis] - _GAP)
        growing = [each for each in growing if each.end[axis] >= new.start[axis] - _GAP]
        for index, old in enumerate(growing):
            points_a_pixel = (old.end[axis] - old.start[axis]) / old.size[axis]
            if (
                (old.kind, old.size[across]) == (new.kind, new.size[across])
                and abs(old.end[axis] - new.start[axis]) <= _GAP
                and abs(old.start[across] - new.start[across]) <= _GAP
                and abs(old.end[across] - new.end[across]) <= _GAP
                and math.isclose(
                    new.size[axis] * points_a_pixel,
                    new.end[axis] - new.start[axis],
                    rel_tol=0.05,
                    abs_tol=_GAP,
                )
            ):
                x, y = (old.size[0], 0) if axis == 0 else (0, old.size[1])
                moved = tuple((placement, (left + x, top + y)) for placement, (left, top) in new.pieces)
                growing[index] = replace(
                    old, pieces=old.pieces + moved, size=(new.size[0] + x, new.size[1] + y), end=new.end
                )
                break
        else:
            growing.append(new)
    return done + growing
