"""What printing, age and light do to an original before a camera sees it."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from legibly.arrays import Array
from legibly.data.pages.photos import clouds


def noise(rng: Generator, side: int, slope: float) -> Array:
    """A side×side piece of `clouds`, cut from a stored sheet of them, which is quicker than making it."""
    top, left = rng.integers(1024 - side, size=2)
    piece = _stored_clouds(slope)[top : top + side, left : left + side]
    return (piece - piece.mean()) / piece.std()


@cache
def _stored_clouds(slope: float) -> Array:
    return clouds(np.random.default_rng(0), 1024, 1024, slope).astype(np.float32)


def printed(rng: Generator, front: Array, back: Array | None) -> Array:
    """Square images in 0..1, as one side of a sheet through which the other may show."""
    side, ink = len(front), 1 - front
    if rng.random() < 0.15:  # worn type, or faint thermal print
        ink = ink * (1 - rng.uniform(0.1, 0.5) * (noise(rng, side, rng.choice([0.5, 1.0])) + 0.5)).clip(
            0.1, 1
        )
    if rng.random() < 0.15:  # heavy or light printing
        ink = ink ** float(2 ** rng.uniform(-1, 0.7))
    paper = rng.choice([1, rng.uniform(0.55, 1)], p=[0.3, 0.7])
    strength = rng.choice([1, rng.uniform(0.6, 1), rng.uniform(0.15, 0.6)], p=[0.35, 0.45, 0.2])
    if rng.random() < 0.06:  # a second, fainter ink
        ink = ink * (1 - rng.uniform(0.3, 0.7) * half_plane(rng, side, 2))
    image = 1 - strength * ink
    if back is not None:
        behind = cv2.GaussianBlur(1 - back, (0, 0), rng.uniform(0.4, 1.6))
        image *= 1 - strength * rng.uniform(0.03, 0.3) * behind
    if rng.random() < 0.25:  # fibres, stains and specks
        image *= 1 + rng.uniform(0, 0.03) * noise(rng, side, rng.choice([0.5, 1.0]))
        image *= 1 - rng.uniform(0, 0.3) * (noise(rng, side, 1.6) - rng.uniform(0, 1.5)).clip(0, 1)
        image *= 1 - rng.uniform(0, 0.8) * (noise(rng, side, 1.0) - 2.8).clip(0, 1)
    return (paper * image).clip(0, 1).astype(np.float32)


def lit(rng: Generator, image: Array) -> Array:
    """Under uneven light, perhaps with a shadow or a glare."""
    side = len(image)
    if rng.random() < 0.5:
        image = image * (1 - rng.uniform(0, 0.35) * half_plane(rng, side, side))
    if rng.random() < 0.15:
        image = image * (1 - rng.uniform(0.1, 0.7) * half_plane(rng, side, 2 ** rng.uniform(1, 7)))
    if rng.random() < 0.05:
        image = image + rng.uniform(0, 0.4) * (noise(rng, side, 2.0) - 0.5).clip(0, 1)
    return image * float(rng.choice([1, rng.uniform(0.2, 1), rng.uniform(1, 1.3)], p=[0.65, 0.27, 0.08]))


def half_plane(rng: Generator, side: int, width: float) -> Array:
    """A rise from 0 to 1 over `width` pixels, across a line somewhere in the image."""
    angle = rng.choice([rng.uniform(0, 2 * np.pi), rng.integers(4) * np.pi / 2])
    places = np.arange(side, dtype=np.float32) - side / 2
    distance = places[:, None] * float(np.sin(angle)) + places * float(np.cos(angle))
    return ((distance - rng.uniform(-0.3, 0.3) * side) / width + 0.5).clip(0, 1)


def patch(rng: Generator, side: int, height: float, width: float) -> Array:
    """1 in an upright box somewhere in the image, and 0 elsewhere."""
    rows, columns = (
        abs(np.arange(side) - rng.uniform(0.2, 0.8) * side) < size / 2 for size in (height, width)
    )
    return np.outer(rows, columns).astype(np.float32)
