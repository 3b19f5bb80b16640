"""Moiré: the stripes in a photo of a screen, or in a scan of halftone print.

The restoring networks leave them out of their answer, but the stripes still mislead the kernel fit and the
Wiener filters. So they are read from the residual, divided out of the page, and the page is solved again.
"""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial import Polynomial
from scipy import fft

from legibly.arrays import Array
from legibly.restore import cells, thresholds
from legibly.restore.blur_field import deblur_tiles
from legibly.restore.estimates import Solver
from legibly.restore.progress import Progress
from legibly.restore.seed import Seed

_SIDE, _STEP = 96, 48  # of the windows, in pixels. Within one, even bent stripes are nearly straight
_TAPER = np.outer(*[np.sin(np.pi * (np.arange(_SIDE, dtype=np.float32) + 0.5) / _SIDE)] * 2)
_FAINTEST = 0.12  # of a window's highest peak, in amplitude


def without_moire(deep: Solver, quick: Solver | None, seed: Seed, progress: Progress) -> Seed:
    """`seed` itself, or if its page has stripes, a seed for the page without them."""
    amplitude = _stripe_amplitude(seed.first.patch.pixels[0], seed.estimate.residual()[0])
    if amplitude <= thresholds.STRIPES:
        return seed
    residual = deblur_tiles(deep, quick, seed, progress).residual
    return seed.moved_to(replace(seed.page, pixels=_without_stripes(seed.page.pixels, residual)), deep)


def _stripe_amplitude(pixels: Array, residual: Array) -> float:
    """Of the waves on an H×W image's paper that its answer does not explain: the median over its windows."""
    explained = pixels - residual
    is_paper = explained > 0.95 * cells.highest(explained, 25)
    peaks = abs(_spectra(_relative(pixels, residual) * is_paper)).max(axis=(2, 3))
    return float(np.median(2 * peaks) / _TAPER.sum() / max(is_paper.mean(), 0.2))


def _without_stripes(pixels: Array, residual: Array) -> Array:
    """An H×W image, divided by the peaks of its residual's short-time Fourier transform."""
    spectra = _spectra(_relative(pixels, residual))
    sizes = abs(spectra)
    windows = _TAPER * fft.irfft2(spectra * (sizes > _FAINTEST * sizes.max(axis=(2, 3), keepdims=True)))
    stripes = np.zeros(_STEP * (np.array(windows.shape[:2]) + 1), np.float32)
    for row, column in np.ndindex(windows.shape[:2]):
        stripes[_STEP * row :, _STEP * column :][:_SIDE, :_SIDE] += windows[row, column]
    return pixels / (1 + stripes[_STEP:, _STEP:][: len(pixels), : pixels.shape[1]]).clip(min=0.5)


def _relative(pixels: Array, residual: Array) -> Array:
    """The residual as a share of the light, since stripes dim ink and paper alike.

    A camera's tone curve leaves a residual that follows the lines of text, which are stripes too. So the
    part that depends on the brightness is taken out first.
    """
    explained = pixels - residual
    tone_curve = Polynomial.fit(explained[::3, ::3].ravel(), residual[::3, ::3].ravel(), 3, domain=[0, 1])
    return (residual - tone_curve(explained)).astype(np.float32) / explained.clip(min=0.3)


def _spectra(image: Array) -> Array:
    """Of windows that overlap by half. Their squared tapers add up to 1 at every pixel of the image."""
    padded = np.pad(image, [(_STEP, _STEP + -side % _STEP) for side in image.shape])
    spectra = fft.rfft2(sliding_window_view(padded, (_SIDE, _SIDE))[::_STEP, ::_STEP] * _TAPER)
    spectra[..., [0, 1, -1], :2] = 0  # uneven light
    return spectra
