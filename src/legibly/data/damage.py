"""What a camera does to a page, drawn at random for each crop. One code serves CPU and GPU."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

import numpy as np
import torch
from numpy.random import Generator
from scipy.fft import next_fast_len
from torch import Tensor
from torch.nn import functional

from legibly.data.blurs import Kernel
from legibly.data.faults import DEFAULT_DAMAGE, NOISE_STARTS, Damage, Faults, Ramp, draw_faults
from legibly.data.jpeg import jpeg
from legibly.errors import InputError
from legibly.restore.deconvolution import RADIUS, SIZE

MARGIN = RADIUS
"""The pixels on every side of a crop that only feed the blur."""

_SHADE = 0.2  # how much light is lost from one end of a ramp to the other

_Strength = TypeVar("_Strength")


@dataclass(frozen=True)
class Damaged:
    """Crops after `damage`, with what was done to them."""

    damaged: Tensor
    """N×H×W×1, in 256 levels from 0 to 1."""
    sharp: Tensor
    """N×H×W×1, with the same paper and ink as `damaged`."""
    kernels: Tensor
    """N×31×31: the lens and the shake, without the resampling and sharpening that may follow."""
    noise: Tensor
    """N standard deviations on the scale of 0..1, as added at the sensor."""


def damage(crops: Tensor, rng: Generator | Sequence[Generator], settings: Damage = DEFAULT_DAMAGE) -> Damaged:
    """Damage N×(H + 2 MARGIN)×(W + 2 MARGIN)×1 sharp crops, and trim the margin off.

    Given a generator for each crop, a crop's damage does not depend on the others in its batch.
    """
    if crops.ndim != 4 or crops.shape[3] != 1 or min(crops.shape[1:3]) < SIZE:
        raise InputError(f"Crops to damage must be N×H×W×1 and at least {SIZE} a side, not {[*crops.shape]}.")
    rngs = [rng] * len(crops) if isinstance(rng, Generator) else rng
    return inflict(crops, [draw_faults(each, settings) for each in rngs])


def inflict(crops: Tensor, lots: Sequence[Faults]) -> Damaged:
    """`damage`, with each crop's faults already drawn."""
    paper, ink, noise = crops.new_tensor([(lot.paper, lot.ink, lot.noise) for lot in lots]).T[
        :, :, None, None
    ]
    kernels = crops.new_tensor(np.stack([lot.kernel for lot in lots]))

    with torch.autocast(crops.device.type, enabled=False):
        page = _to_8_bits((crops[..., 0] * (paper - ink)).add_(ink))
        sharp = page[:, MARGIN:-MARGIN, MARGIN:-MARGIN].clone()
        gammas = [lot.gamma for lot in lots]
        _change(page, gammas, _power)
        image = blur(page, kernels)
        _change(image, [lot.second_blur for lot in lots], _blur_unevenly, page)
        _change(image, [gamma and 1 / gamma for gamma in gammas], _power)
        for images in image, sharp:
            _change(images, [lot.light for lot in lots], _light)
        grain = _white_noise(image, [lot.noise_start for lot in lots])
        _change(grain, [lot.grain for lot in lots], _coarsen)
        image.addcmul_(grain, noise)
        _change(image, [lot.shrinkage for lot in lots], _resample)
        _change(image, [lot.sharpening for lot in lots], _sharpen)
        _change(image, [lot.compression for lot in lots], jpeg)
        return Damaged(_to_8_bits(image)[..., None], _to_8_bits(sharp)[..., None], kernels, noise.flatten())


def blur(images: Tensor, kernels: Tensor) -> Tensor:
    """Convolve N×H×W images with N×31×31 kernels, keeping what needs no padding: N×(H−30)×(W−30)."""
    _, height, width = images.shape
    size = [next_fast_len(side, real=True) for side in (height, width)]
    spectrum = torch.fft.rfft2(images, size).mul_(torch.fft.rfft2(kernels, size))
    return torch.fft.irfft2(spectrum, size)[:, SIZE - 1 : height, SIZE - 1 : width].contiguous()


