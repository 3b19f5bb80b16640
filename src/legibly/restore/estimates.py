"""Improving the network's answer for a patch, by fitting a kernel to it and asking again."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.fft import set_workers

from legibly.blocks.checks import Array
from legibly.network import Model, thread_count
from legibly.restore.deconvolution import Blur, fit_drift, fit_kernels, guides, periodic, with_noise
from legibly.restore.first_guess import guess_kernel

# Relative doubts:
CERTAIN = 0.04  # the patch is sharp, or as good as that
CONFIDENT = 0.1  # it needs no second opinion
_LOST = 0.14  # it is worth a third
_LEAST_CONTRAST = 0.12  # below this there is no print to fit a kernel to, or to misread
_ROUNDS = 8
_THREADED = 200_000  # pixels; threads slow a smaller Fourier transform down


@dataclass(frozen=True)
class Estimate:
    """The network's answer for a 1×H×W patch, and the blur that it was told of."""

    blurred: Array
    sharp: Array
    doubt: Array
    blur: Blur | None

    @cached_property
    def contrast(self) -> float:
        return float(np.ptp(np.percentile(self.sharp[:, ::2, ::2], [0.3, 99.7])))

    @cached_property
    def expected_error(self) -> float:
        """The mean doubt. It is its own weight, so blank paper does not dilute it."""
        return float(np.square(self.doubt).sum() / (self.doubt.sum() + 1e-9))

    @property
    def relative_doubt(self) -> float:
        return self.expected_error / max(self.contrast, _LEAST_CONTRAST)

    @property
    def has_marks(self) -> bool:
        return self.contrast >= _LEAST_CONTRAST / 2

    def part(self, area: tuple[slice, slice]) -> "Estimate":
        return Estimate(self.blurred[:, *area], self.sharp[:, *area], self.doubt[:, *area], self.blur)

    def fitted_blur(self, steepness: float = 1) -> Blur:
        """The blur that takes the answer to the input. A soft answer understates it, unless made steeper."""
        sharp = self.sharp
        if steepness > 1:
            ink, paper = np.percentile(sharp[:, ::2, ::2], [1, 99]).tolist()
            middle = ink + 0.55 * (paper - ink)
            sharp = ((sharp - middle) * steepness + middle).clip(ink, paper)
        blur = with_noise(
            self.blurred, self.sharp, fit_kernels(self.blurred, sharp, steps=100), is_exact=False
        )
        return (
            blur if steepness > 1 else blur._replace(drift=fit_drift(self.blurred, self.sharp, blur.kernels))
        )


def least_contrast(text: Estimate) -> float:
    """On a page with this `text`, what is much fainter is a stain, or shows through from the back."""
    return max(0.28 * text.contrast, _LEAST_CONTRAST)


def guides_for(blurred: Array, blur: Blur) -> Array:
    _, height, width = blurred.shape
    with set_workers(thread_count() if height * width > _THREADED else 1):
        return guides(periodic(blurred, 48), blur)[:, :height, :width]


def estimate(model: Model, blurred: Array, blur: Blur | None) -> Estimate:
    sharp, doubt = model.guided(blurred, None if blur is None else guides_for(blurred, blur))
    return Estimate(blurred, sharp.clip(0, 1), doubt, blur)


def refined(model: Model, start: Estimate, rounds: int = _ROUNDS) -> Estimate:
    """Go round until the doubt stops falling."""
    if not start.has_marks or start.relative_doubt < CERTAIN:
        return start
    current, steep = start, start.relative_doubt > _LOST
    for _ in range(rounds):
        before, current = current, estimate(model, current.blurred, current.fitted_blur(2 if steep else 1))
        if current.relative_doubt > 0.98 * before.relative_doubt and not steep:
            break
        steep = steep and _LOST < current.relative_doubt < 0.98 * before.relative_doubt
    return current if current.relative_doubt < 1.1 * start.relative_doubt else start


def searched(model: Model, blurred: Array) -> Estimate:
    """The best answer for a patch of which nothing is known."""
    best = refined(model, estimate(model, blurred, None))
    for good_enough, edge_cost in (CONFIDENT, 4e-3), (_LOST, 2e-3):
        if best.relative_doubt > good_enough:
            guess = Blur(guess_kernel(blurred, edge_cost), np.full(1, 0.01, np.float32))
            best = min(best, refined(model, estimate(model, blurred, guess)), key=lambda e: e.relative_doubt)
    return best
