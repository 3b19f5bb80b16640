"""Reading one picture: find its lines, recognise each, and keep what can be trusted."""

from dataclasses import replace

import cv2
import numpy as np

from legibly.arrays import Array
from legibly.files.lines import UNREADABLE, Phrase, Word
from legibly.reading import quads
from legibly.reading.detection import find_lines, read_line
from legibly.reading.omissions import unmarked_boxes, unread_boxes
from legibly.reading.words import unreadable, words_of
from legibly.restore import Progress, Result, cells
from legibly.restore.pixels import white, white_level
from legibly.restore.thresholds import SURE_TEXT

_MIN_TEXT_PROBABILITY = 0.3  # the text map's mean along a line
_HIGH_CONFIDENCE = 0.95
_MIN_CONFIDENT_CHARACTERS = 3  # different ones, to keep a line that is not on the text map
_MAX_UNREADABLE_SHARE = 0.5  # of a line's words. Beyond it, those that seem right are mostly luck
_MAX_SIDE = 32_000  # pixels, near the most that OpenCV warps


def read(
    result: Result,
    shape: tuple[int, ...],
    progress: Progress,
    pixel_aspect: float = 1,
) -> list[Phrase]:
    """The phrases in a restored picture, in no particular order.

    Args:
        result: Its `image` is H×W or H×W×3: uint8, uint16, or floats in 0..1. Text in its `unreliable`
            boxes is marked, and its `text_map` tells text from textures such as wood grain.
        shape: The height and width of the picture before it was restored, in whose pixels the boxes are,
            and the words will be.
        progress: Is told how far the work has come, and can cancel it.
        pixel_aspect: A pixel's width over its height.
    """
    progress.check()
    image = _as_bgr(result.image, pixel_aspect)
    size = np.array(image.shape[1::-1])
    boxes = np.reshape(result.unreliable, (-1, 4)) * np.tile(size / shape[1::-1], 2)
    lines, direction = find_lines(image, _text_points(result.text_map) * size, progress.part(0, 0.4))
    phrases: list[Phrase] = []
    for done, quad in enumerate(lines):
        progress.report(0.4 + 0.6 * done / len(lines))
        words = words_of(read_line(image, quad), quad, boxes)
        if phrase := _trusted_words(words, quad, _is_on_text_map(quad / size, result.text_map), boxes):
            phrases.append(phrase)
    omitted = unmarked_boxes(boxes, phrases)
    if result.text_map is not None:
        omitted += unread_boxes(result.text_map, size, boxes, omitted, phrases)
    phrases += ([unreadable(quads.aligned(quads.of_box(box), direction))] for box in omitted)
    progress.report(1)

    def in_original(word: Word) -> Word:
        return replace(word, corners=quads.as_corners((word.corners / size).clip(0, 1) * shape[1::-1]))

    return [list(map(in_original, phrase)) for phrase in phrases]


def _as_bgr(pixels: Array, aspect: float) -> Array:
    """The image as PP-OCR takes it: H×W×3 uint8 BGR, with square pixels."""
    image = cv2.convertScaleAbs(pixels, alpha=255 / white(pixels.dtype) / white_level(pixels))
    image = cells.with_square_pixels(image, aspect)
    image = cells.shrunk(image, max(max(image.shape) / _MAX_SIDE, 1))
    return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR if image.ndim == 2 else cv2.COLOR_RGB2BGR)


def _text_points(text_map: Array | None) -> Array:
    """N×2 points where text may be, in shares of the picture's sides."""
    if text_map is None:
        return quads.of_box((0, 0, 1, 1))
    return (np.argwhere(text_map > SURE_TEXT) + 0.5)[:, ::-1] / text_map.shape[::-1]


def _is_on_text_map(quad: Array, text_map: Array | None) -> bool:
    """Whether the text map shows text along a quad, which is in shares of the picture's sides."""
    if text_map is None:
        return True
    grid = np.array(text_map.shape[::-1])
    columns, rows = (quads.midline(quad, np.linspace(0, 1, 32)) * grid).astype(int).clip(0, grid - 1).T
    return bool(text_map[rows, columns].mean() > _MIN_TEXT_PROBABILITY)


def _trusted_words(words: list[Word], quad: Array, is_text: bool, boxes: Array) -> Phrase:
    """A line's words, with `[unreadable]` for the doubtful ones. Empty if the line is not text at all."""
    confident = {
        each for word in words if word.confidence >= _HIGH_CONFIDENCE for each in word.text if each.isalnum()
    }
    if not is_text and len(confident) < _MIN_CONFIDENT_CHARACTERS:  # a woven cloth reads as "0 0 0 0"
        return []
    if not words:  # a script that the recogniser does not know, say
        return [unreadable(quad)] if quads.lengths(quad) > 2 * quads.heights(quad) else []
    outside = [word for word in words if not quads.crosses(np.array(word.corners), boxes).any()]
    if sum(word.text == UNREADABLE for word in outside) > _MAX_UNREADABLE_SHARE * len(outside):
        return [
            word if word.confidence >= _HIGH_CONFIDENCE else unreadable(np.array(word.corners))
            for word in words
        ]
    return words
