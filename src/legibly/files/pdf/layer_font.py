"""The font of a text layer. It is never painted, so one box serves as the glyph of every character."""

from collections.abc import Iterable
from pathlib import Path

import pikepdf
from pikepdf import Dictionary, Name

EM, WIDTH, ASCENT, DESCENT = 1000, 500, 800, -200  # in the font's units, of which EM make its size
NAME = "LegiblyTextLayer"
FILE = Path(__file__).with_suffix(".ttf")  # made from the values above by recipes/layer_font.py
_MOST_ENTRIES = 100  # in one block of a character map (CMap)


class LayerFont:
    """A composite font in `pdf` with a code of two bytes for each of `characters`."""

    def __init__(self, pdf: pikepdf.Pdf, characters: Iterable[str]) -> None:
        self._codes = {each: code.to_bytes(2) for code, each in enumerate(sorted(set(characters)), 1)}
        name, program = Name(f"/{NAME}"), FILE.read_bytes()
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
