"""Telling paper from ink: how it is lit, where it is blank, and how far apart its lines are."""

import cv2
import numpy as np
from scipy import fft, ndimage

from legibly.blocks.checks import Array
from legibly.restore import cells
from legibly.restore.pixels import as_floats, bands, from_floats

_LIT_PAPER = 0.95  # paper is brought to this, which leaves its noise room below white
_FAINTEST_MARK = 3 / 255
_LEAST_PRINT = 0.03
_LIGHT_PRINT = 0.4  # a skew, from −1 for dark print to 1 for light


def paper_tone(image: Array) -> Array:
    """For each cell of a grey or colour image, the paper's brightness: a smooth lid over the ink."""
    fine = cells.shrunk_floats(image, 4)
    # Closing fills marks up to a twentieth of the page across, and leaves a shadow's edge in place.
    reach = max(12, max(fine.shape[:2]) // 20) | 1
    closed = cells.lowest(cells.highest(fine, reach), reach)
    return cv2.GaussianBlur(cells.highest(cells.resized(closed, cells.shrunk_shape(image)), 3), (3, 3), 1)


def lighting(grey: Array) -> Array:
    """For each cell, what to divide by to even out the light.

    Dark areas, being no paper, gain little, and nothing where they bear light print. The light changes
    slowly, or the network would sharpen the rim that it leaves inside a grey box.
    """
    paper = paper_tone(grey)
    light = (paper / _LIT_PAPER).clip(max(0.5 * paper.max(), 0.1), 1)
    signed, unsigned = (cells.around(each, 5) for each in _skews(grey))
    bears_light_print = signed > _LIGHT_PRINT * unsigned + _LEAST_PRINT**3
    light[ndimage.binary_opening(bears_light_print, np.ones((5, 11), bool))] = light.max()  # a glint is none
    reach = max(9, max(light.shape) // 12) | 1

    def lid(values: Array) -> Array:
        return cv2.GaussianBlur(cells.highest(values, reach), (reach, reach), reach / 4)

    smooth = lid(light)
    return smooth * lid(light / smooth)  # on a slope, the first lid lies too high


def is_light_on_dark(grey: Array) -> bool:
    if np.median(cells.shrunk(grey, 8)) >= 0.5:
        return False
    signed, unsigned = _skews(grey)
    return bool(signed.sum() > _LIGHT_PRINT * unsigned.sum())


def _skews(grey: Array) -> tuple[Array, Array]:
    """Each cell's mean cube of detail, with and without its sign. Print is rarer than paper, so it wins."""
    small = cells.shrunk(grey, 4)
    cubes = cv2.pow(small - as_floats(cv2.medianBlur(cv2.convertScaleAbs(small, alpha=255), 15)), 3)
    return cells.resized(cubes, cells.shrunk_shape(grey)), cells.resized(abs(cubes), cells.shrunk_shape(grey))


def whitened(pixels: Array) -> Array:
    """With white paper. What is far darker than the lightest paper is ink or a photo, and stays dark."""
    paper = paper_tone(pixels)
    paper = _LIT_PAPER * np.maximum(paper, np.maximum(0.5 * paper.max(axis=(0, 1)), 0.1))
    result = np.empty_like(pixels)
    for rows in bands(pixels.shape):
        result[rows] = from_floats(
            as_floats(pixels[rows]) / cells.enlarged(paper, pixels.shape, rows), pixels.dtype
        )
    return result


def marked_cells(grey: Array) -> Array:
    """Which cells hold more than paper and noise. It errs towards yes."""
    spread = cells.spread(cells.shrunk(grey, 4), 5, cells.shrunk_shape(grey))
    quiet = min(np.percentile(spread, 5), 4 * _FAINTEST_MARK)
    return spread > max(2 * quiet, _FAINTEST_MARK)


def busiest(grey: Array, size: int) -> tuple[slice, slice]:
    """The square that has most of what text has: strong detail a few pixels across."""
    half = cells.shrunk(grey, 2)
    detail = cells.shrunk(np.abs(half - cv2.blur(half, (7, 7))), cells.CELL / 2)
    totals = cv2.blur(detail, (size // cells.CELL,) * 2, borderType=cv2.BORDER_CONSTANT)
    centre = np.unravel_index(totals.argmax(), totals.shape)
    top, left = (
        max(min(int(cell) * cells.CELL - size // 2, side - size), 0)
        for cell, side in zip(centre, grey.shape, strict=True)
    )
    return slice(top, top + size), slice(left, left + size)


def line_pitch(grey: Array) -> float:
    """Pixels from one line of text to the next, at any angle: the strongest period. Blur spares it."""
    factor = max(max(grey.shape) / 768, 1)
    small = cells.shrunk(grey, factor)
    shape = [fft.next_fast_len(side, real=True) for side in small.shape]
    tapered = (small - small.mean()) * np.outer(*(np.hanning(side) ** 0.5 for side in small.shape)).astype(
        np.float32
    )
    frequency = np.hypot(fft.fftfreq(shape[0])[:, None], fft.rfftfreq(shape[1]))
    strength = np.abs(fft.rfft2(tapered, shape)) * frequency**0.75 * (frequency > 2 / max(shape))
    return factor / max(frequency.flat[strength.argmax()], 2 / max(shape))
