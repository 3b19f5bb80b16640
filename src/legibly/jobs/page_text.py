"""Where a page's text comes from: its restored scans, a rendering of it, or the words that a PDF holds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from legibly.files.document import Digital, Document, Picture, Unexamined
from legibly.files.lines import UNREADABLE, Line, Phrase, Point, Word
from legibly.restore import Box, Progress, Result, Verdict

RESTORING_AND_READING = 2, 1  # their shares of a page's progress

RestoredScans = Sequence[tuple[Picture, Result]]


@dataclass(frozen=True)
class TextSources:
    """What holds a page's text, apart from its scans."""

    digital: Sequence[Phrase] = ()  # words that a PDF stores as text
    pictures: Sequence[Picture] = ()  # read without being restored


@dataclass(frozen=True)
class PageText:
    lines: tuple[Line, ...] = ()  # for the user
    layer: tuple[Line, ...] = ()  # for a PDF's text layer, which must not repeat the digital words


def text_sources(document: Document, index: int, unexamined: Unexamined | None) -> TextSources:
    """The sources of a page. `unexamined` is why it has no scans to restore, or None if it has some."""
    has_layer = document.has_text_layer(index)
    if unexamined is None:  # an old OCR layer was read from the blur, but a stamp or a caption counts
        return TextSources(digital=() if has_layer else document.own_text(index))
    if (has_layer or isinstance(unexamined, Digital)) and (digital := document.own_text(index)):
        return TextSources(digital=digital)
    picture = document.picture(index)
    return TextSources(pictures=[picture] if picture else [])


def read_page(
    restored: RestoredScans,
    sources: TextSources,
    regions: Sequence[Box],
    progress: Progress,
    restored_in_full: RestoredScans | None = None,
) -> PageText:
    """Read a page's text.

    Args:
        restored: Each scan of the page, with its result.
        sources: What else holds text.
        regions: If there are any, only the words in them are given: blur elsewhere has not been judged.
        progress: Is told how far the work has come, and can cancel it.
        restored_in_full: The scans restored without regions. They supply the rest of the text layer.
    """
    from legibly.reading import in_reading_order  # its networks are slow to load

    first, second = progress.split([1, restored_in_full is not None])
    inside = [
        [_marked_if_cut(word, regions) for word in phrase]
        for phrase in _select(_recognise(restored, sources, first), regions)
    ]
    lines = in_reading_order([*inside, *_select(sources.digital, regions)])
    if restored_in_full is not None:
        outside = _select(_recognise(restored_in_full, sources, second), regions, inside=False)
        return PageText(lines, in_reading_order([*inside, *outside]))
    return PageText(lines, in_reading_order(inside) if sources.digital else lines)


def _recognise(restored: RestoredScans, sources: TextSources, progress: Progress) -> list[Phrase]:
    from legibly.reading import read

    unrestored = ((each, Result(each.pixels, Verdict.SKIPPED, changed=False)) for each in sources.pictures)
    pairs = [*restored, *unrestored]
    parts = progress.split([picture.pixels.size for picture, _ in pairs])
    return [
        phrase
        for (picture, result), part in zip(pairs, parts, strict=True)
        for phrase in read(result, picture.pixels.shape, part, picture.pixel_aspect, picture.place)
    ]


def _select(phrases: Sequence[Phrase], regions: Sequence[Box], inside: bool = True) -> list[Phrase]:
    """Keep the words whose middles lie inside the regions, or those outside."""
    return [[word for word in phrase if _is_inside(word.middle, regions) == inside] for phrase in phrases]


def _marked_if_cut(word: Word, regions: Sequence[Box]) -> Word:
    """A word that a region's edge cuts through was partly read from the blur, so it is unreadable."""
    top_left, top_right, bottom_right, bottom_left = np.array(word.corners)
    ends = (top_left + bottom_left) / 2, (top_right + bottom_right) / 2
    return word if all(_is_inside(end, regions) for end in ends) else Word(UNREADABLE, word.corners, 0)


def _is_inside(point: Point, regions: Sequence[Box]) -> bool:
    """Without regions, the whole page is inside."""
    x, y = point
    return not regions or any(
        left <= x <= right and top <= y <= bottom for left, top, right, bottom in regions
    )