def _change(
    images: Tensor, strengths: list[_Strength | None], stage: Callable[..., Tensor], *others: Tensor
) -> None:
    """Put the images that have a strength through `stage`, in place, with the same part of `others`."""
    chosen = {number: strength for number, strength in enumerate(strengths) if strength is not None}
    if chosen:
        numbers = torch.tensor(list(chosen), device=images.device)
        own, *rest = (each.index_select(0, numbers) for each in (images, *others))
        images.index_copy_(0, numbers, stage(own, list(chosen.values()), *rest))


def _power(images: Tensor, exponents: list[float]) -> Tensor:
    return images.clamp_(min=1e-7).log_().mul_(images.new_tensor(exponents).view(-1, 1, 1)).exp_()


def _blur_unevenly(images: Tensor, settings: list[tuple[Kernel, Ramp]], pages: Tensor) -> Tensor:
    """Fade into what a second kernel makes of the same pages."""
    kernels, ramps = zip(*settings, strict=True)
    return images.lerp_(blur(pages, pages.new_tensor(np.stack(kernels))), _rising(images, ramps))


def _light(images: Tensor, settings: list[tuple[float, Ramp]]) -> Tensor:
    exposures, ramps = zip(*settings, strict=True)
    shade = 1 + _SHADE * (0.5 - _rising(images, ramps))
    return images * shade * images.new_tensor(exposures).view(-1, 1, 1)


def _rising(images: Tensor, ramps: Sequence[Ramp]) -> Tensor:
    """Each ramp, drawn at the size of the images."""
    angle, offset, width = images.new_tensor(ramps).T[:, :, None, None]
    y, x = (torch.arange(side, device=images.device) - side / 2 for side in images.shape[1:])
    distance = y[:, None] * angle.sin() + x * angle.cos() - offset * len(x)
    return (distance / width + 0.5).clamp_(0, 1)


def _coarsen(noise: Tensor, sigmas: list[float]) -> Tensor:
    """Smooth noise, and keep its level."""
    smooth = _smoothed(noise, noise.new_tensor(sigmas).view(-1, 1, 1))
    return smooth / smooth.square().mean(dim=(1, 2), keepdim=True).sqrt()


def _white_noise(images: Tensor, starts: list[int]) -> Tensor:
    """Noise for each image, cut from one long sequence: quicker than drawing it, and alike on all devices."""
    length = images[0].numel()
    sequence = _noise_sequence(length, images.device)
    return torch.stack([sequence[start : start + length] for start in starts]).view_as(images)


@lru_cache(maxsize=4)
def _noise_sequence(length: int, device: torch.device) -> Tensor:
    values = np.random.default_rng(0).standard_normal(NOISE_STARTS + length, dtype=np.float32)
    return torch.from_numpy(values).to(device)


def _resample(images: Tensor, shrinkages: list[float]) -> Tensor:
    """Shrink and enlarge again, which loses fine detail and makes the noise blotchy."""
    for image, shrinkage in zip(images[:, None, None], shrinkages, strict=True):
        size = image.shape[2:]
        smaller = [max(1, round(side / shrinkage)) for side in size]
        small = functional.interpolate(image, smaller, mode="bicubic", antialias=True)
        image.copy_(functional.interpolate(small, size, mode="bicubic", antialias=True))
    return images


def _sharpen(images: Tensor, settings: list[tuple[float, float]]) -> Tensor:
    """An unsharp mask of (amount, sigma) for each image."""
    amount, sigma = images.new_tensor(settings).T[:, :, None, None]
    return images + amount * (images - _smoothed(images, sigma))


def _smoothed(images: Tensor, sigma: Tensor) -> Tensor:
    def smoothing(side: int) -> Tensor:
        places = torch.arange(side, device=images.device)
        # The floor keeps far weights from being denormal, which is slow.
        return ((places[:, None] - places) / sigma).square_().mul_(-0.5).clamp_(min=-30).softmax(dim=2)

    return smoothing(images.shape[1]) @ images @ smoothing(images.shape[2]).mT


def _to_8_bits(images: Tensor) -> Tensor:
    return images.clamp_(0, 1).mul_(255).round_().div_(255)
