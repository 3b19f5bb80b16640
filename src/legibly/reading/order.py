"""Reading order: columns of prose one after the other, and all else row by row."""

from collections.abc import Iterable, Iterator

import numpy as np

from legibly.arrays import Array
from legibly.files.lines import UNREADABLE, Line, Phrase, Word
from legibly.reading import quads
from legibly.reading.columns import PhraseExtent, split_into_columns

_WIDE_GAP = 1.0  # in text heights: a wider gap separates cells or columns, not words
_MIN_PROSE_LENGTH = 8  # in text heights: a line of the narrowest column


def in_reading_order(phrases: Iterable[Phrase]) -> tuple[Line, ...]:
    """The lines of a page, which may be askew, turned, or seen at a slant."""
    pieces = [piece for phrase in phrases for piece in _split_at_gaps(phrase)]
    if not pieces:
        return ()
    outlines = _deskewed(np.array(list(map(_outline, pieces))))
    extents = [_extent(piece, outline) for piece, outline in zip(pieces, outlines, strict=True)]
    return tuple(
        Line.of([word for extent in row for word in extent.phrase])
        for column in split_into_columns(extents)
        for row in _rows(column)
    )


def _outline(phrase: Phrase) -> Array:
    """The quad from the first word to the last."""
    first, last = phrase[0].corners, phrase[-1].corners
    return np.array([first[0], last[1], last[2], first[3]])


def _split_at_gaps(phrase: Phrase) -> Iterator[Phrase]:
    piece: list[Word] = []
    for word in phrase:
        quad = np.array(word.corners)
        if piece and np.linalg.norm(quad[0] - piece[-1].corners[1]) > _WIDE_GAP * quads.heights(quad):
            yield piece
            piece = []
        piece.append(word)
    if piece:
        yield piece


def _deskewed(outlines: Array) -> Array:
    """N×4×2 quads, rotated and corrected for perspective, so that most lines are horizontal."""
    vectors, lengths = quads.along(outlines), quads.lengths(outlines)
    # A long, thin line shows its direction best.
    weights = (lengths / quads.heights(outlines).clip(min=1e-6)) ** 2 + 1e-9
    angles = np.arctan2(vectors[:, 1], vectors[:, 0])
    mean = np.angle(np.sum(weights * np.exp(1j * angles)))
    weights *= np.cos(angles - mean) > 0.9  # ignore lines that run another way
    rotated = (outlines - outlines.mean(axis=(0, 1))) @ quads.rotation(np.array([np.cos(mean), np.sin(mean)]))
    # In perspective the lines converge, so their slope is a linear function of their place down the page.
    x, y = rotated[..., 0], rotated[..., 1]
    span = max(np.ptp(y), np.ptp(x), 1e-6)
    terms = np.column_stack([np.ones(len(y)), y.mean(axis=1) / span])
    # It is fitted by weighted least squares, with a ridge penalty.
    ridge = np.diag([1e-9, 1e-3 * weights.sum() + 1e-9])  # one line alone says nothing of convergence
    slope, change = np.linalg.solve(
        terms.T * weights @ terms + ridge, terms.T * weights @ np.sin(angles - mean)
    )
    return np.stack([x, y - (slope + change * y / span) * x], axis=-1)


def _extent(phrase: Phrase, outline: Array) -> PhraseExtent:
    x, y = outline.T
    across, down = abs(quads.along(outline))
    height = quads.heights(outline) if across >= down else down
    text = "".join(word.text for word in phrase).replace(UNREADABLE, "word")
    is_prose = np.ptp(x) > _MIN_PROSE_LENGTH * height and sum(map(str.isalpha, text)) > 0.6 * len(text)
    return PhraseExtent(phrase, x.min(), x.max(), y.mean(), height, is_prose)


def _rows(extents: list[PhraseExtent]) -> list[list[PhraseExtent]]:
    """Group extents into rows, from the top down, each from left to right."""
    rows: list[list[PhraseExtent]] = []
    for new in sorted(extents, key=lambda each: each.middle):
        if rows and _is_in_row(new, rows[-1]):
            rows[-1].append(new)
        else:
            rows.append([new])
    return [sorted(row, key=lambda each: each.left + each.right) for row in rows]


def _is_in_row(new: PhraseExtent, row: list[PhraseExtent]) -> bool:
    nearest = min(row, key=lambda old: max(old.left - new.right, new.left - old.right))
    return abs(new.middle - nearest.middle) < 0.5 * min(new.height, nearest.height)
