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
from legibly.restore.pixels import used_share, white
from legibly.restore.thresholds import SURE_TEXT

_SEEN_AS_TEXT = 0.3  # the finder's mean probability along a line
_SURE, _FEWEST_SURE = 0.95, 3  # a line that the finder missed needs that many different, sure characters
_MOST_UNSURE = 0.5  # of a line's words. Beyond it, those that seem right are mostly luck
_LONGEST_SIDE = 32_000  # pixels, near the most that OpenCV warps


def read(
    result: Result,
    shape: tuple[int, ...],
    progress: Progress,
    pixel_aspect: float = 1,
) -> list[Phrase]:
    """The phrases in a restored picture, in no particular order.

    Args:
        result: Its `image` is H×W or H×W×3: uint8, uint16, or floats in 0..1. Text in its `unreliable`
            boxes is marked, and its `text_map` tells text from the grain of a desk.
        shape: The height and width of the picture before it was restored, in whose pixels the boxes are,
            and the words will be.
        progress: Is told how far the work has come, and can cancel it.
        pixel_aspect: A pixel's width over its height.
    """
    progress.check()
    image = _as_bgr(result.image, pixel_aspect)
    size = np.array(image.shape[1::-1])
    boxes = np.reshape(result.unreliable, (-1, 4)) * np.tile(size / shape[1::-1], 2)
    lines, direction = find_lines(image, _expected(result.text_map) * size, progress.part(0, 0.4))
    phrases: list[Phrase] = []
    for done, quad in enumerate(lines):
        progress.report(0.4 + 0.6 * done / len(lines))
        words = words_of(read_line(image, quad), quad, boxes)
        if phrase := _credible(words, quad, _is_seen_as_text(quad / size, result.text_map), boxes):
            phrases.append(phrase)
    omitted = unmarked_boxes(boxes, phrases)
    if result.text_map is not None:
        omitted += unread_boxes(result.text_map, size, boxes, phrases)
    phrases += ([unreadable(quads.aligned(quads.of_box(box), direction))] for box in omitted)
    progress.report(1)

    def in_original(word: Word) -> Word:
        return replace(word, corners=quads.as_corners((word.corners / size).clip(0, 1) * shape[1::-1]))

    return [list(map(in_original, phrase)) for phrase in phrases]


def _as_bgr(pixels: Array, aspect: float) -> Array:
    """8 bits, three channels and square pixels."""
    image = cv2.convertScaleAbs(pixels, alpha=255 / white(pixels.dtype) / used_share(pixels))
    image = cells.with_square_pixels(image, aspect)
    image = cells.shrunk(image, max(max(image.shape) / _LONGEST_SIDE, 1))
    return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR if image.ndim == 2 else cv2.COLOR_RGB2BGR)


def _expected(text_map: Array | None) -> Array:
    """N×2 points where text may be, in shares of the picture's sides."""
    if text_map is None:
        return quads.of_box((0, 0, 1, 1))
    return (np.argwhere(text_map > SURE_TEXT) + 0.5)[:, ::-1] / text_map.shape[::-1]


def _is_seen_as_text(quad: Array, text_map: Array | None) -> bool:
    """Whether the finder sees text along a quad, which is in shares of the picture's sides."""
    if text_map is None:
        return True
    grid = np.array(text_map.shape[::-1])
    columns, rows = (quads.midline(quad, np.linspace(0, 1, 32)) * grid).astype(int).clip(0, grid - 1).T
    return bool(text_map[rows, columns].mean() > _SEEN_AS_TEXT)


def _credible(words: list[Word], quad: Array, is_text: bool, boxes: Array) -> Phrase:
    """A line's words, or marks in their place, or nothing if the line is not text at all."""
    sure = {each for word in words if word.confidence >= _SURE for each in word.text if each.isalnum()}
    if not is_text and len(sure) < _FEWEST_SURE:  # a woven cloth reads as "0 0 0 0"
        return []
    if not words:  # a script that the recogniser does not know, say
        return [unreadable(quad)] if quads.lengths(quad) > 2 * quads.heights(quad) else []
    outside = [word for word in words if not quads.crosses(np.array(word.corners), boxes).any()]
    if sum(word.text == UNREADABLE for word in outside) > _MOST_UNSURE * len(outside):
        return [word if word.confidence >= _SURE else unreadable(np.array(word.corners)) for word in words]
    return words
