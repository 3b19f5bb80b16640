"""The little that must be understood of an EXIF block. Otherwise it is carried as it is."""

import io
import struct
from collections.abc import Mapping
from typing import Any

from legibly.files import ifd
from legibly.files.raster import TURNS

PREFIX = b"Exif\0\0"
ORIENTATION = 274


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
    found = tags.number(ORIENTATION)
    return found if found in TURNS else 1  # some phones write 0


def dpi(tags: ifd.Directory) -> tuple[float, float] | None:
    x, y, per_inch = tags.numbers(282), tags.numbers(283), {2: 1, 3: 2.54}.get(tags.number(296, 2))
    if per_inch and len(x) == len(y) == 2 and all(x + y):
        return x[0] / x[1] * per_inch, y[0] / y[1] * per_inch
    return None


def turned_upright(exif: bytes) -> bytes:
    """The block for pixels that have been turned. Patched in place: makers' notes must not move."""
    tags = parse(exif)
    if orientation(tags) == 1:
        return exif
    kind, value = tags.tags[ORIENTATION]
    entry = struct.pack(tags.order + "HHI", ORIENTATION, kind, 1)
    tags.set(ORIENTATION, kind, 1)
    return exif.replace(entry + value, entry + tags.data(ORIENTATION))


def set_dpi(tags: ifd.Directory, resolution: tuple[float, float]) -> None:
    for code, dots in zip((282, 283), resolution, strict=True):
        tags.set(code, ifd.RATIONAL, round(dots * 100), 100)
    tags.set(296, ifd.SHORT, 2)


def stating(resolution: tuple[float, float]) -> bytes:
    """A block that gives only the dpi, for formats with no other place for it."""
    tags = parse(b"")
    set_dpi(tags, resolution)
    return ifd.to_bytes(tags)
