"""The boxes of which JPEG 2000, AVIF and HEIC files are made: a size, a four-letter type and a body."""

import struct
from collections.abc import Iterable, Iterator

Box = tuple[bytes, bytes]


def split_boxes(data: bytes) -> Iterator[Box]:
    at = 0
    while at + 8 <= len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        start = at + 8
        if size == 1:
            size, start = int.from_bytes(data[start : start + 8]), start + 8
        at += size or len(data) - at
        if not start <= at <= len(data):
            raise ValueError("it ends too early")
        yield kind, data[start:at]


def join_boxes(boxes: Iterable[Box]) -> bytes:
    return b"".join(struct.pack(">I4s", len(body) + 8, kind) + body for kind, body in boxes)
