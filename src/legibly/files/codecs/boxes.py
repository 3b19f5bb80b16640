"""The boxes of which JPEG 2000, AVIF and HEIC files are made: a size, a four-letter type and a body."""

import struct
from collections.abc import Iterable, Iterator

IsoBox = tuple[bytes, bytes]  # type and body


def split_boxes(data: bytes) -> Iterator[IsoBox]:
    """The boxes that follow each other in `data`. A body may consist of boxes in turn."""
    at = 0
    while at + 8 <= len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        start = at + 8
        if size == 1:  # the real size follows, in 64 bits
            size, start = int.from_bytes(data[start : start + 8]), start + 8
        at += size or len(data) - at  # 0 means to the end
        if not start <= at <= len(data):
            raise ValueError("it ends too early")
        yield kind, data[start:at]


def join_boxes(boxes: Iterable[IsoBox]) -> bytes:
    """The inverse of `split_boxes`."""
    return b"".join(struct.pack(">I4s", len(body) + 8, kind) + body for kind, body in boxes)
