"""What lies behind and around text: photos, and textures whose rows and repeats resemble print."""

from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from legibly.arrays import Array
from legibly.data.pages.photos import clouds, photo

_SIDE = 512


def background(rng: Generator, photos: Sequence[Path], side: int) -> Array:
    """A side×side grey image in 0..1 with no text in it, seen from any angle and distance."""
    if photos and rng.random() < 0.5:
        source = _read(photos[rng.integers(len(photos))], int(rng.integers(4)))
    else:
        source = _halved(texture(int(rng.integers(1500))), int(rng.choice(3, p=[0.65, 0.25, 0.1])))
    angle = rng.choice([0, rng.normal(0, 4), rng.uniform(0, 360)])
    transform = np.vstack([cv2.getRotationMatrix2D((0, 0), angle, rng.uniform(0.5, 1.8)), [0, 0, 1]])
    transform[:2, 2] = rng.random(2) * source.shape[::-1]
    transform[2, :2] = rng.normal(0, 1e-4, 2)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    view = cv2.warpPerspective(source, transform, (side, side), flags=flags, borderMode=cv2.BORDER_REFLECT)
    image = view.astype(np.float32) / 255
    image = (image - image.mean()) * rng.uniform(0.5, 1.8) + (image.mean() + rng.uniform(0.1, 0.9)) / 2
    return (1 - image if rng.random() < 0.2 else image).clip(0, 1)


@cache
def _read(path: Path, halvings: int) -> Array:
    return _halved(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), halvings)


def _halved(image: Array, times: int) -> Array:
    return cv2.resize(image, None, fx=0.5**times, fy=0.5**times, interpolation=cv2.INTER_AREA)


@lru_cache(1500)
def texture(seed: int) -> Array:
    """A 512×512 uint8 texture of any kind."""
    rng = np.random.default_rng(seed)
    kinds = (
        _grain,
        _grain,
        _weave,
        _weave,
        _bricks,
        _bricks,
        _scatter,
        _scatter,
        _leaves,
        _cells,
        _furniture,
    )
    image = kinds[rng.integers(len(kinds))](rng).astype(np.float32)
    image += rng.uniform(0, 0.1) * _noise(rng, 1.6) + rng.uniform(0, 0.03) * _noise(rng, 0.5)
    return cv2.convertScaleAbs(image.clip(0, 1), alpha=255)


def _noise(rng: Generator, slope: float) -> Array:
    return clouds(rng, _SIDE, _SIDE, slope).astype(np.float32)


def _grain(rng: Generator) -> Array:
    """Wood, brushed metal, carpet, gravel or water: noise that is smoothed more one way than the other."""
    down = rng.uniform(0.4, 4)
    across = down * rng.choice([1, rng.uniform(1, 4), rng.uniform(4, 30)])
    noise = cv2.GaussianBlur(_noise(rng, rng.uniform(0, 1.1)), (0, 0), across, sigmaY=down)
    noise = np.tanh((noise / noise.std() + rng.uniform(-1.5, 1.5)) * 2 ** rng.uniform(-2, 2))
    return 0.5 + rng.uniform(0.03, 0.4) * (noise.T if rng.random() < 0.5 else noise)


def _weave(rng: Generator) -> Array:
    """Cloth, blinds, grilles and stripes."""
    places = np.indices((_SIDE, _SIDE)) + rng.uniform(0, 4) * np.stack([_noise(rng, 2), _noise(rng, 2)])
    down, across = np.sin(places * 2 * np.pi / 2 ** rng.uniform(2, 6, (2, 1, 1)))
    pattern = [down, down * across, down + across, np.maximum(down, across)][rng.integers(4)]
    return 0.5 + rng.uniform(0.05, 0.4) * np.tanh((pattern + rng.uniform(-0.7, 0.7)) * rng.uniform(1, 6))


