"""How often each fault of a camera occurs, and random parameters for one crop."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from legibly.data.blurs import Blurs, Kernel, Range, identity, random_kernel, scaled
from legibly.data.device_faults import DeviceDamage, DeviceFaults, draw_device_faults

NOISE_OFFSETS = 1 << 21  # the places at which a crop's noise may begin, in one long random sequence


@dataclass(frozen=True)
class Damage:
    """Random degradation of a page: the share of crops that gets each fault, and the range of its strength.

    Pass one to `open_dataset` or to `legibly.data.damage.damage`. A range is (lowest, highest).

    Example:
        >>> always_noisy = Damage(noisy=1, noise=(5, 20), blurs=Blurs(span=(3, 12)))
    """

    undamaged: float = 0.05
    blurs: Blurs = field(default_factory=Blurs)
    linear_light: float = 0.25
    """Blurred before the gamma curve, as in a lens. The other crops are blurred after it."""
    gamma: Range = (1.8, 2.6)
    partly_sharp: float = 0.04
    """The blur ends at a line across the crop, or fades out."""
    uneven_blur: float = 0.12
    """The blur shrinks from one side of the crop to the other."""

    dim_paper: float = 0.4
    paper: Range = (0.85, 1.0)
    faded_ink: float = 0.4
    ink: Range = (0.0, 0.6)
    """What black becomes, as a share of the paper's brightness. The dark end is favoured."""
    uneven_light: float = 0.2
    exposure: Range = (0.9, 1.1)
    """What uneven light multiplies the middle of a crop by. Past white, paper is clipped."""

    noisy: float = 0.8
    noise: Range = (0.0, 8.0)
    """The standard deviation, in levels of 255. The quiet end is favoured."""
    grainy: float = 0.2
    """The noise is smoothed, as demosaicing does."""
    resampled: float = 0.12
    shrinkage: Range = (1.1, 2.0)
    sharpened: float = 0.2
    sharpening: Range = (0.2, 1.2)
    sharpening_sigma: Range = (0.7, 2.0)
    compressed: float = 0.3
    quality: Range = (45, 96)

    devices: DeviceDamage | None = field(default=None, repr=False)
    """More faults: those of real paper, phones and screens."""

    def describe(self) -> str:
        """Text that differs whenever the settings do. Saved runs hold its hash, so it must not change."""
        return repr(self) + (repr(self.devices) if self.devices else "")


DEFAULT_DAMAGE = Damage(devices=DeviceDamage())


class Ramp(NamedTuple):
    """A rise from 0 to 1 over `width` pixels, centred `offset` of a side from the middle of a crop."""

    angle: float
    offset: float
    width: float


@dataclass(frozen=True)
class Faults:
    """Random degradation parameters for one crop. A fault that it does not get is None."""

    paper: float
    ink: float
    kernel: Kernel
    gamma: float | None = None
    second_blur: tuple[Kernel, Ramp] | None = None
    light: tuple[float, Ramp] | None = None  # the exposure, and where the illumination falls off
    noise: float = 0  # the standard deviation, on the scale of 0..1
    noise_offset: int = 0
    grain: float | None = None  # the sigma that the noise is smoothed with
    shrinkage: float | None = None
    sharpening: tuple[float, float] | None = None  # amount and sigma
    compression: tuple[int, int, int] | None = None  # JPEG's quality, and the offset of its grid
    device: DeviceFaults = field(default_factory=DeviceFaults)


def draw_faults(rng: Generator, settings: Damage) -> Faults:
    """Make all of one crop's random choices here, so that applying them gives the same on every device."""

    def happens(share: float) -> bool:
        return rng.random() < share

    def mostly_low(limits: Range) -> float:
        return limits[0] + (limits[1] - limits[0]) * rng.random() ** 2

    def ramp(width: float) -> Ramp:
        return Ramp(rng.uniform(0, 2 * np.pi), rng.uniform(-0.3, 0.3), width)

    paper = rng.uniform(*settings.paper) if happens(settings.dim_paper) else 1.0
    ink = paper * mostly_low(settings.ink) if happens(settings.faded_ink) else 0.0
    if happens(settings.undamaged):
        return Faults(paper, ink, identity())
    sharpening = rng.uniform(*settings.sharpening), rng.uniform(*settings.sharpening_sigma)
    compression = round(rng.uniform(*settings.quality)), int(rng.integers(8)), int(rng.integers(8))
    device = draw_device_faults(rng, settings.devices) if settings.devices else DeviceFaults()
    kernel = random_kernel(rng, settings.blurs) if device.kernel is None else device.kernel
    second_blur = None
    if happens(settings.partly_sharp):
        second_blur = identity(), ramp(rng.uniform(1, 18) ** 2)
    elif happens(settings.uneven_blur):
        shrunk = scaled(kernel, *rng.uniform(0.55, 0.9) * rng.uniform(0.9, 1.1, 2))
        second_blur = shrunk, ramp(rng.uniform(150, 600))
    light = rng.uniform(*settings.exposure), ramp(rng.uniform(10, 35) ** 2)
    faults = Faults(
        paper,
        ink,
        kernel,
        gamma=rng.uniform(*settings.gamma) if happens(settings.linear_light) else None,
        second_blur=second_blur,
        light=light if happens(settings.uneven_light) else None,
        noise=mostly_low(settings.noise) / 255 if happens(settings.noisy) else 0,
        noise_offset=int(rng.integers(NOISE_OFFSETS)),
        grain=rng.uniform(0.4, 1) if happens(settings.grainy) else None,
        shrinkage=rng.uniform(*settings.shrinkage) if happens(settings.resampled) else None,
        sharpening=sharpening if happens(settings.sharpened) else None,
        compression=compression if happens(settings.compressed) else None,
        device=device,
    )
    return replace(faults, noise=device.denoising.noise) if device.denoising else faults
