"""XMP that is too long for one JPEG segment (XMP specification, part 3, "Extended XMP in JPEG").

The largest properties move to a second packet, cut into segments, which the first names by its MD5.
"""

import hashlib
import struct
from bisect import bisect
from collections.abc import Iterable, Sequence
from copy import deepcopy
from typing import Any

from lxml import etree

EXTENSION = b"http://ns.adobe.com/xmp/extension/\0"
_PIECE = 65400
_NAMESPACES = {
    "x": "adobe:ns:meta/",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "xmpNote": "http://ns.adobe.com/xmp/note/",
}
_RDF = f"{{{_NAMESPACES['rdf']}}}"
_POINTER = f"{{{_NAMESPACES['xmpNote']}}}HasExtendedXMP"

Property = tuple[str, Any]  # a name, and an attribute's text or an element


def split(packet: bytes, limit: int) -> tuple[bytes, list[bytes]]:
    """A packet of at most `limit` bytes, and the segments that hold the rest."""
    try:
        descriptions = _descriptions(packet)
    except etree.XMLSyntaxError as error:
        raise ValueError("its XMP is too long for one JPEG segment, and too damaged to divide") from error
    properties = sorted(_properties(descriptions), key=_length)

    def standard(count: int, digest: str = "0" * 32) -> bytes:
        return _packet([(_POINTER, digest), *properties[:count]], descriptions)

    count = bisect(range(1, len(properties) + 1), limit, key=lambda count: len(standard(count)))
    rest = _packet(properties[count:], descriptions)
    digest = hashlib.md5(rest, usedforsecurity=False).hexdigest().upper()
    return standard(count, digest), [
        EXTENSION + digest.encode() + struct.pack(">II", len(rest), at) + rest[at : at + _PIECE]
        for at in range(0, len(rest), _PIECE)
    ]


def joined(packet: bytes, segments: Iterable[bytes]) -> bytes | None:
    """One packet with the properties of both, or None if either is damaged."""
    bodies = (segment.removeprefix(EXTENSION) for segment in segments)  # MD5 in hex, length, offset, piece
    pieces = sorted((body[36:40], body[40:]) for body in bodies if body[:32] in packet)
    try:
        descriptions = _descriptions(packet) + _descriptions(b"".join(piece for _, piece in pieces))
    except etree.XMLSyntaxError:
        return None
    return _packet(_properties(descriptions), descriptions)


def _descriptions(packet: bytes) -> list[Any]:
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(packet.rstrip(b"\0"), parser)
    return [description for rdf in root.iter(_RDF + "RDF") for description in rdf]


def _properties(descriptions: Sequence[Any]) -> list[Property]:
    """Attributes stay attributes: phones find their gain maps and videos only in that form."""
    found = [
        pair for each in descriptions for pair in (*each.items(), *((child.tag, child) for child in each))
    ]
    return [(name, value) for name, value in found if name not in (_POINTER, _RDF + "about")]


def _length(property: Property) -> int:
    _, value = property
    return len(value if isinstance(value, str) else etree.tostring(value))


def _packet(properties: Iterable[Property], sources: Sequence[Any]) -> bytes:
    """One description of `properties`, with the prefixes and the subject of the descriptions `sources`."""
    prefixes = {prefix: uri for source in sources for prefix, uri in source.nsmap.items()} | _NAMESPACES
    about = next((source.get(_RDF + "about", "") for source in sources), "")
    root = etree.Element("{adobe:ns:meta/}xmpmeta", nsmap={"x": prefixes["x"]})
    rdf = etree.SubElement(root, _RDF + "RDF", nsmap={"rdf": prefixes["rdf"]})
    description = etree.SubElement(rdf, _RDF + "Description", {_RDF + "about": about}, prefixes)
    for name, value in properties:
        if isinstance(value, str):
            description.set(name, value)
        else:
            description.append(deepcopy(value))
    return etree.tostring(root, encoding="utf-8")
