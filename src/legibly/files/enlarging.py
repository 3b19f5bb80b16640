"""More pixels on a page of the same size."""

import struct
from dataclasses import replace

from legibly.files import exif, ifd, xmp
from legibly.files.page import Page
from legibly.files.raster import Pixels, Raster

_RESOLUTIONS, _EXIF, _DIMENSIONS = (282, 283), 34665, (40962, 40963)
_IN_XMP = (
    "tiff:XResolution",
    "tiff:YResolution",
    "tiff:ImageWidth",
    "tiff:ImageLength",
    "exif:PixelXDimension",
    "exif:PixelYDimension",
)


def showing(raster: Raster, visible: Pixels) -> Raster:
    """`raster.showing(visible)`, where `visible` may be larger. Alpha and inks are then enlarged too."""
    if visible.shape[:2] != raster.colour.shape[:2] and (raster.alpha is not None or raster.cmyk):
        import cv2

        samples = cv2.resize(raster.samples(), visible.shape[1::-1], interpolation=cv2.INTER_CUBIC)
        raster = Raster.of(samples.clip(0, raster.white), raster.cmyk)
    return raster.showing(visible)


def enlarged_page(page: Page, scale: int) -> Page:
    """The page's description, for pixels that are `scale` times as many each way."""
    if scale == 1:
        return page
    return replace(
        page,
        scale=scale,
        dpi=page.dpi and (page.dpi[0] * scale, page.dpi[1] * scale),
        exif=enlarged_exif(page.exif, scale),
        xmp=enlarged_xmp(page.xmp, scale),
    )


def enlarged_xmp(packet: bytes, scale: int) -> bytes:
    """The packet with its resolution and size multiplied."""

    def multiplied(text: str) -> str:
        numerator, slash, denominator = text.strip().partition("/")  # a resolution is a fraction
        return f"{int(numerator) * scale}{slash}{denominator}" if numerator.isdecimal() else text

    return packet if scale == 1 else xmp.edited(packet, dict.fromkeys(_IN_XMP, multiplied))


def enlarged_exif(block: bytes, scale: int) -> bytes:
    """The block with its resolution and size multiplied. Patched in place: makers' notes must not move."""
    tags, patched = exif.parse(block), bytearray(block)
    for code in _RESOLUTIONS:
        at = block.find(struct.pack(tags.order + "HHI", code, ifd.RATIONAL, 1))
        if at >= 0 and len(fraction := tags.numbers(code)) == 2:
            (offset,) = struct.unpack_from(tags.order + "I", block, at + 8)
            over, under = fraction
            fits = over * scale < 2**32
            new = (over * scale, under) if fits else (over, max(under // scale, 1))
            patched[offset : offset + 8] = struct.pack(tags.order + "II", *new)
    inner = tags.nested.get(_EXIF)
    for code in _DIMENSIONS:
        if inner and code in inner.tags:
            kind, value = inner.tags[code]
            at = block.find(struct.pack(tags.order + "HHI", code, kind, 1) + value)
            if at >= 0 and kind in (ifd.SHORT, ifd.LONG):
                size = min(inner.number(code) * scale, 2**32 - 1)
                struct.pack_into(tags.order + "HHII", patched, at, code, ifd.LONG, 1, size)
    return bytes(patched)
