"""PP-OCR's detector, which finds the rectangle round each line of text."""

import math
from itertools import pairwise, product

import numpy as np
from rapidocr.ch_ppocr_det.utils import DBPostProcess

from legibly import pp_ocr
from legibly.arrays import Array
from legibly.kernels.pool import thread_count
from legibly.restore import Progress

_DETECTOR = "PP-OCRv6_det_small.onnx"
_TILE, _HALO = 1024, 64  # pixels: a tile's side, and the context that is added round it
_STRIDE = 32  # the sides of the detector's input are multiples of this
_MIN_PEAK = 0.85  # on a blank tile the detector gives noise of up to 0.7, and on text nearly 1
# RapidOCR's settings, with room for the cells of a large table.
_MAP_TO_BOXES = DBPostProcess(box_thresh=0.5, max_candidates=10_000, unclip_ratio=1.6, use_dilation=True)


def detect(image: Array, progress: Progress) -> Array:
    """The rectangles round the lines of text in an H×W×3 uint8 BGR image: N×4×2 corners, clockwise.

    It runs on tiles, since the network's global pooling makes it miss sparse lines on a large sheet.
    """
    height, width = image.shape[:2]
    padded = np.pad(image, ((0, -height % _STRIDE), (0, -width % _STRIDE), (0, 0)), "edge")
    probabilities = np.zeros(padded.shape[:2], np.float32)
    tiles = list(product(*map(_tile_slices, padded.shape[:2])))
    for done, (rows, columns) in enumerate(tiles):
        progress.report(done / len(tiles))
        top, left = max(rows.start - _HALO, 0), max(columns.start - _HALO, 0)
        tile = padded[top : rows.stop + _HALO, left : columns.stop + _HALO]
        found = pp_ocr.run(_DETECTOR, pp_ocr.normalised(tile), thread_count())[0, 0]
        if found.max() > _MIN_PEAK:
            inner = np.s_[rows.start - top : rows.stop - top, columns.start - left : columns.stop - left]
            probabilities[rows, columns] = found[inner]
    boxes, _ = _MAP_TO_BOXES(probabilities[None, None, :height, :width], (height, width))
    return np.reshape(boxes, (-1, 4, 2)).astype(float)


def _tile_slices(side: int) -> list[slice]:
    """A side cut into nearly equal parts of at most a tile."""
    edges = np.linspace(0, side // _STRIDE, math.ceil(side / _TILE) + 1).round().astype(int) * _STRIDE
    return [slice(start, stop) for start, stop in pairwise(edges)]
