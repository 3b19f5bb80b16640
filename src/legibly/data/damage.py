"""What a camera does to a page, drawn at random for each crop. One code serves CPU and GPU."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from typing import TypeVar

import numpy as np
import torch
from numpy.random import Generator
from PIL.Image import Resampling
from scipy.fft import next_fast_len
from torch import Tensor
from torch.nn import functional

from legibly.data import processing, surfaces
from legibly.data.blurs import Kernel
from legibly.data.device_faults import Enlargement, Pattern
from legibly.data.faults import DEFAULT_DAMAGE, Damage, Faults, Ramp, draw_faults
from legibly.data.jpeg import jpeg
from legibly.data.processing import per_image
from legibly.errors import InputError
from legibly.restore.deconvolution import RADIUS, SIZE

MARGIN = RADIUS
"""The pixels on every side of a crop that the blur reads, and that are then trimmed off."""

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
    """Degrade sharp crops at random, as a camera would, and trim their margins off.

    Args:
        crops: N×(H + 2 MARGIN)×(W + 2 MARGIN)×1 in 0..1, on any device.
        rng: A random generator. Given one for each crop, a crop's damage does not depend on the others.
        settings: How often each fault occurs, and how strongly.

    Returns:
        The damaged and the sharp crops, N×H×W×1 each, with their kernels and noise levels.

    Example:
        >>> side = 64 + 2 * MARGIN
        >>> damage(torch.ones(2, side, side, 1), np.random.default_rng(0)).damaged.shape
        torch.Size([2, 64, 64, 1])
    """
    if crops.ndim != 4 or crops.shape[3] != 1 or min(crops.shape[1:3]) < SIZE:
        raise InputError(f"Crops to damage must be N×H×W×1 and at least {SIZE} a side, not {[*crops.shape]}.")
    rngs = [rng] * len(crops) if isinstance(rng, Generator) else rng
    faults = [draw_faults(each, settings) for each in rngs]
    return photographed(printed(crops[..., 0], faults), faults)


def printed(crops: Tensor, faults: Sequence[Faults]) -> Tensor:
    """N×H×W pages before any blur, with their paper, ink, pencil marks and shadows, in 256 levels."""
    paper, ink = crops.new_tensor([(each.paper, each.ink) for each in faults]).T[:, :, None, None]
    page, devices = crops.clone(), [each.device for each in faults]
    _apply(
        page,
        [each.thermal_print for each in devices],
        lambda own, settings: 1 - _multiply(surfaces.thermal_density, 1 - own, settings),
    )
    page.mul_(paper - ink).add_(ink)
    _apply(page, [each.pencil for each in devices], partial(_multiply, surfaces.pencil_marks))
    _apply(page, [each.shadow for each in devices], partial(_multiply, surfaces.hard_shadow))
    return _to_8_bits(page)


def photographed(page: Tensor, faults: Sequence[Faults]) -> Damaged:
    """The rest of the damage, for the N×H×W pages that `printed` gave. It overwrites them."""
    devices = [each.device for each in faults]
    kernels = page.new_tensor(np.stack([each.kernel for each in faults]))
    with torch.autocast(page.device.type, enabled=False):
        sharp = page[:, MARGIN:-MARGIN, MARGIN:-MARGIN].clone()
        backs = [each.show_through for each in devices]
        _apply(sharp, backs, _with_blurred_show_through, page, kernels)
        _apply(page, backs, lambda own, settings: own * _show_through(own, settings))

        gammas = [each.gamma for each in faults]
        _apply(page, gammas, _power)
        image = blur(page, kernels)
        _apply(image, [each.second_blur for each in faults], _blur_unevenly, page)
        _apply(image, [gamma and 1 / gamma for gamma in gammas], _power)
        _apply(image, [each.moire for each in devices], partial(_multiply, surfaces.moire))
        for images in image, sharp:
            _apply(images, [each.light for each in faults], _illuminate)
            _apply(images, [each.gain for each in devices], lambda own, gains: own * per_image(own, gains))
            _apply(images, [each.tone_curve for each in devices], processing.s_curve)

        _apply(image, [None if each.device.is_oversampled else each for each in faults], _camera_pipeline)
        _apply(
            image, [each if each.device.is_oversampled else None for each in faults], _oversampled_pipeline
        )
        _apply(image, [each.enlargement for each in devices], processing.resample)
        for settings in zip_longest(*(each.compressions for each in devices)):
            _apply(image, list(settings), jpeg)
    noise = page.new_tensor([each.noise for each in faults])
    return Damaged(_to_8_bits(image)[..., None], _to_8_bits(sharp)[..., None], kernels, noise)


def _camera_pipeline(images: Tensor, faults: list[Faults]) -> Tensor:
    """From the light on the sensor to the camera's JPEG."""
    grain = processing.white_noise(images, [each.noise_offset for each in faults])
    _apply(grain, [each.grain for each in faults], processing.coarsen)
    images.addcmul_(grain, per_image(images, [each.noise for each in faults]))
    _apply(images, [each.device.mosaic for each in faults], processing.demosaic)
    _apply(images, [each.device.denoising for each in faults], processing.denoise)
    bicubic = Resampling.BICUBIC, Resampling.BICUBIC
    _apply(
        images,
        [each.shrinkage and Enlargement(each.shrinkage, *bicubic) for each in faults],
        processing.resample,
    )
    _apply(images, [each.sharpening for each in faults], processing.sharpen)
    _apply(images, [each.compression for each in faults], jpeg)
    return images


