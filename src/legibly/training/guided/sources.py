"""Where a guided model's examples come from: sharp pages that are damaged afresh, or ready-made pairs.

A source works in two stages. `draw` makes the random choices, perhaps in a worker process, and `pairs` does
the arithmetic, on the training device.
"""

from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from legibly.arrays import Array
from legibly.data import Split
from legibly.data.damage import MARGIN, photographed, printed
from legibly.data.faults import Faults
from legibly.data.sharp_pages import SharpPages
from legibly.restore.deconvolution import fit_kernels


class Pairs(NamedTuple):
    """Images are N×H×W in 0..1."""

    blurred: Tensor
    sharp: Tensor
    original: Tensor  # `sharp` before its paper, ink and light were changed
    kernels: Tensor  # N×31×31


@dataclass(frozen=True)
class PageSource:
    """Crops of sharp pages under random damage, so their kernels are known."""

    pages: SharpPages
    size: tuple[int, int]  # of what the network reads
    rim = 24  # more pixels on each side, so that guides are mostly as they are in the middle of a page

    def draw(self, rng: Generator, count: int) -> tuple[Tensor, Tensor, list[Faults]]:
        """The crops as uint8, before and after they are `printed`, which is work for a CPU."""
        height, width = (side + 2 * (self.rim + MARGIN) for side in self.size)
        crops = torch.from_numpy(np.stack([self.pages.random_crop(rng, height, width) for _ in range(count)]))
        faults = [self.pages.random_faults(rng) for _ in range(count)]
        return crops, printed(crops / 255, faults).mul_(255).round_().byte(), faults

    def pairs(self, drawn: tuple[Tensor, Tensor, list[Faults]], device: torch.device) -> Pairs:
        crops, pages = (each.to(device) / 255 for each in drawn[:2])
        result = photographed(pages, drawn[2])
        original = crops[:, MARGIN:-MARGIN, MARGIN:-MARGIN]
        return Pairs(result.damaged[..., 0], result.sharp[..., 0], original, result.kernels)


@dataclass(frozen=True)
class PairSource:
    """Crops of ready-made pairs, each with the kernel that explains it best."""

    split: Split
    size: tuple[int, int]
    rim = 0

    def draw(self, rng: Generator, count: int) -> Tensor:
        """2×N×H×W: damaged and sharp. Of a colour pair, one channel is taken."""
        numbers = rng.choice(len(self.split), count, replace=count > len(self.split))
        pairs = torch.stack(torch.broadcast_tensors(*self.split.batch(numbers, int(rng.integers(1 << 62)))))
        grey = np.moveaxis(pairs.numpy(), 4, 2)[:, np.arange(count), rng.integers(pairs.shape[4], size=count)]
        # A user's own batches may differ in size.
        lacking = [(0, max(wanted - side, 0)) for wanted, side in zip(self.size, grey.shape[2:], strict=True)]
        return torch.from_numpy(
            np.pad(grey[..., : self.size[0], : self.size[1]], [(0, 0)] * 2 + lacking, "symmetric")
        )

    def pairs(self, drawn: Tensor, device: torch.device) -> Pairs:
        blurred, sharp = drawn.to(device)
        return Pairs(
            blurred, sharp, sharp, cast(Tensor, fit_kernels(cast(Array, blurred), cast(Array, sharp)))
        )


Source = PageSource | PairSource
