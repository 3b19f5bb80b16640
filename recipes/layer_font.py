"""Make the font file that PDF text layers embed: python -m recipes.layer_font

It is shipped, and not built when needed, because fontTools would add 36 MB to every install.
"""

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen

from legibly.files.pdf.layer_font import ASCENT, DESCENT, EM, FILE, NAME, WIDTH


def main() -> None:
    # The glyph is not left empty, since viewers take a character's extent from its outline.
    pen = TTGlyphPen(None)
    pen.moveTo((0, DESCENT))
    for corner in (0, ASCENT), (WIDTH, ASCENT), (WIDTH, DESCENT):
        pen.lineTo(corner)
    pen.closePath()
    glyphs = {".notdef": TTGlyphPen(None).glyph(), "box": pen.glyph()}
    builder = FontBuilder(EM)
    builder.updateHead(created=0, modified=0)  # so that every run gives the same bytes
    builder.setupGlyphOrder(list(glyphs))
    builder.setupCharacterMap({})
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (WIDTH, 0)))
    builder.setupHorizontalHeader(ascent=ASCENT, descent=DESCENT)
    builder.setupNameTable({"familyName": NAME, "styleName": "Regular", "psName": NAME})
    builder.setupPost()
    builder.save(FILE)


if __name__ == "__main__":
    main()
