"""The network works on brightness. Colour follows it, as it did in the blurred page."""

import cv2
import numpy as np

from legibly.arrays import Array
from legibly.restore import cells

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_FLAT = 1e-4  # a variance of brightness that says nothing about the ink


def brightness(image: Array) -> Array:
    return image if image.ndim == 2 else cv2.transform(image, _LUMA[None])


def slopes(image: Array, shrinkage: float) -> Array:
    """A coarse map of how each channel changes with brightness: the way from paper to the ink nearby.

    Where brightness hardly varies, the channels keep their proportions.
    """
    colour = cells.shrunk_floats(image, 2 * shrinkage)
    grey = brightness(colour)[..., None]

    def nearby(values: Array) -> Array:
        return np.atleast_3d(cv2.GaussianBlur(cells.shrunk(values, 2), (0, 0), 1.2))

    mean_colour, mean_grey = nearby(colour), nearby(grey)
    covariance = nearby(colour * grey) - mean_colour * mean_grey
    variance = nearby(grey * grey) - mean_grey * mean_grey
    return (covariance + _FLAT * (mean_colour + 0.01) / (mean_grey + 0.01)) / (variance + _FLAT)
