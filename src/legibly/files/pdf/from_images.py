"""A new PDF made of images, one on each page."""

from collections.abc import Iterable
from typing import BinaryIO

import pikepdf

from legibly.files.codecs.jpeg import QUALITY
from legibly.files.image_page import ImagePage
from legibly.files.pdf import encoding, streams
from legibly.files.pdf.pdf_file import set_xmp
from legibly.files.pdf.text_layer import add_text_layers

_DPI = 200  # for an image that states none
_SMALLEST_SIDE, _LARGEST_SIDE = 3, 14_400  # that PDF allows a page, in points


def write(pages: Iterable[ImagePage], file: BinaryIO) -> None:
    """Each image fills a page of the size that its dpi gives."""
    with pikepdf.new() as pdf:
        texts, sizes = {}, {}
        for index, page in enumerate(pages):
            if page.lines:
                texts[index] = page.lines
                sizes[index] = page.size[0] / page.scale, page.size[1] / page.scale
            if not pdf.pages:
                set_xmp(pdf, page.xmp)
            raster = page.decode()
            channels = raster.colour.shape[2]
            profile = [pikepdf.Name.ICCBased, pdf.make_stream(page.icc, N=channels)]
            image = pdf.make_stream(
                b"",
                Type=pikepdf.Name.XObject,
                Subtype=pikepdf.Name.Image,
                Width=page.size[0],
                Height=page.size[1],
                ColorSpace=profile if page.icc else streams.SPACES[channels],
            )
            (encoding.jpeg(raster, QUALITY) if page.lossy else encoding.flate(raster)).write_to(image)
            dpi = page.dpi or (_DPI * page.scale,) * 2
            sides = [72 * pixels / dots for pixels, dots in zip(page.size, dpi, strict=True)]
            shrink = min(1, _LARGEST_SIDE / max(sides))
            width, height = (max(side * shrink, _SMALLEST_SIDE) for side in sides)
            sheet = pdf.add_blank_page(page_size=(width, height))
            sheet.obj.Resources = pikepdf.Dictionary(XObject=pikepdf.Dictionary(Scan=image))
            sheet.obj.Contents = pdf.make_stream(f"{width:.4f} 0 0 {height:.4f} 0 0 cm /Scan Do".encode())
        if texts:
            add_text_layers(pdf, texts, sizes)
        pdf.save(file, min_version="1.5", fix_metadata_version=False, deterministic_id=True)
