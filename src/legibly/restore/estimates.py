"""Blind deconvolution of a patch: estimate the sharp image and the blur kernel in turn.

The network's output is its answer. A kernel is fitted from that to the input, Wiener filters with that
kernel give the guides, and with those the network answers again. Its doubt, the error that it expects in
each pixel, says when to stop.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from legibly.arrays import Array
from legibly.network import GuidedModel
from legibly.restore.deconvolution import (
    RADIUS,
    Blur,
    centres,
    fit_drift,
    fit_kernels,
    guides,
    periodic,
    reblur,
    with_noise,
)
from legibly.restore.double_image import Echo, doubled_kernels, strongest_echo
from legibly.restore.first_guess import guess_kernel
from legibly.restore.progress import Progress
from legibly.restore.thresholds import CERTAIN, CONFIDENT, DOUBTFUL, ECHO, LEAST_CONTRAST, RETRY_ABOVE

_SEARCH_ROUNDS = 8
_SHIFTS = (3, 5), (5, 2)  # pixels, down and across
_EDGE_COSTS = 4e-3, 2e-3  # for `guess_kernel`, in the order in which they are tried


@dataclass(frozen=True)
class Patch:
    """N×H×W blurred pixels, and a mask of the text in them. Doubt counts only there."""

    pixels: Array
    text: Array | float = 1
    text_height: float = math.inf  # in pixels, if it is known


@dataclass(frozen=True)
class Estimate:
    """The network's answer for a patch, and the blur that its guides were made from."""

    patch: Patch
    sharp: Array
    doubt: Array
    blur: Blur | None

    @cached_property
    def contrast(self) -> float:
        return float(np.ptp(np.percentile(self.sharp[:, ::2, ::2], [0.3, 99.7])))

    @cached_property
    def relative_doubt(self) -> float:
        """The mean doubt over the contrast. Doubt is its own weight, so blank paper does not dilute it."""
        weights = self.doubt * self.patch.text
        return float((weights * self.doubt).sum() / (weights.sum() + 1e-9)) / max(
            self.contrast, LEAST_CONTRAST
        )

    def residual(self) -> Array:
        """The input, less the answer blurred again: what the answer does not explain."""
        blur, (_, height, width) = self.blur or self.fitted_blur(), self.sharp.shape
        padded = np.pad(self.sharp, ((0, 0), (RADIUS, RADIUS), (RADIUS, RADIUS)), "edge")
        explained = reblur(periodic(padded, 0), blur.kernels, centres(blur.kernels) + blur.drift)
        return self.patch.pixels - explained[:, RADIUS : RADIUS + height, RADIUS : RADIUS + width]

    def echo(self) -> Echo:
        """What is left of a double image in the first answer."""
        return strongest_echo(self.sharp[0], self.patch.text_height)

    def fitted_blur(self, steepness: float = 1) -> Blur:
        """The blur that takes the answer to the input. A soft answer understates it, unless made steeper."""
        blurred, sharp = self.patch.pixels, self.sharp
        if steepness > 1:
            ink, paper = np.percentile(sharp[:, ::2, ::2], [1, 99]).tolist()
            middle = ink + 0.55 * (paper - ink)
            sharp = ((sharp - middle) * steepness + middle).clip(ink, paper)
        blur = with_noise(blurred, self.sharp, fit_kernels(blurred, sharp, steps=60), is_exact=False)
        return blur if steepness > 1 else blur._replace(drift=fit_drift(blurred, self.sharp, blur.kernels))


def guides_for(blurred: Array, blur: Blur) -> Array:
    """N×H×W×2 guides for N×H×W images that are not periodic."""
    _, height, width = blurred.shape
    return guides(periodic(blurred, 32), blur)[:, :height, :width]


