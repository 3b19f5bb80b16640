"""The training batches of a guided model.

They are made a round of several batches at a time, on a second thread, while the network learns from the
round before. So the crops that come again in one round are from the last round but one.
"""

from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils import data

from legibly.data import Dataset
from legibly.data.sharp_pages import SharpPages
from legibly.network import Model
from legibly.training.augmentation import augmented
from legibly.training.batches import Batches, TrainingBatch
from legibly.training.guided import examples
from legibly.training.guided.examples import Examples, Window
from legibly.training.guided.sources import PageSource, PairSource, Source
from legibly.training.settings import Settings
from legibly.training.world import World

REFITTED_SHARE = 3 / 8  # of the crops come again, with a kernel fitted to the network's answer
_FIRST_WITH_ANSWERS = 2  # an epoch's earlier rounds are made before the network has given any answers
_ROUND_ON_CUDA, _ROUND_ELSEWHERE = 16, 2  # batches. A GPU needs many crops at once to be kept busy


class Round(NamedTuple):
    """Several batches that were made at once, with the examples that they were cut from."""

    x: Tensor
    label: Tensor
    parts: list[tuple[Examples, Window]]  # one for each source, in the order of the rows


@dataclass(frozen=True)
class _Draws(data.Dataset[list[Any]]):
    """For each round of an epoch, what each source draws."""

    sources: Sequence[tuple[Source, int]]  # each with its number of crops in a round
    key: list[int]
    rounds: int

    def __len__(self) -> int:
        return self.rounds

    def __getitem__(self, number: int) -> list[Any]:
        rng = np.random.default_rng([*self.key, number, 1])
        return [source.draw(rng, count - _refitted(count, number)) for source, count in self.sources]


def _refitted(count: int, round_number: int) -> int:
    return round(REFITTED_SHARE * count) if round_number >= _FIRST_WITH_ANSWERS else 0


class GuidedBatches(Batches):
    """Crops are drawn at random, and a share `settings.rehearsal` of them from the pages `rehearsed`."""

    def __init__(
        self, model: Model, dataset: Dataset, settings: Settings, world: World, rehearsed: SharpPages | None
    ) -> None:
        super().__init__(model, dataset, settings, world)
        on_cuda = world.device.type == "cuda"
        self._length = _ROUND_ON_CUDA if on_cuda else _ROUND_ELSEWHERE
        self._stream = torch.cuda.Stream(world.device, priority=-1) if on_cuda else None
        self._outputs: list[Tensor] = []

        _, height, width, _ = dataset.train.batch([0], 0)[0].shape
        size, crops = (height, width), self._length * -(-settings.batch_size // world.size)
        pairs = augmented(dataset.train, settings.augment)  # not cached on a GPU, since workers read it
        own = PageSource(dataset.pages, size) if dataset.pages else PairSource(pairs, size)
        others = min(round(settings.rehearsal * crops), crops - 1)
        self._sources: list[tuple[Source, int]] = [(own, crops - others)]
        if rehearsed and others:
            self._sources.append((PageSource(rehearsed, size), others))

    def training(self, epoch: int) -> Generator[TrainingBatch]:
        key, length = [self._settings.seed, epoch, self._world.rank], self._length
        draws = _Draws(self._sources, key, -(-self.steps // length))
        drawn = enumerate(data.DataLoader(draws, batch_size=None, num_workers=self._settings.workers))
        current, previous, self._outputs = self._make(key, *next(drawn), None, []), None, []
        with ThreadPoolExecutor(1, "legibly-examples") as thread:
            for first in range(0, self.steps, length):
                outputs, self._outputs = self._outputs, []
                following = next(drawn, None)
                upcoming = following and thread.submit(self._make, key, *following, previous, outputs)
                # A CUDA graph is recorded in a first step, which must run alone. MPS is not thread-safe.
                if upcoming and (not first or self._world.device.type == "mps"):
                    upcoming.result()
                for offset in range(min(length, self.steps - first)):  # by strides, which mixes the kinds
                    yield TrainingBatch(current.x[offset::length], current.label[offset::length], 1)
                if upcoming:
                    previous, current = current, upcoming.result()

    def note_output(self, output: Tensor) -> None:
        self._outputs.append(output)

    def _make(
        self, key: list[int], number: int, drawn: list[Any], earlier: Round | None, outputs: list[Tensor]
    ) -> Round:
        """A round from what the sources drew, and from an `earlier` round and the network's `outputs`."""
        rng, parts, tensors = np.random.default_rng([*key, number, 2]), [], []
        with self._beside_training():
            if earlier:
                residuals = torch.stack(outputs, dim=1).flatten(0, 1)[..., 0]
                answers = residuals.split([count for _, count in self._sources])
            for index, (source, count) in enumerate(self._sources):
                made = examples.fresh_examples(source.pairs(drawn[index], self._world.device), rng)
                if earlier and (again := _refitted(count, number)):
                    refitted = examples.refitted_examples(*earlier.parts[index], answers[index], again, rng)
                    made = Examples(*map(torch.cat, zip(made, refitted, strict=True)))
                window = examples.random_window(source.size, source.rim, rng)
                parts.append((made, window))
                tensors.append(examples.input_and_label(made, window, self._model.preprocessing, rng))
            x, label = map(torch.cat, zip(*tensors, strict=True))
        return Round(x, label, parts)

    @contextmanager
    def _beside_training(self) -> Iterator[None]:
        """On CUDA, work within has a stream of its own, and has finished when the context ends."""
        if self._stream is None:
            yield
            return
        with torch.cuda.stream(self._stream):
            yield
        self._stream.synchronize()
