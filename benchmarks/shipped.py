"""The shipped networks at `precision="fast"`, on tiles of the sizes that `deblur` gives them."""

import functools
from collections.abc import Iterator

import cv2
import numpy as np

import legibly
from benchmarks.networks import AS_IS, work
from benchmarks.peers import Source, checked_peers
from benchmarks.timing import OURS, Row, race
from legibly.data import generate_page
from legibly.data.blurs import disc
from legibly.network import Model

SIDES = 224, 480
MOST_ERROR = 0.5  # grey levels, where no peer computes in bfloat16 to compare with


def blurred_text(side: int) -> np.ndarray:
    """The networks' input for a blind pass over defocused text: the image in −1..0, and guides of zero."""
    page = generate_page(3, shape=(side, side), text_height=20).pixels / np.float32(255)
    x = np.zeros((1, side, side, 3), np.float32)
    x[0, :, :, 0] = cv2.filter2D(page, -1, disc(3)) - 1
    return x


def grey_levels(found: np.ndarray, expected: np.ndarray) -> float:
    """The root mean square error of the image, which is the first channel."""
    return 255 * float(np.sqrt(np.mean((found - expected)[..., 0] ** 2)))


def inference(floor: float) -> Iterator[Row]:
    for name in "shipped", "quick":
        model = Model(legibly.load(name).network, AS_IS)
        source = Source.of(model)
        for side in SIDES:
            x = blurred_text(side)
            y = model(x)
            contestants = {OURS: functools.partial(model.fast, x), **checked_peers(source, x, y)}
            error, rival = grey_levels(model.fast(x), y), contestants.get("OpenVINO bf16")
            if not error <= (allowed := grey_levels(rival(), y) if rival else MOST_ERROR):
                raise SystemExit(f"`{name}` is off by {error:.2f} grey levels, more than {allowed:.2f}.")
            title = f"`{name}`, fast, {side}×{side} (error {error:.2f})"
            row = Row(title, floor, multiply_adds=work(model.network, x.shape), any_precision=True)
            yield race(row, contestants)
