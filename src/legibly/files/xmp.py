"""Read and edit XMP, the XML metadata that most formats can carry in a "packet" of bytes.

A packet holds `rdf:Description` elements. Each property is an attribute or a child of one of them.
"""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from lxml import etree

Element = Any  # of lxml, which has no type annotations

NAMESPACE = "urn:legibly:provenance:1/"  # ends in the format's version
NAMESPACES = {
    "x": "adobe:ns:meta/",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "xmpNote": "http://ns.adobe.com/xmp/note/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "pdfaid": "http://www.aiim.org/pdfa/ns/id/",
    "pdfaExtension": "http://www.aiim.org/pdfa/ns/extension/",
    "pdfaSchema": "http://www.aiim.org/pdfa/ns/schema#",
    "pdfaProperty": "http://www.aiim.org/pdfa/ns/property#",
    "legibly": NAMESPACE,
}
_EMPTY = (
    '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>'
    f'<x:xmpmeta xmlns:x="{NAMESPACES["x"]}"><rdf:RDF xmlns:rdf="{NAMESPACES["rdf"]}"/></x:xmpmeta>'
    '<?xpacket end="w"?>'
).encode()
_RESOLUTION_AND_SIZE = (
    "tiff:XResolution",
    "tiff:YResolution",
    "tiff:ImageWidth",
    "tiff:ImageLength",
    "exif:PixelXDimension",
    "exif:PixelYDimension",
)
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)")
_CONTROL_CHARACTER = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f]")
_LATIN_1 = {0xDC00 + byte: byte for byte in range(128, 256)}  # for the bytes that `surrogateescape` marks


def qualified(name: str) -> str:
    """A name such as `rdf:about` as lxml writes it, with its namespace in braces."""
    prefix, _, local = name.partition(":")
    return f"{{{NAMESPACES[prefix]}}}{local}"


def parse(packet: bytes, repair: bool = True) -> Element | None:
    """A packet's `rdf:RDF` element, whose children are the descriptions. None if it has none.

    With `repair`, a packet that is not well-formed XML gives what can be saved of it.
    """
    encoding = json.detect_encoding(packet)  # XMP allows the same encodings as JSON
    text = packet.decode(encoding, "surrogateescape" if "8" in encoding else "replace").translate(_LATIN_1)
    text = _CONTROL_CHARACTER.sub("", text).strip()
    rdf = _parse_text(text, recover=False)
    if rdf is None and repair:  # lxml's own recovery would drop each ampersand
        return _parse_text(_BARE_AMPERSAND.sub("&amp;", text), recover=True)
    return rdf


def provenance(packet: bytes) -> dict[str, str]:
    """The properties that `with_provenance` put into the packet."""
    rdf = parse(packet)
    found = [] if rdf is None else _properties(rdf, "legibly:*")
    return {etree.QName(_name(each)).localname: _value(each) for each in found}


def with_provenance(packet: bytes, values: Mapping[str, str]) -> bytes:
    """The packet with these properties in Legibly's namespace, in place of any earlier ones."""
    rdf = parse(packet)
    rdf = parse(_EMPTY) if rdf is None else rdf
    for old in _properties(rdf, "legibly:*"):
        _remove(old)
    if _properties(rdf, "pdfaid:part"):
        _declare_for_pdfa(rdf, values)
    description = _add_description(rdf, "legibly")
    for name, value in values.items():
        _add(description, f"legibly:{name}", value)
    return _serialised(rdf)


def _edited(packet: bytes, edits: Mapping[str, Callable[[str], str]]) -> bytes:
    """The packet with each function applied to the text of the property of that name, if it has one."""
    rdf, changed = parse(packet), False
    for name, edit in edits.items():
        for found in [] if rdf is None else _properties(rdf, name):
            new = edit(_value(found))
            changed |= new != _value(found)
            if isinstance(found, str):
                found.getparent().set(found.attrname, new)  # type: ignore[attr-defined]
            else:
                found.text = new
    return _serialised(rdf) if changed else packet


