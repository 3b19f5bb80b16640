"""How paper is lit, and a block of text as the networks like it: dark print on even paper."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from legibly.arrays import Array
from legibly.restore import cells
from legibly.restore.pixels import as_floats, bands, from_floats, white_level
from legibly.restore.text_blocks import TextBlock

LIT_PAPER = 0.95  # paper is brought to this, which leaves its noise room below white
_LIGHT_CELL = 16  # pixels a side, for each value of the illumination
_FAINTEST_MARK = 3 / 255
_LEAST_PRINT = 0.03
_LIGHT_PRINT = 0.4  # a skewness, from −1 for dark print to 1 for light


@dataclass(frozen=True)
class EvenPage:
    """A block at its working scale. `text`, `marked` and `allowed` are masks of its own cells."""

    pixels: Array
    illumination: Array  # a coarse map, which `pixels` were divided by
    is_negative: bool  # light print on dark, which was inverted before that
    gamma: float  # the power that the image was raised to first
    scale: float  # pixels of the image for each of these
    text: Array
    marked: Array  # more than paper and noise, where pixels may change
    allowed: Array

    def as_brightness(self, pixels: Array) -> Array:
        """Undo the evening, for an image that covers the block at any size."""
        values = cells.enlarged(self.illumination, pixels.shape) * pixels
        return _power(1 - values if self.is_negative else values, 1 / self.gamma)


def even_light(grey: Array, block: TextBlock, scale: float, gamma: float = 1) -> EvenPage:
    """Cut `block` from an image in 0..1, shrink it, raise it to `gamma` and divide by its illumination."""
    pixels = cells.shrunk(grey[cells.in_pixels(block.area)], scale)
    grid = cells.shrunk_shape(pixels)
    text, allowed = (cells.resized_mask(mask, grid) for mask in (block.text, block.allowed))
    is_negative = _is_light_on_dark(pixels, text)
    pixels = 1 - _power(pixels, gamma) if is_negative else _power(pixels, gamma)
    light = illumination(pixels)
    pixels = pixels * cells.enlarged(1 / light, pixels.shape)
    if not block.context.all():
        shown = cells.around(cells.resized(block.context.astype(np.float32), grid), 3)
        pixels -= LIT_PAPER
        pixels *= cells.enlarged(shown, pixels.shape)
        pixels += LIT_PAPER
    return EvenPage(pixels, light, is_negative, gamma, scale, text, _marked(pixels) & allowed, allowed)


def illumination(grey: Array) -> Array:
    """A coarse map of what to divide by to even out the light.

    Dark areas, being no paper, gain little, and nothing where they bear light print. The map changes
    slowly, or the network would sharpen the rim that it leaves inside a grey box.
    """
    paper = _paper_tone(grey)
    light = (paper / LIT_PAPER).clip(max(0.5 * paper.max(), 0.01), 1)
    signed, unsigned = (cells.around(cells.resized(each, light.shape), 5) for each in _third_moments(grey))
    bears_light_print = signed > _LIGHT_PRINT * unsigned + _LEAST_PRINT**3
    light[ndimage.binary_opening(bears_light_print, np.ones((5, 11), bool))] = light.max()  # not for a glint
    reach = max(9, max(light.shape) // 12) | 1

    def envelope(values: Array) -> Array:
        return cv2.GaussianBlur(cells.highest(values, reach), (reach, reach), reach / 4)

    smooth = envelope(light)
    return smooth * envelope(light / smooth)  # dilation overestimates the light on a gradient


def whitened(pixels: Array) -> Array:
    """With white paper. What is far darker than the lightest paper is ink or a photo, and stays dark."""
    white = white_level(pixels)
    paper = _paper_tone(pixels) / white
    paper = LIT_PAPER * np.maximum(paper, np.maximum(0.5 * paper.max(axis=(0, 1)), 0.1))
    result = np.empty_like(pixels)
    for rows in bands(pixels.shape):
        result[rows] = from_floats(
            as_floats(pixels[rows]) / cells.enlarged(paper, pixels.shape, rows), pixels.dtype, white
        )
    return result


def _paper_tone(image: Array) -> Array:
    """A coarse map of the paper's brightness, in a grey or colour image."""
    fine = cells.shrunk_floats(image, 4)
    # Closing fills marks up to a twentieth of the page across, and leaves a shadow's edge in place.
    reach = max(12, max(fine.shape[:2]) // 20) | 1
    closed = cells.resized(
        cells.lowest(cells.highest(fine, reach), reach), cells.shrunk_shape(image, _LIGHT_CELL)
    )
    return cv2.GaussianBlur(cells.highest(closed, 3), (3, 3), 1)


def _is_light_on_dark(grey: Array, text: Array) -> bool:
    if not text.any() or np.median(cells.resized(grey, text.shape)[text]) >= 0.5:
        return False
    signed, unsigned = (cells.resized(each, text.shape)[text].sum() for each in _third_moments(grey))
    return bool(signed > _LIGHT_PRINT * unsigned)


def _third_moments(grey: Array) -> tuple[Array, Array]:
    """The cube of the detail, with and without its sign. Their ratio is positive for light text on dark."""
    small = cells.shrunk(grey, 4)
    cubes = cv2.pow(small - as_floats(cv2.medianBlur(cv2.convertScaleAbs(small, alpha=255), 15)), 3)
    return cubes, abs(cubes)


def _marked(grey: Array) -> Array:
    """Which cells hold more than paper and noise. It errs towards yes."""
    spread = cells.spread(cells.shrunk(grey, 4), 5, cells.shrunk_shape(grey))
    quiet = min(np.percentile(spread[spread > 0], 10) if spread.any() else 0, 4 * _FAINTEST_MARK)
    return spread > max(2 * quiet, _FAINTEST_MARK)


def _power(values: Array, exponent: float) -> Array:
    return values if exponent == 1 else cv2.pow(values.clip(min=1e-6), exponent)