@dataclass(frozen=True)
class Solver:
    """Blind deconvolution with one network. It can be cancelled before each pass."""

    model: GuidedModel
    progress: Progress = field(default_factory=Progress)
    quarter_turns: int = 0  # that bring the text upright for the network, which knows upright letters best

    def estimate(self, patch: Patch, blur: Blur | None) -> Estimate:
        """One pass of the network, which works blind if `blur` is None."""
        return Estimate(patch, *self._run(patch.pixels, blur and guides_for(patch.pixels, blur)), blur)

    def averaged(self, estimate: Estimate) -> Estimate:
        """With the answers for shifted copies of the patch averaged in. Strides make each err differently."""
        pixels = estimate.patch.pixels
        guides = estimate.blur and guides_for(pixels, estimate.blur)
        total = estimate.sharp.copy()
        for down, across in _SHIFTS:
            padding = (0, 0), (down, 0), (across, 0)
            shifted_guides = None if guides is None else np.pad(guides, (*padding, (0, 0)), "edge")
            total += self._run(np.pad(pixels, padding, "edge"), shifted_guides)[0][:, down:, across:]
        return replace(estimate, sharp=total / (1 + len(_SHIFTS)))

    def refine(
        self, start: Estimate, rounds: int, enough: float = CERTAIN, least_gain: float = 0.02
    ) -> Estimate:
        """Fit a kernel and ask again, until the doubt is low `enough` or falls by under `least_gain`."""
        if start.contrast < LEAST_CONTRAST / 2:
            return start
        current, steepen = start, start.relative_doubt > RETRY_ABOVE
        for _ in range(rounds):
            if current.relative_doubt < enough:
                break
            before, current = current, self.estimate(current.patch, current.fitted_blur(2 if steepen else 1))
            has_gained = current.relative_doubt < (1 - least_gain) * before.relative_doubt
            if not has_gained and not steepen:
                break
            steepen = steepen and has_gained and current.relative_doubt > RETRY_ABOVE
        return current if current.relative_doubt < 1.1 * start.relative_doubt else start

    def search(self, patch: Patch) -> Estimate:
        """The best answer for a patch of which nothing is known: blind first, then from classical guesses."""
        best = self.refine(self.estimate(patch, None), _SEARCH_ROUNDS)
        for enough, edge_cost in zip((CONFIDENT, RETRY_ABOVE), _EDGE_COSTS, strict=True):
            if best.relative_doubt > enough:
                guess = _first_blur(guess_kernel(patch.pixels, edge_cost))
                other = self.refine(self.estimate(patch, guess), _SEARCH_ROUNDS)
                best = min(best, other, key=lambda each: each.relative_doubt)
        return self._without_double_image(best)

    def _run(self, pixels: Array, guides: Array | None) -> tuple[Array, Array]:
        """The network's answer and its doubt."""
        self.progress.check()
        turn, turn_back = (partial(np.rot90, k=sign * self.quarter_turns, axes=(1, 2)) for sign in (1, -1))
        sharp, doubt = self.model.guided(turn(pixels), None if guides is None else turn(guides))
        return np.ascontiguousarray(turn_back(sharp)).clip(0, 1), np.ascontiguousarray(turn_back(doubt))

    def _without_double_image(self, estimate: Estimate) -> Estimate:
        """If the answer still holds two copies of the text, try kernels that explain both."""
        echo = estimate.echo()
        if echo.strength < ECHO or estimate.contrast < LEAST_CONTRAST:
            return estimate
        kernels = doubled_kernels(estimate.fitted_blur().kernels[0], echo.shift)
        starts = (self.estimate(estimate.patch, _first_blur(kernel)) for kernel in kernels)
        other = self.refine(min(starts, key=lambda each: each.relative_doubt), _SEARCH_ROUNDS)
        # The network can be sure of a double image, so the lower doubt does not decide.
        return other if other.relative_doubt < DOUBTFUL and other.echo().strength < ECHO else estimate


def _first_blur(kernels: Array) -> Blur:
    """A guessed kernel, with enough noise to allow for its errors."""
    return Blur(kernels, np.full(1, 0.01, np.float32))
