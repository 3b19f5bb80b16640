"""What lies on a page besides clean print. Each function draws a map of `shape`, to multiply a page by."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Map = NDArray[np.float32]

_FINE = 16  # OpenCV draws at this fraction of a pixel, given shift=4


def thermal_density(rng: Generator, shape: tuple[int, ...], fading: float) -> Map:
    """The share of the ink that a thermal printer leaves: less in places, and along its weak dots."""
    streaks = _smooth_noise(rng, (1, shape[1]), 2)
    density = 1 + 0.12 * _smooth_noise(rng, shape, 60) - rng.uniform(0, 0.25) * streaks.clip(min=0)
    return ((1 - fading) * density).clip(0.1, 1)


def pencil_marks(rng: Generator, shape: tuple[int, ...], darkness: float) -> Map:
    """Strike-throughs, rings and scribbles."""
    marks, t = np.zeros(shape, np.uint8), np.linspace(-1, 1, 60)
    for _ in range(rng.integers(2, 6)):
        wobble = _smooth_noise(rng, (2, len(t)), rng.uniform(6, 25))
        match rng.integers(4):
            case 0:
                path = rng.uniform(20, 90) * np.cos(3.3 * t) + 1j * rng.uniform(10, 28) * np.sin(3.3 * t)
            case 1:
                path = rng.uniform(20, 70) * t + rng.uniform(3, 9) * np.exp(1j * rng.uniform(8, 22) * t)
            case _:
                path = rng.uniform(40, 200) * t.astype(complex)
        angle = rng.normal(0, 0.08) if rng.random() < 0.7 else rng.uniform(0, np.pi)
        centre = complex(*rng.uniform(0.15, 0.85, 2) * shape[::-1])
        path = (path + rng.uniform(0, 1.5) * (wobble[0] + 1j * wobble[1])) * np.exp(1j * angle) + centre
        points = (_FINE * np.stack([path.real, path.imag], axis=1)).astype(np.int32)
        cv2.polylines(marks, [points], False, (255,), int(rng.integers(1, 4)), cv2.LINE_AA, shift=4)
    pressure = (1 + 0.15 * _smooth_noise(rng, shape, 12)).clip(min=0)
    return 1 - darkness / np.float32(255) * pressure * marks


def hard_shadow(rng: Generator, shape: tuple[int, ...], darkness: float) -> Map:
    """Less light on one side of a wavy line."""
    distance = _distance_along(rng, shape) + rng.uniform(0, 8) * _smooth_noise(rng, shape, 90)
    return 1 - darkness * (distance / rng.uniform(1, 14) + 0.5).clip(0, 1)


def moire(rng: Generator, shape: tuple[int, ...], depth: float) -> Map:
    """One or two sets of stripes, straight or bent, from as fine as a screen's pixels to wider than text."""
    stripes = np.ones(shape, np.float32)
    for _ in range(rng.integers(1, 3)):
        period = np.exp(rng.uniform(np.log(2.5), np.log(40)))
        bend = rng.uniform(0, 5) * rng.integers(2) * _smooth_noise(rng, shape, 150)
        stripes += depth * np.sin(float(2 * np.pi / period) * _distance_along(rng, shape) + bend)
        depth *= rng.uniform(0.4, 1)
    return stripes


def _distance_along(rng: Generator, shape: tuple[int, ...]) -> Map:
    """The signed distance from a random line that passes near the middle."""
    angle = rng.uniform(0, 2 * np.pi)
    y, x = (np.arange(side) - side * rng.uniform(0.3, 0.7) for side in shape)
    return (y[:, None] * np.sin(angle) + x * np.cos(angle)).astype(np.float32)


def _smooth_noise(rng: Generator, shape: tuple[int, ...], spacing: float) -> Map:
    """Gaussian values every `spacing` pixels, interpolated."""
    coarse = rng.standard_normal([int(side / spacing) + 2 for side in shape], dtype=np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC).astype(np.float32)
