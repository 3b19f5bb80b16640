"""The batches of an epoch. They depend only on the seed and the epoch, so a resumed run gets the same."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from legibly.arrays import Array
from legibly.data.dataset import Batch, Dataset, Device, Indices, Split
from legibly.kernels.pool import parallel_map, thread_count
from legibly.network import Model
from legibly.training.augmentation import augmented
from legibly.training.inputs import training_pair
from legibly.training.settings import Settings
from legibly.training.world import World

CACHE_BYTES = 1 << 29  # a split that never changes is read only once if it is no larger
READ_AT_ONCE = 64


class TrainingBatch(NamedTuple):
    """What the network reads and what it should write, both N×H×W×C."""

    x: Tensor
    label: Tensor
    weight: float  # makes the mean of the processes' gradients that of the whole batch


class Batches:
    """This process's share of the training and validation batches."""

    def __init__(self, model: Model, dataset: Dataset, settings: Settings, world: World) -> None:
        self._model, self._settings, self._world = model, settings, world
        train = _cached(dataset.train, world.device) if dataset.recipe == "practical" else dataset.train
        self._train = augmented(train, settings.augment)
        self._validation = _cached(dataset.validation, world.device)
        # Damaging pages is real work. A user's own code may not be safe to call from several threads.
        self._at_once = thread_count() if dataset.recipe == "camera" and world.device.type == "cpu" else 1
        self.steps = settings.steps(len(self._train))

    def training(self, epoch: int) -> Generator[TrainingBatch]:
        """The `steps` batches of an epoch."""
        rng = np.random.default_rng([self._settings.seed, epoch])
        size, count = self._settings.batch_size, self._settings.crops(len(self._train))
        plan: list[tuple[Array, int]] = []
        for _ in range(self._settings.repeats):
            order, seed = rng.permutation(len(self._train))[:count], int(rng.integers(1 << 62))
            plan += [(order[start : start + size], seed) for start in range(0, count, size)]
        for first in range(0, len(plan), self._at_once):
            yield from parallel_map(lambda entry: self._share(*entry), plan[first : first + self._at_once])

    def note_output(self, output: Tensor) -> None:
        """Take the network's output for the latest batch. Only a guided model's batches depend on it."""

    def _share(self, indices: Array, seed: int) -> TrainingBatch:
        world = self._world
        share = indices[world.rank :: world.size]
        # A process that is left without a crop must still take part, so it gets one of no weight.
        batch = self._train.batch(share if len(share) else indices[:1], seed, world.device)
        return TrainingBatch(*training_pair(self._model, *batch), world.size * len(share) / len(indices))

    def validation(self) -> Iterator[Batch]:
        for indices in in_parts(len(self._validation))[self._world.rank :: self._world.size]:
            yield self._validation.batch(indices, 0, self._world.device)


def in_parts(count: int) -> list[range]:
    return [range(count)[start : start + READ_AT_ONCE] for start in range(0, count, READ_AT_ONCE)]


@dataclass(frozen=True)
class TensorSplit:
    """Pairs that are held in memory, as two N×H×W×C tensors."""

    damaged: Tensor
    sharp: Tensor

    def __len__(self) -> int:
        return len(self.sharp)

    def batch(self, indices: Indices, seed: int, device: Device = "cpu") -> Batch:
        rows = torch.as_tensor(np.asarray(indices), device=self.sharp.device)
        return self.damaged.index_select(0, rows).to(device), self.sharp.index_select(0, rows).to(device)


def _cached(split: Split, device: Device) -> Split:
    first = split.batch([0], 0, device)
    if len(split) * sum(half.nbytes for half in first) > CACHE_BYTES:
        return split
    damaged, sharp = (half.new_empty(len(split), *half.shape[1:]) for half in first)
    for indices in in_parts(len(split)):
        batch = split.batch(indices, 0, device)
        if [half.shape[1:] for half in batch] != [half.shape[1:] for half in first]:
            return split  # a user's batches may differ in size
        damaged[indices.start : indices.stop], sharp[indices.start : indices.stop] = batch
    return TensorSplit(damaged, sharp)
