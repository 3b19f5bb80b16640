"""The font of a text layer. It is never painted, so one box serves as the glyph of every character."""

import io
from collections.abc import Iterable

import pikepdf
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from pikepdf import Dictionary, Name

EM, WIDTH, ASCENT, DESCENT = 1000, 500, 800, -200  # in the font's units, of which EM make its size
_NAME = "LegiblyTextLayer"
_MOST_ENTRIES = 100  # in one block of a character map (CMap)


class LayerFont:
    """A composite font in `pdf` with a code of two bytes for each of `characters`."""

    def __init__(self, pdf: pikepdf.Pdf, characters: Iterable[str]) -> None:
        self._codes = {each: code.to_bytes(2) for code, each in enumerate(sorted(set(characters)), 1)}
        name, program = Name(f"/{_NAME}"), _true_type()
        descriptor = Dictionary(
            Type=Name.FontDescriptor,
            FontName=name,
            Flags=5,  # of fixed pitch, and symbolic
            FontBBox=[0, DESCENT, WIDTH, ASCENT],
            ItalicAngle=0,
            Ascent=ASCENT,
            Descent=DESCENT,
            CapHeight=ASCENT,
            StemV=80,
            FontFile2=pdf.make_stream(program, Length1=len(program)),
        )
        glyphs = Dictionary(
            Type=Name.Font,
            Subtype=Name.CIDFontType2,
            BaseFont=name,
            CIDSystemInfo=Dictionary(Registry="Adobe", Ordering="Identity", Supplement=0),
            FontDescriptor=pdf.make_indirect(descriptor),
            DW=WIDTH,
            CIDToGIDMap=pdf.make_stream(b"\0\0" + b"\0\1" * len(self._codes)),
        )
        font = Dictionary(
            Type=Name.Font,
            Subtype=Name.Type0,
            BaseFont=name,
            Encoding=Name("/Identity-H"),
            DescendantFonts=[pdf.make_indirect(glyphs)],
            ToUnicode=pdf.make_stream(self._to_unicode()),
        )
        self.dictionary = pdf.make_indirect(font)

    def encode(self, text: str) -> bytes:
        """The string that shows `text` in this font."""
        return b"".join(self._codes[each] for each in text)

    def _to_unicode(self) -> bytes:
        """The CMap from which viewers learn what each code means."""
        entries = [f"<{code.hex()}> <{each.encode('utf-16-be').hex()}>" for each, code in self._codes.items()]
        lines = [
            "/CIDInit /ProcSet findresource begin 12 dict begin begincmap",
            "/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def",
            "/CMapName /Adobe-Identity-UCS def /CMapType 2 def",
            "1 begincodespacerange <0000> <ffff> endcodespacerange",
        ]
        for start in range(0, len(entries), _MOST_ENTRIES):
            block = entries[start : start + _MOST_ENTRIES]
            lines += f"{len(block)} beginbfchar", *block, "endbfchar"
        return "\n".join([*lines, "endcmap CMapName currentdict /CMap defineresource pop end end"]).encode()


def _true_type() -> bytes:
    """The font file. Its glyph is not empty, since viewers take a character's extent from the outline."""
    pen = TTGlyphPen(None)
    pen.moveTo((0, DESCENT))
    for corner in (0, ASCENT), (WIDTH, ASCENT), (WIDTH, DESCENT):
        pen.lineTo(corner)
    pen.closePath()
    glyphs = {".notdef": TTGlyphPen(None).glyph(), "box": pen.glyph()}
    builder = FontBuilder(EM)
    builder.updateHead(created=0, modified=0)  # the same work gives the same bytes
    builder.setupGlyphOrder(list(glyphs))
    builder.setupCharacterMap({})
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (WIDTH, 0)))
    builder.setupHorizontalHeader(ascent=ASCENT, descent=DESCENT)
    builder.setupNameTable({"familyName": _NAME, "styleName": "Regular", "psName": _NAME})
    builder.setupPost()
    builder.save(file := io.BytesIO())
    return file.getvalue()
