"""Add a profile, EXIF, XMP and orientation to an AVIF from imagecodecs, which writes none of them.

The boxes are those of ISO/IEC 23008-12. In `meta`, `iinf` lists the items (pictures and metadata), `iloc`
says where their bytes lie in `mdat`, `iref` links them, and `iprp` holds their properties.
Such a file has boxes of version 0, offsets of 32 bits, its picture as item 1 and its `mdat` box last.
"""

import struct

from legibly.files.codecs.boxes import IsoBox, join_boxes, split_boxes
from legibly.files.image_page import ImagePage

_PICTURE = 1
_VERSION = bytes(4)  # and flags, with which a "full box" starts
_LOCATION = struct.Struct(">3H2I")  # item, file, number of extents, offset, length
_ESSENTIAL = 0x80  # marks a property that viewers must not ignore
# For each EXIF orientation: quarter turns anticlockwise, and then the axis of a mirroring.
_TRANSFORMS: dict[int, list[IsoBox]] = {
    1: [],
    2: [(b"imir", b"\1")],
    3: [(b"irot", b"\2")],
    4: [(b"imir", b"\0")],
    5: [(b"irot", b"\1"), (b"imir", b"\0")],
    6: [(b"irot", b"\3")],
    7: [(b"irot", b"\3"), (b"imir", b"\0")],
    8: [(b"irot", b"\1")],
}


def with_metadata(bare: bytes, page: ImagePage) -> bytes:
    """The file `bare`, with the metadata of `page`."""
    top = dict(split_boxes(bare))
    meta = dict(split_boxes(top[b"meta"][4:]))
    meta[b"iprp"] = _with_properties(meta[b"iprp"], page)

    locations = list(_LOCATION.iter_unpack(meta[b"iloc"][8:]))
    entries, references, appended = meta[b"iinf"][6:], meta.get(b"iref", _VERSION), b""
    items = (
        (b"ExifExif\0", page.exif_or_dpi and bytes(4) + page.exif_or_dpi),  # after the offset of its header
        (b"mimeXMP\0application/rdf+xml\0", page.xmp),
    )
    for type_and_name, data in items:
        if data:
            item = len(locations) + 1
            locations.append((item, 0, 1, len(bare) + len(appended), len(data)))
            entries += join_boxes([(b"infe", struct.pack(">B3xHH", 2, item, 0) + type_and_name)])
            references += join_boxes([(b"cdsc", struct.pack(">3H", item, 1, _PICTURE))])
            appended += data
    count = len(locations).to_bytes(2)
    meta |= {b"iinf": _VERSION + count + entries, b"iref": references}

    def meta_box(shift: int) -> bytes:
        """With every offset moved by `shift`, since `mdat` moves as `meta` grows."""
        moved = b"".join(_LOCATION.pack(*start, offset + shift, size) for *start, offset, size in locations)
        return _VERSION + join_boxes((meta | {b"iloc": meta[b"iloc"][:6] + count + moved}).items())

    growth = len(meta_box(0)) - len(top[b"meta"])
    return join_boxes((top | {b"meta": meta_box(growth), b"mdat": top[b"mdat"] + appended}).items())


def _with_properties(iprp: bytes, page: ImagePage) -> bytes:
    """The profile goes to the picture, and the orientation to its alpha too.

    `ipco` lists all properties, and `ipma` gives each item the indices of its own, counted from 1.
    """
    parts = dict(split_boxes(iprp))
    properties = list(split_boxes(parts[b"ipco"]))

    def add(box: IsoBox, flag: int = 0) -> int:
        properties.append(box)
        return len(properties) | flag

    profile = [add((b"colr", b"prof" + page.icc))] if page.icc else []
    transforms = [add(box, _ESSENTIAL) for box in _TRANSFORMS[page.orientation]]
    associations, rest = parts[b"ipma"][:8], parts[b"ipma"][8:]
    while rest:
        item, count = struct.unpack_from(">HB", rest)
        indices = [*rest[3 : 3 + count], *(profile if item == _PICTURE else []), *transforms]
        associations += struct.pack(">HB", item, len(indices)) + bytes(indices)
        rest = rest[3 + count :]
    return join_boxes([(b"ipco", join_boxes(properties)), (b"ipma", associations)])
