"""Running the finder and the checker, which read an image and write a few values for each of its cells."""

from collections.abc import Callable

import cv2
import numpy as np

from legibly.arrays import Array
from legibly.network import Model
from legibly.restore.cells import CELL, grid_shape
from legibly.restore.progress import Progress

_STRIDE = 32  # the larger of the two networks'
_BAND, _HALO = 1024, 64  # rows at a time, and those read beyond them


def predict_cells(
    model: Model, input_for: Callable[[slice], Array], height: int, progress: Progress
) -> Array:
    """The H/8×W/8×K output for an image of that `height`, worked out in bands to spare memory.

    `input_for(rows)` gives what the network is to read for those rows of the image.
    """
    bands = []
    for top in range(0, height, _BAND):
        progress.check()
        first = max(top - _HALO, 0)
        x = input_for(slice(first, top + _BAND + _HALO))
        # The model would pad with zeros, and the network has never seen those.
        padded = cv2.copyMakeBorder(x, 0, -x.shape[0] % _STRIDE, 0, -x.shape[1] % _STRIDE, cv2.BORDER_REFLECT)
        rows, columns = grid_shape(x.shape)
        output = model(np.atleast_3d(padded)[None])[0, :rows, :columns]
        bands.append(output[(top - first) // CELL :][: _BAND // CELL])
    return np.vstack(bands)
