"""The text of a page: lines of words, each with its place."""

from collections.abc import Iterable
from dataclasses import dataclass, field

UNREADABLE = "[unreadable]"

Point = tuple[float, float]
Corners = tuple[Point, Point, Point, Point]  # clockwise from the top left, as the text is read


@dataclass(frozen=True)
class Word:
    text: str
    corners: Corners  # in the units of its line's box


@dataclass(frozen=True)
class Line:
    """A line of text, or a row of a table.

    Attributes:
        text: Its words, with `[unreadable]` for those that cannot be trusted.
        box: (left, top, right, bottom) on the upright page: pixels in an image, points in a PDF.
        confidence: The reader's, from 0 to 1, in the words that it gives. It is 1 for a PDF's own text.
        words: Each word with its four corners, which follow the text if it is askew or turned.
    """

    text: str
    box: tuple[int, int, int, int]
    confidence: float
    words: tuple[Word, ...] = field(default=(), repr=False)


def text_of(lines: Iterable[Line]) -> str:
    """The lines, with a line break between each two."""
    return "\n".join(line.text for line in lines)
