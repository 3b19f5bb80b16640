"""Invisible text over a PDF's pages, drawn by OCRmyPDF's renderer."""

import io
import math
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pikepdf
from ocrmypdf import Baseline, BoundingBox, OcrClass, OcrElement
from ocrmypdf.font import BuiltinFontProvider, FontManager, MultiFontManager
from ocrmypdf.fpdf_renderer import Fpdf2MultiPageRenderer

from legibly.files.lines import Line
from legibly.files.pdf.layout import layout_of
from legibly.files.raster import Pixels

_BASELINE, _FONT_SIZE = 0.75, 0.7  # as shares of a word's height, the first from its top


class _GlyphlessFonts(BuiltinFontProvider):
    """One blank font for every script, so that the layer does not depend on the system's fonts."""

    def get_font(self, font_name: str) -> FontManager:
        return self.get_fallback_font()


def add_text_layers(
    pdf: pikepdf.Pdf,
    texts: Mapping[int, Sequence[Line]],
    sizes: Mapping[int, tuple[float, float]] | None = None,
) -> None:
    """Lay lines over the pages with those indices.

    They are in points from the top left of the page as it is shown, unless `sizes` gives its width and
    height in their units.
    """
    pages = []
    for index, lines in texts.items():
        layout = layout_of(pdf.pages[index])
        stretch = np.divide((layout.width, layout.height), sizes[index]) if sizes else 1
        words = [
            _element(word.text, np.array(word.corners) * stretch) for line in lines for word in line.words
        ]
        page = OcrElement(OcrClass.PAGE, BoundingBox(0, 0, layout.width, layout.height), children=words)
        pages.append((index, page, 72.0))
    with tempfile.TemporaryDirectory(prefix="legibly-") as folder:  # the renderer writes only to a path
        path = Path(folder, "text.pdf")
        Fpdf2MultiPageRenderer(pages, MultiFontManager(font_provider=_GlyphlessFonts())).render(path)
        drawn = io.BytesIO(path.read_bytes())
    with pikepdf.open(drawn) as layers:
        for index, layer in zip(texts, layers.pages, strict=True):
            target = pdf.pages[index]
            # This undoes the page's rotation.
            target.add_overlay(layer, pikepdf.Rectangle(pikepdf.Array(target.cropbox)))


def _element(text: str, corners: Pixels) -> OcrElement:
    """A word as a line of its own, since the lines of a photo are neither parallel nor straight.

    The renderer takes quarter turns, a slope for the rest, and a box that stands on the baseline's start.
    """
    start, end = corners[:2] + _BASELINE * (corners[:1:-1] - corners[:2])
    angle = math.atan2(*(end - start)[::-1])
    quarters = round(angle / (math.pi / 2))
    along = np.round([math.cos(quarters * math.pi / 2), math.sin(quarters * math.pi / 2)])
    up = np.array([along[1], -along[0]])
    length, height = math.dist(start, end), math.dist(corners[0], corners[3])
    opposite = start + along * max(length, 0.1) + up * max(_FONT_SIZE * height, 0.1)
    word = OcrElement(OcrClass.WORD, _box(start, start + along * length), text=text)
    return OcrElement(
        OcrClass.LINE,
        _box(start, opposite),
        baseline=Baseline(math.tan(angle - quarters * math.pi / 2), 0),
        textangle=-90.0 * quarters,
        children=[word],
    )


def _box(first: Pixels, second: Pixels) -> BoundingBox:
    return BoundingBox(*np.minimum(first, second).tolist(), *np.maximum(first, second).tolist())
