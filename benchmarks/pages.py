"""Time and peak memory of `legibly deblur` on full pages, with the shipped model.

python -m benchmarks.pages
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from benchmarks.commands import LEGIBLY, measure
from legibly.data import generate_page
from legibly.data.blurs import disc
from legibly.network.formats.loading import SHIPPED

A4 = 3508, 2480  # at 300 dpi


def blurred(radius: float, copies: tuple[int, int] = (1, 1)) -> np.ndarray:
    """A4 pages full of ten-point text, out of focus by `radius` pixels, with a sensor's noise."""
    page = cv2.filter2D(
        generate_page(3, shape=A4, text_height=42).pixels * np.float32(0.95), -1, disc(radius)
    )
    return np.tile(np.random.default_rng(0).normal(page, 2).clip(0, 255).astype(np.uint8), copies)


def whole_process(pixels: np.ndarray, *options: str | Path) -> str:
    with tempfile.TemporaryDirectory() as folder:
        Image.fromarray(pixels).save(path := Path(folder, "page.png"), compress_level=1)
        cost = measure(*LEGIBLY, "deblur", path, *options)
    return f"{cost['ms'] / 1000:.1f} s | {cost['MB']:.0f} MB"


def rows() -> Iterator[tuple[str, str]]:
    mild = blurred(2.5)
    yield "A4, sharp", whole_process(blurred(0))
    yield "A4, defocus of 2.5 pixels", whole_process(mild)
    yield "The same, with the deep network alone", whole_process(mild, "--model", SHIPPED)
    yield "A4, defocus of 6.5 pixels", whole_process(blurred(6.5))
    yield "104 megapixels, defocus of 2.5 pixels", whole_process(blurred(2.5, (3, 4)))
    yield "104 megapixels, defocus of 6.5 pixels", whole_process(blurred(6.5, (3, 4)))


if __name__ == "__main__":
    print("| Page | Time | Peak memory |\n|---|---|---|")
    for name, figures in rows():
        print(f"| {name} | {figures} |", flush=True)
