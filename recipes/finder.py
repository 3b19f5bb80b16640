"""Trains the network that finds text, on composed scenes.

    recipes/fetch.sh datasets/material
    python -m recipes.finder scenes datasets/material PDFS datasets/scenes --count 40000
    python -m recipes.finder train datasets/scenes runs/finder --minutes 25

The same command goes on with a run that was stopped. To ship the model, copy the run's half.safetensors to
src/legibly/finder.safetensors.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from array_api_compat import array_namespace
from numpy.random import Generator

from legibly.arrays import Array
from legibly.blocks import Block
from legibly.data.pages import find_fonts
from legibly.network import Model, Network, layers, thread_count, unet
from legibly.restore.cells import CELL
from legibly.restore.finder import HEIGHTS, TYPICAL_HEIGHT, normalised
from legibly.training import single_threaded_torch
from recipes.maps import (
    Pair,
    add_training_options,
    cross_entropies,
    cross_entropy_slopes,
    new_seeds,
    read_shards,
    train_maps,
)
from recipes.scenes.compose import SIDE, Scene, scenes
from recipes.scenes.originals import Material
from recipes.shipped import LEAK

SHARD = 1000  # scenes in a file. The first file is for validation
BATCH = 16
RATE = 1.2e-3
_SHEET_WEIGHT, _BLUR_WEIGHT = 0.3, 1.5  # in the loss, beside 1 for text and for height
_HUBER = 0.15  # in a logarithm: larger errors count in proportion, not squared


def architecture() -> Network:
    """A U-Net from 1/4 to 1/32 of the resolution, which stops on its way up at 1/8."""
    levels = (32, 1, 0), (48, 1, 1), (64, 2, 1), (96, 2, 0)
    body = list(unet(4, leak=LEAK, levels=levels))
    end = [layer.name for layer in body].index("up1_conv")
    head = layers.conv("prediction", (1, 1, 48, 4), gain=0.1)
    return Network([layers.space_to_depth("fold", 4), *body[1:end], head])


def loss(y: Array, label: Array) -> Array:
    """Cross-entropy for text and sheet, and Huber's loss for the logarithms of height and blur.

    A label's first four channels are the targets, and the others say how much each counts.
    """
    xp, target, weight = array_namespace(y), label[..., :4], label[..., 4:]
    entropy = cross_entropies(y[..., :2], target[..., :2])
    error = abs(y[..., 2:] - target[..., 2:])
    huber = xp.where(error < _HUBER, error**2 / (2 * _HUBER), error - _HUBER / 2)
    return (xp.concat([entropy, huber], axis=3) * weight).sum() / (y.shape[1] * y.shape[2])


def loss_backward(y: Array, label: Array, p: Array) -> Array:
    target, weight = label[..., :4], label[..., 4:]
    slopes = (
        cross_entropy_slopes(y[..., :2], target[..., :2]),
        ((y[..., 2:] - target[..., 2:]) / _HUBER).clip(-1, 1),
    )
    return array_namespace(y).concat(slopes, axis=3) * weight * (p / (y.shape[1] * y.shape[2]))


def labels(batch: Scene) -> Array:
    """Text counts if its height is within `HEIGHTS`. Just outside them, either answer will do."""
    text, height, blur, sheet, unknown = (each.astype(np.float32) for each in batch[1:])
    low, high = HEIGHTS
    inside, near = (low <= height) & (height <= high), (low / 1.5 <= height) & (height <= high * 1.5)
    counts = (1 - unknown) * (inside | ~near)
    # Sparse text, such as a number plate in a street, gets more weight, or full pages would outweigh it.
    rarity = (0.3 / (text * inside).mean(axis=(1, 2), keepdims=True).clip(0.03, 0.3)) ** 0.5
    sizes = np.log(height.clip(min=1) / TYPICAL_HEIGHT), np.log(blur)
    measured = text * near * rarity
    # So does one blurred word on a sharp page, or the network would give it its neighbours' blur.
    unusual = 1 + 3 * (sizes[1] - sizes[1].mean(axis=(1, 2), keepdims=True)).clip(0, 1.5)
    for_text, for_sheet = counts * (1 + (rarity - 1) * text * inside), np.full_like(text, _SHEET_WEIGHT)
    weights = for_text, for_sheet, measured, _BLUR_WEIGHT * measured * unusual
    return np.stack([text * inside, sheet, *sizes, *weights], axis=3, dtype=np.float32)


def pair(batch: Scene) -> Pair:
    x = np.stack([normalised(pixels / np.float32(255)) for pixels in batch.pixels])
    return x[..., None], labels(batch)


def random_batch(rng: Generator, shards: list[Scene], size: int) -> Scene:
    """Scenes that may be turned, cropped or in another tone curve. Mirrored text would be show-through."""
    shapes = (SIDE, SIDE), (64, SIDE), (96, 64)  # lone lines and the pyramid's top are small
    rows, columns = np.array(shapes[rng.choice(3, p=[0.84, 0.07, 0.09])]) // CELL

    def example() -> list[Array]:
        shard, number = shards[rng.integers(len(shards))], rng.integers(SHARD)
        top, left = rng.integers(SIDE // CELL + 1 - np.array([rows, columns]))
        turns = rng.choice(4, p=[0.55, 0.15, 0.15, 0.15])
        return [
            np.rot90(field[number], turns)[top * step :, left * step :][: rows * step, : columns * step]
            for field, step in zip(shard, [CELL, 1, 1, 1, 1, 1], strict=True)
        ]

    count = size * min((SIDE // CELL) ** 2 // (rows * columns), 4)
    batch = Scene(*map(np.stack, zip(*(example() for _ in range(count)), strict=True)))
    levels = np.linspace(0, 1, 256)
    curves = (np.uint8(255.9 * levels ** np.exp(rng.normal(0, 0.25))) for _ in range(count))
    return batch._replace(
        pixels=np.stack([cv2.LUT(each, curve) for curve, each in zip(curves, batch.pixels, strict=True)])
    )


def validate(model: Model, x: Array, label: Array) -> dict[str, float]:
    """Shares of cells, and the median errors of the logarithms."""
    y = model(x)
    is_text, is_blank = label[..., 0] > 0.9, (label[..., 0] == 0) & (label[..., 4] > 0.9)
    height, blur = np.median(abs(y - label[..., :4])[is_text][:, 2:], axis=0)
    return {
        "text_missed": (y[..., 0] < 0)[is_text].mean(),
        "text_invented": (y[..., 0] > 0)[is_blank].mean(),
        "sheet_wrong": ((y[..., 1] > 0) != (label[..., 1] > 0.5)).mean(),
        "height_error": height,
        "blur_error": blur,
    }


def train(options: argparse.Namespace) -> None:
    first, *shards = (Scene(**arrays) for arrays in read_shards(options.scenes))
    held_out = pair(first)
    train_maps(
        architecture(),
        Block("finder_loss", loss, loss_backward),
        draw=lambda rng: pair(random_batch(rng, shards, options.batch)),
        held_out=held_out,
        scores=lambda model: validate(model, *held_out),
        options=options,
    )


def write_shard(material: Material, folder: Path, seed: int) -> None:
    pixels, *maps = zip(*islice(scenes(np.random.default_rng(seed), material), SHARD), strict=True)
    shard = Scene(np.stack(pixels), *(np.stack(each).astype(np.float16) for each in maps))
    np.savez(folder / f"{seed:04}.npz", **shard._asdict())


def make_scenes(options: argparse.Namespace) -> None:
    """Adds to the scenes that the folder has."""
    photos, pdfs = sorted((options.material / "backgrounds").iterdir()), sorted(options.pdfs.glob("*.pdf"))
    material = Material(find_fonts(options.material / "fonts"), photos, pdfs)
    seeds = new_seeds(options.scenes, options.count // SHARD)
    with ProcessPoolExecutor(thread_count()) as pool:
        list(pool.map(partial(write_shard, material, options.scenes), seeds))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    making, training = commands.add_parser("scenes"), commands.add_parser("train")
    for name in "material", "pdfs", "scenes":
        making.add_argument(name, type=Path)
    making.add_argument("--count", type=int, default=40_000, help="each takes 76 kB")
    making.set_defaults(command=make_scenes)
    training.add_argument("scenes", type=Path)
    add_training_options(training, RATE, BATCH)
    training.set_defaults(command=train)
    options = parser.parse_args()
    cv2.setNumThreads(0)
    with single_threaded_torch():
        options.command(options)
