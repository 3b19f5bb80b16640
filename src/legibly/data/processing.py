"""What a camera's software does to a picture. Each function takes N×H×W images and N settings."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from legibly.data.device_faults import Denoising, Enlargement
from legibly.data.faults import NOISE_OFFSETS


def per_image(images: Tensor, values: Sequence[float]) -> Tensor:
    """N×1×1, on the device of `images`."""
    return images.new_tensor(values).view(-1, 1, 1)


def white_noise(images: Tensor, starts: list[int]) -> Tensor:
    """Noise for each image, cut from one long sequence: quicker than drawing it, and alike on all devices."""
    length = images[0].numel()
    sequence = _noise_sequence(length, images.device)
    return torch.stack([sequence[start : start + length] for start in starts]).view_as(images)


@lru_cache(maxsize=4)
def _noise_sequence(length: int, device: torch.device) -> Tensor:
    values = np.random.default_rng(0).standard_normal(NOISE_OFFSETS + length, dtype=np.float32)
    return torch.from_numpy(values).to(device)


def coarsen(noise: Tensor, sigmas: list[float]) -> Tensor:
    """Smooth noise, and keep its level."""
    smooth = smoothed(noise, per_image(noise, sigmas))
    return smooth / smooth.square().mean(dim=(1, 2), keepdim=True).sqrt()


def s_curve(images: Tensor, amounts: list[float]) -> Tensor:
    """Darken the shadows and lighten the highlights. Black and white stay, and so does what lies beyond."""
    inside = images.clamp(0, 1)
    return images + per_image(images, amounts) * (inside**2 * (3 - 2 * inside) - inside)


def demosaic(images: Tensor, red_and_blue_weights: list[float]) -> Tensor:
    """The brightness that bilinear demosaicing makes of a Bayer sensor's view of grey images."""
    y, x = (torch.arange(side, device=images.device) % 2 for side in images.shape[1:])
    red, green, blue = (y[:, None] + x == total for total in range(3))
    planes = functional.pad(images[:, None] * torch.stack([red, green, blue]), [1] * 4, "reflect")
    tent = images.new_tensor([[1, 2, 1], [2, 4, 2], [1, 2, 1]]) / 4
    cross = images.new_tensor([[0, 1, 0], [1, 4, 1], [0, 1, 0]]) / 4
    colours = functional.conv2d(planes, torch.stack([tent, cross, tent])[:, None], groups=3)
    return colours[:, 1].lerp(colours[:, ::2].mean(dim=1), per_image(images, red_and_blue_weights))


def denoise(images: Tensor, settings: list[Denoising]) -> Tensor:
    """Average each pixel with those nearby, weighted by how alike their patches are (Buades et al., 2005)."""
    for radii in {(each.patch_radius, each.search_radius) for each in settings}:
        numbers = [n for n, each in enumerate(settings) if (each.patch_radius, each.search_radius) == radii]
        strengths = per_image(images, [settings[number].strength for number in numbers])
        images[numbers] = _non_local_means(images[numbers], strengths, *radii)
    return images


def _non_local_means(images: Tensor, strengths: Tensor, patch: int, search: int) -> Tensor:
    _, height, width = images.shape
    padded = functional.pad(images, [patch + search] * 4, "replicate")
    own, gain = padded[:, search:-search, search:-search], -1 / (strengths * (2 * patch + 1)) ** 2
    total, weights = torch.zeros_like(images), torch.zeros_like(images)
    shifted = padded.unfold(1, own.shape[1], 1).unfold(2, own.shape[2], 1).movedim(0, 2)
    for row in shifted:  # a row of offsets at a time, offsets×N×H×W
        distance = (row - own).square_()
        for axis, side in ((2, height), (3, width)) if patch else ():
            sums = distance.narrow(axis, 0, side) + distance.narrow(axis, 1, side)
            for start in range(2, 2 * patch + 1):
                sums += distance.narrow(axis, start, side)
            distance = sums
        weight = distance.mul_(gain).clamp_(min=-30).exp_()
        weights += weight.sum(dim=0)
        total += weight.mul_(row[..., patch : patch + height, patch : patch + width]).sum(dim=0)
    return total / weights


def resample(images: Tensor, settings: list[Enlargement]) -> Tensor:
    """Shrink and enlarge again, which loses fine detail and makes the noise blotchy."""
    for image, (factor, shrinking, enlarging) in zip(images, settings, strict=True):
        down, across = (
            _resizing(small, side, enlarging, images.device)
            @ _resizing(side, small, shrinking, images.device)
            for side, small in ((side, max(1, round(side / factor))) for side in image.shape)
        )
        image.copy_(down @ image @ across.T)
    return images


@lru_cache(maxsize=16)
def _resizing(before: int, after: int, method: Image.Resampling, device: torch.device) -> Tensor:
    """The after×before matrix by which Pillow resizes a column."""
    identity = Image.fromarray(np.eye(before, dtype=np.float32))
    return torch.tensor(np.array(identity.resize((before, after), method)), device=device)


def sharpen(images: Tensor, settings: list[tuple[float, float]]) -> Tensor:
    """An unsharp mask of (amount, sigma) for each image."""
    amount, sigma = images.new_tensor(settings).T[:, :, None, None]
    return images + amount * (images - smoothed(images, sigma))


def smoothed(images: Tensor, sigma: Tensor) -> Tensor:
    """A Gaussian filter, with N×1×1 sigmas."""

    def smoothing(side: int) -> Tensor:
        places = torch.arange(side, device=images.device)
        # The floor keeps far weights from being denormal, which is slow.
        return ((places[:, None] - places) / sigma).square_().mul_(-0.5).clamp_(min=-30).softmax(dim=2)

    return smoothing(images.shape[1]) @ images @ smoothing(images.shape[2]).mT
