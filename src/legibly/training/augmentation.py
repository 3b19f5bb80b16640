"""Flips and quarter turns of the training crops, which make a small dataset go further."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from legibly.data.dataset import Batch, Device, Indices, Split

# How many of the eight orientations each choice uses. See `oriented` for their order.
AUGMENTATIONS = {"none": 1, "flips": 4, "all": 8}


def oriented(image: Tensor, orientation: int) -> Tensor:
    """The bits of `orientation`, from the lowest: flip the rows, flip the columns, and swap the two axes."""
    image = image.flip([axis for axis in (0, 1) if orientation >> axis & 1])
    return image.transpose(0, 1) if orientation & 4 and image.shape[0] == image.shape[1] else image


@dataclass(frozen=True)
class AugmentedSplit:
    """Each pair of `split` in an orientation that follows from its index and the seed."""

    split: Split
    augment: str

    def __len__(self) -> int:
        return len(self.split)

    def batch(self, indices: Indices, seed: int, device: Device = "cpu") -> Batch:
        choices = AUGMENTATIONS[self.augment]
        orientations = [int(np.random.default_rng([seed, int(index)]).integers(choices)) for index in indices]
        damaged, sharp = (
            torch.stack(list(map(oriented, half, orientations)))
            for half in self.split.batch(indices, seed, device)
        )
        return damaged, sharp


def augmented(split: Split, augment: str) -> Split:
    return split if augment == "none" else AugmentedSplit(split, augment)
