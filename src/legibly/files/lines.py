"""The text of a page: lines of words, each with its place."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from legibly.files.places import Point

UNREADABLE = "[unreadable]"

Corners = tuple[Point, ...]  # four, clockwise from the top left as the text is read


@dataclass(frozen=True)
class Word:
    """A word on a page, with the reader's confidence in it from 0 to 1."""

    text: str
    corners: Corners  # in the units of its line's box
    confidence: float = 1

    @property
    def middle(self) -> Point:
        (left, top), _, (right, bottom), _ = self.corners
        return (left + right) / 2, (top + bottom) / 2


Phrase = Sequence[Word]  # words that follow each other closely on one baseline


@dataclass(frozen=True)
class Line:
    """A line of text, or a row of a table.

    Attributes:
        text: Its words, with `[unreadable]` for those that cannot be trusted.
        box: (left, top, right, bottom) on the upright page: pixels in an image, points in a PDF.
        confidence: The mean of the reader's confidence in its words, from 0 to 1. An unreadable word
            counts as 0, and a PDF's own text as 1.
        words: Each word with its four corners, which follow the text if it is askew or turned.
    """

    text: str
    box: tuple[int, int, int, int]
    confidence: float
    words: tuple[Word, ...] = field(default=(), repr=False)

    @classmethod
    def of(cls, words: Sequence[Word]) -> "Line":
        """The line of these words. Unreadable ones that follow each other share one mark in its text."""
        texts = [word.text for word in words]
        before = ["", *texts[:-1]]
        text = " ".join(new for old, new in zip(before, texts, strict=True) if not old == new == UNREADABLE)
        xs, ys = zip(*(corner for word in words for corner in word.corners), strict=True)
        box = math.floor(min(xs)), math.floor(min(ys)), math.ceil(max(xs)), math.ceil(max(ys))
        return cls(text, box, round(sum(word.confidence for word in words) / len(words), 3), tuple(words))


def text_of(lines: Iterable[Line]) -> str:
    """The lines, with a line break between each two."""
    return "\n".join(line.text for line in lines)
