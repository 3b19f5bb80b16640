"""AVIF. Pillow knows only 8 bits, so 10 and 12 are read and written by imagecodecs."""

import io
import re
import struct
from collections.abc import Iterable
from dataclasses import replace
from typing import BinaryIO

from PIL.AvifImagePlugin import AvifImageFile

from legibly.files.codecs.avif_metadata import with_metadata
from legibly.files.codecs.pillow import page_of, save_options, to_pillow
from legibly.files.image_page import ImagePage
from legibly.files.raster import Raster, to_full_range
from legibly.files.signatures import C2PA_UUID, CONTENT_SIGNATURE

_QUALITY, _SPEED = 90, 9
# Finds the codes of the primaries and the transfer curve, which neither library reports or keeps.
_COLOUR_SPACE = re.compile(rb"(?<=colrnclx)....", re.DOTALL)
_HIGH_BIT_DEPTH, _TWELVE_BITS = 0x40, 0x20  # flags in the AV1 configuration box


def read(file: BinaryIO) -> list[ImagePage]:
    data = file.read()
    page = page_of(AvifImageFile(io.BytesIO(data)))
    flags = data[data.index(b"av1C") + 6]
    bits = 12 if flags & _TWELVE_BITS else 10 if flags & _HIGH_BIT_DEPTH else 8
    space = _COLOUR_SPACE.search(data)

    def decode_deep() -> Raster:
        import imagecodecs

        return Raster.of(to_full_range(imagecodecs.avif_decode(data, index=0), bits))

    decode = page.decode if bits == 8 else decode_deep
    cicp = struct.unpack(">HH", space[0]) if space else None
    page = replace(page, cicp=cicp, left_out=CONTENT_SIGNATURE if C2PA_UUID in data else "")
    return [replace(page, decode=decode, lossy=True, codec_data=(bits, space and space[0]))]


def write(pages: Iterable[ImagePage], file: BinaryIO) -> None:
    (page,) = pages
    raster = page.decode()
    bits, space = page.codec_data or (12, None)
    if raster.white == 255:
        buffer = io.BytesIO()
        subsampling = "4:0:0" if raster.colour.shape[2] == 1 else "4:4:4"
        to_pillow(raster).save(
            buffer, "AVIF", quality=_QUALITY, speed=_SPEED, subsampling=subsampling, **save_options(page)
        )
        data = buffer.getvalue()
    else:
        data = _encode_deep(page, raster, bits)
    file.write(_COLOUR_SPACE.sub(lambda _: space, data, count=1) if space else data)


def _encode_deep(page: ImagePage, raster: Raster, bits: int) -> bytes:
    import imagecodecs

    bare = imagecodecs.avif_encode(raster.samples() >> 16 - bits, _QUALITY, speed=_SPEED, bitspersample=bits)
    return with_metadata(bytes(bare), page)
