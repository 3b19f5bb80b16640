"""A line's characters as words, with a mark for each that cannot be trusted."""

import unicodedata
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from legibly.blocks.checks import Array
from legibly.files.lines import UNREADABLE, Word
from legibly.reading import quads
from legibly.reading.networks import Character
from legibly.restore import Box

LEAST_CONFIDENCE = 0.6
_HALF_LETTER = 0.2  # of the line's height


class _Span(NamedTuple):
    """A word, between two shares of its line's length."""

    start: float
    end: float
    text: str = UNREADABLE
    confidence: float = 0


def words_of(characters: list[Character], quad: Array, unreliable: tuple[Box, ...]) -> list[Word]:
    """The words of the line in `quad`. Where it crosses an unreliable box there is always a mark."""
    margin = _HALF_LETTER * quads.heights(quad) / quads.lengths(quad)
    positions = np.array([each.position for each in characters])
    is_boxed = quads.are_inside(quads.midline(quad, positions), unreliable).any(axis=1)
    judged = [
        each._replace(confidence=0) if boxed else each
        for each, boxed in zip(characters, is_boxed, strict=True)
    ]
    spans = [span for word in _split(judged) if (span := _span(word, margin))]
    # The recogniser may pass over blurred words in silence.
    for crossing in _crossings(quad, unreliable, margin):
        marks = (span for span in spans if span.text == UNREADABLE)
        if not any(mark.start <= crossing.end and crossing.start <= mark.end for mark in marks):
            spans.append(crossing)
    return [
        Word(span.text, quads.as_corners(quads.part(quad, span.start, span.end)), round(span.confidence, 3))
        for span in sorted(spans, key=lambda span: span.start + span.end)
    ]


def unreadable(quad: Array) -> Word:
    """The mark for all that the quad covers."""
    return Word(UNREADABLE, quads.as_corners(quad), 0)


def _split(characters: list[Character]) -> Iterator[list[Character]]:
    """At spaces. Chinese and Japanese have none, so they are split where the confidence changes."""
    for is_space, group in groupby(characters, lambda each: each.text.isspace()):
        word = list(group)
        if any(unicodedata.east_asian_width(each.text[0]) == "W" for each in word):
            yield from (
                list(run) for _, run in groupby(word, lambda each: each.confidence < LEAST_CONFIDENCE)
            )
        elif not is_space:
            yield word


def _span(word: list[Character], margin: float) -> _Span | None:
    """A word is as sure as its least sure character. Punctuation counts only in a number."""
    text = "".join(each.text for each in word)
    letters = [each for each in word if each.text.isalpha() or not each.confidence]
    counted = word if any(map(str.isdigit, text)) else letters or word
    confidence = min(each.confidence for each in counted)
    start, end = max(word[0].position - margin, 0), min(word[-1].position + margin, 1)
    if confidence >= LEAST_CONFIDENCE:
        return _Span(start, end, text, confidence)
    return _Span(start, end) if any(map(str.isalnum, text)) else None  # else it is a speck or a rule


def _crossings(quad: Array, boxes: tuple[Box, ...], margin: float) -> Iterator[_Span]:
    """The stretches of the line that lie in boxes, if they are longer than a letter."""
    shares = np.linspace(0, 1, round(2 / margin) + 2)
    is_boxed = quads.are_inside(quads.midline(quad, shares), boxes).any(axis=1)
    for first, stop in np.flatnonzero(np.diff(is_boxed, prepend=False, append=False)).reshape(-1, 2):
        if shares[stop - 1] - shares[first] > 2 * margin:
            yield _Span(shares[first], shares[stop - 1])
