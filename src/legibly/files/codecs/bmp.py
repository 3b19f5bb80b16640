"""BMP. Pillow reads it, but would write it without alpha and colour profile (see `test_library_limits.py`)."""

import struct
from collections.abc import Iterable
from dataclasses import replace
from typing import BinaryIO

import numpy as np
from PIL.BmpImagePlugin import BmpImageFile

from legibly.files.codecs.pillow import page_of
from legibly.files.page import ONE_BIT, Page

_FILE = struct.Struct("<2sI4xI")
_INFO = struct.Struct("<IiiHHIIiiII4I4s48xIII4x")
_EMBEDDED, _SRGB = b"DEBM", b"BGRs"  # little-endian words
_INCH = 0.0254


def read(file: BinaryIO) -> list[Page]:
    header = file.read(_FILE.size + _INFO.size)[_FILE.size :].ljust(_INFO.size)
    size, _, _, _, bits, *_, space, _, profile_at, profile_size = _INFO.unpack(header)
    file.seek(0)
    page = page_of(BmpImageFile(file))
    if size == _INFO.size and space == _EMBEDDED:
        file.seek(_FILE.size + profile_at)
        page = replace(page, icc=file.read(profile_size))
    return [replace(page, obstacle=ONE_BIT) if bits == 1 else page]


def write(pages: Iterable[Page], file: BinaryIO) -> None:
    (page,) = pages
    raster = page.decode()
    height, width, channels = raster.colour.shape
    samples, palette, masks = raster.colour[..., ::-1], b"", (0, 0, 0, 0)
    if raster.alpha is not None:
        samples = np.dstack([np.broadcast_to(samples, (height, width, 3)), raster.alpha])
        masks = 0xFF0000, 0xFF00, 0xFF, 0xFF000000
    elif channels == 1:
        palette = b"".join(bytes([grey, grey, grey, 0]) for grey in range(256))
    rows = samples[::-1].reshape(height, -1)
    data = np.pad(rows, ((0, 0), (0, -rows.shape[1] % 4))).tobytes()
    start = _FILE.size + _INFO.size + len(palette)
    layout = width, height, 1, 8 * samples.shape[2], 3 if any(masks) else 0, len(data)
    per_metre = (round(dots / _INCH) for dots in page.dpi or (0, 0))
    profile = (_EMBEDDED, 4, start + len(data) - _FILE.size, len(page.icc)) if page.icc else (_SRGB, 4, 0, 0)
    file.write(_FILE.pack(b"BM", start + len(data) + len(page.icc), start))
    file.write(_INFO.pack(_INFO.size, *layout, *per_metre, len(palette) // 4, 0, *masks, *profile))
    file.write(palette + data + page.icc)
