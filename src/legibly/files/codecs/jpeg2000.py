"""JPEG 2000 in its JP2 container. OpenJPEG codes the pixels; the other boxes are carried over."""

import struct
from collections.abc import Iterable
from typing import BinaryIO

import imagecodecs

from legibly.files import exif
from legibly.files.codecs.boxes import join_boxes, split_boxes
from legibly.files.image_page import ONE_BIT, ImagePage
from legibly.files.raster import Raster, to_full_range
from legibly.files.signatures import CONTENT_SIGNATURE, is_c2pa

# The identifiers of the `uuid` boxes that hold metadata, by the page's field for each.
_UUIDS = {
    "xmp": bytes.fromhex("be7acfcb97a942e89c71999491e3afac"),
    "iptc": bytes.fromhex("33c7a4d2b81d4723a0baf1a3e097ad38"),
    "exif": b"JpgTiffExif->JP2",
}
_STRUCTURE = {b"jP  ", b"ftyp", b"rreq", b"jp2h", b"jp2c"}  # boxes that the encoder writes afresh
_ICC_COLOUR, _CMYK_COLOUR = b"\x02\0\0", b"\x01\0\0\0\0\0\x0c"  # starts of the `colr` box
_INCH = 0.0254  # metres
_LOSSY_PSNR = 48  # decibels


def read(file: BinaryIO) -> list[ImagePage]:
    data = file.read()
    boxes = list(split_boxes(data))
    header = dict(split_boxes(dict(boxes)[b"jp2h"]))
    height, width, _, depth = struct.unpack_from(">IIHB", header[b"ihdr"])
    colour, stream = header.get(b"colr", b""), dict(boxes)[b"jp2c"]
    icc = colour[3:] if colour[:1] in (b"\x02", b"\x03") else b""
    bits = 8 if b"pclr" in header else depth + 1  # the top bit of `depth` marks signed samples
    cmyk = icc[16:20] == b"CMYK" or colour[3:] == _CMYK_COLOUR[3:]
    found = {
        name: body[16:]
        for kind, body in boxes
        for name, uuid in _UUIDS.items()
        if (kind, body[:16]) == (b"uuid", uuid)
    }
    signatures = [(kind, body) for kind, body in boxes if kind == b"jumb" and is_c2pa(body)]
    boxes = [box for box in boxes if box not in signatures]
    page = ImagePage(
        (width, height),
        lambda: Raster.of(to_full_range(imagecodecs.jpeg2k_decode(data), bits), cmyk),
        dpi=_dpi(header.get(b"res ", b"")),
        icc=icc,
        exif=found.get("exif", b"").removeprefix(exif.PREFIX),
        xmp=found.get("xmp", b""),
        iptc=found.get("iptc", b""),
        lossy=stream[stream.index(b"\xff\x52", 42) + 13] == 0,  # the irreversible wavelet, in the COD marker
        skip_reason="its samples are signed or over 16 bits" if bits > 16 else ONE_BIT if bits == 1 else "",
        left_out=CONTENT_SIGNATURE if signatures else "",
        codec_data=[box for box in boxes if box[0] not in _STRUCTURE and box[1][:16] not in _UUIDS.values()],
    )
    return [page]


def write(pages: Iterable[ImagePage], file: BinaryIO) -> None:
    (page,) = pages
    raster = page.decode()
    plain = imagecodecs.jpeg2k_encode(
        raster.samples(),
        level=_LOSSY_PSNR if page.lossy else 0,
        reversible=not page.lossy,
        codecformat="jp2",
        colorspace=imagecodecs.JPEG2K.CLRSPC[{1: "GRAY", 3: "SRGB", 4: "CMYK"}[raster.colour.shape[2]]],
        planar=False,
        mct=raster.colour.shape[2] == 3,
    )
    boxes = dict(split_boxes(bytes(plain)))
    header = dict(split_boxes(boxes[b"jp2h"]))
    if page.icc or raster.cmyk:
        header[b"colr"] = _ICC_COLOUR + page.icc if page.icc else _CMYK_COLOUR
    if page.dpi:
        power = len(str(round(max(page.dpi))))  # four digits always fit in 16 bits
        x, y = (round(dots * 10 ** (4 - power)) for dots in page.dpi)  # dots a metre: x / 254 × 10^power
        header[b"res "] = join_boxes([(b"resc", struct.pack(">4H2b", y, 254, x, 254, power, power))])
    boxes[b"jp2h"] = join_boxes(header.items())
    *start, stream = boxes.items()
    metadata = [(b"uuid", uuid + getattr(page, name)) for name, uuid in _UUIDS.items() if getattr(page, name)]
    file.write(join_boxes([*start, *metadata, *(page.codec_data or []), stream]))


def _dpi(resolutions: bytes) -> tuple[float, float] | None:
    """A `res ` box gives dots per metre, as a fraction times a power of ten."""
    for _, body in split_boxes(resolutions):
        y, y_denominator, x, x_denominator, y_power, x_power = struct.unpack(">4H2b", body)
        if x and x_denominator and y and y_denominator:
            return x / x_denominator * 10**x_power * _INCH, y / y_denominator * 10**y_power * _INCH
    return None
