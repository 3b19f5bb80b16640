"""A first guess at a long blur, with no network.

Blind, the network cannot undo a shake that is longer than a letter, so there is nothing to fit a
kernel to. This follows Pan et al. 2014: text is mostly paper and its edges are few. It alternates
between such an image and its kernel, from coarse to fine.
"""

import cv2
import numpy as np
from scipy import fft

from legibly.arrays import Array
from legibly.restore.deconvolution import (
    RADIUS,
    SIZE,
    centres,
    fit_kernels,
    gradient_power,
    periodic,
    spectra_of,
)

_SHRINKAGES = 4, 2.8, 2, 1.4, 1
_ROUNDS = 4
_OFFSETS = np.arange(-RADIUS, RADIUS + 1)


def guess_kernel(blurred: Array, edge_cost: float) -> Array:
    """The 1×31×31 kernel for a 1×H×W image. Each `edge_cost` fails on other images."""
    low, paper, high = np.percentile(blurred[:, ::2, ::2], [0.5, 70, 99.5])
    ink = (paper - blurred[0]) * (0.6 / max(high - low, 1e-3))  # as faint as black print is after a long blur
    kernel = np.zeros((SIZE, SIZE), np.float32)
    kernel[RADIUS, RADIUS] = 1
    before: float = _SHRINKAGES[0]
    for shrinkage in _SHRINKAGES:
        size = [max(round(side / shrinkage), 2) for side in ink.shape[::-1]]
        small = cv2.resize(ink.astype(np.float32), size, interpolation=cv2.INTER_AREA)[None]
        near = abs(_OFFSETS) <= np.ceil(RADIUS / shrinkage)
        for _ in range(_ROUNDS):
            kernel, before = centred(kernel, zoom=before / shrinkage), shrinkage
            sparse = _sparse_image(small, kernel[None], edge_cost)
            kernel = fit_kernels(small, sparse, taper=round(24 / shrinkage), steps=20)[0] * np.outer(
                near, near
            )
            kernel *= kernel > 0.05 * kernel.max()
            kernel[RADIUS, RADIUS] += 1e-6
    return centred(kernel, zoom=1)[None]


def _sparse_image(ink: Array, kernel: Array, edge_cost: float) -> Array:
    """An image with few edges and little ink that `kernel` blurs into `ink`, by half-quadratic splitting."""
    image = periodic(ink, 24)
    shape = image.shape[1:]
    transfer = spectra_of(kernel, shape, centres(kernel))
    matched, power, prior = (
        transfer.conj() * fft.rfft2(image),
        abs(transfer) ** 2,
        gradient_power(shape) + 0.5,
    )
    for pull in (2 * edge_cost * 3**step for step in range(6)):
        down, across = (np.roll(image, -1, axis) - image for axis in (1, 2))
        is_edge = down**2 + across**2 > edge_cost / pull
        wanted = 0.5 * image * (image**2 > edge_cost / pull)
        for axis, gradient in (1, down * is_edge), (2, across * is_edge):
            wanted += np.roll(gradient, 1, axis) - gradient
        image = fft.irfft2((matched + fft.rfft2(pull * wanted)) * (1 / (power + pull * prior)), shape)
    return image[:, : ink.shape[1], : ink.shape[2]]


def centred(kernel: Array, zoom: float) -> Array:
    """A 31×31 kernel, enlarged about the pixel nearest its centre of mass, which becomes the middle."""
    y, x = RADIUS + np.round(centres(kernel[None])[0] / kernel.sum())
    transform = np.array([[zoom, 0, RADIUS - zoom * x], [0, zoom, RADIUS - zoom * y]], float)
    moved = cv2.warpAffine(kernel, transform, (SIZE, SIZE))
    moved[RADIUS, RADIUS] += 1e-6
    return moved / moved.sum()
