"""Blurs of any size, and what a camera's sensor and software add."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from legibly.arrays import Array
from legibly.data import Blurs
from legibly.data.blurs import gaussian, random_kernel, shake, spread

_SHAPES = Blurs(gaussian=0.22, defocus=0.33, straight_shake=0.12, curved_shake=0.18, defocused_shake=0.15)
_SHAPES = replace(_SHAPES, in_focus=0, sigma=(2, 3), truncated=0.2, radius=(4, 7), span=(12, 27))
_ENLARGED_SPREAD = 0.42  # of the factor: between that of a square pixel, and that of linear interpolation


def blurred(rng: Generator, image: Array, sigma: float) -> tuple[Array, float]:
    """Under a kernel of any shape whose `spread` is about `sigma`, and that spread exactly."""
    if sigma < 0.25:
        return image, 0
    if 0.7 < sigma < 4 and rng.random() < 0.15:
        return enlarged(rng, image, sigma / _ENLARGED_SPREAD), sigma
    kernel = gaussian(sigma, 3)[12:-12, 12:-12] if sigma < 0.6 else random_kernel(rng, _SHAPES)
    if sigma >= 1.2 and rng.random() < 0.14:  # a hand that jumps between two places gives a double image
        path = np.where(np.linspace(0, 1, 64) < rng.uniform(0.3, 0.7), 0, np.exp(2j * np.pi * rng.random()))
        kernel = shake(path, 14, 2 * rng.random())
    if sigma >= 0.6:
        side = round(len(kernel) * sigma / spread(kernel)) | 1
        method = cv2.INTER_AREA if side < len(kernel) else cv2.INTER_LINEAR
        kernel = cv2.resize(kernel, (side, side), interpolation=method)
    gamma = 2.2 if rng.random() < 0.4 else 1  # light blurs before the tone curve, and editors after it
    result = cv2.filter2D(cv2.pow(image.clip(0, None), gamma), -1, kernel / kernel.sum())
    return cv2.pow(result.clip(0, None), 1 / gamma), spread(kernel)


def enlarged(rng: Generator, image: Array, factor: float) -> Array:
    """Shrunk by `factor` and enlarged again, as a thumbnail is."""
    methods = cv2.INTER_NEAREST_EXACT, cv2.INTER_LINEAR, cv2.INTER_CUBIC, cv2.INTER_LANCZOS4
    method = rng.choice(methods, p=[0.55, 0.15, 0.15, 0.15])
    small = cv2.resize(image, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
    return cv2.resize(small, image.shape[::-1], interpolation=method)


def recorded(rng: Generator, image: Array) -> tuple[Array, float]:
    """As uint8, after noise, sharpening and JPEG, with the variance that sharpening takes from the blur."""
    sharpened = 0.0
    if rng.random() < 0.7:
        grain = rng.standard_normal(image.shape, np.float32)
        if rng.random() < 0.4:
            grain = 2.5 * cv2.GaussianBlur(grain, (0, 0), rng.uniform(0.5, 1.2))
        image = image + grain * (rng.random() ** 3 * 10 / 255)
    if rng.random() < 0.15:  # it gives blurred letters hard edges, which must not pass for sharpness
        for _ in range(rng.integers(1, 4)):
            image = cv2.bilateralFilter(image, 5, rng.uniform(0.02, 0.15), 2)
    if rng.random() < 0.2:
        amount, sigma = rng.uniform(0.2, 1.2), rng.uniform(0.5, 1.4)
        image = image + amount * (image - cv2.GaussianBlur(image, (0, 0), sigma))
        sharpened = amount * sigma**2
    if rng.random() < 0.2:  # a tone curve, or a scanner's contrast
        image = image.mean() + (image - image.mean()) * 3 ** rng.random() ** 2
    pixels = cv2.convertScaleAbs(image.clip(0, 1), alpha=255)
    if rng.random() < 0.3:
        _, data = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(15, 96))])
        pixels = cv2.imdecode(data, cv2.IMREAD_GRAYSCALE)
    return pixels, sharpened
