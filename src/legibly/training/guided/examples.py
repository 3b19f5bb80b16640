"""The examples that a guided model learns from, whether it is trained from nothing or fine-tuned.

In use, a network first sees a page blind, and then again with guides made from a kernel that was fitted to
its own answer. So it is trained on three kinds: blind crops, crops with their true kernel, and earlier crops
that come again with the kernel refitted to what it answered.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from legibly.data.blurs import Kernel, random_kernel, scaled
from legibly.data.shipped_damage import ANY
from legibly.network import Preprocessing
from legibly.restore.deconvolution import Blur, fit_kernels, with_noise
from legibly.restore.estimates import guides_for
from legibly.training.guided.sources import Pairs

BLIND_RATE = 0.42  # of the fresh examples
# In use, a tile's first kernel comes from elsewhere on the page, so it may be a little off, or wrong.
STRETCHED_KERNEL_RATE, WRONG_KERNEL_RATE = 0.15, 0.03
WRONG_KERNEL_RATE_IF_SHARP = 0.7  # a page's sharp half is given the blur of its other half
PHOTO_DOUBT = 0.2  # the share of an error that counts as doubt where there is no print to misread

Window = tuple[slice, slice]


class Examples(NamedTuple):
    """Images are N×H×W tensors. The rest have an entry for each image."""

    blurred: Any
    sharp: Any
    is_print: Tensor  # from 0 in a photo to 1 in print
    kernels: Any
    noise: Any
    has_guides: Tensor

    def within(self, window: Window) -> "Examples":
        return Examples._make([*(images[:, *window] for images in self[:3]), *self[3:]])


def fresh_examples(pairs: Pairs, rng: Generator) -> Examples:
    """Some are blind, and the others have their own kernel or a perturbed one."""
    blurred: Any = pairs.blurred
    count = len(blurred)
    kernels = blurred.new_tensor(
        np.stack([perturbed_kernel(k, rng) for k in pairs.kernels.numpy(force=True)])
    )
    noise: Any = with_noise(blurred, pairs.sharp, pairs.kernels).noise  # type: ignore[arg-type]
    # A kernel from elsewhere comes with the noise that was measured there: here, on the previous crop.
    is_foreign = (kernels != pairs.kernels).any(dim=(1, 2)) | (blurred.new_tensor(rng.random(count)) < 0.1)
    noise = torch.where(is_foreign, noise.minimum(noise.roll(1)) + 1e-3, noise)
    has_guides = blurred.new_tensor(rng.random(count)) > BLIND_RATE
    return Examples(blurred, pairs.sharp, print_mask(pairs.original), kernels, noise, has_guides)


def refitted_examples(
    earlier: Examples, window: Window, residuals: Tensor, count: int, rng: Generator
) -> Examples:
    """`count` of the `earlier` examples, with kernels fitted to the network's answers within `window`."""
    seen = earlier.within(window)
    answers = (seen.blurred + residuals).clamp(0, 1)
    # Where the network got nowhere it will mostly get nowhere again, which teaches little.
    has_gained = (answers - seen.sharp).std(dim=(1, 2)) < 0.9 * (seen.blurred - seen.sharp).std(dim=(1, 2))
    odds = np.where(has_gained.cpu(), np.where(seen.has_guides.cpu(), 0.4, 1), 0.15)
    numbers = rng.choice(len(odds), count, replace=False, p=odds / odds.sum()).tolist()
    blurred, answers = seen.blurred[numbers], answers[numbers]
    blur = with_noise(blurred, answers, fit_kernels(blurred, answers, steps=60), is_exact=False)
    chosen = Examples._make(each[numbers] for each in earlier)
    return chosen._replace(
        kernels=blur.kernels, noise=blur.noise, has_guides=chosen.has_guides.new_ones(count)
    )


def random_window(size: tuple[int, int], rim: int, rng: Generator) -> Window:
    """The part of a crop that the network reads. Sometimes it lies at an edge, as that of a page does."""
    top, left = (rng.uniform(-0.5, 2.5, 2).clip(0, 2) * rim).round().astype(int).tolist()
    return slice(top, top + size[0]), slice(left, left + size[1])


def input_and_label(
    examples: Examples, window: Window, preprocessing: Preprocessing, rng: Generator
) -> tuple[Tensor, Tensor]:
    """N×H×W×3: the image and its guides. N×H×W×2: the residual, and how much an error counts as doubt."""
    # The guides' strength varies, so that nothing rests on its exact value.
    noise = examples.noise * examples.noise.new_tensor(2 ** rng.normal(0, 0.7, len(examples.noise)))
    guides: Any = guides_for(examples.blurred, Blur(examples.kernels, noise))
    guides = guides[:, *window] * examples.has_guides.view(-1, 1, 1, 1)
    seen = examples.within(window)
    x = torch.cat([preprocessing.encode(seen.blurred)[..., None], guides], dim=3)
    doubt_share = PHOTO_DOUBT + (1 - PHOTO_DOUBT) * seen.is_print
    return x, torch.stack([preprocessing.label(seen.blurred, seen.sharp), doubt_share], dim=3)


def perturbed_kernel(kernel: Kernel, rng: Generator) -> Kernel:
    """Mostly `kernel` itself, but sometimes a stretched copy or an unrelated one."""
    is_sharp, chance = kernel.max() > 0.9, rng.random()
    if chance < (WRONG_KERNEL_RATE_IF_SHARP if is_sharp else WRONG_KERNEL_RATE):
        return random_kernel(rng, ANY.blurs)
    if chance > 1 - STRETCHED_KERNEL_RATE:
        return scaled(kernel, *2 ** (rng.normal(0, 0.22) + rng.normal(0, 0.08, 2)))
    return kernel


def print_mask(pages: Tensor) -> Tensor:
    """Where sharp N×H×W pages look like print: much of a neighbourhood has one tone, as paper does."""
    cells = functional.pixel_unshuffle(pages[:, None], 8)
    high, low = (sign * functional.max_pool2d((sign * cells).amax(1, True), 5, 1, 2) for sign in (1, -1))

    def share_near(tone: Tensor, tolerance: Tensor | float) -> Tensor:
        share = ((cells - tone).abs() <= tolerance).float().mean(1, True)
        return functional.avg_pool2d(share, 5, 1, 2, count_include_pad=False)

    share = torch.maximum(*(share_near(tone, 0.04 * (high - low)) for tone in (high, low)))
    share = share.maximum(share_near(cells.median(1, True).values, 0) - 0.15)  # a table's shaded rows
    return functional.interpolate(((share - 0.1) / 0.15).clamp(0, 1), pages.shape[1:], mode="bilinear")[:, 0]
