"""Telling columns of prose, which are read one after the other, from the columns of a table."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from legibly.arrays import Array
from legibly.files.lines import Phrase

# A gutter is the blank strip between two columns. Each side needs this many lines of prose, and this share.
_MIN_PROSE_LINES, _MIN_PROSE_SHARE = 3, 0.6
# The slopes (dx/dy) at which gutters are sought, since they lean in a photo taken at an angle.
_SLANTS = 0, *(sign * step / 100 for step in range(1, 13) for sign in (1, -1))
_SECTION_BREAK = 3  # in text heights: a vertical gap this large, across both columns, ends them


class PhraseExtent(NamedTuple):
    """Where a phrase lies once the page is deskewed."""

    phrase: Phrase
    left: float
    right: float
    middle: float  # halfway between its top and its bottom
    height: float
    is_prose: bool  # long, and mostly letters


def split_into_columns(extents: list[PhraseExtent]) -> Iterator[list[PhraseExtent]]:
    """Groups in reading order, each of which is read row by row.

    A recursive X-Y cut: split at the best gutter into above, left, right and below, then split each of those.
    """
    extents = sorted(extents, key=lambda each: each.middle)
    gutter = max(_gutters(extents), key=lambda each: each[0], default=None)
    if gutter is None:
        yield extents
        return
    _, rows, is_left = gutter
    in_columns = list(zip(extents[rows], is_left, strict=True))
    left, right = ([each for each, side in in_columns if side == wanted] for wanted in (True, False))
    for group in filter(None, (extents[: rows.start], left, right, extents[rows.stop :])):
        yield from split_into_columns(group)


def _gutters(extents: list[PhraseExtent]) -> Iterator[tuple[int, slice, Array]]:
    """Each candidate gutter among extents that are sorted from the top down.

    Each is the number of prose lines beside it, the slice of extents beside it, and which are on the left.
    """
    lefts, rights, middles, heights, is_prose = map(
        np.array, zip(*(each[1:] for each in extents), strict=True)
    )
    if is_prose.sum() < 2 * _MIN_PROSE_LINES:
        return
    height = np.median(heights)
    follows_break = np.diff(middles, prepend=-np.inf) > _SECTION_BREAK * height
    step = max(height / 4, 0.01)
    for slant in _SLANTS:
        starts, ends = lefts - slant * middles, rights - slant * middles
        candidates = np.unique(np.ceil(ends[is_prose] / step)) * step
        for x in candidates[candidates < starts[is_prose].max()]:
            is_left, crosses = ends <= x, (starts < x) & (ends > x)
            # A gutter ends at a section break, and at a phrase that crosses it.
            cuts = np.flatnonzero(follows_break | crosses | np.roll(crosses, 1))
            for start, stop in zip(cuts, [*cuts[1:], len(extents)], strict=True):
                if stop - start >= 2 * _MIN_PROSE_LINES:
                    prose, side = is_prose[start:stop], is_left[start:stop]
                    if _is_column(prose[side]) and _is_column(prose[~side]):
                        yield int(prose.sum()), slice(start, stop), side


def _is_column(is_prose: Array) -> bool:
    return bool(is_prose.sum() >= max(_MIN_PROSE_LINES, _MIN_PROSE_SHARE * len(is_prose)))
