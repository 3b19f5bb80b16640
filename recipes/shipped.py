"""Trains the shipped model, from nothing or on from a model file.

    recipes/pages.sh PDFS datasets/pages
    python -m recipes.shipped datasets/pages runs/shipped --minutes 80 [--from shipped] [--device cuda]

The run's folder gets model.safetensors, in float16, and a line of history.csv every few minutes.
"""

import argparse
import math
import time
from pathlib import Path

import numpy as np
import torch

from legibly.blocks import Block
from legibly.cli.models import open_model
from legibly.data import Blurs, Damage, Dataset, open_dataset
from legibly.data.damage import MARGIN, damage
from legibly.kernels.pool import in_parallel
from legibly.network import Model, Preprocessing, save, thread_count, unet
from legibly.network.model import GUIDES
from legibly.pytorch.devices import find_device
from legibly.restore.deconvolution import with_noise
from legibly.restore.estimates import estimate, refined
from legibly.training import Settings, Step, single_threaded_torch
from legibly.training.guided import with_doubt
from legibly.training.scores import psnr
from recipes.examples import Example, Examples

PREPROCESSING = Preprocessing(predicts="residual", restores=True)
LEAK = 0.05  # without one, most units of the coarse levels died
WARM_UP = 150  # steps
CHECK_EVERY = 180  # seconds
TYPICAL_ERROR = 0.055

Batch = tuple[list[Example], np.ndarray, np.ndarray]


def root_loss(y, r):
    """Each crop's root mean square error, scaled to pull as a squared error does on a typical crop.

    The square favours hopeless crops and the logarithm easy ones. The label's second channel
    receives the answer, which `Examples` wants back.
    """
    r[..., 1:] = y
    return 2 * TYPICAL_ERROR * _root(y - r[..., :1]).sum()


def root_loss_backward(y, r, p):
    error = y - r[..., :1]
    return error * (2 * TYPICAL_ERROR * p / (y.shape[1] * y.shape[2]) / _root(error))


def _root(error):
    return ((error**2).mean(axis=(1, 2), keepdims=True) + 2e-5) ** 0.5


def next_batch(examples: Examples, size: int) -> Batch:
    drawn = examples.batch(size)
    blurred, sharp = (
        np.concatenate([getattr(e, name) for e in drawn])[..., None] for name in ("blurred", "sharp")
    )
    x = np.concatenate([PREPROCESSING.encode(blurred), np.concatenate([e.guides() for e in drawn])], axis=3)
    return drawn, x, PREPROCESSING.label(blurred, sharp).repeat(2, axis=3)


def validate(model: Model, dataset: Dataset) -> dict[str, float]:
    """PSNR on held-out crops, for round blurs and long shakes: blind, told the kernel, and finding it."""
    crops = dataset.validation.sharp_crops(np.arange(len(dataset.validation))[::32], 0, 256 + 2 * MARGIN)
    kinds = {
        "round": Blurs(straight_shake=0, curved_shake=0, defocused_shake=0),
        "shake": Blurs(gaussian=0, defocus=0, span=(12, 27)),
    }
    scores = {}
    for kind, blurs in kinds.items():
        pairs = damage(crops, np.random.default_rng(1), Damage(blurs=blurs, undamaged=0))
        blurred, sharp = pairs.damaged.numpy()[..., 0], pairs.sharp.numpy()[..., 0]
        blind = estimate(model, blurred, None)
        told = estimate(model, blurred, with_noise(blurred, sharp, pairs.kernels.numpy()))
        for way, answer in {"blind": blind, "told": told, "found": refined(model, blind, rounds=4)}.items():
            scores[f"{kind}_{way}"] = (
                psnr(torch.from_numpy(answer.sharp[..., None]), pairs.sharp).mean().item()
            )
    return scores


def train(options: argparse.Namespace) -> None:
    dataset, device = open_dataset(options.dataset), find_device(options.device)
    start = (
        open_model(options.start).network.copy() if options.start else unet(1 + GUIDES, outputs=2, leak=LEAK)
    )
    loss = with_doubt(Block("root_loss", root_loss, root_loss_backward))
    step = Step(start, Settings(optimizer="muon", loss=loss), device)
    # On the CPU one stream of examples is enough to keep up. A GPU needs one for each core.
    count = 1 if device.type == "cpu" else min(thread_count(), options.batch)
    streams = [Examples(dataset, options.crop, [options.seed, number]) for number in range(count)]

    def draw(number: int) -> Batch:
        return next_batch(streams[number], options.batch // count)

    def record() -> None:
        model = Model(step.network(), PREPROCESSING)
        save(model, options.run / "model.safetensors", half=True)
        row = {
            "steps": steps,
            "megapixels": steps * options.batch * options.crop**2 / 1e6,
            **validate(model, dataset),
        }
        with (options.run / "history.csv").open("a") as file:
            print(
                *[",".join(row)] * (file.tell() == 0),
                ",".join(f"{v:.2f}" for v in row.values()),
                sep="\n",
                file=file,
            )

    options.run.mkdir(parents=True)
    batches, steps, began = in_parallel(draw, count), 0, time.monotonic()
    checked = began
    while (progress := (time.monotonic() - began) / (60 * options.minutes)) < 1:
        x, label = (
            torch.from_numpy(np.concatenate([batch[i] for batch in batches])).to(device) for i in (1, 2)
        )
        if not math.isfinite(step.backward(x, label)):
            raise SystemExit("The loss is not finite. Go on from the last model with a lower --rate.")
        results = (x[..., 0] + 1 + label[..., 1]).numpy(force=True)
        for stream, (drawn, _, _), answers in zip(streams, batches, np.split(results, count), strict=True):
            stream.remember(drawn, answers)
        steps += 1
        rate = options.rate * min(steps / WARM_UP, 1, (1 - progress) / 0.9)
        # The optimiser has one core, and the next batch is made meanwhile.
        batches = in_parallel(lambda n, rate=rate: draw(n) if n < count else step.update(rate), count + 1)[
            :-1
        ]
        if time.monotonic() - checked > CHECK_EVERY:
            record()
            checked = time.monotonic()
    record()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dataset", type=Path, help="made by recipes/pages.sh")
    parser.add_argument("run", type=Path, help="a new folder")
    parser.add_argument("--minutes", type=float, required=True, help="the rate falls to 0 over this time")
    parser.add_argument("--from", dest="start", help="a model file, or `shipped`")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--rate", type=float, default=1.3e-3)
    parser.add_argument("--batch", type=int, default=16)
    parser.add_argument("--crop", type=int, default=128)
    parser.add_argument("--seed", type=int, default=0, help="change it when going on, for new examples")
    with single_threaded_torch():
        train(parser.parse_args())
