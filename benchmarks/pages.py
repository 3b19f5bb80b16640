"""Time and peak memory of `legibly deblur` on full pages, with the shipped model.

python -m benchmarks.pages
"""

import functools
import tempfile
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import legibly
from benchmarks.peers import onnx_runtime
from benchmarks.processes import LEGIBLY, measure
from benchmarks.timing import milliseconds
from legibly.data import generate_page
from legibly.data.blurs import disc
from legibly.network import thread_count

A4 = 3508, 2480  # at 300 dpi


def blurred(radius: float, copies: tuple[int, int] = (1, 1)) -> np.ndarray:
    """A4 pages full of ten-point text, out of focus by `radius` pixels, with a sensor's noise."""
    page = cv2.filter2D(
        generate_page(3, shape=A4, text_height=42).pixels * np.float32(0.95), -1, disc(radius)
    )
    return np.tile(np.random.default_rng(0).normal(page, 2).clip(0, 255).astype(np.uint8), copies)


if __name__ == "__main__":
    x = np.ones((1, *A4, 1), np.float32)
    session = onnx_runtime(legibly.load(), x.shape, thread_count())
    session(x)
    print("| Page | Time | Peak memory |\n|---|---|---|")
    seconds = milliseconds(functools.partial(session, x)) / 1000
    print(f"| A4, one blind pass of the network in ONNX Runtime | {seconds:.1f} s | |")
    del session
    for name, pixels in {
        "A4, sharp": blurred(0),
        "A4, defocus of 2.5 pixels": blurred(2.5),
        "A4, defocus of 6.5 pixels": blurred(6.5),
        "104 megapixels, defocus of 2.5 pixels": blurred(2.5, (3, 4)),
    }.items():
        with tempfile.TemporaryDirectory() as folder:
            Image.fromarray(pixels).save(path := Path(folder, "page.png"), compress_level=1)
            cost = measure(*LEGIBLY, "deblur", path)
        print(f"| {name} | {cost['ms'] / 1000:.1f} s | {cost['MB']:.0f} MB |", flush=True)
