"""The segments in which a JPEG keeps its metadata, each of less than 64 kB."""

import struct
from collections.abc import Iterable

Segment = tuple[str, bytes]  # Pillow's name for the marker, such as APP1 or COM, and the contents

MAX_SEGMENT = 65533  # bytes of contents


def split_into_segments(name: str, prefix: bytes, data: bytes) -> list[Segment]:
    """As many segments as `data` needs, each starting with `prefix`. Readers join them in order."""
    room = MAX_SEGMENT - len(prefix)
    return [(name, prefix + data[at : at + room]) for at in range(0, len(data), room)]


def join_segments(segments: Iterable[Segment]) -> bytes:
    """The segments as they lie in a file, each after its marker and its length."""
    return b"".join(struct.pack(">HH", _marker(name), len(data) + 2) + data for name, data in segments)


def _marker(name: str) -> int:
    return 0xFFFE if name == "COM" else 0xFFE0 + int(name.removeprefix("APP"))
