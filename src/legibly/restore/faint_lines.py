"""Putting back faint lines, such as a pencil's, that the network took for noise between the letters."""

import functools

import cv2
import numpy as np

from legibly.arrays import Array
from legibly.restore import cells
from legibly.restore.deconvolution import RADIUS

_OUTLIER = 2.2  # standard deviations of the residual in the page's text
_LEAST_DEPTH = 0.003  # of white: nearly a grey level
_LENGTH = 2.5  # times the text's height. A misdrawn letter leaves a shorter trace
_RIM = RADIUS // 2 + 3  # at half the size
_GAIN = 5  # the blur spread the line, so it was this much darker than its trace


def restore_faint_lines(sharp: Array, residual: Array, text: Array, height: float) -> None:
    """Darken `sharp` along the long, thin traces of ink that it leaves unexplained.

    Args:
        sharp: The H×W answer, which is changed.
        residual: The blurred input, less the answer blurred again.
        text: A mask of the cells with text.
        height: That of the text, in pixels.
    """
    small = cells.shrunk(residual, 2)
    missing: Array = cv2.blur(small, (7, 7)) - cv2.GaussianBlur(small, (0, 0), 0.7)
    # Near the edge, the residual holds the blur of ink that lies beyond the image.
    missing[:_RIM] = missing[-_RIM:] = missing[:, :_RIM] = missing[:, -_RIM:] = 0
    in_text = cells.enlarged(text.astype(np.uint8), small.shape) > 0
    if not in_text.any():
        return
    deviation = 1.48 * np.median(abs(missing[in_text][::5]))
    missing = functools.reduce(np.maximum, (cv2.filter2D(missing, -1, each) for each in _line_filters()))
    is_trace = (missing > max(_OUTLIER * deviation, _LEAST_DEPTH)).astype(np.uint8)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(cells.highest(is_trace, 3))
    is_long = 2 * np.hypot(stats[:, cv2.CC_STAT_WIDTH], stats[:, cv2.CC_STAT_HEIGHT]) > _LENGTH * height
    is_long[0] = False
    if is_long.any():
        lines = _GAIN * missing * is_trace * np.take(is_long, labels.astype(int))
        np.clip(sharp - cells.enlarged(lines, sharp.shape), 0, 1, out=sharp)


@functools.cache
def _line_filters() -> list[Array]:
    """Each averages along one of eight directions, which keeps a line and weakens all else."""
    y, x = np.mgrid[-5:6, -5:6]
    angles = np.linspace(0, np.pi, 8, endpoint=False)
    lines = [(1 - abs(x * np.sin(a) - y * np.cos(a))).clip(min=0) * (np.hypot(x, y) <= 5) for a in angles]
    return [(line / line.sum()).astype(np.float32) for line in lines]
