"""Read and edit the orientation, size and resolution in an EXIF block. The rest is copied as it is.

Edits are made in place, since cameras' private "maker notes" hold offsets that break if anything moves.
"""

import io
import struct
from collections.abc import Mapping
from typing import Any

from legibly.files import ifd
from legibly.files.raster import ORIENTATIONS

PREFIX = b"Exif\0\0"
ORIENTATION = 274  # this and the following are the codes of tags
_RESOLUTIONS, _RESOLUTION_UNIT = (282, 283), 296
_EXIF_DIRECTORY, _DIMENSIONS = 34665, (40962, 40963)
_INCH, _CENTIMETRE = 2, 3  # values of the unit


def block_in(info: Mapping[Any, Any]) -> bytes:
    """The block in the `info` of an image that Pillow or libheif opened."""
    return (info.get("exif") or b"").removeprefix(PREFIX)


def parse(exif: bytes) -> ifd.Directory:
    """The main directory. A missing or damaged block has no tags, as viewers take it."""
    file = io.BytesIO(exif)
    try:
        return ifd.read(file, first_only=True)[0]
    except (ValueError, IndexError):
        return ifd.Directory("<", file)


def orientation(tags: ifd.Directory) -> int:
    """From 1 to 8: see `raster.ORIENTATIONS`."""
    found = tags.number(ORIENTATION)
    return found if found in ORIENTATIONS else 1  # some phones write 0


def dpi(tags: ifd.Directory) -> tuple[float, float] | None:
    """Dots per inch across and down, if the tags state them."""
    x, y = map(tags.numbers, _RESOLUTIONS)  # each a numerator and a denominator
    per_inch = {_INCH: 1, _CENTIMETRE: 2.54}.get(tags.number(_RESOLUTION_UNIT, _INCH))
    if per_inch and len(x) == len(y) == 2 and all(x + y):
        return x[0] / x[1] * per_inch, y[0] / y[1] * per_inch
    return None


def turned_upright(exif: bytes) -> bytes:
    """The block for pixels that have been turned upright."""
    tags = parse(exif)
    if orientation(tags) == 1:
        return exif
    kind, value = tags.tags[ORIENTATION]
    entry = struct.pack(tags.order + "HHI", ORIENTATION, kind, 1)
    tags.set(ORIENTATION, kind, 1)
    return exif.replace(entry + value, entry + tags.data(ORIENTATION))


def enlarged(block: bytes, scale: int) -> bytes:
    """The block with its resolution and size multiplied."""
    tags, patched = parse(block), bytearray(block)
    for code in _RESOLUTIONS:
        at = block.find(struct.pack(tags.order + "HHI", code, ifd.RATIONAL, 1))
        if at >= 0 and len(fraction := tags.numbers(code)) == 2:
            (offset,) = struct.unpack_from(tags.order + "I", block, at + 8)
            numerator, denominator = fraction
            fits = numerator * scale < 2**32
            new = (numerator * scale, denominator) if fits else (numerator, max(denominator // scale, 1))
            patched[offset : offset + 8] = struct.pack(tags.order + "II", *new)
    inner = tags.nested.get(_EXIF_DIRECTORY)
    for code in _DIMENSIONS:
        if inner and code in inner.tags:
            kind, value = inner.tags[code]
            at = block.find(struct.pack(tags.order + "HHI", code, kind, 1) + value)
            if at >= 0 and kind in (ifd.SHORT, ifd.LONG):
                size = min(inner.number(code) * scale, 2**32 - 1)
                struct.pack_into(tags.order + "HHII", patched, at, code, ifd.LONG, 1, size)
    return bytes(patched)


def set_dpi(tags: ifd.Directory, resolution: tuple[float, float]) -> None:
    """State dots per inch across and down."""
    for code, dots in zip(_RESOLUTIONS, resolution, strict=True):
        tags.set(code, ifd.RATIONAL, round(dots * 100), 100)
    tags.set(_RESOLUTION_UNIT, ifd.SHORT, _INCH)


def block_with_dpi(resolution: tuple[float, float]) -> bytes:
    """A block that gives only the dpi, for formats with no other place for it."""
    tags = parse(b"")
    set_dpi(tags, resolution)
    return ifd.to_bytes(tags)
