"""Where a page's text comes from: its restored scans, a rendering of it, or the words that a PDF holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from legibly.files.document import Digital, Document, Picture, Unexamined
from legibly.files.lines import UNREADABLE, Line, Phrase, Word
from legibly.files.places import Point
from legibly.restore import Box, Progress, Result, Verdict
from legibly.restore.thresholds import SURE_TEXT

RESTORING_AND_READING = 2, 1  # their shares of a page's progress

RestoredScans = Sequence[tuple[Picture, Result]]


@dataclass(frozen=True)
class TextSources:
    """What holds a page's text, apart from its scans."""

    digital: Sequence[Phrase] = ()  # words that a PDF stores as text
    pictures: Sequence[Picture] = ()  # read without being restored
    include_figures: bool = False  # they hold the text of the page's figures too, as it was before restoring


@dataclass(frozen=True)
class PageText:
    lines: tuple[Line, ...] = ()  # for the user
    layer: tuple[Line, ...] = ()  # for a PDF's text layer, which must not repeat the digital words


def text_sources(document: Document, index: int, unexamined: Unexamined | None) -> TextSources:
    """The sources of a page. `unexamined` is why it has no scans to restore, or None if it has some."""
    has_layer = document.has_text_layer(index)
    if unexamined is None:  # an old OCR layer was read from the blur, but a stamp or a caption counts
        return TextSources(digital=() if has_layer else document.digital_text(index))
    if (has_layer or isinstance(unexamined, Digital)) and (digital := document.digital_text(index)):
        return TextSources(digital=digital, include_figures=has_layer)
    picture = document.picture(index)
    return TextSources(pictures=[picture] if picture else [], include_figures=True)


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
    digital = _not_superseded(sources.digital, restored, sources)
    lines = in_reading_order([*inside, *_select(digital, regions)])
    if restored_in_full is not None:
        outside = _select(_recognise(restored_in_full, sources, second), regions, inside=False)
        return PageText(lines, in_reading_order([*inside, *outside]))
    return PageText(lines, in_reading_order(inside) if sources.digital else lines)


def _recognise(restored: RestoredScans, sources: TextSources, progress: Progress) -> list[Phrase]:
    from legibly.reading import read

    scans = _worth_reading(restored, sources)
    pairs = [
        *scans,
        *((each, Result(each.pixels, Verdict.SKIPPED, changed=False)) for each in sources.pictures),
    ]
    parts = progress.split([picture.pixels.size for picture, _ in pairs])
    found = [
        picture.phrases_on_page(read(result, picture.pixels.shape, part, picture.pixel_aspect))
        for (picture, result), part in zip(pairs, parts, strict=True)
    ]
    in_scans, in_pictures = (list(chain(*each)) for each in (found[: len(scans)], found[len(scans) :]))
    return in_scans + _not_superseded(in_pictures, restored, sources)


def _worth_reading(restored: RestoredScans, sources: TextSources) -> RestoredScans:
    """All but the figures that hold no text, or whose text is as good in `sources`."""

    def adds_text(figure: Result) -> bool:
        if figure.verdict is Verdict.SKIPPED and sources.include_figures:
            return False
        return figure.changed or figure.text_map is None or bool((figure.text_map > SURE_TEXT).any())

    return [(scan, result) for scan, result in restored if not scan.is_figure or adds_text(result)]


def _not_superseded(phrases: Sequence[Phrase], restored: RestoredScans, sources: TextSources) -> list[Phrase]:
    """Phrases from `sources`, without the words that they took from a figure which is read afresh."""
    figures = [scan for scan, _ in _worth_reading(restored, sources) if sources.include_figures]
    return [
        [word for word in phrase if not any(each.covers(word.middle) for each in figures)]
        for phrase in phrases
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
