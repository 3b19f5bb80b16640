"""The networks work on brightness. Colour follows it: each pixel moves to or from the colour of the ink."""

import functools

import cv2
import numpy as np

from legibly.arrays import Array
from legibly.restore import cells

LUMA = np.array([0.299, 0.587, 0.114], np.float32)

_FLAT = 1e-4  # a variance of brightness that says nothing about the ink
_MISFITS = 3e-4, 1.5e-3  # variances of colour that brightness leaves unexplained: noise, and a third colour
_DARK = 0.6  # ink is black once this share of its darkening outweighs its brightness
_VIVID = 0.45, 0.65  # ranges of the channels: a highlighter's tint, and the blue of a link
_VISIBLE, _HIDDEN = 0.008, 0.3  # detail in one channel, and the share of it below which a grey image hides it
_LEAST_HIDDEN = 40  # cells: about a word


def grey_weights(image: Array) -> Array:
    """The weights of red, green and blue in the grey image that the networks read.

    They are luma's, unless much ink differs from its paper in colour alone, and one channel shows more.
    """
    small = cells.shrunk_floats(image, max(2, max(image.shape) / 700))
    candidates = np.vstack([LUMA, np.eye(3, dtype=np.float32)])
    fine = abs(cv2.transform(cv2.blur(small, (2, 2)) - cv2.blur(small, (8, 8)), candidates))
    detail = cells.around(cells.shrunk(fine, 4), 2)
    strongest = functools.reduce(np.maximum, cv2.split(detail))[..., None]
    is_hidden = (strongest > _VISIBLE) & (detail < _HIDDEN * strongest)
    counts = cells.lowest(is_hidden.astype(np.uint8), 3).sum(
        axis=(0, 1)
    )  # the edge of a coloured box is thin
    return candidates[counts.argmin()] if counts[0] > 2 * counts.min() + _LEAST_HIDDEN else LUMA


def brightness(image: Array, weights: Array = LUMA) -> Array:
    return image if image.ndim == 2 else cv2.transform(image, weights[None])


class InkColours:
    """How each channel changes with brightness near each pixel: the way from the paper to the ink.

    Where brightness hardly varies, the channels keep their proportions.
    """

    def __init__(self, image: Array, shrinkage: float, weights: Array) -> None:
        self._shape, self._weights = image.shape[:2], weights
        colour = cells.shrunk_floats(image, 2 * shrinkage)
        grey = brightness(colour, weights)[..., None]

        def nearby(values: Array) -> Array:
            return np.atleast_3d(cv2.GaussianBlur(cells.shrunk(values, 2), (0, 0), 1.2))

        mean_colour, mean_grey = nearby(colour), nearby(grey)
        covariance = nearby(colour * grey) - mean_colour * mean_grey
        variance = nearby(grey * grey) - mean_grey * mean_grey
        self._slopes = (covariance + _FLAT * (mean_colour + 0.01) / (mean_grey + 0.01)) / (variance + _FLAT)
        # No one line fits where a highlighter's edge runs through the print.
        unexplained = nearby(colour * colour) - mean_colour**2 - covariance**2 / (variance + _FLAT / 10)
        total = cv2.transform(unexplained, np.ones((1, 3), np.float32))
        self._misfit = cells.highest(np.interp(total, _MISFITS, [0, 1]).astype(np.float32), 3)

    def applied(self, values: Array, change: Array, rows: slice) -> Array:
        """Those `rows` of the image, as floats, after `change` is added to their brightness."""
        result = values + cv2.multiply(
            cv2.merge([change] * 3), cells.enlarged(self._slopes, self._shape, rows)
        )
        if self._misfit.any():  # dark ink, whose colour is unknown there, is taken to be black
            misfit = cells.enlarged(self._misfit, self._shape, rows)
            at = np.nonzero((misfit > 0) & (change < -0.1))
            ink = result[at]
            grey = ink @ self._weights
            is_dark = (_DARK * -change[at] / grey.clip(min=1e-3) - 0.5).clip(0, 1)
            is_dull = np.interp(np.ptp(ink.clip(min=0), axis=1), _VIVID, [1, 0])
            result[at] += (misfit[at] * is_dark * is_dull)[:, None] * (grey[:, None] - ink)
        return result
