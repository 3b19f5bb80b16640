"""Use PDFium, the engine of Chrome's viewer, to get a page's digital text or to draw it for OCR."""

import math
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium
from pikepdf import Matrix, Rectangle

from legibly.files.document import Picture
from legibly.files.lines import Phrase, Word
from legibly.files.places import Place
from legibly.files.raster import Pixels
from legibly.files.render import LOCK

_DPI, _MOST_PIXELS = 300, 25_000_000
_HYPHEN = 2  # PDFium's code for a hyphen at the end of a line


class PdfViewer:
    """Each method takes the `matrix` from a page's own coordinates to points from its top left."""

    def __init__(self, path: Path, password: str) -> None:
        with LOCK:
            self._pdf = pdfium.PdfDocument(path, password)

    def close(self) -> None:
        with LOCK:
            self._pdf.close()

    def text(self, index: int, matrix: Matrix) -> list[Phrase]:
        """The page's words, visible or not, but for those that are cropped away."""
        with LOCK, closing(self._pdf[index]) as page, closing(page.get_textpage()) as text:
            shown = matrix.transform(Rectangle(*page.get_bbox()))
            words = [_word(text, characters, matrix) for characters in _characters_by_word(text)]
        phrases: list[list[Word]] = []
        for word in words:
            x, y = word.middle
            if shown.llx <= x <= shown.urx and shown.lly <= y <= shown.ury:
                if phrases and _follows(phrases[-1][-1], word):
                    phrases[-1].append(word)
                else:
                    phrases.append([word])
        return list(phrases)

    def picture(self, index: int, matrix: Matrix) -> Picture:
        """The page drawn in grey."""
        with LOCK, closing(self._pdf[index]) as page:
            shown = matrix.transform(Rectangle(*page.get_bbox()))
            scale = min(_DPI / 72, math.sqrt(_MOST_PIXELS / math.prod(page.get_size())))
            with closing(page.render(scale=scale, grayscale=True, draw_annots=False)) as bitmap:
                pixels = np.array(bitmap.to_numpy()).reshape(bitmap.height, bitmap.width)
        across, down = (shown.width / pixels.shape[1], 0), (0, shown.height / pixels.shape[0])
        return Picture(pixels, places=(Place((shown.llx, shown.lly), across, down),))


def _characters_by_word(text: pdfium.PdfTextPage) -> Iterator[dict[int, str]]:
    """Each word's characters, by their indices. PDFium has put in the spaces and line breaks."""
    word: dict[int, str] = {}
    for index in range(text.count_chars()):
        code = pdfium.raw.FPDFText_GetUnicode(text, index)
        character = "-" if code == _HYPHEN else chr(code) if 32 <= code <= 0x10FFFF else " "
        if not character.isspace():
            word[index] = character
        if word and (character.isspace() or code == _HYPHEN):
            yield word
            word = {}
    if word:
        yield word


def _word(text: pdfium.PdfTextPage, characters: dict[int, str], matrix: Matrix) -> Word:
    boxes = np.array([text.get_charbox(index, loose=True) for index in characters])
    box = matrix.transform(Rectangle(*boxes[:, :2].min(axis=0), *boxes[:, 2:].max(axis=0)))
    corners = (box.llx, box.lly), (box.urx, box.lly), (box.urx, box.ury), (box.llx, box.ury)
    # Both turns are clockwise: the text's on the page, and the page's on the screen.
    angle = pdfium.raw.FPDFText_GetCharAngle(text, min(characters)) + math.atan2(matrix.b, matrix.a)
    quarters = round(angle / (math.pi / 2)) % 4
    # Characters beyond 16 bits come as surrogate pairs.
    whole = "".join(characters.values()).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return Word(whole, corners[quarters:] + corners[:quarters])


def _follows(old: Word, new: Word) -> bool:
    """Whether two words share a baseline and lie close, in either order: Arabic runs from the right."""
    top_left, _, _, bottom_left = np.array(old.corners)
    down = bottom_left - top_left
    height = np.linalg.norm(down)
    is_level = abs(np.subtract(new.middle, old.middle) @ down) < height**2 / 2
    distances: Pixels = np.linalg.norm(np.array(old.corners)[:, None] - new.corners, axis=2)
    return bool(is_level and distances.min() < height)
