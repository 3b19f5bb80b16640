"""A second opinion on each restored number, from a text recogniser.

A reader mends a wrong letter from the rest of its word, but cannot mend a wrong digit. The checker knows
the restoring networks' habits, while PP-OCR's recogniser has seen far more print, and hesitates over a
malformed digit whatever caused it. A number is judged by both.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from statistics import fmean

import cv2
import numpy as np
from scipy import ndimage
from scipy.special import expit, logit

from legibly import pp_ocr
from legibly.arrays import Array
from legibly.kernels.pool import parallel_map
from legibly.pp_ocr import Character
from legibly.restore import cells, thresholds
from legibly.restore.checker import Risk
from legibly.restore.progress import Progress
from legibly.restore.words import LONGEST, in_cells, in_pixels, label_words

_MARGINS = 0.3, 0.2  # of a word's height, added to its length and height for the recogniser
_NO_OPINION = 0.003  # a hesitation that is as common in right numbers as in wrong ones
_USUAL_HESITATIONS = (5e-4,) * 3
_SURE_WORD = 0.9  # the mean confidence in its characters
_REACH = 0.45  # of the text's height. A point or a comma can split a number into words this far apart


@dataclass(frozen=True)
class Number:
    """A word of the answer that the checker takes for a number: a rectangle, in pixels."""

    middle: tuple[float, float]  # x and y
    length: float  # its longer side
    height: float
    angle: float  # of its longer side, in degrees clockwise
    risk: float  # the checker's highest probability of a wrong stroke in it
    hesitation: float = 0  # the recogniser's, once it has read the number

    def turned_towards(self, direction: float) -> "Number":
        """The same rectangle, as text that runs most nearly in `direction`. One digit can run either way."""
        step = 180 if self.length > 1.8 * self.height else 90
        turn = step * round((direction - self.angle) / step)
        length, height = (self.height, self.length) if turn % 180 else (self.length, self.height)
        return replace(self, length=length, height=height, angle=self.angle + turn)


def doubtful_numbers(sharp: Array, risk: Risk, wanted: Array, height: float, progress: Progress) -> Array:
    """A mask of the cells in numbers that may be wrong.

    Args:
        sharp: The H×W answer, in 0..1.
        risk: What the checker makes of it.
        wanted: A mask of the cells to examine, of the shape of `risk`'s maps.
        height: That of the text, in pixels.
        progress: Can cancel the work.
    """
    likely = wanted & (risk.number > thresholds.NUMBER)
    if not likely.any():
        return np.zeros_like(wanted)
    words = label_words(sharp, cells.grown(likely, 1), height)
    numbers = list(find_numbers(words, risk.mistake, likely, height))
    if all(each.risk <= thresholds.SAFE_NUMBER for each in numbers):
        return np.zeros_like(wanted)
    numbers = read_numbers(sharp, numbers, progress)
    is_doubtful = expit(evidence(numbers) @ thresholds.NUMBER_WEIGHTS) > thresholds.WRONG_NUMBER
    if not is_doubtful.any():
        return np.zeros_like(wanted)
    reach = np.zeros(sharp.shape, np.uint8)
    for number in compress(numbers, is_doubtful):
        size = number.length + 2 * _REACH * height, number.height / 2
        cv2.fillConvexPoly(reach, cv2.boxPoints((number.middle, size, number.angle)).astype(np.int32), 1)
    reached = np.unique(words[reach > 0])
    # The words beside a number are cut off at the rim of its cells, and are no part of it.
    reached = reached[(reached > 0) & (ndimage.mean(in_pixels(likely, words.shape), words, reached) > 0.5)]
    return in_cells(np.isin(words, reached), wanted.shape)


def find_numbers(words: Array, mistake: Array, likely: Array, height: float) -> Iterator[Number]:
    """The labelled `words` that lie mostly in the cells of `likely`."""
    for label, (rows, columns) in enumerate(ndimage.find_objects(words), 1):
        y, x = np.nonzero(words[rows, columns] == label)
        y, x = y + rows.start, x + columns.start
        own = y * len(likely) // len(words), x * likely.shape[1] // words.shape[1]
        if len(y) > 0.25 * height**2 and likely[own].mean() > 0.5:
            (across, down), (length, side), angle = cv2.minAreaRect(np.stack([x, y], axis=1))
            sides = (length, side, angle) if length > side else (side, length, angle + 90)
            yield Number((across, down), *sides, risk=float(mistake[own].max()))


def read_numbers(sharp: Array, numbers: Sequence[Number], progress: Progress) -> list[Number]:
    """A page's `numbers`, turned the way that they run, with a hesitation for each that is not safe.

    Those that the recogniser plainly reads as words are left out. Typewriter print often passes for numbers.
    """
    direction = reading_direction(sharp, numbers)

    def read(number: Number) -> Number | None:
        progress.check()
        level = number.turned_towards(direction)
        if number.risk <= thresholds.SAFE_NUMBER:
            return level
        reading = _read(sharp, number, direction)
        return None if _is_word(reading) else replace(level, hesitation=_hesitation(reading, _NO_OPINION))

    return list(filter(None, parallel_map(read, numbers)))


def reading_direction(sharp: Array, numbers: Sequence[Number]) -> float:
    """The angle at which the page's longest numbers read best. Upside down, digits look malformed."""
    longest = sorted(numbers, key=lambda each: each.length)[-3:]

    def total_hesitation(direction: float) -> float:
        readings = (_read(sharp, each, direction) for each in longest)
        return sum(
            np.log(1e-4 + _hesitation(each, _NO_OPINION if _is_word(each) else 1)) for each in readings
        )

    level = (longest[-1].angle + 90) % 180 - 90
    upright, upside_down = parallel_map(total_hesitation, [level, level + 180])
    return level if upright <= upside_down else level + 180


