"""Fitting a blur to a blurred image and a sharp one, and undoing a blur with Wiener's filter.

Every function takes a batch: N×H×W images and N blurs. All but `fit_drift` and `kernel_difference` take
PyTorch's tensors as well as NumPy's arrays, so that training on a GPU makes its guides with the code that
makes them in use.
"""

import functools
from typing import Any, NamedTuple

import numpy as np
from array_api_compat import array_namespace
from scipy import fft, ndimage

from legibly.arrays import Array

RADIUS = 15
SIZE = 2 * RADIUS + 1
STRENGTHS = (0.25, 4.0)  # of each guide's regulariser, relative to the best guess: one weak, one strong

_OFFSETS = np.arange(-RADIUS, RADIUS + 1, dtype=np.float32)
_NEIGHBOURS = (abs(_OFFSETS[:, None] - _OFFSETS) <= 1).astype(np.float32)
_STRONG, _FAINT = 0.15, 0.025  # of its peak: a kernel is its strong parts, and faint ones that join them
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
    transfer = spectra_of(blur.kernels, shape, centres(blur.kernels) + blur.drift)
    matched, power = transfer.conj() * _spectra(blurred, shape), transfer.real**2 + transfer.imag**2
    penalty = blur.noise[:, None, None] * _asarray_like(blurred, gradient_power(shape))
    results = [
        _images(matched * (1 / (power + strength * penalty)), shape) - blurred for strength in STRENGTHS
    ]
    return array_namespace(blurred).stack(results, axis=3)


def periodic(images: Array, margin: int) -> Array:
    """With `margin` or more pixels added below and to the right, which fade into the opposite edge."""
    xp = array_namespace(images)
    down, across = (
        _asarray_like(images, _ramp(fft.next_fast_len(side + margin, real=True) - side))
        for side in images.shape[1:]
    )
    top, bottom = images[:, :1], images[:, -1:]
    images = xp.concat([images, bottom + (top - bottom) * down[:, None]], axis=1)
    left, right = images[..., :1], images[..., -1:]
    return xp.concat([images, right + (left - right) * across], axis=2)


