"""An image file of one page or many."""

from collections.abc import Sequence
from dataclasses import replace
from typing import BinaryIO

import numpy as np

from legibly.errors import InputError
from legibly.files.document import Document, Picture, Scan, Unexamined
from legibly.files.enlarging import enlarged_page, with_new_pixels
from legibly.files.formats import TIFF, Format
from legibly.files.image_page import ANIMATED, ONE_BIT, ImagePage
from legibly.files.limits import MAX_SIDES, check_size
from legibly.files.lines import Line
from legibly.files.raster import Pixels, Raster, as_stored, upright
from legibly.files.signatures import warn_left_out
from legibly.files.xmp import enlarged as enlarged_xmp


def upright_on_white(raster: Raster, orientation: int) -> Pixels:
    """The raster as a viewer shows it: H×W or H×W×3."""
    return np.ascontiguousarray(upright(raster.visible(), orientation))


class ImageFile(Document):
    """Each page is one scan. Messages call the file `name`."""

    def __init__(self, file: BinaryIO, name: object, format: Format) -> None:
        self.name = name
        self.format = format
        self.pages: list[ImagePage] = format.codec.read(file)
        self.xmp = self.pages[0].xmp
        for page in self.pages:
            check_size(name, page.size)

    def __len__(self) -> int:
        return len(self.pages)

    def scans(self, index: int, scale: int = 1) -> list[Scan]:
        page = self.pages[index]
        if page.skip_reason:
            raise Unexamined(page.skip_reason)
        check_size(self.name, page.size, scale=scale)
        raster = page.decode()
        if len(self) == 1:
            self.pages[0] = page.with_raster(raster)  # a conversion then need not decode it again

        def put_back(pixels: Pixels) -> None:
            new = enlarged_page(page, scale).with_raster(
                with_new_pixels(raster, as_stored(pixels, page.orientation))
            )
            # A TIFF may have hundreds of pages, so they wait compressed.
            self.pages[index] = TIFF.codec.compressed(new) if self.format is TIFF else new

        return [Scan(upright_on_white(raster, page.orientation), put_back, pixel_aspect=page.pixel_aspect)]

    def picture(self, index: int) -> Picture | None:
        page = self.pages[index]
        if page.skip_reason not in ("", ONE_BIT, ANIMATED):
            return None
        return Picture(upright_on_white(page.decode(), page.orientation), pixel_aspect=page.pixel_aspect)

    def add_text_layer(self, index: int, lines: Sequence[Line]) -> None:
        self.pages[index] = replace(self.pages[index], lines=tuple(lines))

    def check_fits(self, target: Format, scale: int = 1) -> None:
        if target is not self.format and self.pages[0].skip_reason == ANIMATED:
            raise InputError(f"{self.name} is an animation, which cannot be written as {target.name}.")
        if len(self) > 1 and "pages" not in target.holds:
            raise InputError(f"{self.name} has {len(self)} pages, and a {target.name} file holds one.")
        side, most = scale * max(self.pages[0].size), MAX_SIDES.get(target.name)
        if scale > 1 and most and side > most and not self.pages[0].skip_reason:
            raise InputError(
                f"{self.name} at a scale of {scale} would have a side of {side:,} pixels, "
                f"and the limit in {target.name} is {most:,}."
            )

    def save(self, file: BinaryIO, target: Format, xmp: bytes) -> None:
        first = self.pages[0]
        pages = [replace(first, xmp=enlarged_xmp(xmp, first.scale)), *self.pages[1:]]
        if target is self.format:
            target.codec.write(pages, file)
        else:
            from legibly.files.convert import converted  # it imports Pillow, which not every format needs

            target.codec.write((converted(page, target) for page in pages), file)
        if pages[0].left_out:
            warn_left_out(self.name, pages[0].left_out)
