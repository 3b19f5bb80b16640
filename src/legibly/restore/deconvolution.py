"""Fitting a blur to a blurred image and a sharp one, and undoing a blur with Wiener's filter.

Every function takes a batch: N×H×W images and N blurs.
"""

import functools
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from legibly.blocks.checks import Array

RADIUS = 15
SIZE = 2 * RADIUS + 1
STRENGTHS = (0.25, 4.0)  # of each guide's regulariser, relative to the best guess: one bold, one cautious

_OFFSETS = np.arange(-RADIUS, RADIUS + 1, dtype=np.float32)
_SOLID, _FAINT = 0.15, 0.025  # of its peak: a kernel is its solid parts, and faint ones that join them
_GRID = 64  # holds every difference of two offsets
_LOW_FREQUENCIES = 0.03  # the weight of intensities in a fit, beside that of gradients


class Blur(NamedTuple):
    kernels: Array  # N×31×31, each summing to 1
    noise: Array  # N: the power that the kernel leaves unexplained, over that of the sharp image's gradients
    drift: Array | float = 0  # N×2: from each kernel's own centre of mass to that of the true blur


def guides(blurred: Array, blur: Blur) -> Array:
    """N×H×W×2: what Wiener's filter adds to `blurred`, which is taken to be periodic, at each strength.

    Kernels are moved to their centres of mass first, so that the result lies where the input does.
    """
    shape = blurred.shape[1:]
    transfer, spectrum = (
        spectra_of(blur.kernels, shape, centres(blur.kernels) + blur.drift),
        fft.rfft2(blurred),
    )
    matched, power = transfer.conj() * spectrum, transfer.real**2 + transfer.imag**2
    penalty = blur.noise[:, None, None] * gradient_power(shape)
    results = [
        fft.irfft2(matched * (1 / (power + strength * penalty)), shape) - blurred for strength in STRENGTHS
    ]
    return np.stack(results, axis=3)


def periodic(images: Array, margin: int) -> Array:
    """With `margin` or more pixels added below and to the right, which fade into the opposite edge."""
    for axis in 1, 2:
        size = images.shape[axis]
        extra = fft.next_fast_len(size + margin, real=True) - size
        fade = _ramp(extra).reshape((-1, 1) if axis == 1 else -1)
        first, last = images.take([0], axis), images.take([-1], axis)
        images = np.concatenate([images, last + (first - last) * fade], axis)
    return images


