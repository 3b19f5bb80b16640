"""JPEG. Of an MPO or a motion photo, the main picture is read and the rest is carried over."""

import io
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import BinaryIO

from PIL.JpegImagePlugin import JpegImageFile

from legibly.files import exif
from legibly.files.codecs import extended_xmp, photoshop, trailer
from legibly.files.codecs.gain_map import with_gain_maps_updated
from legibly.files.codecs.pillow import page_of, to_pillow
from legibly.files.codecs.segments import MAX_SEGMENT, Segment, divided, join_segments
from legibly.files.page import Page
from legibly.files.signatures import CONTENT_SIGNATURE, is_c2pa

QUALITY = 95
_PHOTOSHOP = b"Photoshop 3.0\0"
_XMP = b"http://ns.adobe.com/xap/1.0/\0"
# Segments that the encoder writes afresh.
_REWRITTEN = (b"JFIF\0", b"JFXX\0", b"Adobe", exif.PREFIX, _XMP, b"ICC_PROFILE\0")


@dataclass(frozen=True)
class _Native:
    segments: list[Segment]
    source: BinaryIO


def read(file: BinaryIO) -> list[Page]:
    image = JpegImageFile(file)
    page = page_of(image)
    # Each segment of a JUMBF box starts with "JP" and the box's number, and has 16 bytes before the body.
    signatures = {data[:4] for name, data in image.applist if name == "APP11" and is_c2pa(data[16:])}
    carried = [
        (name, data)
        for name, data in image.applist
        if (name == "COM" or not data.startswith(_REWRITTEN))
        and not (name == "APP11" and data[:4] in signatures)
    ]
    extension = [data for _, data in carried if data.startswith(extended_xmp.EXTENSION)]
    if extension and (whole := extended_xmp.joined(page.xmp, extension)):
        page = replace(page, xmp=whole)
        carried = [(name, data) for name, data in carried if not data.startswith(extended_xmp.EXTENSION)]
    blocks = b"".join(data.removeprefix(_PHOTOSHOP) for _, data in carried if data.startswith(_PHOTOSHOP))
    # Pillow makes up 72 dpi where neither JFIF nor EXIF gives any.
    dpi = page.dpi if image.info.get("jfif_unit") else exif.dpi(exif.parse(page.exif))
    page = replace(page, dpi=dpi, iptc=photoshop.iptc_in(blocks), lossy=True)
    return [replace(page, left_out=CONTENT_SIGNATURE * bool(signatures), native=_Native(carried, file))]


def write(pages: Iterable[Page], file: BinaryIO) -> None:
    (page,) = pages
    if page.native:
        picture = _encoded(page, page.native.segments)
        page.native.source.seek(0)
        old = with_gain_maps_updated(page.native.source.read(), picture)
        file.write(trailer.carried_over(old, picture))
    else:
        file.write(_encoded(page, divided("APP13", _PHOTOSHOP, page.iptc and photoshop.wrapping(page.iptc))))


def _encoded(page: Page, carried: list[Segment]) -> bytes:
    # Pillow refuses EXIF and XMP that need more than one segment.
    segments = [*divided("APP1", exif.PREFIX, page.exif_or_dpi), *carried, *_xmp_segments(page.xmp)]
    to_pillow(page.decode()).save(
        buffer := io.BytesIO(),
        "JPEG",
        quality=QUALITY,
        subsampling="4:4:4",  # or coloured ink would be blurred again
        dpi=page.dpi or (0, 0),
        icc_profile=page.icc,
        extra=join_segments(segments),
    )
    return buffer.getvalue()


def _xmp_segments(packet: bytes) -> list[Segment]:
    extension: list[bytes] = []
    if len(_XMP + packet) > MAX_SEGMENT:
        packet, extension = extended_xmp.split(packet, MAX_SEGMENT - len(_XMP))
    return [*divided("APP1", _XMP, packet), *(("APP1", data) for data in extension)]