def _oversampled_pipeline(images: Tensor, faults: list[Faults]) -> Tensor:
    """The camera's pipeline at twice the resolution."""
    large = functional.interpolate(images[:, None], scale_factor=2, mode="bicubic")[:, 0]
    return functional.avg_pool2d(_camera_pipeline(large, faults).clamp_(0, 1), 2)


def blur(images: Tensor, kernels: Tensor) -> Tensor:
    """Convolve N×H×W images with N×31×31 kernels, keeping what needs no padding: N×(H−30)×(W−30)."""
    _, height, width = images.shape
    size = [next_fast_len(side, real=True) for side in (height, width)]
    spectrum = torch.fft.rfft2(images, size).mul_(torch.fft.rfft2(kernels, size))
    return torch.fft.irfft2(spectrum, size)[:, SIZE - 1 : height, SIZE - 1 : width].contiguous()


def _apply(
    images: Tensor, strengths: list[_Strength | None], stage: Callable[..., Tensor], *others: Tensor
) -> None:
    """In place, replace the images whose strength is not None by `stage(images, strengths, *others)`."""
    chosen = {number: strength for number, strength in enumerate(strengths) if strength is not None}
    if chosen:
        numbers = torch.tensor(list(chosen), device=images.device)
        own, *rest = (each.index_select(0, numbers) for each in (images, *others))
        images.index_copy_(0, numbers, stage(own, list(chosen.values()), *rest))


def _power(images: Tensor, exponents: list[float]) -> Tensor:
    return images.clamp_(min=1e-7).log_().mul_(per_image(images, exponents)).exp_()


def _blur_unevenly(images: Tensor, settings: list[tuple[Kernel, Ramp]], pages: Tensor) -> Tensor:
    """Fade into what a second kernel makes of the same pages."""
    kernels, ramps = zip(*settings, strict=True)
    return images.lerp_(blur(pages, pages.new_tensor(np.stack(kernels))), _draw_ramps(images, ramps))


def _illuminate(images: Tensor, settings: list[tuple[float, Ramp]]) -> Tensor:
    exposures, ramps = zip(*settings, strict=True)
    shade = 1 + _SHADE * (0.5 - _draw_ramps(images, ramps))
    return images * shade * per_image(images, exposures)


def _draw_ramps(images: Tensor, ramps: Sequence[Ramp]) -> Tensor:
    """Each ramp, drawn at the size of the images."""
    angle, offset, width = images.new_tensor(ramps).T[:, :, None, None]
    y, x = (torch.arange(side, device=images.device) - side / 2 for side in images.shape[1:])
    distance = y[:, None] * angle.sin() + x * angle.cos() - offset * len(x)
    return (distance / width + 0.5).clamp_(0, 1)


def _multiply(draw: Callable[..., surfaces.Map], images: Tensor, patterns: list[Pattern]) -> Tensor:
    """Multiply each image by the map that `draw` makes of its pattern."""
    maps = [
        draw(np.random.default_rng(seed), tuple(images.shape[1:]), strength) for strength, seed in patterns
    ]
    return images * images.new_tensor(np.stack(maps))


def _show_through(pages: Tensor, patterns: list[Pattern]) -> Tensor:
    """The share of light that print on the back lets through. A page's own mirror image stands in for it."""
    mirrored = torch.stack(
        [page.flip(1).roll(seed % 23, 0) for page, (_, seed) in zip(pages, patterns, strict=True)]
    )
    ink = 1 - mirrored / mirrored.amax(dim=(1, 2), keepdim=True).clamp(min=0.01)
    diffused = processing.smoothed(ink, per_image(pages, [0.3 + seed % 13 / 10 for _, seed in patterns]))
    return 1 - per_image(pages, [strength for strength, _ in patterns]) * diffused


def _with_blurred_show_through(
    sharp: Tensor, patterns: list[Pattern], pages: Tensor, kernels: Tensor
) -> Tensor:
    """In a target, show-through stays as blurred as in the input, so that no network learns to sharpen it."""
    return sharp * blur(_show_through(pages, patterns), kernels)


def _to_8_bits(images: Tensor) -> Tensor:
    return images.clamp_(0, 1).mul_(255).round_().div_(255)
