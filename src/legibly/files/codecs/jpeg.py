"""JPEG. Of an MPO or a motion photo, the main picture is read and the rest is carried as it is."""

import io
import struct
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import BinaryIO

from PIL.JpegImagePlugin import JpegImageFile

from legibly.files import exif
from legibly.files.codecs import photoshop, trailer
from legibly.files.codecs.pillow import page_of, save_options, to_pillow
from legibly.files.page import Page

QUALITY = 95
_PHOTOSHOP = b"Photoshop 3.0\0"
# Segments that the encoder writes afresh.
_REWRITTEN = (
    b"JFIF\0",
    b"JFXX\0",
    b"Adobe",
    exif.PREFIX,
    b"http://ns.adobe.com/xap/1.0/\0",
    b"ICC_PROFILE\0",
)


@dataclass(frozen=True)
class _Native:
    segments: list[tuple[str, bytes]]
    source: BinaryIO


def read(file: BinaryIO) -> list[Page]:
    image = JpegImageFile(file)
    page = page_of(image)
    carried = [
        (name, data) for name, data in image.applist if name == "COM" or not data.startswith(_REWRITTEN)
    ]
    blocks = b"".join(data.removeprefix(_PHOTOSHOP) for _, data in carried if data.startswith(_PHOTOSHOP))
    # Pillow makes up 72 dpi where neither JFIF nor EXIF gives any.
    dpi = page.dpi if image.info.get("jfif_unit") else exif.dpi(exif.parse(page.exif))
    return [replace(page, dpi=dpi, iptc=photoshop.iptc_in(blocks), lossy=True, native=_Native(carried, file))]


def write(pages: Iterable[Page], file: BinaryIO) -> None:
    (page,) = pages
    if page.native:
        picture = _encoded(page, page.native.segments)
        page.native.source.seek(0)
        file.write(trailer.carried_over(page.native.source.read(), picture))
    else:
        file.write(
            _encoded(page, [("APP13", _PHOTOSHOP + photoshop.wrapping(page.iptc))] if page.iptc else [])
        )


def _encoded(page: Page, segments: list[tuple[str, bytes]]) -> bytes:
    to_pillow(page.decode()).save(
        buffer := io.BytesIO(),
        "JPEG",
        quality=QUALITY,
        subsampling="4:4:4",  # or coloured ink would be blurred again
        dpi=page.dpi or (0, 0),
        extra=b"".join(_segment(name, data) for name, data in segments),
        **save_options(page),
    )
    return buffer.getvalue()


def _segment(name: str, data: bytes) -> bytes:
    marker = 0xFFFE if name == "COM" else 0xFFE0 + int(name.removeprefix("APP"))
    return struct.pack(">HH", marker, len(data) + 2) + data
