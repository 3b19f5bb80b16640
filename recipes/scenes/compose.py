"""The finder's examples: an original at any size and angle, over a background, through a camera."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from legibly.arrays import Array
from legibly.restore.cells import CELL
from legibly.restore.finder import PIXEL_BLUR
from recipes.scenes import camera, paper
from recipes.scenes.backgrounds import background
from recipes.scenes.originals import LABEL_STEP, UNKNOWN, Material, Original, random_original

SIDE = 256
_RIM = 16  # pixels on each side that the blur reads, and that are then trimmed off
_CANVAS = SIDE + 2 * _RIM
_SCENES_OF_AN_ORIGINAL = 14
_NO_TEXT = 0.36


class Scene(NamedTuple):
    """All but `pixels` have one value for each cell. Sizes are in pixels."""

    pixels: Array  # 256×256 uint8
    text: Array  # the share of the cell that text covers
    height: Array  # of that text, or 0
    blur: Array  # the kernel's spread, with that of the pixel itself
    sheet: Array  # the share of the cell that the paper, sign or screen covers
    unknown: Array  # the share that may hold text or not


class _View(NamedTuple):
    """An original on the canvas."""

    image: Array
    back: Array  # the same, mirrored and moved
    sheet: Array
    heights: Array
    softness: float  # the spread that interpolation adds


def scenes(rng: Generator, material: Material) -> Iterator[Scene]:
    """An endless stream of scenes. Successive ones show the same original, so shuffle them."""
    while True:
        original = random_original(rng, material)
        if original.heights.max() <= 0:
            continue
        pyramid = [original.pixels]
        while min(pyramid[-1].shape) > 8:
            pyramid.append(cv2.resize(pyramid[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        for _ in range(_SCENES_OF_AN_ORIGINAL):
            while rng.random() < _NO_TEXT:
                yield _scene_without_text(rng, material)
            yield _scene(rng, material, original, pyramid)


def _scene(rng: Generator, material: Material, original: Original, pyramid: list[Array]) -> Scene:
    ranges = (0.5, 5), (5, 44), (44, 160)
    height = float(np.exp(rng.uniform(*np.log(ranges[rng.choice(3, p=[0.2, 0.73, 0.07])]))))
    view = _view(rng, original, pyramid, height)
    shows_through = rng.random() < 0.3
    if shows_through and rng.random() < 0.6:  # the text ends, and only that of the back goes on
        is_blank = paper.half_plane(rng, _CANVAS, 1) > 0.5
        view = view._replace(image=np.where(is_blank, 1, view.image), heights=view.heights * ~is_blank)
    surface, sheet = paper.printed(rng, view.image, view.back if shows_through else None), view.sheet
    if rng.random() < (0.35 if original.is_sign else 0.08):
        surface = surface.max() - surface + rng.uniform(0, 0.3)
    if rng.random() < 0.03:  # moiré, as in a photo of a screen
        surface *= 1 + rng.uniform(0.02, 0.1) * np.sin(
            rng.uniform(20, 300) * paper.half_plane(rng, _CANVAS, 600)
        )
    behind = background(rng, material.photos, _CANVAS)
    if rng.random() < 0.12:
        behind = cv2.GaussianBlur(behind, (0, 0), rng.uniform(1, 6))
    if original.is_sign and rng.random() < 0.2:  # letters straight on a wall or a photo
        surface, sheet = np.full_like(behind, behind.mean() < 0.5), np.float32(view.heights > 0)
        image = _mixed(0.25 + 0.5 * behind, surface, (1 - view.image) * view.sheet)
    else:
        image = _mixed(behind, surface, sheet)
    pixels, variance = _photographed(rng, image, height)

    is_text = np.float32(view.heights > 0)
    text = _cells(is_text)
    heights = _cells(view.heights * is_text) / np.maximum(text, 1e-6)
    blur = np.sqrt(_cells(variance) + max(view.softness, PIXEL_BLUR) ** 2)
    return Scene(pixels, text, heights, blur, _cells(sheet), _cells(np.float32(view.heights < 0)))


def _scene_without_text(rng: Generator, material: Material) -> Scene:
    image = background(rng, material.photos, _CANVAS)
    if rng.random() < 0.35:  # one thing in front of another
        outline = (8 * paper.noise(rng, _CANVAS, 2.0)).clip(0, 1)
        outline = paper.half_plane(rng, _CANVAS, 1) if rng.random() < 0.5 else outline
        image = _mixed(image, background(rng, material.photos, _CANVAS), outline)
    if rng.random() < 0.04:  # nothing but noise
        image = rng.normal(0.5, rng.uniform(0.05, 0.4), image.shape).clip(0, 1).astype(np.float32)
    if rng.random() < 0.3:  # a desk, which is darker than the paper that sets the exposure
        image = image * rng.uniform(0.3, 0.7)
    pixels, _ = _photographed(rng, image, 2 ** rng.uniform(2.5, 5.3))
    zeros = np.zeros((SIDE // CELL,) * 2, np.float32)
    return Scene(pixels, zeros, zeros, zeros + 1, zeros, zeros)


def _view(rng: Generator, original: Original, pyramid: list[Array], height: float) -> _View:
    """Place the original so that its usual text is `height` pixels tall."""
    rows, columns = np.nonzero(original.heights[::4, ::4] > 0)
    rows, columns = (rows, columns) if rows.size else np.array([[0], [0]])
    chosen = rng.integers(len(rows))
    zoom = height / max(np.median(original.heights[::4, ::4][rows, columns]), 20)
    size = np.array(original.pixels.shape[::-1])
    # Mostly the text is in view. Otherwise any part is, such as a margin, a picture or a corner.
    centre = np.array([columns[chosen], rows[chosen]]) * 4 * LABEL_STEP + rng.normal(0, 30, 2) / zoom
    centre = centre if rng.random() < 0.7 else size * rng.uniform(-0.02, 1.02, 2)

    is_scan = rng.random() < 0.35
    angles = [
        0 if is_scan else rng.normal(0, 6),
        rng.normal(0, 1.5),
        90 * rng.integers(4),
        rng.uniform(0, 360),
    ]
    turn = np.vstack(
        [cv2.getRotationMatrix2D((0, 0), rng.choice(angles, p=[0.5, 0.15, 0.15, 0.2]), 1), [0, 0, 1]]
    )
    tilt = np.eye(3)
    if not is_scan:
        tilt[:2, :2] += rng.normal(0, 0.08, (2, 2))
        tilt[2, :2] = rng.normal(0, 4e-4, 2).clip(-1e-3, 1e-3)
    if original.is_sign and rng.random() < 0.4:  # narrow letters, as on plates
        turn = turn @ np.diag([rng.uniform(0.45, 1), 1, 1])
    transform = _shift(_CANVAS / 2, _CANVAS / 2) @ tilt @ turn @ np.diag([zoom, zoom, 1]) @ _shift(*-centre)

    def placed(image: Array, step: float, border: float, method: int = cv2.INTER_LINEAR) -> Array:
        own = transform @ _shift((step - 1) / 2, (step - 1) / 2) @ np.diag([step, step, 1])
        return cv2.warpPerspective(image, own, (_CANVAS, _CANVAS), flags=method, borderValue=border)

    level = int(np.clip(np.floor(-np.log2(zoom)), 0, len(pyramid) - 1))
    image = placed(pyramid[level], 2**level, 255).astype(np.float32) / 255
    mirrored = np.roll(pyramid[level][:, ::-1], rng.integers(len(pyramid[level])), axis=0)
    back = placed(mirrored, 2**level, 255).astype(np.float32) / 255
    margin = rng.uniform(0, 0.12) * size.min() * (not original.is_sign)
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * (size + 2 * margin) - margin
    to_corners = cv2.getPerspectiveTransform(
        np.float32([[0, 0], [64, 0], [64, 64], [0, 64]]) - 0.5, np.float32(corners)
    )
    outline = cv2.warpPerspective(
        np.ones((64, 64), np.float32), transform @ to_corners, image.shape, flags=cv2.INTER_NEAREST
    )
    sheet = (
        np.ones_like(outline) if is_scan and rng.random() < 0.6 else cv2.GaussianBlur(outline, (3, 3), 0.5)
    )
    heights = placed(original.heights, LABEL_STEP, 0, cv2.INTER_NEAREST)
    return _View(
        image,
        back,
        sheet,
        np.where(heights > 0, heights * zoom, heights.clip(UNKNOWN, 0)),
        0.45 * zoom * 2**level,
    )


def _photographed(rng: Generator, image: Array, height: float) -> tuple[Array, Array]:
    """The stored pixels, and the variance of the blur at each pixel of the canvas."""

    def spread() -> float:
        """Sharp, blurred, or too blurred to read."""
        ranges = (0.004, 0.025), (0.02, 0.2), (0.2, 0.55)
        return min(height * np.exp(rng.uniform(*np.log(ranges[rng.choice(3, p=[0.3, 0.52, 0.18])]))), 16)

    image = paper.lit(rng, image).astype(np.float32)
    result, sigma = camera.blurred(rng, image, spread())
    variance = np.full_like(image, sigma**2)
    if rng.random() < 0.5:
        other, other_sigma = camera.blurred(rng, image, rng.choice([0, 0, spread(), 0.6 * sigma]))
        share = paper.half_plane(rng, _CANVAS, 2 ** rng.uniform(0, 8))
        if rng.random() < 0.75:  # only a line or a word has the larger blur
            share = paper.patch(
                rng, _CANVAS, height * rng.uniform(1.1, 2.5), height * 2 ** rng.uniform(1, 4.5)
            )
            share = 1 - share if other_sigma < sigma else share
        result, variance = _mixed(result, other, share), (sigma + share * (other_sigma - sigma)) ** 2
    pixels, sharpened = camera.recorded(rng, result[_RIM:-_RIM, _RIM:-_RIM])
    return pixels, np.maximum(variance - sharpened, variance / 2)


def _mixed(first: Array, second: Array, share: Array) -> Array:
    return first + share * (second - first)


def _cells(values: Array) -> Array:
    inner = np.float32(values[_RIM:-_RIM, _RIM:-_RIM])
    return cv2.resize(inner, None, fx=1 / CELL, fy=1 / CELL, interpolation=cv2.INTER_AREA)


def _shift(x: float, y: float) -> Array:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]])
