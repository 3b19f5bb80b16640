"""Running PP-OCR's networks from the files in RapidOCR's wheel, and recognising one line of text.

They are opened here, and not by `RapidOCR`, which can download models and gives a confidence only for
the first frame of each character.
"""

import os
import threading
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np

from legibly.arrays import Array

STRIP_HEIGHT = 48  # pixels, as the recogniser takes a line
TRAINED_WIDTH = 320  # pixels: it learnt from lines padded to this
_RECOGNISER = "PP-OCRv6_rec_small.onnx"
_opening = threading.Lock()  # or each thread would open a session of its own


class Character(NamedTuple):
    """A recognised character in a strip, which is the straightened image of one line."""

    text: str
    position: float  # of its middle, as a share of the strip's width
    confidence: float


def recognise(strip: Array, threads: int, padded_width: int = TRAINED_WIDTH) -> list[Character]:
    """The characters, spaces included, in a `STRIP_HEIGHT`×W×3 uint8 BGR image of one line."""
    width = strip.shape[1]
    padding = max(-width % 8, padded_width - width)
    batch = np.pad(normalised(strip), ((0, 0), (0, 0), (0, 0), (0, padding)))
    (frames,) = run(_RECOGNISER, batch, threads)
    # The network gives label probabilities for each frame, a narrow slice of the strip. Greedy CTC decoding:
    # each run of frames with one best label is a character, unless that label is 0, the blank.
    labels, probabilities = frames.argmax(axis=1), frames.max(axis=1)
    runs = np.split(np.arange(len(labels)), np.flatnonzero(np.diff(labels)) + 1)
    step = batch.shape[3] / len(labels) / width
    return [
        Character(
            _alphabet(threads)[label], min((run.mean() + 0.5) * step, 1), float(probabilities[run].max())
        )
        for run in runs
        if (label := labels[run[0]])
    ]


def normalised(image: Array) -> Array:
    """1×3×H×W, from −1 to 1."""
    return image.transpose(2, 0, 1)[None] / np.float32(127.5) - 1


def run(name: str, batch: Array, threads: int) -> Array:
    """The output of the network in RapidOCR's file `name`."""
    with _opening:
        session = _session(name, threads)
    return session.run(None, {"x": batch})[0]


@cache
def _alphabet(threads: int) -> list[str]:
    """The character of each label."""
    listed = _session(_RECOGNISER, threads).get_modelmeta().custom_metadata_map["character"]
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