def evidence(numbers: Sequence[Number]) -> Array:
    """N×4: what a logistic regression reads, to give the chance that each of a page's numbers is wrong.

    The page's mean hesitation counts too: where many digits are malformed, others are wrong and look right.
    A few numbers say little about their page, so some usual ones are averaged in.
    """
    pairs = np.reshape([(each.risk, each.hesitation) for each in numbers], (-1, 2))
    risk, own = logit(pairs.clip(1e-4, 1 - 1e-4)).T
    mean = np.mean([*own, *logit(_USUAL_HESITATIONS)])
    return np.stack(np.broadcast_arrays(risk, own, mean, 1), axis=1)


def _read(sharp: Array, number: Number, direction: float) -> list[Character]:
    """Without spaces."""
    if number.length > LONGEST * number.height:
        return []
    # One thread a number gives the same result on any machine.
    characters = pp_ocr.recognise(_strip(sharp, number.turned_towards(direction)), threads=1, padded_width=0)
    return [each for each in characters if each.text != " "]


def _hesitation(reading: list[Character], default: float) -> float:
    """1 less the confidence in the least certain character.

    What is not read as mostly digits may be a script that the recogniser does not know, and gets `default`.
    """
    return 1 - min(each.confidence for each in reading) if _is_mostly_digits(reading) else default


def _is_word(reading: list[Character]) -> bool:
    is_long = sum(each.text.isalpha() for each in reading) >= 3
    return (
        is_long and not _is_mostly_digits(reading) and fmean(each.confidence for each in reading) > _SURE_WORD
    )


def _is_mostly_digits(reading: list[Character]) -> bool:
    return 2 * sum(each.text.isdigit() for each in reading) >= max(len(reading), 1)


def _strip(sharp: Array, number: Number) -> Array:
    """A number's pixels, level and black on white, as the recogniser reads them best."""
    zoom = pp_ocr.STRIP_HEIGHT / ((1 + _MARGINS[1]) * number.height)
    size = round(zoom * (number.length + _MARGINS[0] * number.height)), pp_ocr.STRIP_HEIGHT
    transform: Array = cv2.getRotationMatrix2D(number.middle, number.angle, zoom)
    transform[:, 2] += np.divide(size, 2) - number.middle
    strip = cv2.warpAffine(sharp, transform, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    levels = cv2.normalize(strip, np.empty(0), 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    return cv2.merge([255 - levels if levels.mean() < 128 else levels] * 3)
