"""Text that the detector or the recogniser passed over. It is marked, so that no gap passes for paper."""

from itertools import pairwise

import cv2
import numpy as np
from scipy import ndimage

from legibly.arrays import Array
from legibly.files.lines import UNREADABLE, Phrase
from legibly.reading import quads
from legibly.reading.networks import Character
from legibly.restore.boxes import as_box
from legibly.restore.thresholds import SURE_TEXT

_REACH = 0.75  # in heights of a line: how far beyond its words the finder still sees text
_LEAST_AREA = 1.0  # in squares of that height
_LEAST_GAP, _GAP_INK = 1.2, 0.4  # in heights of a line, and as a share of the line's usual ink


def with_gaps_marked(characters: list[Character], strip: Array) -> list[Character]:
    """With a character of no confidence in each long gap that holds ink. `strip` is the line, H×W×3."""
    height, width = strip.shape[:2]
    grey = strip.mean(axis=2)
    ink = abs(grey[height // 3 : -height // 3] - np.median(grey[[0, -1]])).mean(axis=0)
    places = [round(each.position * width) for each in characters if not each.text.isspace()]
    gaps = [(a + height // 2, b - height // 2) for a, b in pairwise(places) if b - a > _LEAST_GAP * height]
    inked = (
        gap for gap in gaps if np.median(ink[slice(*gap)]) > _GAP_INK * ink[places[0] : places[-1]].mean()
    )
    marks = [Character("0", place / width, 0) for gap in inked for place in gap]
    return sorted(characters + marks, key=lambda each: each.position)


def unmarked_boxes(boxes: Array, phrases: list[Phrase]) -> list[Array]:
    """Those of the M×4 unreliable boxes that no mark touches."""
    marks = (word for phrase in phrases for word in phrase if word.text == UNREADABLE)
    touched = (quads.crosses(np.array(mark.corners), boxes) for mark in marks)
    is_marked = np.any([np.zeros(len(boxes)), *touched], axis=0)
    return [box for box, marked in zip(boxes, is_marked, strict=True) if not marked]


def unread_boxes(text_map: Array, size: Array, boxes: Array, phrases: list[Phrase]) -> list[Array]:
    """Boxes round what the finder sees as text, away from all words and unreliable boxes.

    `size` is the width and height of the image that `text_map` covers.
    """
    words = np.array([word.corners for phrase in phrases for word in phrase])
    if not len(words):
        return []
    cell = size / text_map.shape[::-1]
    height = np.median(quads.heights(words)) / cell.mean()
    blank = np.ones(text_map.shape, np.uint8)
    for quad in (*words, *map(quads.of_box, boxes)):
        cv2.fillConvexPoly(blank, (quad / cell).astype(np.int32), 0)
    labels, _ = ndimage.label(
        (text_map > SURE_TEXT) & (ndimage.distance_transform_edt(blank) > _REACH * height)
    )
    return [
        np.tile(cell, 2) * as_box(area)
        for label, area in enumerate(ndimage.find_objects(labels), 1)
        if (labels[area] == label).sum() >= _LEAST_AREA * height**2
    ]
