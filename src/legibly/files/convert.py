"""Fit a page into another format, giving up only what that format cannot hold."""

import io
from dataclasses import replace

from PIL import ImageCms

from legibly.files import cicp, exif, xmp
from legibly.files.codecs.pillow import from_pillow, to_pillow
from legibly.files.formats import Format
from legibly.files.image_page import ImagePage
from legibly.files.raster import ORIENTATIONS, Raster


def converted(page: ImagePage, target: Format) -> ImagePage:
    """The page, turned upright too, since not every format or viewer knows of orientation."""
    raster, icc = page.decode().upright(page.orientation), page.icc
    if page.cicp and not icc:
        icc = cicp.icc_profile(*page.cicp, grey=raster.colour.shape[2] == 1)
    loses_cmyk = raster.cmyk and "cmyk" not in target.holds
    if icc and (loses_cmyk or "icc" not in target.holds):
        raster, icc = _in_srgb(raster.in_8_bits(), icc), b""
    elif loses_cmyk:
        raster = Raster.of(raster.visible())
    if raster.alpha is not None and "alpha" not in target.holds:
        raster = Raster.of(raster.visible())
    if "16-bit" not in target.holds:
        raster = raster.in_8_bits()
    return replace(
        page.with_raster(raster),
        orientation=1,
        dpi=page.dpi[::-1] if page.dpi and ORIENTATIONS[page.orientation][0] else page.dpi,
        icc=icc,
        cicp=None,
        exif=exif.turned_upright(page.exif),
        xmp=xmp.turned_upright(page.xmp),
        codec_data=None,
    )


def _in_srgb(raster: Raster, icc: bytes) -> Raster:
    """An 8-bit raster converted from the colour profile `icc` to sRGB."""
    image = to_pillow(Raster(raster.colour))
    try:
        image = (
            ImageCms.profileToProfile(
                image, io.BytesIO(icc), ImageCms.createProfile("sRGB"), outputMode="RGB"
            )
            or image
        )
    except ImageCms.PyCMSError:  # a damaged profile, which viewers ignore too
        image = image.convert("RGB")
    return Raster(from_pillow(image).colour, raster.alpha)