def fit_kernels(blurred: Array, sharp: Array, *, taper: int = 24, steps: int = 40) -> Array:
    """The non-negative kernels k for which k ∗ sharp has most nearly the gradients of `blurred`.

    Images that are not periodic are faded out over `taper` pixels at their edges.
    """
    xp = array_namespace(blurred)
    shape = tuple(max(fft.next_fast_len(side, real=True), _GRID) for side in blurred.shape[1:])
    window = _asarray_like(blurred, np.outer(*(_window(side, taper) for side in blurred.shape[1:])))
    y, x = (
        _spectra((image - image.mean(axis=(1, 2), keepdims=True)) * window, shape)
        for image in (blurred, sharp)
    )
    weighted = x.conj() * _asarray_like(blurred, gradient_power(shape) + _LOW_FREQUENCIES)

    # The normal equations are A ∗ k = b, where A and b are correlations. Only short lags matter.
    grid = _GRID, _GRID
    lags = _asarray_like(blurred, np.r_[: _GRID // 2, -_GRID // 2 : 0])
    offsets = _asarray_like(blurred, np.r_[-RADIUS : RADIUS + 1])
    a = _spectra(_images(weighted * x, shape)[:, lags[:, None], lags], grid).real
    b = _images(weighted * y, shape)[:, offsets[:, None], offsets]
    scale = 1 / (xp.max(a, axis=(1, 2), keepdims=True) + 1e-12)
    a, b = a * scale, b * scale

    kernels = ahead = xp.zeros_like(b)
    for step in range(steps):  # projected gradient descent, with Nesterov's momentum
        explained = _images(_spectra(ahead, grid) * a, grid)[:, :SIZE, :SIZE]
        previous, kernels = kernels, (ahead + b - explained).clip(min=0)
        ahead = kernels + (kernels - previous) * (step / (step + 3))
    return _without_specks(kernels)


def with_noise(blurred: Array, sharp: Array, kernels: Array, is_exact: bool = True) -> Blur:
    """`kernels`, with a measure of how well they take `sharp` to `blurred`.

    If `sharp` is only an estimate, its own errors swell what is left over near ink. The median, being
    that of paper, is then nearer the truth.
    """
    xp = array_namespace(blurred)
    rim = min(RADIUS, min(blurred.shape[1:]) // 4)
    left_over = (blurred - reblur(sharp, kernels))[:, rim : -rim or None, rim : -rim or None]
    power = xp.var(left_over, axis=(1, 2))
    if not is_exact:
        sizes = xp.sort(abs(left_over[:, ::2, ::2]).reshape(len(blurred), -1), stable=False)
        power = ((1.48 * sizes[:, sizes.shape[1] // 2]) ** 2).clip(power / 4, power)
    detail = sum((xp.diff(sharp, axis=axis) ** 2).mean(axis=(1, 2)) for axis in (1, 2))
    return Blur(kernels, (power / (detail + 1e-8)).clip(1e-5, 1))


def fit_drift(blurred: Array, sharp: Array, kernels: Array) -> Array:
    """N×2: the shift that `kernels` still lack. A fit can miss a faint tail, which shows at coarse scales."""
    count, height, width = blurred.shape
    if min(height, width) < 192:
        return np.zeros((count, 2), np.float32)
    expected = reblur(sharp, kernels)

    def coarse(images: Array) -> Array:
        inner = images[:, RADIUS:-RADIUS, RADIUS:-RADIUS]
        return ndimage.gaussian_filter(ndimage.uniform_filter(inner, (1, 3, 3))[:, ::3, ::3], (0, 2, 2))

    left_over, smooth = coarse(blurred - expected), coarse(expected)
    causes = np.stack([*np.gradient(-smooth, 3, axis=(1, 2)), smooth, np.ones_like(smooth)], axis=3)
    fits = (
        np.linalg.lstsq(a.reshape(-1, 4), b.ravel(), 1e-4)[0] for a, b in zip(causes, left_over, strict=True)
    )
    return np.array([fit[:2] for fit in fits], np.float32).clip(-2, 2)


def kernel_difference(first: Blur, second: Blur) -> float:
    """The norm of the difference between two single kernels, once centred, over that of the second."""
    a, b = (spectra_of(each.kernels, (_GRID, _GRID), centres(each.kernels)) for each in (first, second))
    return float(np.linalg.norm(a - b) / np.linalg.norm(b))


def reblur(sharp: Array, kernels: Array, origins: Array | None = None) -> Array:
    """kernels ∗ sharp, wrapping round at the edges. See `spectra_of` for the origins."""
    shape = sharp.shape[1:]
    return _images(_spectra(sharp, shape) * spectra_of(kernels, shape, origins), shape)


def _without_specks(kernels: Array) -> Array:
    """Without the specks that noise leaves, which would pull the centre of mass. Faint tails stay."""
    xp, neighbours = array_namespace(kernels), _asarray_like(kernels, _NEIGHBOURS)
    around = neighbours @ kernels @ neighbours
    peak = xp.max(around, axis=(1, 2), keepdims=True)
    kept, faint = (xp.astype(around > share * peak, kernels.dtype) for share in (_STRONG, _FAINT))
    for _ in range(SIZE):
        kept = xp.minimum(neighbours @ kept @ neighbours, faint)
    kernels = kernels * kept
    kernels[:, RADIUS, RADIUS] += 1e-6  # where there is nothing to go by, there is no blur
    return kernels / kernels.sum(axis=(1, 2), keepdims=True)


def centres(kernels: Array) -> Array:
    """N×2: how far each centre of mass lies below and to the right of the middle pixel."""
    moments = [(kernels.sum(axis=axis) * _asarray_like(kernels, _OFFSETS)).sum(axis=1) for axis in (2, 1)]
    return array_namespace(kernels).stack(moments, axis=1)


def spectra_of(kernels: Array, shape: tuple[int, ...], origins: Array | None = None) -> Array:
    """The kernels' spectra on a grid of `shape`, about N×2 `origins`, which count from the middle pixel."""
    xp, transforms = array_namespace(kernels), _transforms(kernels)
    origins = RADIUS + (xp.zeros_like(kernels[:, 0, :2]) if origins is None else origins)
    down, across = (
        xp.exp(
            _asarray_like(kernels, (2j * np.pi * frequencies).astype(np.complex64)) * origins[:, axis, None]
        )
        for axis, frequencies in enumerate([fft.fftfreq(shape[0]), fft.rfftfreq(shape[1])])
    )
    rows = transforms.rfft(kernels, n=shape[1], axis=2) * across[:, None, :]
    spectra = transforms.fft(rows, n=shape[0], axis=1)
    spectra *= down[:, :, None]
    return spectra


@functools.lru_cache(16)
def gradient_power(shape: tuple[int, ...]) -> Array:
    """The power spectrum of the gradient."""
    down, across = (2 - 2 * np.cos(2 * np.pi * f) for f in (fft.fftfreq(shape[0]), fft.rfftfreq(shape[1])))
    return (down[:, None] + across).astype(np.float32)


def _transforms(array: Array) -> Any:
    """SciPy's are several times as fast as NumPy's own."""
    return fft if isinstance(array, np.ndarray) else array_namespace(array).fft


def _spectra(images: Array, shape: tuple[int, ...]) -> Array:
    return _transforms(images).rfftn(images, s=shape, axes=(1, 2))


def _images(spectra: Array, shape: tuple[int, ...]) -> Array:
    return _transforms(spectra).irfftn(spectra, s=shape, axes=(1, 2))


def _asarray_like(array: Array, constant: Array) -> Array:
    """`constant`, of the same kind as `array` and on its device."""
    return array_namespace(array).asarray(constant, device=array.device)


def _ramp(length: int) -> Array:
    return np.sin(np.linspace(0, np.pi / 2, length + 2, dtype=np.float32)[1:-1]) ** 2


def _window(size: int, taper: int) -> Array:
    ramp = _ramp(min(taper, size // 2))
    return np.concatenate([ramp, np.ones(size - 2 * len(ramp), np.float32), ramp[::-1]])
