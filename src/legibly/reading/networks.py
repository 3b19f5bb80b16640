"""PP-OCR's two networks, from the files in RapidOCR's wheel.

They are opened here, and not by `RapidOCR`, which can download models and gives a confidence only for
the first frame of each character.
"""

import math
import os
from functools import cache
from importlib.resources import files
from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np
from rapidocr.ch_ppocr_det.utils import DBPostProcess

from legibly.arrays import Array
from legibly.kernels.pool import thread_count
from legibly.restore import Progress

STRIP_HEIGHT = 48  # pixels, as the recogniser takes a line
_DETECTOR, _RECOGNISER = "PP-OCRv6_det_small.onnx", "PP-OCRv6_rec_small.onnx"
_TILE, _HALO = 1024, 64  # pixels: a tile's side, and the context that is added round it
_STRIDE = 32  # the sides of the detector's input are multiples of this
_MIN_PEAK = 0.85  # on a blank tile the detector gives noise of up to 0.7, and on text nearly 1
_MIN_STRIP_WIDTH = 320  # pixels: the recogniser learnt from lines padded to this
# RapidOCR's settings, with room for the cells of a large table.
_MAP_TO_BOXES = DBPostProcess(box_thresh=0.5, max_candidates=10_000, unclip_ratio=1.6, use_dilation=True)


class Character(NamedTuple):
    """A recognised character in a strip, which is the straightened image of one line."""

    text: str
    position: float  # of its middle, as a share of the strip's width
    confidence: float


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
        found = _run(_DETECTOR, _normalised(tile))[0, 0]
        if found.max() > _MIN_PEAK:
            inner = np.s_[rows.start - top : rows.stop - top, columns.start - left : columns.stop - left]
            probabilities[rows, columns] = found[inner]
    boxes, _ = _MAP_TO_BOXES(probabilities[None, None, :height, :width], (height, width))
    return np.reshape(boxes, (-1, 4, 2)).astype(float)


def recognise(strip: Array) -> list[Character]:
    """The characters, spaces included, in a `STRIP_HEIGHT`×W×3 uint8 BGR image of one line."""
    width = strip.shape[1]
    padding = max(-width % 8, _MIN_STRIP_WIDTH - width)
    batch = np.pad(_normalised(strip), ((0, 0), (0, 0), (0, 0), (0, padding)))
    (frames,) = _run(_RECOGNISER, batch)
    # The network gives label probabilities for each frame, a narrow slice of the strip. Greedy CTC decoding:
    # each run of frames with one best label is a character, unless that label is 0, the blank.
    labels, probabilities = frames.argmax(axis=1), frames.max(axis=1)
    runs = np.split(np.arange(len(labels)), np.flatnonzero(np.diff(labels)) + 1)
    step = batch.shape[3] / len(labels) / width
    return [
        Character(_alphabet()[label], min((run.mean() + 0.5) * step, 1), float(probabilities[run].max()))
        for run in runs
        if (label := labels[run[0]])
    ]


def _tile_slices(side: int) -> list[slice]:
    """A side cut into nearly equal parts of at most a tile."""
    edges = np.linspace(0, side // _STRIDE, math.ceil(side / _TILE) + 1).round().astype(int) * _STRIDE
    return [slice(start, stop) for start, stop in pairwise(edges)]


def _normalised(image: Array) -> Array:
    """1×3×H×W, from −1 to 1."""
    return image.transpose(2, 0, 1)[None] / np.float32(127.5) - 1


def _run(name: str, batch: Array) -> Array:
    return _session(name, thread_count()).run(None, {"x": batch})[0]


@cache
def _alphabet() -> list[str]:
    """The character of each label."""
    listed = _session(_RECOGNISER, thread_count()).get_modelmeta().custom_metadata_map["character"]
    return ["", *listed.splitlines(), " "]


@cache
def _session(name: str, threads: int) -> Any:
    # ONNX Runtime reports to Microsoft unless this is set before it loads.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # for a caller who had loaded it already
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 4
    options.enable_cpu_mem_arena = False  # it would keep the largest page's memory for good
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # the next page needs the cores
    model = files("rapidocr") / "models" / name
    return onnxruntime.InferenceSession(model.read_bytes(), options, providers=["CPUExecutionProvider"])
