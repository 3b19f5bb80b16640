"""What a sample of a dataset's pairs shows about its task. The defaults of a run follow from that."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from scipy import ndimage, signal

from legibly.arrays import Array
from legibly.data import Dataset
from legibly.restore.deconvolution import RADIUS, fit_kernels
from legibly.training.augmentation import AUGMENTATIONS, oriented
from legibly.training.scores import untouched

SAMPLE = 32  # crops
# As shares of the squared difference between damaged and sharp. Beyond these, the damage is not mainly blur.
_MOST_UNEXPLAINED, _MOST_SHADING = 0.5, 0.1
_SHADING_SIGMA = 4  # pixels: what is smoother than this is stains, shadows or a change of tone
_MOST_ASYMMETRY = 0.25  # the largest change that a flip or turn may make in a pattern whose peak is about 1
_LAGS = 8  # of the autocorrelation, in pixels each way


class _BlurFit(NamedTuple):
    """Grey N×H×W images, with damaged ≈ reblurred = kernels ∗ sharp."""

    damaged: Array
    sharp: Array
    kernels: Array
    reblurred: Array


class TaskSample:
    """Training crops from all over a dataset. They are read, and each question answered, on first use."""

    def __init__(self, data: Dataset) -> None:
        self.data = data
        damaged, sharp = data.train.batch([0], 0)
        self.inputs, self.outputs = damaged.shape[3], sharp.shape[3]
        self.scale = max(sharp.shape[1] // damaged.shape[1], 1)

    @cached_property
    def is_mask(self) -> bool:
        """Whether the targets are pure black and white."""
        sharp = self._crops[1]
        return bool(((sharp == 0) | (sharp == 1)).all())

    @cached_property
    def is_deblurring(self) -> bool:
        """Whether a blur explains most of the damage, and little of the rest is shading."""
        if self.data.recipe == "camera":
            return True
        fit = self._fit
        unexplained, whole = fit.damaged - fit.reblurred, _power(fit.damaged - fit.sharp)
        shading = ndimage.gaussian_filter(unexplained, _SHADING_SIGMA, axes=(1, 2))
        return _power(unexplained) < _MOST_UNEXPLAINED * whole and _power(shading) < _MOST_SHADING * whole

    @cached_property
    def symmetry(self) -> str:
        """The widest choice of `AUGMENTATIONS` under which the damage stays of the same kind.

        Its direction shows in the mean kernel, as with a shake, or in the autocorrelation of what the
        kernels leave unexplained, as with stripes.
        """
        fit = self._fit
        damaged, reblurred = (
            each - each.mean(axis=(1, 2), keepdims=True) for each in (fit.damaged, fit.reblurred)
        )
        gains = (damaged * reblurred).sum(axis=(1, 2)) / (np.square(reblurred).sum(axis=(1, 2)) + 1e-9)
        unexplained = damaged - gains[:, None, None] * reblurred
        padded = np.pad(unexplained, [(0, 0), (_LAGS, _LAGS), (_LAGS, _LAGS)])
        correlations = signal.fftconvolve(padded, unexplained[:, ::-1, ::-1], "valid", axes=(1, 2))
        correlation = correlations.mean(axis=0)
        kernel = ndimage.gaussian_filter(fit.kernels.mean(axis=0), 0.7)
        whole = np.square(fit.damaged - fit.sharp).sum(axis=(1, 2)).mean()
        patterns = [torch.from_numpy(each) for each in (kernel / kernel.max(), correlation / (whole + 1e-9))]

        def asymmetry(orientations: int) -> float:
            return max(float((p - oriented(p, n)).abs().max()) for p in patterns for n in range(orientations))

        return [name for name, count in AUGMENTATIONS.items() if asymmetry(count) < _MOST_ASYMMETRY][-1]

    @cached_property
    def _crops(self) -> tuple[torch.Tensor, torch.Tensor]:
        count = len(self.data.train)
        return self.data.train.batch(np.linspace(0, count - 1, min(count, SAMPLE), dtype=int), 0)

    @cached_property
    def _fit(self) -> _BlurFit:
        damaged, sharp = (half.mean(dim=3).numpy() for half in (untouched(*self._crops), self._crops[1]))
        kernels = fit_kernels(damaged, sharp, steps=100)
        padded = np.pad(sharp, [(0, 0), (RADIUS, RADIUS), (RADIUS, RADIUS)], "symmetric")
        return _BlurFit(damaged, sharp, kernels, signal.fftconvolve(padded, kernels, "valid", axes=(1, 2)))


def _power(images: Array) -> float:
    return float(np.square(images).mean())
