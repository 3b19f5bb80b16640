"""JPEG. Of an MPO, the photo is read and its previews and depth maps are not."""

import struct
from collections.abc import Iterable
from dataclasses import replace
from typing import BinaryIO

from PIL.JpegImagePlugin import JpegImageFile

from legibly.files import exif
from legibly.files.codecs import photoshop
from legibly.files.codecs.pillow import page_of, save_options, to_pillow
from legibly.files.page import Page

QUALITY = 95
_PHOTOSHOP = b"Photoshop 3.0\0"
# Segments that the encoder writes afresh, and the index of an MPO's other pictures.
_REWRITTEN = (
    b"JFIF\0",
    b"JFXX\0",
    b"Adobe",
    exif.PREFIX,
    b"http://ns.adobe.com/xap/1.0/\0",
    b"ICC_PROFILE\0",
    b"MPF\0",
)


def read(file: BinaryIO) -> list[Page]:
    image = JpegImageFile(file)
    page = page_of(image)
    carried = [
        (name, data) for name, data in image.applist if name == "COM" or not data.startswith(_REWRITTEN)
    ]
    blocks = b"".join(data.removeprefix(_PHOTOSHOP) for _, data in carried if data.startswith(_PHOTOSHOP))
    # Pillow makes up 72 dpi where neither JFIF nor EXIF gives any.
    dpi = page.dpi if image.info.get("jfif_unit") else exif.dpi(exif.parse(page.exif))
    return [replace(page, dpi=dpi, iptc=photoshop.iptc_in(blocks), lossy=True, native=carried)]


def write(pages: Iterable[Page], file: BinaryIO) -> None:
    (page,) = pages
    carried = page.native or ([("APP13", _PHOTOSHOP + photoshop.wrapping(page.iptc))] if page.iptc else [])
    to_pillow(page.decode()).save(
        file,
        "JPEG",
        quality=QUALITY,
        subsampling="4:4:4",  # or coloured ink would be blurred again
        dpi=page.dpi or (0, 0),
        extra=b"".join(_segment(name, data) for name, data in carried),
        **save_options(page),
    )


def _segment(name: str, data: bytes) -> bytes:
    marker = 0xFFFE if name == "COM" else 0xFFE0 + int(name.removeprefix("APP"))
    return struct.pack(">HH", marker, len(data) + 2) + data
