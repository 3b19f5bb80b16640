"""Finding text that the detector or the recogniser missed, so that it can be marked as unreadable."""

from collections.abc import Iterable
from itertools import pairwise

import cv2
import numpy as np
from scipy import ndimage

from legibly.arrays import Array
from legibly.files.lines import UNREADABLE, Phrase
from legibly.pp_ocr import Character
from legibly.reading import quads
from legibly.restore.boxes import as_box
from legibly.restore.thresholds import SURE_TEXT

_MAP_MARGIN = 0.75  # in line heights: how far the text map spreads beyond the words
_MIN_AREA = 1.0  # in line heights squared: a smaller patch of the text map is no missed word
_FAINT_TEXT = 0.2  # the text map's probability
_MIN_GAP = 1.2  # in line heights: a shorter gap between characters is a space
_MIN_GAP_INK = 0.4  # as a share of the line's mean ink: a gap with less is blank paper


def with_gaps_marked(characters: list[Character], strip: Array) -> list[Character]:
    """Add characters of zero confidence in each long gap that holds ink. `strip` is the line, H×W×3."""
    height, width = strip.shape[:2]
    grey = strip.mean(axis=2)
    # For each column of pixels, how much the middle third differs from the paper above and below the line.
    ink = abs(grey[height // 3 : -height // 3] - np.median(grey[[0, -1]])).mean(axis=0)
    columns = [round(each.position * width) for each in characters if not each.text.isspace()]
    gaps = [(a + height // 2, b - height // 2) for a, b in pairwise(columns) if b - a > _MIN_GAP * height]
    inked = (
        gap
        for gap in gaps
        if np.median(ink[slice(*gap)]) > _MIN_GAP_INK * ink[columns[0] : columns[-1]].mean()
    )
    marks = [Character("0", column / width, 0) for gap in inked for column in gap]
    return sorted(characters + marks, key=lambda each: each.position)


def unmarked_boxes(boxes: Array, phrases: list[Phrase]) -> list[Array]:
    """Those of the M×4 unreliable boxes that no `[unreadable]` word touches yet."""
    marks = (word for phrase in phrases for word in phrase if word.text == UNREADABLE)
    touched = (quads.crosses(np.array(mark.corners), boxes) for mark in marks)
    is_marked = np.any([np.zeros(len(boxes)), *touched], axis=0)
    return [box for box, marked in zip(boxes, is_marked, strict=True) if not marked]


def unread_boxes(
    text_map: Array, size: Array, boxes: Array, marked: list[Array], phrases: list[Phrase]
) -> list[Array]:
    """Boxes round what the text map shows as text, away from all words and the boxes already `marked`.

    `size` is the width and height of the image that `text_map` covers. In the unreliable `boxes`, text is
    too blurred for the map to be sure of it, so less will do there.
    """
    words = np.array([word.corners for phrase in phrases for word in phrase])
    if not len(words):
        return []
    cell = size / text_map.shape[::-1]
    height = np.median(quads.heights(words)) / cell.mean()

    def mask_of(corners: Iterable[Array]) -> Array:
        mask = np.zeros(text_map.shape, np.uint8)
        for quad in corners:
            cv2.fillConvexPoly(mask, (quad / cell).astype(np.int32), 1)
        return mask > 0

    is_text = text_map > np.where(mask_of(map(quads.of_box, boxes)), _FAINT_TEXT, SURE_TEXT)
    distance = ndimage.distance_transform_edt(~mask_of([*words, *map(quads.of_box, marked)]))
    labels, _ = ndimage.label(is_text & (distance > _MAP_MARGIN * height))
    return [
        np.tile(cell, 2) * as_box(area)
        for label, area in enumerate(ndimage.find_objects(labels), 1)
        if (labels[area] == label).sum() >= _MIN_AREA * height**2
    ]
