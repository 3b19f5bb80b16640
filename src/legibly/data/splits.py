"""Batches from a dataset's folder: stored pairs, or sharp pages that are damaged as they are drawn."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray

from legibly.data.damage import MARGIN, damage
from legibly.data.dataset import Batch, Dataset, Device, Example, Indices
from legibly.data.faults import DEFAULT_DAMAGE, Damage
from legibly.data.sharp_pages import SharpPages
from legibly.data.store import Store, read_store
from legibly.errors import InputError

_EXAMPLE_SIZE = 512


@dataclass(frozen=True)
class StoredSplit:
    """The training or the validation crops of a store, `crop` pixels a side.

    A crop's place and damage follow from its index and the seed, whatever else is in the batch.
    """

    store: Store
    held_out: bool
    crop: int
    damage: Damage

    @property
    def windows(self) -> NDArray[np.int64]:
        return self.store.validation if self.held_out else self.store.train

    def __len__(self) -> int:
        return len(self.windows)

    def batch(self, indices: Indices, seed: int, device: Device = "cpu") -> Batch:
        """The damaged and the sharp crops, each N×H×W×C float32 in 0..1."""
        if self.store.damaged is None:
            pages = self.sharp_crops(indices, seed, self.crop + 2 * MARGIN, device)
            result = damage(pages, self._generators(indices, seed, purpose=1), self.damage)
            return result.damaged, result.sharp
        damaged = self._cut(self.store.damaged.cut, indices, seed, self.crop)
        return damaged.to(device), self.sharp_crops(indices, seed, self.crop, device)

    def sharp_crops(self, indices: Indices, seed: int, size: int, device: Device = "cpu") -> torch.Tensor:
        """N×size×size×C undamaged crops, around the same centres as those of `batch`."""
        return self._cut(self.store.cut_sharp, indices, seed, size).to(device)

    def _cut(
        self, cut: Callable[..., NDArray[np.float32]], indices: Indices, seed: int, size: int
    ) -> torch.Tensor:
        jitter = 0 if self.held_out else self.store.jitter
        crops = []
        for index, rng in zip(indices, self._generators(indices, seed, purpose=0), strict=True):
            image, *corner = self.windows[int(index)]
            top, left = corner + rng.integers(-jitter, jitter + 1, 2) + (self.store.crop - size) // 2
            crops.append(cut(image, top, left, size, size))
        return torch.from_numpy(np.stack(crops))

    def _generators(self, indices: Indices, seed: int, purpose: int) -> list[Generator]:
        """One for each crop. `purpose` keeps the numbers for its place apart from those for its damage."""
        key = [purpose, 0, 0] if self.held_out else [purpose, 1, seed]
        return [np.random.default_rng([int(index), *key]) for index in indices]

    def examples(self) -> list[Example]:
        """The middles of the store's example images, at most 512 pixels a side."""
        return [self._example(number) for number in self.store.examples]

    def _example(self, number: int) -> Example:
        shape = self.store.sharp.layout[number, :2] // self.store.scale
        size = shape.clip(max=_EXAMPLE_SIZE)
        corner = (shape - size) // 2
        if self.store.damaged is not None:
            window = number, *corner, *size
            return self.store.damaged.cut(*window), self.store.cut_sharp(*window)
        page = torch.from_numpy(self.store.sharp.cut(number, *corner - MARGIN, *size + 2 * MARGIN))
        result = damage(page[None], np.random.default_rng(number), self.damage)
        return result.damaged[0].numpy(), result.sharp[0].numpy()


def open_dataset(path: str | PathLike[str], crop: int | None = None, damage: Damage | None = None) -> Dataset:
    """Open a folder made by `legibly dataset`. Pixels are read from disk as batches need them.

    Args:
        path: The folder.
        crop: The side of a damaged crop in pixels, in place of the dataset's own.
        damage: What the camera recipe does to its pages, in place of the default.

    Returns:
        A `Dataset`. Its `train.batch(numbers, seed)` gives damaged and sharp crops, N×H×W×C in 0..1.

    Example:
        >>> dataset = open_dataset("datasets/generated", crop=96)
        >>> damaged, sharp = dataset.train.batch([0, 1, 2], seed=0)
        >>> damaged.shape
        torch.Size([3, 96, 96, 1])
    """
    if crop is not None and crop < 1:
        raise InputError(f"crop must be 1 or more, not {crop!r}.")
    store = read_store(Path(path))
    damage = damage or (DEFAULT_DAMAGE if store.format_version > 1 else Damage())
    train, validation = (
        StoredSplit(store, held_out, crop or store.crop, damage) for held_out in (False, True)
    )
    contents = f"({store.digest!r}, {train.crop!r}, {damage.describe() if store.damaged is None else None})"
    digest = hashlib.sha256(contents.encode()).hexdigest()
    pages = SharpPages([store], [(damage, 1)]) if store.damaged is None else None
    return Dataset(train, validation, store.recipe, digest, validation.examples, pages)