def _bricks(rng: Generator) -> Array:
    """Bricks, tiles, windows and shelves: rows of boxes, each of its own tone."""
    image = np.full((2 * _SIDE, 2 * _SIDE), rng.integers(256), np.uint8)
    height = 2 ** rng.uniform(3.6, 7)
    width, fill = height * 2 ** rng.uniform(-1.3, 1.7), rng.uniform(0.4, 0.93, 2)
    tone, spread, stagger, panes = rng.uniform(0, 255), rng.uniform(3, 60), rng.choice([0, 0.5]), rng.random()
    for row, top in enumerate(np.arange(0, len(image), height)):
        for left in np.arange(-(row % 2) * stagger * width, len(image), width):
            start, end = np.array([left, top]), np.array([left, top]) + fill * (width, height)
            cv2.rectangle(image, start.astype(int), end.astype(int), rng.normal(tone, spread), -1)
            if panes < 0.3:
                middle = (start + end) / 2
                cv2.rectangle(image, start.astype(int), (int(middle[0]), int(end[1])), 255 - tone, 2)
    return cv2.resize(image, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA) / 255


def _scatter(rng: Generator) -> Array:
    """Crumbs, twigs, grass, spots of light and printed ornaments, strewn or in rows."""
    image = np.full((2 * _SIDE, 2 * _SIDE), rng.integers(256), np.uint8)
    size, tone, spread = 2 ** rng.uniform(2, 5.5), rng.uniform(0, 255), rng.uniform(0, 70)
    step = size * rng.uniform(1, 5)
    places = np.mgrid[0 : len(image) : step, 0 : len(image) : step].reshape(2, -1).T
    is_pattern, shape, stroke = rng.random() < 0.35, rng.integers(3), int(rng.integers(1, 5))
    outline = rng.normal(0, size / 2, (5, 2))
    for place in places[:6000] if is_pattern else rng.permutation(places)[:6000]:
        if not is_pattern:
            place, outline = place + rng.normal(0, step, 2), rng.normal(0, size / 2, (5, 2))
        ink = rng.normal(tone, spread)
        if shape == 0:
            cv2.circle(image, place.astype(int), int(size / 4 + abs(outline[0, 0]) / 2), ink, -1)
        elif shape == 1:
            cv2.fillPoly(image, [(place + outline).astype(np.int32)], ink)
        else:
            cv2.polylines(
                image, [(place + 2 * outline[:3].cumsum(axis=0)).astype(np.int32)], False, ink, stroke
            )
    return cv2.resize(image, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA) / 255


def _leaves(rng: Generator) -> Array:
    return np.asarray(photo(rng, _SIDE, _SIDE)) / 255


def _cells(rng: Generator) -> Array:
    """Cracks, stones and skin."""
    seeds = rng.random((_SIDE, _SIDE)) > 2 ** rng.uniform(-12, -6)
    distance, labels = cv2.distanceTransformWithLabels(seeds.astype(np.uint8), cv2.DIST_L2, 5)
    tones = rng.normal(0.5, rng.uniform(0, 0.2), labels.max() + 1)
    return tones[labels] + rng.uniform(-0.2, 0.2) * (distance / distance.mean() - 1)


def _furniture(rng: Generator) -> Array:
    """Rooms, machines and buildings: upright boxes, bars and wheels of all sizes, hiding each other."""
    image = np.full((2 * _SIDE, 2 * _SIDE), 128, np.uint8)
    for size in np.sort(np.minimum(12 / rng.random(rng.integers(40, 900)) ** 0.8, 600))[::-1]:
        start, tone = rng.integers(-50, len(image), 2), rng.uniform(0, 255)
        sides = (size * 2 ** rng.normal(0, 1.2, 2)).astype(int)
        thickness = int(rng.choice([-1, -1, rng.integers(1, 8)]))
        if rng.random() < 0.8:
            cv2.rectangle(image, start, start + sides, tone, thickness)
        else:
            cv2.ellipse(image, start, (sides[0] // 2, int(size) // 2), 0, 0, 360, tone, thickness)
    return cv2.resize(image, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA) / 255
