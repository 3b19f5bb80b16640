"""Telling columns of prose, which are read one after the other, from the columns of a table."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from legibly.arrays import Array
from legibly.files.lines import Phrase

_FEWEST_LINES, _LEAST_PROSE = 3, 0.6  # on each side of a gutter: lines of prose, and their share of all
_SLANTS = 0, *(sign * step / 100 for step in range(1, 13) for sign in (1, -1))  # of a gutter, in perspective
_BREAK = 3  # in heights of the text: a step down this long, on both sides, ends the columns


class Extent(NamedTuple):
    """Where a phrase lies once the page is level."""

    phrase: Phrase
    left: float
    right: float
    middle: float  # halfway between its top and its bottom
    height: float
    is_prose: bool  # long, and mostly letters


def split_into_columns(extents: list[Extent]) -> Iterator[list[Extent]]:
    """Groups in reading order, each of which is read row by row. This is a recursive X-Y cut."""
    extents = sorted(extents, key=lambda each: each.middle)
    gutter = max(_gutters(extents), key=lambda each: each[0], default=None)
    if gutter is None:
        yield extents
        return
    _, rows, is_left = gutter
    beside = list(zip(extents[rows], is_left, strict=True))
    left, right = ([each for each, side in beside if side == wanted] for wanted in (True, False))
    for group in filter(None, (extents[: rows.start], left, right, extents[rows.stop :])):
        yield from split_into_columns(group)


def _gutters(extents: list[Extent]) -> Iterator[tuple[int, slice, Array]]:
    """Each gap between two columns: their lines of prose, which extents they hold, and which are left."""
    lefts, rights, middles, heights, is_prose = map(
        np.array, zip(*(each[1:] for each in extents), strict=True)
    )
    if is_prose.sum() < 2 * _FEWEST_LINES:
        return
    height = np.median(heights)
    follows_break = np.diff(middles, prepend=-np.inf) > _BREAK * height
    step = max(height / 4, 0.01)
    for slant in _SLANTS:
        starts, ends = lefts - slant * middles, rights - slant * middles
        places = np.unique(np.ceil(ends[is_prose] / step)) * step
        for x in places[places < starts[is_prose].max()]:
            is_left, crosses = ends <= x, (starts < x) & (ends > x)
            cuts = np.flatnonzero(follows_break | crosses | np.roll(crosses, 1))
            for start, stop in zip(cuts, [*cuts[1:], len(extents)], strict=True):
                if stop - start >= 2 * _FEWEST_LINES:
                    prose, side = is_prose[start:stop], is_left[start:stop]
                    if _is_column(prose[side]) and _is_column(prose[~side]):
                        yield int(prose.sum()), slice(start, stop), side


def _is_column(is_prose: Array) -> bool:
    return bool(is_prose.sum() >= max(_FEWEST_LINES, _LEAST_PROSE * len(is_prose)))
