"""Make a PDF searchable, with a layer of invisible text over its pages."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
import pikepdf
from pikepdf import Matrix, Name, Operator, String

from legibly.files.lines import Line
from legibly.files.pdf.content import content_of
from legibly.files.pdf.layer_font import ASCENT, DESCENT, EM, WIDTH, LayerFont
from legibly.files.pdf.matrices import inverse
from legibly.files.raster import Pixels

_INVISIBLE = 3  # a text rendering mode
_FONT_SIZE = 0.85  # of a word's height, which includes a margin
_WORD_GAP = 0.2  # of the font's size. Poppler joins words that touch, even with a space between them
_SMALLEST = 0.1  # points: viewers drop text without extent


def add_text_layers(
    pdf: pikepdf.Pdf,
    texts: Mapping[int, Sequence[Line]],
    sizes: Mapping[int, tuple[float, float]] | None = None,
) -> None:
    """Lay lines over the pages with those indices.

    Their corners are in points from the top left of the page as it is shown. For other units, `sizes`
    gives each page's width and height in those.
    """
    text = " ".join(line.text for lines in texts.values() for line in lines) + " "
    font = LayerFont(pdf, text)
    name = Name(f"/Legibly{hashlib.sha256(text.encode()).hexdigest()[:16]}")  # by default it is random
    for index, lines in texts.items():
        page = pdf.pages[index]
        content = content_of(page)
        stretch = np.divide((content.width, content.height), sizes[index]) if sizes else 1
        # PDF operators: q and Q save and restore the state, and cm sets the matrix. Between BT and ET,
        # Tr sets the mode, Tf the font, Tm the place and Tz the width, and Tj shows the text.
        layer: list[tuple[Any, str]] = [([], "q"), (inverse(content.matrix).shorthand, "cm")]
        page.add_resource(font.dictionary, Name.Font, name)
        for word, following in (pair for line in lines for pair in zip_longest(line.words, line.words[1:])):
            corners = np.array(word.corners) * stretch
            matrix, size, length = _text_geometry(corners)
            if following:
                room = math.dist(corners[0], np.multiply(following.corners[0], stretch)) - _WORD_GAP * size
                length = min(length, max(room, length / 2))
            percent_wide = round(100 * length / (len(word.text) * size * WIDTH / EM), 1)
            layer += [([], "BT"), ([_INVISIBLE], "Tr"), ([name, size], "Tf"), (matrix.shorthand, "Tm")]
            layer += [([percent_wide], "Tz"), ([String(font.encode(word.text + " "))], "Tj"), ([], "ET")]
        layer.append(([], "Q"))
        instructions = [(operands, Operator(operator)) for operands, operator in layer]
        # The page's own commands may leave any matrix in force.
        page.contents_add(b"q\n", prepend=True)
        page.contents_add(b"\nQ\n" + pikepdf.unparse_content_stream(instructions))


def _text_geometry(corners: Pixels) -> tuple[Matrix, float, float]:
    """A word's text matrix, font size and length, where y runs down.

    It is turned by whole quarters only, since poppler splits a sloping word into letters.
    """
    x, y = corners[1] - corners[0]
    along = np.array([np.sign(x), 0] if abs(x) > abs(y) else [0, math.copysign(1, y)])
    up = np.array([along[1], -along[0]])
    length = max(math.hypot(x, y), _SMALLEST)
    size = round(max(_FONT_SIZE * math.dist(corners[0], corners[3]), _SMALLEST), 2)
    start = corners.mean(axis=0) - along * length / 2 - up * size * (ASCENT + DESCENT) / EM / 2
    return Matrix(*along, *up, *start.round(2)), size, length
