"""BMP. Pillow reads it. Its writer loses the colour profile, so the file is written here."""

import struct
from collections.abc import Iterable
from dataclasses import replace
from typing import BinaryIO

import numpy as np
from PIL.BmpImagePlugin import BmpImageFile

from legibly.files.codecs.pillow import page_of
from legibly.files.image_page import ONE_BIT, ImagePage

_FILE = struct.Struct("<2sI4xI")  # BITMAPFILEHEADER: "BM", the file's size, and the offset of the pixels
_INFO = struct.Struct("<IiiHHIIiiII4I4s48xIII4x")  # BITMAPV5HEADER
_EMBEDDED, _SRGB = b"DEBM", b"BGRs"  # the colour spaces "MBED" and "sRGB", stored backwards
_PLAIN, _BIT_FIELDS = 0, 3  # how pixels are coded. Alpha needs a mask for each channel
_PERCEPTUAL = 4  # a rendering intent
_INCH = 0.0254  # metres


def read(file: BinaryIO) -> list[ImagePage]:
    header = file.read(_FILE.size + _INFO.size)[_FILE.size :].ljust(_INFO.size)
    size, _, _, _, bits, *_, space, _, profile_at, profile_size = _INFO.unpack(header)
    file.seek(0)
    page = page_of(BmpImageFile(file))
    if size == _INFO.size and space == _EMBEDDED:
        file.seek(_FILE.size + profile_at)
        page = replace(page, icc=file.read(profile_size))
    return [replace(page, skip_reason=ONE_BIT) if bits == 1 else page]


def write(pages: Iterable[ImagePage], file: BinaryIO) -> None:
    (page,) = pages
    raster = page.decode()
    height, width, channels = raster.colour.shape
    samples, palette, masks = raster.colour[..., ::-1], b"", (0, 0, 0, 0)
    if raster.alpha is not None:
        samples = np.dstack([np.broadcast_to(samples, (height, width, 3)), raster.alpha])
        masks = 0xFF0000, 0xFF00, 0xFF, 0xFF000000
    elif channels == 1:
        palette = b"".join(bytes([grey, grey, grey, 0]) for grey in range(256))
    rows = samples[::-1].reshape(height, -1)  # bottom row first, each padded to whole words
    data = np.pad(rows, ((0, 0), (0, -rows.shape[1] % 4))).tobytes()
    start = _FILE.size + _INFO.size + len(palette)
    layout = width, height, 1, 8 * samples.shape[2], _BIT_FIELDS if any(masks) else _PLAIN, len(data)
    per_metre = (round(dots / _INCH) for dots in page.dpi or (0, 0))
    space, profile_at = (_EMBEDDED, start + len(data) - _FILE.size) if page.icc else (_SRGB, 0)
    profile = space, _PERCEPTUAL, profile_at, len(page.icc)
    file.write(_FILE.pack(b"BM", start + len(data) + len(page.icc), start))
    file.write(_INFO.pack(_INFO.size, *layout, *per_metre, len(palette) // 4, 0, *masks, *profile))
    file.write(palette + data + page.icc)
