"""PP-OCR's two networks, from the files in RapidOCR's wheel.

They are opened here, and not by `RapidOCR`, which can download models and gives a confidence only for
the first frame of each character.
"""

import os
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
from rapidocr.ch_ppocr_det.utils import DBPostProcess, DetPreProcess

from legibly.blocks.checks import Array
from legibly.kernels.pool import thread_count

STRIP_HEIGHT = 48  # pixels, as the recogniser takes a line
_DETECTOR, _RECOGNISER = "PP-OCRv6_det_small.onnx", "PP-OCRv6_rec_small.onnx"
_NARROWEST = 320  # pixels: the recogniser learnt from lines padded to this
# RapidOCR's settings, with room for the cells of a large table.
_BOXES = DBPostProcess(box_thresh=0.5, max_candidates=10_000, unclip_ratio=1.6, use_dilation=True)


class Character(NamedTuple):
    text: str
    position: float  # of its middle, as a share of the strip's width
    confidence: float


def detect(image: Array) -> Array:
    """The rectangles round the lines of text in an H×W×3 uint8 BGR image: N×4×2 corners, clockwise."""
    batch = DetPreProcess(max(image.shape), "max")(image)
    boxes, _ = _BOXES(_run(_DETECTOR, batch), image.shape[:2])
    return np.reshape(boxes, (-1, 4, 2)).astype(float)


def recognise(strip: Array) -> list[Character]:
    """The characters, spaces included, in a `STRIP_HEIGHT`×W×3 uint8 BGR image of one line."""
    width = strip.shape[1]
    batch = np.zeros((1, 3, STRIP_HEIGHT, max(width + -width % 8, _NARROWEST)), np.float32)
    batch[0, ..., :width] = strip.transpose(2, 0, 1) / 127.5 - 1
    (frames,) = _run(_RECOGNISER, batch)
    # Greedy CTC decoding: each run of frames with one label is a character, unless the label is the blank.
    labels, probabilities = frames.argmax(axis=1), frames.max(axis=1)
    runs = np.split(np.arange(len(labels)), np.flatnonzero(np.diff(labels)) + 1)
    step = batch.shape[3] / len(labels) / width
    return [
        Character(_alphabet()[label], min((run.mean() + 0.5) * step, 1), float(probabilities[run].max()))
        for run in runs
        if (label := labels[run[0]])
    ]


def _run(name: str, batch: Array) -> Array:
    return _session(name, thread_count()).run(None, {"x": batch})[0]


@cache
def _alphabet() -> list[str]:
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
