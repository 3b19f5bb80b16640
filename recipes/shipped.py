"""Trains one of the two shipped networks, from nothing or on from a model file.

    recipes/pages.sh PDFS datasets/pages
    python -m recipes.shipped datasets/pages runs/quick --minutes 80 [--from shipped] [--device cuda]

The run's folder gets model.safetensors, in float16, and a line of history.csv, every 90 seconds.
"""

import argparse
import csv
import math
import time
from pathlib import Path

import numpy as np
import torch

from legibly.cli.models import open_model
from legibly.data import Blurs, Damage, open_dataset
from legibly.data.damage import MARGIN, damage
from legibly.data.store import read_store
from legibly.network import Model, Network, save, thread_count, unet
from legibly.network.model import GUIDES
from legibly.pytorch.devices import find_device
from legibly.pytorch.placement import on_device
from legibly.restore.deconvolution import with_noise
from legibly.restore.estimates import estimate
from legibly.training import single_threaded_torch
from legibly.training.scores import psnr
from recipes.draws import drawn
from recipes.examples import FRESH, PREPROCESSING, RIM, rounds
from recipes.learner import CudaLearner, Learner

SIZES = {"quick": {}, "deep": {"levels": ((64, 2, 2), (128, 2, 2), (128, 4, 0))}}
LEAK = 0.05  # without one, most units of the coarse levels died
WARM_UP = 300  # steps
CHECK_EVERY = 90  # seconds


def first_network(options: argparse.Namespace) -> Network:
    if options.start:
        return open_model(options.start).network.copy()
    return unet(1 + GUIDES, outputs=2, leak=LEAK, **SIZES[options.size])


def validate(model: Model, dataset: Path) -> dict[str, float]:
    """PSNR on held-out crops, for round blurs and long shakes: blind, told the kernel, and finding it."""
    pages = open_dataset(dataset).validation
    crops = pages.sharp_crops(np.arange(len(pages))[::32], 0, 256 + 2 * MARGIN)
    kinds = {
        "round": Blurs(straight_shake=0, curved_shake=0, defocused_shake=0),
        "shake": Blurs(gaussian=0, defocus=0, span=(12, 27)),
    }
    scores = {}
    for kind, blurs in kinds.items():
        pairs = damage(crops, np.random.default_rng(1), Damage(blurs=blurs, undamaged=0))
        blurred, sharp = pairs.damaged.numpy()[..., 0], pairs.sharp.numpy()[..., 0]
        found = blind = estimate(model, blurred, None)
        told = estimate(model, blurred, with_noise(blurred, sharp, pairs.kernels.numpy()))
        for _ in range(2):
            found = estimate(model, blurred, found.fitted_blur())
        for way, answer in {"blind": blind, "told": told, "found": found}.items():
            each = psnr(torch.from_numpy(answer.sharp[..., None]), pairs.sharp)
            scores[f"{kind}_{way}"] = each.mean().item()
    return scores


def record(run: Path, model: Model, row: dict[str, float]) -> None:
    save(model, run / "model.safetensors", half=True)
    with (run / "history.csv").open("a", newline="") as file:
        table = csv.DictWriter(file, list(row))
        if not file.tell():
            table.writeheader()
        table.writerow({name: f"{value:.5g}" for name, value in row.items()})


def train(options: argparse.Namespace) -> None:
    device, datasets = find_device(options.device), sorted(options.datasets.iterdir())
    torch.manual_seed(options.seed)
    size, workers = options.crop + 2 * (RIM + MARGIN), max(thread_count() // 2, 1)
    draws = drawn([read_store(path) for path in datasets], FRESH * options.batch, size, options.seed, workers)
    learner = (CudaLearner if device.type == "cuda" else Learner)(first_network(options), device)
    options.run.mkdir(parents=True)

    steps, progress, began, checked = 0, 0.0, None, 0.0
    for x, label in rounds(draws, device):
        losses = []
        for batch in zip(x.split(options.batch), label.split(options.batch), strict=True):
            steps += 1
            losses.append(learner(*batch, options.rate * min(steps / WARM_UP, 1, (1 - progress) / 0.9)))
        if not math.isfinite(loss := torch.stack(losses).mean().item()):
            raise SystemExit("The loss is not finite. Go on from the last model with a lower --rate.")
        began = began or time.monotonic()  # the first round compiles
        seconds = time.monotonic() - began
        progress = seconds / (60 * options.minutes)
        if progress >= 1 or seconds > checked + CHECK_EVERY:
            checked, model = seconds, Model(learner.step.network(), PREPROCESSING)
            row = {
                "minutes": seconds / 60,
                "gigapixels": steps * batch[0][..., 0].numel() / 1e9,
            }
            scores = validate(on_device(model, options.device), datasets[0])
            record(options.run, model, row | {"loss": loss} | scores)
        if progress >= 1:
            break


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("datasets", type=Path, help="made by recipes/pages.sh")
    parser.add_argument("run", type=Path, help="a new folder")
    parser.add_argument("--minutes", type=float, required=True, help="the rate falls to 0 over this time")
    parser.add_argument("--size", choices=SIZES, default="quick")
    parser.add_argument("--from", dest="start", help="a model file, or `shipped`")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--rate", type=float, default=1.3e-3)
    parser.add_argument("--batch", type=int, default=16, help="64 suits a GPU")
    parser.add_argument("--crop", type=int, default=128, help="a multiple of 8; 192 suits a GPU")
    parser.add_argument("--seed", type=int, default=0, help="change it when going on, for new examples")
    with single_threaded_torch():
        train(parser.parse_args())
