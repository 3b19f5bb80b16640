"""What follows a JPEG's picture: an MPO's other views, gain and depth maps, a motion photo's video.

Phones find a video by counting from the end of the file, so it needs only to be appended. Pictures are
found through an index in the header (CIPA DC-007), whose offsets count from the index itself.
"""

import re
import struct

from legibly.files import exif

_INDEX = b"MPF\0"
_ENTRIES = 0xB002  # the tag that lists each picture's type, size, offset and links, in 16 bytes
_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")  # not a stuffed byte, a fill byte or a restart


def with_trailer(old: bytes, new: bytes) -> bytes:
    """The JPEG `new`, followed by what followed the picture in `old`. Both hold the same index, or none."""
    (old_index, old_end), (index, _) = _index_and_end(old), _index_and_end(new)
    tags = exif.parse(new[index])
    entry, entries = struct.Struct(tags.order + "4I"), tags.data(_ENTRIES)
    # From the index to the end of the main picture, before and after.
    old_distance, distance = old_end - old_index.start, len(new) - index.start
    moved = b"".join(
        entry.pack(kind, size, offset - old_distance + distance, links)
        if old_distance <= offset < len(old)
        else entry.pack(kind, size if offset else len(new), offset, links)  # the main picture has offset 0
        for kind, size, offset, links in entry.iter_unpack(entries[: len(entries) // entry.size * entry.size])
    )
    patched = new[index].replace(entries[: len(moved)], moved, 1)
    return b"".join((new[: index.start], patched, new[index.stop :], old[old_end:]))


def other_pictures(jpeg: bytes) -> list[slice]:
    """Where the index says that the pictures after the main one lie."""
    index, end = _index_and_end(jpeg)
    tags = exif.parse(jpeg[index])
    entries = tags.data(_ENTRIES)
    places = (struct.unpack_from(tags.order + "4xII", entries, at) for at in range(0, len(entries) - 15, 16))
    return [
        slice(index.start + offset, index.start + offset + size)
        for size, offset in places
        if index.start + offset >= end
    ]


def _index_and_end(jpeg: bytes) -> tuple[slice, int]:
    """Where the index lies, and where the picture ends. Segments are stepped over: thumbnails end too."""
    index, at = slice(0, 0), 0
    while (marker := _MARKER.search(jpeg, at)) and marker[0] != b"\xff\xd9":
        at = marker.end() + int.from_bytes(jpeg[marker.end() : marker.end() + 2])
        if marker[0] == b"\xff\xe2" and jpeg.startswith(_INDEX, marker.end() + 2):
            index = slice(marker.end() + 2 + len(_INDEX), at)
    return index, marker.end() if marker else len(jpeg)
