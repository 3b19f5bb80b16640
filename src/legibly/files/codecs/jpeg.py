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
from legibly.files.codecs.segments import MAX_SEGMENT, Segment, join_segments, split_into_segments
from legibly.files.image_page import ImagePage
from legibly.files.signatures import CONTENT_SIGNATURE, is_c2pa

QUALITY = 95
_PHOTOSHOP = b"Photoshop 3.0\0"
_XMP = b"http://ns.adobe.com/xap/1.0/\0"
# Segments that the encoder writes afresh.
_REWRITTEN = (b"JFIF\0", b"JFXX\0", b"Adobe", exif.PREFIX, _XMP, b"ICC_PROFILE\0")


@dataclass(frozen=True)
class _Original:
    """What is copied from the file that a page came from."""

    segments: list[Segment]
    source: BinaryIO  # for what follows the picture


def read(file: BinaryIO) -> list[ImagePage]:
    image = JpegImageFile(file)
    page = page_of(image)
    # A content signature may span several segments, which start alike: "JP" and a number. The first has its
    # type 16 bytes in.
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
    return [
        replace(page, left_out=CONTENT_SIGNATURE if signatures else "", codec_data=_Original(carried, file))
    ]


def write(pages: Iterable[ImagePage], file: BinaryIO) -> None:
    (page,) = pages
    if page.codec_data:
        picture = _encoded(page, page.codec_data.segments)
        page.codec_data.source.seek(0)
        old = with_gain_maps_updated(page.codec_data.source.read(), picture)
        file.write(trailer.with_trailer(old, picture))
    else:
        file.write(
            _encoded(
                page, split_into_segments("APP13", _PHOTOSHOP, page.iptc and photoshop.wrap_iptc(page.iptc))
            )
        )


def _encoded(page: ImagePage, carried: list[Segment]) -> bytes:
    # Pillow refuses EXIF and XMP that need more than one segment.
    segments = [
        *split_into_segments("APP1", exif.PREFIX, page.exif_or_dpi),
        *carried,
        *_xmp_segments(page.xmp),
    ]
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
    return [*split_into_segments("APP1", _XMP, packet), *(("APP1", data) for data in extension)]
