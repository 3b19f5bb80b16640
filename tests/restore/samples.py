"""Generated pages, and simple damage for them."""

import numpy as np
from scipy import ndimage

from legibly.data import generate_page
from legibly.data.blurs import disc


def page(kind="prose", shape=(320, 384), height=22):
    return generate_page(7, kind, shape, height).pixels / 255


def defocused(image, radius):
    return ndimage.convolve(image, disc(radius)[(..., *[None] * (image.ndim - 2))], mode="nearest")


def stored(image, noise=1.5, dtype=np.uint8):
    noisy = np.random.default_rng(0).normal(image, noise / 255)
    return (noisy.clip(0, 1) * np.iinfo(dtype).max).round().astype(dtype)


def psnr(pixels, truth):
    return -10 * np.log10(np.mean((pixels / np.iinfo(pixels.dtype).max - truth) ** 2))


def boxed(result):
    """The mask of the pixels in a result's boxes."""
    mask = np.zeros(result.image.shape[:2], bool)
    for left, top, right, bottom in result.unreliable:
        mask[top:bottom, left:right] = True
    return mask
