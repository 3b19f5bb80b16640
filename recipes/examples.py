"""The examples that the shipped networks learn from, made in rounds on the training device.

In use a network first sees a page blind, and then again with guides made from a kernel that was
fitted to its own last answer. So it is trained on all three: blind crops, crops with their true
kernel, and crops of an earlier round that come again with the kernel that its answer implied.
"""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from legibly.data.damage import inflict
from legibly.network.guided import PREPROCESSING
from legibly.restore.deconvolution import Blur, fit_kernels, with_noise
from legibly.restore.estimates import guides_for
from recipes.draws import Draws

FRESH, AGAIN = 10, 6  # batches in a round
BLIND = 0.42  # of the fresh examples
RIM = 24  # round what the network sees, so that guides are mostly as they are in the middle of a page
PHOTO_DOUBT = 0.2  # how much an error counts where there is no print to misread

Window = tuple[slice, slice]


class Examples(NamedTuple):
    """Images are N×H×W, with their rims."""

    blurred: Tensor
    sharp: Tensor
    printed: Tensor  # from 0 in a photo to 1 in print
    kernels: Tensor
    noise: Tensor
    is_told: Tensor

    def chosen(self, numbers: Tensor) -> "Examples":
        return Examples(*(each[numbers] for each in self))

    def within(self, window: Window) -> "Examples":
        return Examples(*(images[:, *window] for images in self[:3]), *self[3:])


def rounds(draws: Iterator[Draws], device: torch.device) -> Iterator[tuple[Tensor, Tensor]]:
    """Each round's inputs and labels, N×H×W×3.

    A label holds what to add to the image, and how much an error there counts towards the doubt. Its third
    channel is for the network's answer, which must be there before the round after the next is asked for.
    """
    unanswered: deque[tuple[Examples, Window, Tensor]] = deque()
    for drawn in draws:
        count = len(drawn.faults) * AGAIN // FRESH
        again = [_refitted(*unanswered.popleft(), count)] if len(unanswered) > 1 else []
        parts = zip(_fresh(drawn, device), *again, strict=True)
        examples = Examples(*map(torch.cat, parts))
        examples = examples.chosen(torch.randperm(len(examples.noise), device=device))
        # Now and then the window lies at an edge, as the edge of a page does.
        top, left = (torch.randint(-RIM // 2, 5 * RIM // 2, [2]).clamp(0, 2 * RIM)).tolist()
        size = examples.sharp.shape[1] - 2 * RIM
        window = slice(top, top + size), slice(left, left + size)

        seen = examples.within(window)
        x = torch.cat([PREPROCESSING.encode(seen.blurred)[..., None], _guides(examples)[:, *window]], dim=3)
        weight = PHOTO_DOUBT + (1 - PHOTO_DOUBT) * seen.printed
        residual = PREPROCESSING.label(seen.blurred, seen.sharp)
        label = torch.stack([residual, weight, torch.zeros_like(weight)], dim=3)
        unanswered.append((examples, window, label[..., 2]))
        yield x, label


def _fresh(drawn: Draws, device: torch.device) -> Examples:
    crops, told = drawn.crops.to(device) / 255, drawn.told.to(device)
    result = inflict(crops, drawn.faults)
    blurred, sharp = result.damaged[..., 0], result.sharp[..., 0]
    noise = with_noise(blurred, sharp, result.kernels).noise
    # A kernel from elsewhere comes with the noise that was measured there.
    is_foreign = (told != result.kernels).any(dim=(1, 2))
    noise = torch.where(
        is_foreign | (torch.rand_like(noise) < 0.1), noise.minimum(noise.roll(1)) + 1e-3, noise
    )
    printed = _printed(crops[..., 0], sharp.shape[1])
    return Examples(blurred, sharp, printed, told, noise, torch.rand_like(noise) > BLIND)


def _printed(pages: Tensor, size: int) -> Tensor:
    """Where sharp `pages` look like print: much of each neighbourhood is one tone, mostly an extreme one."""
    cells = functional.pixel_unshuffle(functional.pad(pages[:, None], [(size - pages.shape[1]) // 2] * 4), 8)
    high, low = (sign * functional.max_pool2d((sign * cells).amax(1, True), 5, 1, 2) for sign in (1, -1))

    def share_near(tone: Tensor, tolerance: Tensor | float) -> Tensor:
        share = ((cells - tone).abs() <= tolerance).float().mean(1, True)
        return functional.avg_pool2d(share, 5, 1, 2, count_include_pad=False)

    share = torch.maximum(*(share_near(tone, 0.04 * (high - low)) for tone in (high, low)))
    share = share.maximum(share_near(cells.median(1, True).values, 0) - 0.15)  # a table's shaded rows
    return functional.interpolate(((share - 0.1) / 0.15).clamp(0, 1), size, mode="bilinear")[:, 0]


def _guides(examples: Examples) -> Tensor:
    """Their strength varies, so that nothing rests on its exact value."""
    noise = examples.noise * 2 ** (0.7 * torch.randn_like(examples.noise))
    return guides_for(examples.blurred, Blur(examples.kernels, noise)) * examples.is_told.view(-1, 1, 1, 1)


def _refitted(examples: Examples, window: Window, residuals: Tensor, count: int) -> Examples:
    seen = examples.within(window)
    answers = (seen.blurred + residuals).clamp(0, 1)
    # Where the network got nowhere it will mostly get nowhere again, which teaches little.
    has_gained = (answers - seen.sharp).std(dim=(1, 2)) < 0.9 * (seen.blurred - seen.sharp).std(dim=(1, 2))
    numbers = torch.multinomial(torch.where(has_gained, torch.where(seen.is_told, 0.4, 1.0), 0.15), count)
    blurred, answers = seen.blurred[numbers], answers[numbers]
    blur = with_noise(blurred, answers, fit_kernels(blurred, answers, steps=60), is_exact=False)
    again = examples.chosen(numbers)
    return again._replace(kernels=blur.kernels, noise=blur.noise, is_told=torch.ones_like(again.is_told))
