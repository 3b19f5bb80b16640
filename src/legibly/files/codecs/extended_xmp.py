"""XMP that is too long for one JPEG segment (XMP specification, part 3, "Extended XMP in JPEG").

The largest properties move to a second packet, cut into segments, which the first names by its MD5.
"""

import hashlib
import struct
from bisect import bisect
from collections.abc import Iterable, Sequence
from copy import deepcopy

from lxml import etree

from legibly.files import xmp
from legibly.files.xmp import Element, qualified

EXTENSION = b"http://ns.adobe.com/xmp/extension/\0"  # starts each segment of the second packet
_PIECE = 65400  # bytes of that packet in each
_POINTER, _ABOUT = qualified("xmpNote:HasExtendedXMP"), qualified("rdf:about")

Property = tuple[str, str | Element]  # a name, and an attribute's text or an element


def split(packet: bytes, limit: int) -> tuple[bytes, list[bytes]]:
    """A packet of at most `limit` bytes, and the segments that hold the rest."""
    descriptions = _descriptions(xmp.parse(packet))
    properties = sorted(_properties(descriptions), key=_length)

    def first_packet(count: int, digest: str = "0" * 32) -> bytes:
        return _packet([(_POINTER, digest), *properties[:count]], descriptions)

    count = bisect(range(1, len(properties) + 1), limit, key=lambda count: len(first_packet(count)))
    rest = _packet(properties[count:], descriptions)
    digest = hashlib.md5(rest, usedforsecurity=False).hexdigest().upper()
    return first_packet(count, digest), [
        EXTENSION + digest.encode() + struct.pack(">II", len(rest), at) + rest[at : at + _PIECE]
        for at in range(0, len(rest), _PIECE)
    ]


def joined(packet: bytes, segments: Iterable[bytes]) -> bytes | None:
    """One packet with the properties of both, or None if either is damaged."""
    bodies = (segment.removeprefix(EXTENSION) for segment in segments)  # MD5 in hex, length, offset, piece
    pieces = sorted((body[36:40], body[40:]) for body in bodies if body[:32] in packet)
    first, second = (
        xmp.parse(each, repair=False) for each in (packet, b"".join(piece for _, piece in pieces))
    )
    if first is None or second is None:
        return None
    descriptions = _descriptions(first) + _descriptions(second)
    return _packet(_properties(descriptions), descriptions)


def _descriptions(rdf: Element | None) -> list[Element]:
    return [] if rdf is None else rdf.findall("*")


def _properties(descriptions: Sequence[Element]) -> list[Property]:
    """Attributes stay attributes: phones find their gain maps and videos only in that form."""
    found: list[Property] = []
    for description in descriptions:
        found += description.items()
        found += ((child.tag, child) for child in description.findall("*"))
    return [(name, value) for name, value in found if name not in (_POINTER, _ABOUT)]


def _length(property: Property) -> int:
    _, value = property
    return len(value if isinstance(value, str) else etree.tostring(value))


def _packet(properties: Iterable[Property], sources: Sequence[Element]) -> bytes:
    """One description of `properties`, with the prefixes and the subject of the descriptions `sources`."""
    prefixes = {prefix: uri for source in sources for prefix, uri in source.nsmap.items()}
    prefixes |= {prefix: xmp.NAMESPACES[prefix] for prefix in ("x", "rdf", "xmpNote")}
    subject = next((source.get(_ABOUT, "") for source in sources), "")
    root = etree.Element(qualified("x:xmpmeta"), nsmap={"x": prefixes["x"]})
    rdf = etree.SubElement(root, qualified("rdf:RDF"), nsmap={"rdf": prefixes["rdf"]})
    description = etree.SubElement(rdf, qualified("rdf:Description"), {_ABOUT: subject}, prefixes)
    for name, value in properties:
        if isinstance(value, str):
            description.set(name, value)
        else:
            description.append(deepcopy(value))
    return etree.tostring(root, encoding="utf-8")
