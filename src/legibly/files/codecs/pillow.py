"""Conversions between Pillow's images and `Raster` or `ImagePage`."""

import numpy as np
from PIL import Image

from legibly.errors import InputError
from legibly.files import exif
from legibly.files.image_page import ANIMATED, ONE_BIT, ImagePage
from legibly.files.limits import MAX_PIXELS
from legibly.files.raster import Raster

# Pillow has one limit for the whole process, and it is lower than ours.
Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


def from_pillow(image: Image.Image) -> Raster:
    """Palettes are looked up, and a transparent colour becomes alpha."""
    if image.mode.startswith("I;16"):
        return Raster.of(np.asarray(image).astype(np.uint16))
    if image.mode in ("I", "F"):
        raise InputError("An image of 32 bits a sample has no fixed white. Convert it to 8 or 16 bits.")
    if image.mode in ("P", "PA") and not image.info.get("icc_profile"):
        palette = image.getpalette() or []
        grey = palette[0::3] == palette[1::3] == palette[2::3]
    else:
        grey = image.mode in ("1", "L", "LA", "La")
    mode = "CMYK" if image.mode == "CMYK" else ("L" if grey else "RGB") + "A" * image.has_transparency_data
    return Raster.of(np.asarray(image if image.mode == mode else image.convert(mode)), mode == "CMYK")


def to_pillow(raster: Raster) -> Image.Image:
    """For 8 bits, or for grey of 16."""
    samples = raster.samples()
    return (
        Image.frombytes("CMYK", samples.shape[1::-1], samples.data)
        if raster.cmyk
        else Image.fromarray(samples)
    )


def page_of(image: Image.Image) -> ImagePage:
    """The page that an opened, not yet decoded image describes."""
    block = exif.block_in(image.info)
    tags, dpi = exif.parse(block), image.info.get("dpi", (0, 0))
    return ImagePage(
        image.size,
        lambda: from_pillow(image),
        orientation=exif.orientation(tags),
        dpi=dpi if all(dpi) else exif.dpi(tags),
        icc=image.info.get("icc_profile") or b"",
        exif=block,
        xmp=image.info.get("xmp") or b"",
        skip_reason=ANIMATED
        if getattr(image, "is_animated", False)
        else ONE_BIT
        if image.mode == "1"
        else "",
    )


def save_options(page: ImagePage) -> dict[str, bytes]:
    """The page's metadata, as Pillow's writers take it."""
    block = page.exif_or_dpi
    return {"icc_profile": page.icc, "exif": block and exif.PREFIX + block, "xmp": page.xmp}