def fit_kernels(blurred: Array, sharp: Array, *, taper: int = 24, steps: int = 40) -> Array:
    """The non-negative kernels k for which k ∗ sharp has most nearly the gradients of `blurred`.

    Images that are not periodic are faded out over `taper` pixels at their edges.
    """
    shape = tuple(max(fft.next_fast_len(side, real=True), _GRID) for side in blurred.shape[1:])
    window = np.outer(*(_window(side, taper) for side in blurred.shape[1:]))
    y, x = (
        fft.rfft2((image - image.mean(axis=(1, 2), keepdims=True)) * window, shape)
        for image in (blurred, sharp)
    )
    weighted = x.conj() * (gradient_power(shape) + _LOW_FREQUENCIES)

    # The normal equations are A ∗ k = b, where A and b are correlations. Only short lags matter.
    lags, offsets = np.r_[: _GRID // 2, -_GRID // 2 : 0], np.arange(-RADIUS, RADIUS + 1)
    a = fft.rfft2(fft.irfft2(weighted * x, shape)[:, lags[:, None], lags]).real
    b = fft.irfft2(weighted * y, shape)[:, offsets[:, None], offsets]
    scale = 1 / (a.max(axis=(1, 2), keepdims=True) + 1e-12)
    a, b = a * scale, b * scale

    kernels = ahead = np.zeros_like(b)
    for step in range(steps):  # projected gradient descent, with Nesterov's momentum
        explained = fft.irfft2(fft.rfft2(ahead, (_GRID, _GRID)) * a)[:, :SIZE, :SIZE]
        previous, kernels = kernels, np.maximum(ahead + b - explained, 0)
        ahead = kernels + (kernels - previous) * (step / (step + 3))
    return _tidied(kernels)


def with_noise(blurred: Array, sharp: Array, kernels: Array, is_exact: bool = True) -> Blur:
    """`kernels`, with a measure of how well they take `sharp` to `blurred`.

    If `sharp` is only an estimate, its own errors swell what is left over near ink. The median, being
    that of paper, is then nearer the truth.
    """
    rim = min(RADIUS, min(blurred.shape[1:]) // 4)
    left_over = (blurred - reblur(sharp, kernels))[:, rim : -rim or None, rim : -rim or None]
    power = left_over.var(axis=(1, 2))
    if not is_exact:
        typical = np.square(1.48 * np.median(np.abs(left_over[:, ::2, ::2]), axis=(1, 2)))
        power = typical.clip(power / 4, power)
    detail = sum(np.square(np.diff(sharp, axis=axis)).mean(axis=(1, 2)) for axis in (1, 2))
    return Blur(kernels, (power / (detail + 1e-8)).clip(1e-5, 1))


def drift(blurred: Array, sharp: Array, kernels: Array) -> Array:
    """N×2: the shift that `kernels` still lack. A fit can miss a faint tail, which shows at coarse scales."""
    count, height, width = blurred.shape
    if min(height, width) < 192:
        return np.zeros((count, 2))
    expected = reblur(sharp, kernels)

    def coarse(images: Array) -> Array:
        inner = images[:, RADIUS:-RADIUS, RADIUS:-RADIUS]
        return ndimage.gaussian_filter(ndimage.uniform_filter(inner, (1, 3, 3))[:, ::3, ::3], (0, 2, 2))

    left_over, smooth = coarse(blurred - expected), coarse(expected)
    causes = np.stack([*np.gradient(-smooth, 3, axis=(1, 2)), smooth, np.ones_like(smooth)], axis=3)
    fits = (
        np.linalg.lstsq(a.reshape(-1, 4), b.ravel(), 1e-4)[0] for a, b in zip(causes, left_over, strict=True)
    )
    return np.array([fit[:2] for fit in fits]).clip(-2, 2)


def reblur(sharp: Array, kernels: Array) -> Array:
    """kernels ∗ sharp, wrapping round at the edges."""
    return fft.irfft2(fft.rfft2(sharp) * spectra_of(kernels, sharp.shape[1:]), sharp.shape[1:])


def _tidied(kernels: Array) -> Array:
    """Without the specks that noise leaves, which would pull the centre of mass. Faint tails stay."""
    around = ndimage.uniform_filter(kernels, (1, 3, 3), mode="constant")
    peak = around.max(axis=(1, 2), keepdims=True)
    within_a_kernel = np.pad(np.ones((1, 3, 3), bool), [(1, 1), (0, 0), (0, 0)])
    kernels = kernels * ndimage.binary_propagation(
        around > _SOLID * peak, within_a_kernel, around > _FAINT * peak
    )
    kernels[:, RADIUS, RADIUS] += 1e-6  # where there is nothing to go by, there is no blur
    return kernels / kernels.sum(axis=(1, 2), keepdims=True)


def centres(kernels: Array) -> Array:
    """N×2: how far each centre of mass lies below and to the right of the middle pixel."""
    return np.stack([kernels.sum(axis=axis) @ _OFFSETS for axis in (2, 1)], axis=1)


def spectra_of(kernels: Array, shape: tuple[int, ...], origins: Array | float = 0) -> Array:
    """The kernels' spectra on a grid of `shape`, about `origins`, which count from the middle pixel."""
    down, across = fft.fftfreq(shape[0]), fft.rfftfreq(shape[1])
    spectra = fft.fft(fft.rfft(kernels, shape[1], axis=2), shape[0], axis=1)
    y, x = np.broadcast_to(RADIUS + origins, (len(kernels), 2)).T[:, :, None]
    spectra *= np.exp(2j * np.pi * down * y).astype(np.complex64)[:, :, None]
    spectra *= np.exp(2j * np.pi * across * x).astype(np.complex64)[:, None, :]
    return spectra


@functools.lru_cache(16)
def gradient_power(shape: tuple[int, ...]) -> Array:
    """The power spectrum of the gradient."""
    down, across = (2 - 2 * np.cos(2 * np.pi * f) for f in (fft.fftfreq(shape[0]), fft.rfftfreq(shape[1])))
    return (down[:, None] + across).astype(np.float32)


def _ramp(length: int) -> Array:
    return np.sin(np.linspace(0, np.pi / 2, length + 2, dtype=np.float32)[1:-1]) ** 2


def _window(size: int, taper: int) -> Array:
    ramp = _ramp(min(taper, size // 2))
    return np.concatenate([ramp, np.ones(size - 2 * len(ramp), np.float32), ramp[::-1]])
