"""The settings of `legibly.train` for a network that writes maps, such as where text is, and not images."""

import argparse
import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from array_api_compat import array_namespace
from numpy.random import Generator

import legibly
from legibly.arrays import Array
from legibly.blocks import Block
from legibly.data import Dataset
from legibly.data.dataset import Batch, Device, Indices
from legibly.network import Network
from legibly.training.batches import TensorSplit
from recipes.reporting import Scores, report

EPOCH_STEPS = 2000

Pair = tuple[Array, Array]  # what the network reads, and the label for its loss. Both are N×H×W×C float32


@dataclass(frozen=True)
class RandomBatches:
    """A split in which each index stands for a whole batch, so that batches may differ in shape."""

    draw: Callable[[Generator], Pair]

    def __len__(self) -> int:
        return EPOCH_STEPS

    def batch(self, indices: Indices, seed: int, device: Device = "cpu") -> Batch:
        x, label = self.draw(np.random.default_rng([seed, int(indices[0])]))
        return torch.as_tensor(x, device=device), torch.as_tensor(label, device=device)


def cross_entropies(logits: Array, targets: Array) -> Array:
    """One for each element, so that each can have a weight."""
    xp = array_namespace(logits)
    return xp.logaddexp(xp.zeros_like(logits), logits) - targets * logits


def cross_entropy_slopes(logits: Array, targets: Array) -> Array:
    """The derivative of each of `cross_entropies` with respect to its logit."""
    return (1 + array_namespace(logits).tanh(logits / 2)) / 2 - targets


def read_shards(folder: Path) -> list[dict[str, Array]]:
    """The arrays in each of a folder's files of examples, in the order of their seeds."""
    return [dict(np.load(path)) for path in sorted(folder.glob("*.npz"))]


def new_seeds(folder: Path, count: int) -> range:
    """Seeds for `count` more files of examples in `folder`, which is made if need be."""
    folder.mkdir(parents=True, exist_ok=True)
    first = max((int(path.stem) + 1 for path in folder.glob("*.npz")), default=0)
    return range(first, first + count)


def add_training_options(parser: argparse.ArgumentParser, rate: float, batch: int) -> None:
    parser.add_argument("run", type=Path, help="the folder to train in, or to go on in")
    parser.add_argument("--minutes", type=float, required=True, help="the rate falls to 0 over this time")
    parser.add_argument("--from", dest="start", type=Path, help="a model file to start from")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--batch", type=int, default=batch, help="four times as many suit a GPU")
    parser.add_argument("--rate", type=float, default=rate)
    parser.add_argument("--seed", type=int, default=0)


def train_maps(
    network: Network,
    loss: Block,
    draw: Callable[[Generator], Pair],
    held_out: Pair,
    scores: Scores,
    options: argparse.Namespace,
) -> None:
    """Train on the batches that `draw` gives. `options` has those of `add_training_options`."""
    validation = TensorSplit(*map(torch.from_numpy, held_out))
    digest = hashlib.sha256(held_out[1].tobytes()).hexdigest()
    legibly.train(
        legibly.load(options.start) if options.start else network,
        Dataset(RandomBatches(draw), validation, "custom", digest, examples=list, labels_are_images=False),
        run=options.run,
        device=options.device,
        value_range=(0, 1),  # so that inputs and labels pass unchanged
        on_epoch=partial(report, options.run, scores),
        minutes=options.minutes,
        batch_size=1,
        loss=loss,
        optimizer="muon",
        learning_rate=options.rate,
        schedule="linear",
        seed=options.seed,
    )
