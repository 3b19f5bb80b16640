"""Where a page's text comes from: its restored scans, a picture of it, or the words that a PDF holds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from legibly.files.document import Digital, Document, Picture, Unexamined
from legibly.files.lines import UNREADABLE, Line, Phrase, Word
from legibly.restore import Box, Progress, Result, Verdict

SHARES = 2, 1  # of a page's progress: restoring it, and reading it


@dataclass(frozen=True)
class Sources:
    """What holds a page's text, beside its scans."""

    own: Sequence[Phrase] = ()
    pictures: Sequence[Picture] = ()  # read as they are


@dataclass(frozen=True)
class PageText:
    lines: tuple[Line, ...] = ()
    recognised: tuple[Line, ...] = ()  # without the PDF's own words, which need no text layer


def sources_of(document: Document, index: int, unexamined: Unexamined | None) -> Sources:
    """`unexamined` is why the page has no scans to restore, if it has none."""
    has_layer = document.has_text_layer(index)
    if unexamined is None:  # an old layer was read from the blur, but a stamp or a caption counts
        return Sources(own=() if has_layer else document.own_text(index))
    if (has_layer or isinstance(unexamined, Digital)) and (own := document.own_text(index)):
        return Sources(own=own)
    picture = document.picture(index)
    return Sources(pictures=[picture] if picture else [])


def read_page(
    restored: Sequence[tuple[Picture, Result]], sources: Sources, regions: Sequence[Box], progress: Progress
) -> PageText:
    """A page's text, from each scan with its result, and from `sources`."""
    from legibly.reading import in_reading_order, read  # its networks are slow to load

    pairs = [
        *restored,
        *((each, Result(each.pixels, Verdict.SKIPPED, changed=False)) for each in sources.pictures),
    ]
    parts = progress.split([picture.pixels.size for picture, _ in pairs])
    found = [
        phrase
        for (picture, result), part in zip(pairs, parts, strict=True)
        for phrase in read(result, picture.pixels.shape, part, picture.pixel_aspect, picture.place)
    ]
    found = _within(regions, found, is_recognised=True)
    recognised = in_reading_order(found)
    if not sources.own:
        return PageText(recognised, recognised)
    return PageText(in_reading_order([*found, *_within(regions, sources.own)]), recognised)


def _within(regions: Sequence[Box], phrases: Sequence[Phrase], is_recognised: bool = False) -> list[Phrase]:
    """Nobody has judged the blur outside the regions, so nothing there is given as read."""

    def is_wanted(x: float, y: float) -> bool:
        return not regions or any(
            left <= x <= right and top <= y <= bottom for left, top, right, bottom in regions
        )

    def judged(word: Word) -> Word:
        """Part of a word that a region's edge cuts through was read from the blur."""
        corners = np.array(word.corners)
        is_whole = all(is_wanted(*end) for end in (corners[:2] + corners[:1:-1]) / 2)
        return word if is_whole or not is_recognised else Word(UNREADABLE, word.corners, 0)

    return [[judged(word) for word in phrase if is_wanted(*word.middle)] for phrase in phrases]