def turned_upright(packet: bytes) -> bytes:
    """The packet for pixels that have been turned upright."""
    return _edited(packet, {"tiff:Orientation": lambda _: "1"})


def enlarged(packet: bytes, scale: int) -> bytes:
    """The packet with its resolution and size multiplied."""

    def multiplied(text: str) -> str:
        numerator, slash, denominator = text.strip().partition("/")  # a resolution is a fraction
        return f"{int(numerator) * scale}{slash}{denominator}" if numerator.isdecimal() else text

    return packet if scale == 1 else _edited(packet, dict.fromkeys(_RESOLUTION_AND_SIZE, multiplied))


def _parse_text(text: str, recover: bool) -> Element | None:
    parser = etree.XMLParser(encoding="utf-8", recover=recover, resolve_entities=False, huge_tree=True)
    try:
        root = etree.fromstring(text.encode(), parser)
    except etree.XMLSyntaxError:
        return None
    return None if root is None else next(root.iter(qualified("rdf:RDF")), None)


def _serialised(rdf: Element) -> bytes:
    return bytes(etree.tostring(rdf.getroottree(), encoding="utf-8"))


def _properties(rdf: Element, name: str) -> list[Any]:
    """Those of that name: elements, or for attributes lxml's strings that know their element."""
    return list(rdf.xpath(f"*/{name} | */@{name}", namespaces=NAMESPACES))


def _name(found: Any) -> str:
    return str(getattr(found, "attrname", None) or found.tag)


def _value(found: Any) -> str:
    return str(found) if isinstance(found, str) else found.text or ""


def _remove(found: Any) -> None:
    """Remove a property, and its description if nothing else is in that."""
    description = found.getparent()
    if etree.iselement(found):
        description.remove(found)
    else:
        del description.attrib[found.attrname]
    if not len(description) and set(description.attrib) <= {qualified("rdf:about")}:
        description.getparent().remove(description)


def _add(parent: Element, name: str, text: str | None = None, prefixes: tuple[str, ...] = ()) -> Element:
    """A new child, which declares its own prefix and `prefixes` unless they are in force."""
    namespaces = {prefix: NAMESPACES[prefix] for prefix in (name.partition(":")[0], *prefixes)}
    child = etree.SubElement(parent, qualified(name), nsmap=namespaces)
    child.text = text
    return child


def _add_description(rdf: Element, prefix: str) -> Element:
    """All the descriptions in a packet must be about the same thing."""
    subject = rdf.xpath("string(*/@rdf:about)", namespaces=NAMESPACES)
    description = _add(rdf, "rdf:Description", prefixes=(prefix,))
    description.set(qualified("rdf:about"), subject)
    return description


def _declare_for_pdfa(rdf: Element, names: Mapping[str, str]) -> None:
    """A PDF/A file stays valid only if it declares each property that the standard does not know."""
    bag = rdf.find("*/pdfaExtension:schemas/rdf:Bag", NAMESPACES)
    if bag is None:
        bag = _add(_add(_add_description(rdf, "pdfaExtension"), "pdfaExtension:schemas"), "rdf:Bag")
    if bag.xpath("boolean(.//*[. = $uri] | .//@*[. = $uri])", uri=NAMESPACE):
        return

    def add_record(parent: Element, prefix: str, /, **fields: str) -> Element:
        record = _add(parent, "rdf:li", prefixes=(prefix,))
        record.set(qualified("rdf:parseType"), "Resource")
        for field, text in fields.items():
            _add(record, f"{prefix}:{field}", text)
        return record

    schema = add_record(bag, "pdfaSchema", schema="Legibly", namespaceURI=NAMESPACE, prefix="legibly")
    sequence = _add(_add(schema, "pdfaSchema:property"), "rdf:Seq")
    for name in names:
        add_record(
            sequence, "pdfaProperty", name=name, valueType="Text", category="internal", description=name
        )
