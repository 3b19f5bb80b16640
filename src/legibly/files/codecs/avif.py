"""AVIF. Pillow knows only 8 bits, so 10 and 12 are read by imagecodecs and written by OpenCV."""

import io
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import BinaryIO

import numpy as np
from PIL.AvifImagePlugin import AvifImageFile

from legibly.files.codecs.pillow import page_of, save_options, to_pillow
from legibly.files.page import Page
from legibly.files.raster import Raster, widened

_QUALITY, _SPEED = 90, 9
_COLOUR_SPACE = re.compile(
    rb"(?<=colrnclx)....", re.DOTALL
)  # the codes of the primaries and the transfer curve


def read(file: BinaryIO) -> list[Page]:
    data = file.read()
    page = page_of(AvifImageFile(io.BytesIO(data)))
    flags = data[data.index(b"av1C") + 6]
    bits = 12 if flags & 0x20 else 10 if flags & 0x40 else 8
    space = _COLOUR_SPACE.search(data)

    def decode_deep() -> Raster:
        import imagecodecs

        return Raster.of(widened(imagecodecs.avif_decode(data, index=0), bits))

    decode = page.decode if bits == 8 else decode_deep
    return [replace(page, decode=decode, lossy=True, native=(bits, space and space[0]))]


def write(pages: Iterable[Page], file: BinaryIO) -> None:
    (page,) = pages
    raster = page.decode()
    bits, space = page.native or (12, None)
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


def _encode_deep(page: Page, raster: Raster, bits: int) -> bytes:
    import cv2

    bgr = raster.colour[..., ::-1]
    if raster.alpha is not None:
        bgr = np.broadcast_to(bgr, (*bgr.shape[:2], 3))
    samples = Raster(bgr, raster.alpha).samples() >> 16 - bits
    carried = {
        cv2.IMAGE_METADATA_EXIF: page.exif,
        cv2.IMAGE_METADATA_XMP: page.xmp,
        cv2.IMAGE_METADATA_ICCP: page.icc,
    }
    blocks = {kind: np.frombuffer(block, np.uint8) for kind, block in carried.items() if block}
    options = [
        cv2.IMWRITE_AVIF_DEPTH,
        bits,
        cv2.IMWRITE_AVIF_QUALITY,
        _QUALITY,
        cv2.IMWRITE_AVIF_SPEED,
        _SPEED,
    ]
    done, encoded = cv2.imencodeWithMetadata(".avif", samples, list(blocks), list(blocks.values()), options)
    if not done:
        raise ValueError(f"OpenCV cannot encode {bits}-bit AVIF")
    return encoded.tobytes()
