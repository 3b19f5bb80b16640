"""What the checker learns from: a restoring network's answers, and where they differ from the truth."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator
from PIL import Image, ImageDraw

from legibly.arrays import Array
from legibly.data.blurs import scaled
from legibly.data.damage import MARGIN, damage
from legibly.data.pages import Font, layouts, random_angle, turned
from legibly.data.pages.page import random_style
from legibly.data.pages.sheet import SUPERSAMPLING, Pen, Sheet
from legibly.data.shipped_damage import KINDS
from legibly.data.store import Store
from legibly.network import GuidedModel, Model
from legibly.restore import cells, checker
from legibly.restore.estimates import Estimate, Patch, Solver
from legibly.restore.finder import find_text
from legibly.restore.progress import Progress

SIDE = 224  # pixels
LEVELS = 127 / checker.FEATURE_LIMIT  # of a stored feature, for each unit

_GENERATED = 0.6  # the other crops are from stored pages, whose numbers are not marked
_LAYOUTS = layouts.prose, layouts.digits, layouts.digits, layouts.table, layouts.receipt, layouts.form
_MONOSPACED = 0.2  # of the generated pages
_STROKE = 0.055  # of the text's height: the scale at which an error changes a letter


class Example(NamedTuple):
    """Or many, along a first axis. All but `features` have a value for each cell."""

    features: Array  # H×W×3, int8
    error: Array  # see `stroke_error`
    number: Array  # the share that lies in a number; NaN if that is not known


class Number(NamedTuple):
    text: str
    box: tuple[float, float, float, float]  # left, top, right, bottom


class NumberedSheet(Sheet):
    """A sheet that also lists each number written on it, with its box."""

    def __init__(self, height: int, width: int, rng: Random) -> None:
        super().__init__(height, width, rng)
        self.numbers: list[Number] = []

    def write(self, x: float, baseline: float, text: str, pen: Pen, wobble: float = 0) -> None:
        count = len(self.written)
        super().write(x, baseline, text, pen, wobble)
        for word in pen.writable(text).split(" ") if len(self.written) > count else ():
            if any(map(str.isdigit, word)):
                box = x, baseline - 0.8 * pen.size, x + pen.width(word), baseline + 0.1 * pen.size
                self.numbers.append(Number(word, box))
            x += pen.width(word + " ")


def examples(
    rng: Generator, model: GuidedModel, finder: Model, stores: Sequence[Store], fonts: Sequence[Font]
) -> Iterator[Example]:
    """Without end."""
    kinds, shares = zip(*KINDS, strict=True)
    inner = np.s_[MARGIN:-MARGIN, MARGIN:-MARGIN]
    while True:
        page, numbers = _generated(rng, fonts) if rng.random() < _GENERATED else _stored(rng, stores)
        found = find_text(finder, page[inner], Progress())
        if (text := found.text > 0.5).mean() < 0.1:
            continue
        settings = replace(kinds[rng.choice(len(kinds), p=shares)], undamaged=0)
        pair = damage(torch.from_numpy(page)[None, ..., None], rng, settings)
        blurred, truth = pair.damaged.numpy()[..., 0], pair.sharp.numpy()[..., 0]
        answer = _answer(rng, Solver(model), Patch(blurred), truth)
        features = checker.features(answer.sharp[0], answer.doubt[0], answer.residual()[0], answer.contrast)
        error = stroke_error(answer.sharp[0], truth[0], float(np.median(found.height[text])))
        yield Example(
            (LEVELS * features).round().astype(np.int8),
            (error * cells.grown(text, 1)).astype(np.float16),
            cells.shrunk(numbers[inner], cells.CELL).astype(np.float16),
        )


def stroke_error(answer: Array, truth: Array, height: float) -> Array:
    """Each cell's largest error at the scale of a stroke, over the contrast.

    A shift of the whole, or a change of tone or of the strokes' weight, misleads nobody and is fitted away.
    """
    sigma = float(np.clip(_STROKE * height, 0.8, 2.5))
    given, wanted = (cv2.GaussianBlur(each, (0, 0), sigma) for each in (answer, truth))
    wanted = _aligned(wanted, given)
    down, across = np.gradient(wanted)
    causes = np.stack([wanted, down, across, cv2.Laplacian(wanted, -1), np.ones_like(wanted)], axis=2)
    fit = np.linalg.lstsq(causes[::2, ::2].reshape(-1, 5), (given - wanted)[::2, ::2].ravel(), 1e-4)[0]
    limits = np.array([0.25, 0.7, 0.7, 0.4, 1], np.float32)  # or a smear would fit as faint print
    error = given - wanted - causes @ fit.clip(-limits, limits)
    error -= cv2.GaussianBlur(error, (0, 0), 8 * sigma)
    peaks = cells.highest(abs(error), cells.CELL + 3)[
        cells.CELL // 2 :: cells.CELL, cells.CELL // 2 :: cells.CELL
    ]
    # Smoothing fades thin strokes, and their errors with them.
    ranges = cells.spread(wanted, 17, peaks.shape)
    return peaks / cells.highest(ranges, 5).clip(min=max(0.3 * ranges.max(), 0.08))


def _aligned(image: Array, onto: Array, reach: int = 10) -> Array:
    scores = cv2.matchTemplate(image, onto[reach:-reach, reach:-reach], cv2.TM_CCOEFF_NORMED)
    down, across = np.unravel_index(scores.argmax(), scores.shape)
    padded = cv2.copyMakeBorder(image, *[reach] * 4, cv2.BORDER_REPLICATE)
    return padded[down : down + image.shape[0], across : across + image.shape[1]]


def _answer(rng: Generator, solver: Solver, patch: Patch, truth: Array) -> Estimate:
    """As in use: from a kernel that the network found itself, or from a neighbouring tile's."""
    if rng.random() < 0.4:
        return solver.refine(solver.estimate(patch, None), rounds=2)
    blur = Estimate(patch, truth, np.zeros_like(truth), None).fitted_blur()
    if rng.random() < 0.4:
        stretch = 2 ** (rng.normal(0, 0.12) + rng.normal(0, 0.06, 2))
        blur = blur._replace(kernels=scaled(blur.kernels[0], *stretch)[None])
    return solver.estimate(patch, blur)


def _generated(rng: Generator, fonts: Sequence[Font]) -> tuple[Array, Array]:
    """A page in 0..1, and the mask of its numbers."""
    side = SIDE + 2 * MARGIN
    sheet = NumberedSheet(side + 40, side + 100, Random(int(rng.integers(1 << 62))))
    if rng.random() < _MONOSPACED:
        fonts = [font for font in fonts if font.monospaced]
    _LAYOUTS[rng.integers(len(_LAYOUTS))](sheet, random_style(rng, fonts))
    mask = Image.new("L", sheet.image.size)
    for _, box in sheet.numbers:
        ImageDraw.Draw(mask).rectangle([SUPERSAMPLING * edge for edge in box], 255)
    angle = random_angle(rng)
    page, numbers = (
        turned(image, angle, SUPERSAMPLING, paper)[20 : 20 + side, 20 : 20 + side] / np.float32(255)
        for image, paper in ((sheet.image, 255), (mask, 0))
    )
    return page, numbers


def _stored(rng: Generator, stores: Sequence[Store]) -> tuple[Array, Array]:
    store, side = stores[rng.integers(len(stores))], SIDE + 2 * MARGIN
    image, *corner = store.train[rng.integers(len(store.train))]
    page = store.sharp.cut(image, *corner + rng.integers(store.crop, size=2) - side // 2, side, side)[..., 0]
    return page, np.full_like(page, np.nan)
