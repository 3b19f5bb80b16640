"""Where the text is, how tall it is and how blurred, as a small network sees it in an image pyramid.

The network knows text of a few sizes only. Each level of the pyramid is half the last, so text of any
size is of a known size on two or three levels, and their answers are averaged.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from legibly.arrays import Array
from legibly.network import Model
from legibly.restore import cells, thresholds
from legibly.restore.boxes import Area
from legibly.restore.cells import CELL, grid_shape
from legibly.restore.map_networks import predict_cells
from legibly.restore.progress import Progress

HEIGHTS = 5, 44  # of the text that the network was taught to report, in pixels of its level
TYPICAL_HEIGHT = 16  # its third output is log(height / this)
PIXEL_BLUR = 0.29  # the spread of a square pixel, which its fourth output includes

_NOISE_FLOOR = 0.015  # keeps `normalised` from amplifying blank paper without limit
_BEST_HEIGHT = 20  # at which it is surest
_SMALLEST_LEVEL = 56  # pixels a side


@dataclass(frozen=True)
class TextMap:
    """One value for each cell of 8×8 pixels. `height` and `blur` mean something only where there is text."""

    text: Array  # the probability of text
    sheet: Array  # the probability of paper, a sign or a screen, with any pictures on it
    height: Array  # the font's size, in pixels
    blur: Array  # the kernel's standard deviation, in pixels

    @cached_property
    def letters(self) -> Array:
        """Each cell's area over the square of the text's height, which is roughly a count of letters."""
        return np.square(CELL / self.height)

    @cached_property
    def relative_blur(self) -> Array:
        """The blur over the text's height, which says how hard it is to read."""
        return self.blur / self.height

    def within(self, area: Area) -> "TextMap":
        return TextMap(self.text[area], self.sheet[area], self.height[area], self.blur[area])


def find_text(finder: Model, grey: Array, progress: Progress) -> TextMap:
    """The map of an H×W image in 0..1."""
    shape = grid_shape(grey.shape)
    levels = [_read_level(finder, grey, progress)]
    progress.report(0.7)
    while min(grey.shape) >= 2 * _SMALLEST_LEVEL:
        grey = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        levels.append(_read_level(finder, grey, progress))

    return _combine_levels(levels, shape)


def _combine_levels(levels: list[Array], shape: tuple[int, ...]) -> TextMap:
    # Each of these is levels × rows × columns.
    maps = [_on_first_level(_decode_output(output, 2**n), 2**n, shape) for n, output in enumerate(levels)]
    text, sheet, height, blur = np.stack(maps, axis=1)
    steps = 2 ** np.arange(len(levels), dtype=np.float32)[:, None, None]

    # The surest level leads, and a finer one wins a tie: from afar, a paragraph resembles one blurred line.
    leader = np.take_along_axis(height, (text * steps**-0.3).argmax(axis=0)[None], axis=0)
    weights = (text**2 + 1e-9) * (abs(height - leader) < 0.5) / steps**1.5
    height, blur = (np.exp(np.average(each, axis=0, weights=weights)) for each in (height, blur))

    # Texture seldom fools all the levels that should see text of its height.
    octaves = np.log2(height / steps / _BEST_HEIGHT)
    text = np.average(text, axis=0, weights=np.exp(-(octaves**2)) + 1e-9)
    # Blurred enough, a tablecloth is just like a page, and only the coarse levels can see which it is.
    sheet = _sigmoid(sheet.mean(axis=0))
    ambiguity = np.interp(blur / height, thresholds.AMBIGUOUS_BLURS, [0, 1]).astype(np.float32)
    text *= np.minimum(sheet / thresholds.SURE_SHEET, 1) ** ambiguity
    return TextMap(_without_false_headlines(text, height), sheet, height, blur)


def _without_false_headlines(text: Array, height: Array) -> Array:
    """Suppression across scales: a coarse level sees large text round a block of much smaller lines."""
    is_sure, octaves = text > thresholds.SURE_TEXT, np.floor(np.log2(height / _BEST_HEIGHT) + 0.5)
    for octave in np.unique(octaves[(octaves > 0) & (text > thresholds.TEXT)]):
        usual = _BEST_HEIGHT * 2**octave
        smaller = cells.around((is_sure & (height < usual / 2.5)).astype(np.float32), int(2 * usual / CELL))
        text = np.where((octaves == octave) & (smaller > 0.1), 0, text)
    return text


def normalised(grey: Array) -> Array:
    """The network's input: detail over its local contrast, plus a little of the local brightness."""
    size = grey.shape[::-1]

    def local_mean(values: Array) -> Array:
        coarse = cv2.resize(values, grid_shape(size), interpolation=cv2.INTER_AREA)
        return cv2.GaussianBlur(coarse, (0, 0), 3.5)

    mean = local_mean(grey)
    variance = (local_mean(cv2.multiply(grey, grey)) - mean**2).clip(min=0)
    gain = 0.5 / (np.sqrt(variance) + _NOISE_FLOOR)
    result = cv2.multiply(grey, cv2.resize(gain, size))
    return cv2.add(result, cv2.resize(1.5 * (mean - 0.6) - mean * gain, size), result)


def _read_level(finder: Model, grey: Array, progress: Progress) -> Array:
    """H/8×W/8×4: the logits of text and sheet, and the logarithms of height and blur."""
    return predict_cells(finder, lambda rows: normalised(grey[rows]), len(grey), progress)


def _decode_output(output: Array, step: int) -> list[Array]:
    """The probability of text, the logit of sheet, and the logarithms of height and blur at full size."""
    text, sheet, log_height, log_blur = np.moveaxis(output.clip(-12, 12), 2, 0)
    variance = (np.exp(2 * log_blur) - PIXEL_BLUR**2).clip(min=0.01)
    return [
        _sigmoid(text),
        sheet,
        log_height + math.log(TYPICAL_HEIGHT * step),
        np.log(step**2 * variance) / 2,
    ]


def _on_first_level(maps: list[Array], step: int, shape: tuple[int, ...]) -> Array:
    transform = np.array([[step, 0, (step - 1) / 2], [0, step, (step - 1) / 2]])
    return np.stack(
        [cv2.warpAffine(each, transform, shape[::-1], borderMode=cv2.BORDER_REPLICATE) for each in maps]
    )


def _sigmoid(logits: Array) -> Array:
    return 1 / (1 + np.exp(-logits))
