"""Our own properties in an XMP packet. The rest of the packet stays the text it was."""

import json
import re
from collections.abc import Mapping

NAMESPACE = "urn:legibly:provenance:1/"  # ends in the format's version
_RDF = 'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"'
_EMPTY = (
    '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>\n'
    f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF {_RDF}></rdf:RDF></x:xmpmeta>\n<?xpacket end="w"?>'
)
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_END = re.compile(r"</(\w+:)?RDF\s*>")
# Other programs rewrite elements as attributes, so both forms are found.
_OURS = re.compile(r"""<legibly:(\w+)>([^<]*)</legibly:\1>|\slegibly:(\w+)=("[^"]*"|'[^']*')""")


def properties(packet: bytes) -> dict[str, str]:
    """What `stamped` put into the packet."""
    text = _text(packet)
    if NAMESPACE not in text:
        return {}
    import html  # its table of entities takes as long to load as a page takes to decode

    found = _OURS.findall(text)
    return {element or name: html.unescape(value or quoted[1:-1]) for element, value, name, quoted in found}


def stamped(packet: bytes, values: Mapping[str, str]) -> bytes:
    """The packet with these properties in place of any earlier ones of ours."""
    text = _text(packet)
    text = _OURS.sub("", text) if _END.search(text) else _EMPTY
    if "pdfaid" in text and NAMESPACE not in text:
        text = _declared(text, values)
    ours = "".join(
        f"<legibly:{name}>{value.translate(_ESCAPES)}</legibly:{name}>" for name, value in values.items()
    )
    text = _described(text, f'xmlns:legibly="{NAMESPACE}"', ours)
    text = re.sub(r"(?<=>)\s+(?=<\?xpacket end)", "\n", text)  # the padding is there to be used up
    return text.encode(errors="surrogateescape")


def turned_upright(packet: bytes) -> bytes:
    return re.sub(rb"""(tiff:Orientation(?:=["']|>))\d""", rb"\g<1>1", packet)


def _text(packet: bytes) -> str:
    encoding = json.detect_encoding(packet)  # XMP allows the same encodings as JSON
    return packet.decode(encoding, "surrogateescape" if "8" in encoding else "replace").rstrip("\0")


def _described(text: str, namespaces: str, content: str) -> str:
    about = re.search(r""":about=("[^"]*"|'[^']*')""", text)  # all descriptions must name the same thing
    subject = about[1] if about else '""'
    block = f"<rdf:Description {_RDF} rdf:about={subject} {namespaces}>{content}</rdf:Description>"
    return _END.sub(lambda end: block + end[0], text, count=1)


def _declared(text: str, values: Mapping[str, str]) -> str:
    """A PDF/A file stays one only if it declares each property that the standard does not know."""
    namespaces = " ".join(
        f'xmlns:pdfa{part}="http://www.aiim.org/pdfa/ns/{part.lower()}{end}"'
        for part, end in (("Extension", "/"), ("Schema", "#"), ("Property", "#"))
    )

    def item(kind: str, **fields: str) -> str:
        content = "".join(f"<pdfa{kind}:{key}>{value}</pdfa{kind}:{key}>" for key, value in fields.items())
        return f'<rdf:li rdf:parseType="Resource" {namespaces}>{content}</rdf:li>'

    names = "".join(
        item("Property", name=n, valueType="Text", category="internal", description=n) for n in values
    )
    schema = item(
        "Schema",
        schema="Legibly",
        namespaceURI=NAMESPACE,
        prefix="legibly",
        property=f"<rdf:Seq>{names}</rdf:Seq>",
    )
    if bag := re.search(r"<pdfaExtension:schemas[^>]*>\s*<rdf:Bag\s*>", text):
        return text[: bag.end()] + schema + text[bag.end() :]
    return _described(
        text, namespaces, f"<pdfaExtension:schemas><rdf:Bag>{schema}</rdf:Bag></pdfaExtension:schemas>"
    )
