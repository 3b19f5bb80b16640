"""Trains the network that checks each restored word, on the restoring networks' mistakes.

    python -m recipes.checker examples datasets/pages datasets/material datasets/mistakes --model shipped
    python -m recipes.checker train datasets/mistakes runs/checker --minutes 15

Make examples with several models. One that has not met some kind of damage makes the confident mistakes
that the checker is there to catch. To ship the model, copy the run's half.safetensors to
src/legibly/checker.safetensors.
"""

import argparse
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from scipy.special import expit, logit

from legibly.arrays import Array
from legibly.blocks import Block
from legibly.data.pages import find_fonts
from legibly.data.store import read_store
from legibly.network import Model, Network, layers, load, unet
from legibly.network.formats.loading import FINDER
from legibly.restore.cells import CELL
from legibly.training import single_threaded_torch
from recipes import mistakes
from recipes.maps import (
    Pair,
    add_training_options,
    cross_entropies,
    cross_entropy_slopes,
    new_seeds,
    read_shards,
    train_maps,
)
from recipes.mistakes import Example
from recipes.shipped import LEAK

SHARD = 500  # examples in a file. The first file is for validation
BATCH, CROP = 24, 128
RATE = 2e-3
MISTAKE, SOFTNESS = 0.28, 0.03  # the `stroke_error` that counts as a mistake, and the step's width
_NUMBER_WEIGHT = 0.3


def architecture() -> Network:
    """An encoder from 1/2 to 1/16 of the resolution, and a decoder back to 1/8."""
    body = list(unet(3, leak=LEAK, levels=((24, 0, 0), (48, 2, 0), (64, 2, 1), (64, 1, 0))))
    end = [layer.name for layer in body].index("up2_conv")
    return Network([*body[:end], layers.conv("prediction", (1, 1, 64, 2), gain=0.1)])


def loss(y: Array, label: Array) -> Array:
    """Cross-entropy. A label's first two channels are the targets, and the others their weights."""
    return _entropy(y, label[..., :2], label[..., 2:]).sum() / (y.shape[1] * y.shape[2])


def loss_backward(y: Array, label: Array, p: Array) -> Array:
    return cross_entropy_slopes(y, label[..., :2]) * label[..., 2:] * (p / (y.shape[1] * y.shape[2]))


def _entropy(logits: Array, targets: Array, weights: Array) -> Array:
    return cross_entropies(logits, targets) * weights


def pair(batch: Example) -> Pair:
    error, number = batch.error.astype(np.float32), batch.number.astype(np.float32)
    targets = expit((error - MISTAKE) / SOFTNESS), np.nan_to_num(number) > 0.3
    weights = np.ones_like(error), _NUMBER_WEIGHT * ~np.isnan(number)
    return batch.features / np.float32(mistakes.LEVELS), np.stack([*targets, *weights], 3, dtype=np.float32)


def random_batch(rng: Generator, shards: list[Example], count: int) -> Example:
    def example() -> list[Array]:
        shard, number = shards[rng.integers(len(shards))], rng.integers(SHARD)
        top, left = rng.integers((mistakes.SIDE - CROP) // CELL + 1, size=2)
        turns, size = rng.choice(4, p=[0.7, 0.1, 0.1, 0.1]), CROP // CELL
        return [
            np.rot90(field[number, top * step :, left * step :][: size * step, : size * step], turns)
            for field, step in zip(shard, [CELL, 1, 1], strict=True)
        ]

    batch = Example(*map(np.stack, zip(*(example() for _ in range(count)), strict=True)))
    # Under unknown damage, neither the doubt nor the residual is of its usual size.
    gains = np.exp(rng.normal(0, [0.08, 0.15, 0.3], (count, 1, 1, 3))).astype(np.float32)
    return batch._replace(features=batch.features * gains)


def validate(model: Model, x: Array, label: Array) -> dict[str, float]:
    """Each output's cross-entropy, over that of the best constant answer."""
    y, scores = model(x), {}
    for channel, name in enumerate(["mistake", "number"]):
        own = label[..., channel::2]
        constant = np.full_like(y[..., :1], logit(np.average(own[..., 0], weights=own[..., 1])))
        losses = [_entropy(each, own[..., :1], own[..., 1:]).sum() for each in (y[..., [channel]], constant)]
        scores[name] = losses[0] / losses[1]
    return scores


def train(options: argparse.Namespace) -> None:
    first, *shards = (Example(**arrays) for arrays in read_shards(options.examples))
    held_out = pair(first)
    train_maps(
        architecture(),
        Block("checker_loss", loss, loss_backward),
        draw=lambda rng: pair(random_batch(rng, shards, options.batch)),
        held_out=held_out,
        scores=lambda model: validate(model, *held_out),
        options=options,
    )


def make_examples(options: argparse.Namespace) -> None:
    """Adds to the examples that the folder has."""
    stores = [read_store(path) for path in sorted(options.datasets.iterdir())]
    sources = load(options.model).fast, load(FINDER).fast, stores, find_fonts(options.material / "fonts")
    seeds = new_seeds(options.examples, options.count // SHARD)
    for seed in seeds:
        examples = islice(mistakes.examples(np.random.default_rng(seed), *sources), SHARD)
        shard = Example(*map(np.stack, zip(*examples, strict=True)))
        np.savez(options.examples / f"{seed:04}.npz", **shard._asdict())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    making, training = commands.add_parser("examples"), commands.add_parser("train")
    for name in "datasets", "material", "examples":
        making.add_argument(name, type=Path)
    making.add_argument("--model", default="shipped", help="a model file, `shipped` or `quick`")
    making.add_argument("--count", type=int, default=3000, help="each takes 150 kB")
    making.set_defaults(command=make_examples)
    training.add_argument("examples", type=Path)
    add_training_options(training, RATE, BATCH)
    training.set_defaults(command=train)
    options = parser.parse_args()
    cv2.setNumThreads(0)
    with single_threaded_torch():
        options.command(options)
