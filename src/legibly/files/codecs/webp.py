"""WebP. A lossless file stays lossless."""

import struct
from collections.abc import Iterable
from dataclasses import replace
from typing import BinaryIO

from PIL.WebPImagePlugin import WebPImageFile

from legibly.files.codecs.pillow import page_of, save_options, to_pillow
from legibly.files.image_page import ImagePage
from legibly.files.signatures import CONTENT_SIGNATURE


def read(file: BinaryIO) -> list[ImagePage]:
    page = page_of(WebPImageFile(file))
    file.seek(12)
    kinds = set()
    while len(header := file.read(8)) == 8:
        kind, size = struct.unpack("<4sI", header)
        kinds.add(kind)
        file.seek(size + size % 2, 1)
    return [replace(page, lossy=b"VP8 " in kinds, left_out=CONTENT_SIGNATURE if b"C2PA" in kinds else "")]


def write(pages: Iterable[ImagePage], file: BinaryIO) -> None:
    (page,) = pages
    if page.icc[16:20] == b"GRAY":  # WebP is always RGB, and a grey profile would not fit it
        page = replace(page, icc=b"")
    quality = 95 if page.lossy else 20  # without loss, this is the effort
    to_pillow(page.decode()).save(
        file, "WEBP", lossless=not page.lossy, quality=quality, method=2, exact=True, **save_options(page)
    )
