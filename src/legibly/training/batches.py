"""The batches of an epoch. They follow from the seed and the epoch alone, so a resumed run meets the same."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from legibly.data.dataset import Batch, Dataset, Device, Indices, Split
from legibly.kernels.pool import in_parallel, thread_count
from legibly.training.settings import Settings
from legibly.training.world import World

MEMORY = 1 << 29  # bytes that a split which never changes may take, to be read only once
READ_AT_ONCE = 64


class Batches:
    """This process's share of the training and validation batches."""

    def __init__(self, dataset: Dataset, settings: Settings, world: World) -> None:
        self._settings, self._world = settings, world
        fixed = dataset.recipe == "practical"
        self._train = _in_memory(dataset.train, world.device) if fixed else dataset.train
        self._validation = _in_memory(dataset.validation, world.device)
        # Damaging pages is real work. A user's own code may not be safe to call from several threads.
        self._at_once = thread_count() if dataset.recipe == "camera" and world.device.type == "cpu" else 1
        self._epoch_size = min(settings.epoch_size or len(self._train), len(self._train))
        self.steps = -(-self._epoch_size // settings.batch_size)

    def training(self, epoch: int) -> Iterator[tuple[Batch, float]]:
        """Each batch's share, with the weight that makes the mean over the processes that of the whole."""
        rng = np.random.default_rng([self._settings.seed, epoch])
        order, seed = rng.permutation(len(self._train))[: self._epoch_size], int(rng.integers(1 << 62))
        size, world = self._settings.batch_size, self._world

        def fetch(step: int) -> tuple[Batch, float]:
            whole = order[step * size : (step + 1) * size]
            share = whole[world.rank :: world.size]
            # A process that is left without a crop must still take part, so it gets one of no weight.
            batch = self._train.batch(share if len(share) else whole[:1], seed, world.device)
            return batch, world.size * len(share) / len(whole)

        for first in range(0, self.steps, self._at_once):
            count = min(self._at_once, self.steps - first)
            yield from in_parallel(lambda offset: fetch(first + offset), count)  # noqa: B023

    def validation(self) -> Iterator[Batch]:
        for indices in in_parts(len(self._validation))[self._world.rank :: self._world.size]:
            yield self._validation.batch(indices, 0, self._world.device)


def in_parts(count: int) -> list[range]:
    return [range(count)[start : start + READ_AT_ONCE] for start in range(0, count, READ_AT_ONCE)]


@dataclass(frozen=True)
class _KeptSplit:
    damaged: Tensor
    sharp: Tensor

    def __len__(self) -> int:
        return len(self.sharp)

    def batch(self, indices: Indices, seed: int, device: Device = "cpu") -> Batch:
        rows = torch.as_tensor(np.asarray(indices), device=device)
        return self.damaged.index_select(0, rows), self.sharp.index_select(0, rows)


def _in_memory(split: Split, device: Device) -> Split:
    first = split.batch([0], 0, device)
    if len(split) * sum(half.nbytes for half in first) > MEMORY:
        return split
    damaged, sharp = (half.new_empty(len(split), *half.shape[1:]) for half in first)
    for indices in in_parts(len(split)):
        batch = split.batch(indices, 0, device)
        if [half.shape[1:] for half in batch] != [half.shape[1:] for half in first]:
            return split  # a user's batches may differ in size
        damaged[indices.start : indices.stop], sharp[indices.start : indices.stop] = batch
    return _KeptSplit(damaged, sharp)
