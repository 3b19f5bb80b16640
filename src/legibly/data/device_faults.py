"""Faults of real paper, phones and screens: how often each occurs, and random parameters for one crop."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from PIL.Image import Resampling

from legibly.data.blurs import Kernel, Range, disc, doubled

_SHRINKING = Resampling.BOX, Resampling.BILINEAR, Resampling.BICUBIC, Resampling.LANCZOS
_ENLARGING = Resampling.NEAREST, Resampling.BILINEAR, Resampling.BICUBIC, Resampling.LANCZOS


@dataclass(frozen=True)
class DeviceDamage:
    """The share of crops that gets each fault, and the range of its strength. Lengths are in pixels.

    Example:
        >>> from legibly.data import Damage
        >>> screens = Damage(devices=DeviceDamage(moire=0.5, moire_depth=(0.05, 0.2)))
    """

    thermal_print: float = 0.06
    """Faint, streaked print, as on a receipt."""
    pencil: float = 0.12
    """Light strokes and rings over the print. They are in the target too."""
    pencil_darkness: Range = (0.15, 0.6)
    hard_shadow: float = 0.05
    shadow_darkness: Range = (0.3, 0.75)
    show_through: float = 0.07
    """Mirrored print from the back of the sheet. In the target it stays as blurred as in the input."""
    back_darkness: Range = (0.08, 0.33)

    wide_defocus: float = 0.04
    wide_radius: Range = (5.5, 9)
    double_image: float = 0.06
    separation: Range = (4, 22)
    moire: float = 0.06
    """Stripes, as in a photo of a screen."""
    moire_depth: Range = (0.02, 0.1)
    overexposed: float = 0.06
    gain: Range = (1.08, 1.55)
    tone_curve: float = 0.2
    """An S-shaped curve, which adds contrast."""

    oversampled: float = 0.12
    """Noise, denoising, sharpening and JPEG act at twice the resolution, as in a photo that is shrunk."""
    demosaiced: float = 0.1
    denoised: float = 0.14
    """By a bilateral filter, or by non-local means."""
    noise_before_denoising: Range = (2, 14)
    """The standard deviation, in levels of 255."""
    enlarged: float = 0.04
    """Shrunk, and enlarged again by one of four methods."""
    enlargement: Range = (1.5, 3.6)
    recompressed: float = 0.05
    """One or two more rounds of JPEG, on other grids."""
    quality: Range = (35, 85)


class Denoising(NamedTuple):
    """Non-local means. With patches of one pixel, that is a bilateral filter."""

    noise: float  # the standard deviation that it replaces the crop's own with
    strength: float  # the difference of two patches at which their weight has fallen to 1/e
    patch_radius: int
    search_radius: int


class Enlargement(NamedTuple):
    factor: float
    shrinking: Resampling
    enlarging: Resampling


class Pattern(NamedTuple):
    """A fault whose shape is drawn from `seed` when it is applied."""

    strength: float
    seed: int


@dataclass(frozen=True)
class DeviceFaults:
    """The parameters for one crop. A fault that it does not get is None."""

    kernel: Kernel | None = None  # in place of the crop's own
    thermal_print: Pattern | None = None
    pencil: Pattern | None = None
    shadow: Pattern | None = None
    show_through: Pattern | None = None
    moire: Pattern | None = None
    gain: float | None = None
    tone_curve: float | None = None
    is_oversampled: bool = False
    mosaic: float | None = None  # the weight of red and blue in the brightness
    denoising: Denoising | None = None
    enlargement: Enlargement | None = None
    compressions: tuple[tuple[int, int, int], ...] = ()


def draw_device_faults(rng: Generator, settings: DeviceDamage) -> DeviceFaults:
    """Random parameters for one crop."""

    def happens(share: float) -> bool:
        return rng.random() < share

    def pattern(share: float, strengths: Range) -> Pattern | None:
        return Pattern(rng.uniform(*strengths), int(rng.integers(1 << 62))) if happens(share) else None

    is_oversampled = happens(settings.oversampled)
    methods = (choices[rng.integers(len(choices))] for choices in (_SHRINKING, _ENLARGING))
    enlargement = Enlargement(rng.uniform(*settings.enlargement), *methods)
    compressions = tuple(
        (round(rng.uniform(*settings.quality)), int(rng.integers(8)), int(rng.integers(8)))
        for _ in range(rng.integers(1, 3))
    )
    kernel = None
    if happens(settings.double_image):
        offset = rng.uniform(*settings.separation) * np.exp(2j * np.pi * rng.random())
        kernel = doubled(offset, share=rng.uniform(0.25, 0.5), sigma=0.4 + 1.4 * rng.random() ** 2)
    elif happens(settings.wide_defocus):
        kernel = disc(rng.uniform(*settings.wide_radius))
    return DeviceFaults(
        kernel,
        thermal_print=pattern(settings.thermal_print, (0.3, 0.7)),
        pencil=pattern(settings.pencil, settings.pencil_darkness),
        shadow=pattern(settings.hard_shadow, settings.shadow_darkness),
        show_through=pattern(settings.show_through, settings.back_darkness),
        moire=pattern(settings.moire, settings.moire_depth),
        gain=rng.uniform(*settings.gain) if happens(settings.overexposed) else None,
        tone_curve=rng.uniform(0.1, 0.8) if happens(settings.tone_curve) else None,
        is_oversampled=is_oversampled,
        mosaic=rng.uniform(0.3, 0.45) if happens(settings.demosaiced) else None,
        denoising=_denoising(rng, settings, is_oversampled) if happens(settings.denoised) else None,
        enlargement=enlargement if happens(settings.enlarged) else None,
        compressions=compressions if happens(settings.recompressed) else (),
    )


def _denoising(rng: Generator, settings: DeviceDamage, is_oversampled: bool) -> Denoising:
    noise = rng.uniform(*settings.noise_before_denoising) / 255
    if rng.random() < (0.75 if is_oversampled else 0.25):
        return Denoising(noise, noise * rng.uniform(2, 6), 0, int(rng.integers(2, 4)))
    search_radius = 3 if is_oversampled else int(rng.integers(4, 8))  # the time goes with its square
    return Denoising(noise, noise * rng.uniform(0.9, 2), int(rng.integers(2, 4)), search_radius)
