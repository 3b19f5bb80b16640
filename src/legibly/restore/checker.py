"""Where a restored letter is likely to be wrong, as a small network judges it.

The restoring networks' own doubt is too low under damage that they have not met. The checker was
trained on their mistakes, and also sees whether the letters look like print and explain the input.
"""

from typing import NamedTuple

import cv2
from scipy.special import expit

from legibly.arrays import Array
from legibly.network import Model
from legibly.restore import cells, thresholds
from legibly.restore.blur_field import Deblurred
from legibly.restore.map_networks import predict_cells
from legibly.restore.progress import Progress

FEATURE_LIMIT = 2  # the network's inputs lie within this of 0

_FAINTEST_PRINT = 0.28  # of the contrast of a page's text


class Risk(NamedTuple):
    """Probabilities, for each cell."""

    mistake: Array  # that a stroke is missing, invented or misplaced
    number: Array  # that the cell lies in a number, which no reader can mend from its spelling


def assess(checker: Model, answer: Deblurred, progress: Progress) -> Risk:
    """The risk in each cell of an answer."""

    def input_for(rows: slice) -> Array:
        return features(answer.sharp[rows], answer.doubt[rows], answer.residual[rows], answer.contrast)

    return Risk(*expit(predict_cells(checker, input_for, len(answer.sharp), progress)).transpose(2, 0, 1))


def features(sharp: Array, doubt: Array, residual: Array, contrast: float) -> Array:
    """The network's H×W×3 input: the three images, each over the local contrast.

    Args:
        sharp: A restoring network's answer.
        doubt: The error that it expects in each pixel.
        residual: The blurred input, less the answer blurred again.
        contrast: That of the page's text.
    """
    gain = cells.enlarged(1 / local_contrast(sharp, contrast), sharp.shape)
    mean = cells.enlarged(cells.around(cells.shrunk(sharp, cells.CELL), 7), sharp.shape)
    # A camera's tone curve leaves a broad residual under all text, while a wrong stroke leaves a narrow one.
    narrow = cv2.GaussianBlur(residual, (0, 0), 1) - cv2.blur(residual, (11, 11))
    channels = [(sharp - mean) * 2, doubt * 5, narrow * 15]
    return cv2.merge([(each * gain).clip(-FEATURE_LIMIT, FEATURE_LIMIT) for each in channels])


def local_contrast(sharp: Array, contrast: float) -> Array:
    """For each cell, the range from ink to paper nearby. Specks on blank paper do not count as print."""
    ranges = cells.spread(cells.shrunk(sharp, 2), 9, cells.shrunk_shape(sharp))
    nearby = cells.around(cells.highest(ranges, 7), 3)
    return nearby.clip(min=max(_FAINTEST_PRINT * contrast, thresholds.LEAST_CONTRAST))
