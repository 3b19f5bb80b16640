"""A line's characters as words, with the mark `[unreadable]` for each that cannot be trusted."""

import unicodedata
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from legibly.arrays import Array
from legibly.files.lines import UNREADABLE, Word
from legibly.pp_ocr import Character
from legibly.reading import quads

_MIN_CONFIDENCE = 0.6
# The recogniser takes widely spaced digits for the full-width forms of Chinese and Japanese text.
_FULL_WIDTH_TO_ASCII = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_HALF_LETTER = 0.2  # half a letter's width, as a share of the line's height
_DIGIT_MARGIN = 4  # in half letters: how far a digit must be from an unreliable box


class _Span(NamedTuple):
    """A word and where it lies along its line, which runs from 0 to 1."""

    start: float
    end: float
    text: str = UNREADABLE
    confidence: float = 0


def words_of(characters: list[Character], quad: Array, unreliable: Array) -> list[Word]:
    """The words of the line in `quad`, with a mark wherever it crosses one of the M×4 `unreliable` boxes."""
    margin = _HALF_LETTER * quads.heights(quad) / quads.lengths(quad)
    positions = np.array([each.position for each in characters])
    # A character counts as boxed if either edge touches a box, since its word may go on inside it.
    # A number that has lost a digit still looks complete, so digits get a wider margin.
    reach = margin * np.array([_DIGIT_MARGIN if each.text.isdigit() else 1 for each in characters])
    around = (quads.midline(quad, positions + share * reach) for share in np.linspace(-1, 1, 9))
    is_boxed = np.any([quads.are_inside(points, unreliable) for points in around], axis=(0, 2))
    judged = [
        each._replace(confidence=0) if boxed else each
        for each, boxed in zip(characters, is_boxed, strict=True)
    ]
    spans = [span for word in _split_into_words(judged) if (span := _span(word, margin))]
    # The recogniser may skip blurred words altogether, so each boxed stretch gets a mark.
    for boxed_span in _boxed_spans(quad, unreliable, margin):
        marks = (span for span in spans if span.text == UNREADABLE)
        if not any(mark.start <= boxed_span.end and boxed_span.start <= mark.end for mark in marks):
            spans.append(boxed_span)
    return [
        Word(span.text, quads.as_corners(quads.part(quad, span.start, span.end)), round(span.confidence, 3))
        for span in sorted(spans, key=lambda span: span.start + span.end)
    ]


def unreadable(quad: Array) -> Word:
    """The mark for all that the quad covers."""
    return Word(UNREADABLE, quads.as_corners(quad), 0)


def _split_into_words(characters: list[Character]) -> Iterator[list[Character]]:
    """At spaces. Chinese and Japanese have none, so they are split where the confidence changes."""
    for is_space, group in groupby(characters, lambda each: each.text.isspace()):
        word = list(group)
        if any(unicodedata.east_asian_width(each.text[0]) == "W" for each in word):
            yield from (list(run) for _, run in groupby(word, lambda each: each.confidence < _MIN_CONFIDENCE))
        elif not is_space:
            yield [each._replace(text=each.text.translate(_FULL_WIDTH_TO_ASCII)) for each in word]


def _span(word: list[Character], margin: float) -> _Span | None:
    """A word's confidence is the lowest of its characters'. Punctuation counts only in a number."""
    text = "".join(each.text for each in word)
    letters = [each for each in word if each.text.isalpha() or not each.confidence]
    counted = word if any(map(str.isdigit, text)) else letters or word
    confidence = min(each.confidence for each in counted)
    reach = max(margin, (word[-1].position - word[0].position) / max(len(word) - 1, 1) / 2)
    start, end = max(word[0].position - reach, 0), min(word[-1].position + reach, 1)
    if confidence >= _MIN_CONFIDENCE:
        return _Span(start, end, text, confidence)
    return _Span(start, end) if any(map(str.isalnum, text)) else None  # else it is a speck or a ruled line


def _boxed_spans(quad: Array, boxes: Array, margin: float) -> Iterator[_Span]:
    """The stretches of the line that lie in boxes, if they are longer than a letter.

    The detector ends a line where the blur begins, so the line is followed a little further.
    """
    shares = np.arange(-5 * margin, 1 + 5 * margin, margin / 2)
    is_boxed = quads.are_inside(quads.midline(quad, shares), boxes).any(axis=1)
    for first, stop in np.flatnonzero(np.diff(is_boxed, prepend=False, append=False)).reshape(-1, 2):
        if shares[stop - 1] - shares[first] > 2 * margin:
            yield _Span(shares[first], shares[stop - 1])
