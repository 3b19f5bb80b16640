"""WebP. A lossless file stays lossless."""

import struct
from collections.abc import Iterable
from dataclasses import replace
from typing import BinaryIO

from PIL.WebPImagePlugin import WebPImageFile

from legibly.files.codecs.pillow import page_of, save_options, to_pillow
from legibly.files.page import Page


def read(file: BinaryIO) -> list[Page]:
    page = page_of(WebPImageFile(file))
    file.seek(12)
    kind, size = b"", 0
    while kind not in (b"VP8 ", b"VP8L", b"ANMF"):
        file.seek(size + size % 2, 1)
        kind, size = struct.unpack("<4sI", file.read(8))
    return [replace(page, lossy=kind == b"VP8 ")]


def write(pages: Iterable[Page], file: BinaryIO) -> None:
    (page,) = pages
    if page.icc[16:20] == b"GRAY":  # WebP is always RGB, and a grey profile would not fit it
        page = replace(page, icc=b"")
    quality = 95 if page.lossy else 20  # without loss, this is the effort
    to_pillow(page.decode()).save(
        file, "WEBP", lossless=not page.lossy, quality=quality, method=2, exact=True, **save_options(page)
    )
