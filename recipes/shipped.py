"""Trains one of the two shipped networks, from nothing or on from a model file.

    recipes/pages.sh PDFS datasets/pages
    python -m recipes.shipped datasets/pages runs/shipped --minutes 80 [--from shipped] [--device cuda]

The run's folder gets model.safetensors, in float16, and a line of history.csv, eight times.
To ship it, copy it to src/legibly as shipped.safetensors or quick.safetensors.
"""

import argparse
import csv
import math
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch

from legibly.cli.models import open_model
from legibly.data import Blurs, Damage, open_dataset
from legibly.data.damage import MARGIN, damage
from legibly.data.store import read_store
from legibly.network import GuidedModel, Model, Network, save, thread_count, unet
from legibly.network.guided import GUIDES
from legibly.pytorch.devices import find_device
from legibly.pytorch.placement import on_device
from legibly.restore.deconvolution import with_noise
from legibly.restore.estimates import Patch, Solver
from legibly.training import single_threaded_torch
from legibly.training.guided import answers
from legibly.training.scores import psnr
from recipes.draws import DEVICES, PHONE, drawn
from recipes.examples import FRESH, RIM, rounds
from recipes.learner import CudaLearner, Learner

SIZES = {"shipped": {"levels": ((64, 2, 2), (128, 2, 2), (128, 4, 0))}, "quick": {}}
LEAK = 0.05  # without one, most units of the coarse levels died
CHECKS = 8  # in a run


def first_network(options: argparse.Namespace) -> Network:
    if options.start:
        return open_model(options.start).network.copy()
    return unet(1 + GUIDES, outputs=2, leak=LEAK, **SIZES[options.size])


def validate(model: GuidedModel, dataset: Path) -> dict[str, float]:
    """PSNR on held-out crops, for four kinds of damage: blind, told the kernel, and finding it."""
    pages = open_dataset(dataset).validation
    crops = pages.sharp_crops(np.arange(len(pages))[::32], 0, 256 + 2 * MARGIN)
    kinds = {
        "round": Damage(blurs=Blurs(straight_shake=0, curved_shake=0, defocused_shake=0), undamaged=0),
        "shake": Damage(blurs=Blurs(gaussian=0, defocus=0, span=(12, 27)), undamaged=0),
        "devices": DEVICES,
        "phone": PHONE,
    }
    scores = {}
    for kind, settings in kinds.items():
        pairs = damage(crops, np.random.default_rng(1), settings)
        blurred, sharp = pairs.damaged.numpy()[..., 0], pairs.sharp.numpy()[..., 0]
        told = Solver(model).estimate(Patch(blurred), with_noise(blurred, sharp, pairs.kernels.numpy()))
        results = {
            "blind": model(blurred[..., None]).clip(0, 1),
            "told": told.sharp[..., None],
            "found": answers(model, blurred[..., None]),
        }
        for way, result in results.items():
            scores[f"{kind}_{way}"] = psnr(torch.from_numpy(result), pairs.sharp).mean().item()
    return scores


def record(run: Path, model: Model, row: dict[str, float]) -> None:
    save(model, run / "model.safetensors", half=True)
    with (run / "history.csv").open("a", newline="") as file:
        table = csv.DictWriter(file, list(row))
        if not file.tell():
            table.writeheader()
        table.writerow({name: f"{value:.5g}" for name, value in row.items()})


def learning(
    learner: Learner, examples: Iterator[tuple[torch.Tensor, torch.Tensor]], rate: float, minutes: float
) -> Iterator[dict[str, float]]:
    """Train while the rate falls to 0. Now and then, and at the end, pause to give the figures so far."""
    learner.learn(*next(examples), rate)  # this compiles, so it runs alone and off the clock
    began, seconds, checked, pixels = time.monotonic(), 0.0, 0.0, 0
    x, label = next(examples)
    with ThreadPoolExecutor(1) as thread:
        while (left := 1 - seconds / (60 * minutes)) > 0:
            under_way = thread.submit(learner.learn, x, label, rate * min(left / 0.9, 1))
            pixels += x[..., 0].numel()
            x, label = next(examples)
            if not math.isfinite(loss := under_way.result()):
                raise SystemExit("The loss is not finite. Go on from the last model with a lower --rate.")
            seconds = time.monotonic() - began
            if seconds >= min(checked + 60 * minutes / CHECKS, 60 * minutes):
                checked = seconds
                yield {"minutes": seconds / 60, "gigapixels": pixels / 1e9, "loss": loss}


def train(options: argparse.Namespace) -> None:
    device, datasets = find_device(options.device), sorted(options.datasets.iterdir())
    if options.run.exists():
        raise SystemExit(f"{options.run} exists. Give a new folder, and go on from the old one with --from.")
    options.run.mkdir(parents=True)
    torch.manual_seed(options.seed)
    size, workers = options.crop + 2 * (RIM + MARGIN), max(thread_count() - 4, 1)
    draws = drawn([read_store(path) for path in datasets], FRESH * options.batch, size, options.seed, workers)
    kind = CudaLearner if device.type == "cuda" else Learner
    learner = kind(first_network(options), device, options.batch)
    for figures in learning(learner, rounds(draws, device), options.rate, options.minutes):
        model = GuidedModel(learner.step.network())
        record(options.run, model, figures | validate(on_device(model, options.device), datasets[0]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("datasets", type=Path, help="made by recipes/pages.sh")
    parser.add_argument("run", type=Path, help="a new folder")
    parser.add_argument("--minutes", type=float, required=True, help="the rate falls to 0 over this time")
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--size", choices=SIZES, default="shipped", help="of a new network")
    start.add_argument("--from", dest="start", help="a model file, `shipped` or `quick`")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--rate", type=float, default=1.3e-3)
    parser.add_argument("--batch", type=int, default=16, help="64 suits a GPU")
    parser.add_argument("--crop", type=int, default=128, help="a multiple of 8; 192 suits a GPU")
    parser.add_argument("--seed", type=int, default=0, help="change it when going on, for new examples")
    with single_threaded_torch():
        train(parser.parse_args())
