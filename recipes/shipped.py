"""Trains one of the two shipped networks, from nothing or on from a model file.

    recipes/pages.sh PDFS datasets/pages
    python -m recipes.shipped datasets/pages runs/shipped --minutes 80 [--from shipped] [--device cuda]

This is `legibly.train` on several datasets of pages, with the damage in `legibly.data.shipped_damage`. The
same command goes on with a run that was stopped. After each epoch, the run's folder gets the last model in
float16, as half.safetensors. To ship it, copy it to src/legibly as shipped.safetensors or quick.safetensors.
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

import legibly
from legibly.data import Blurs, Damage, Dataset, open_dataset
from legibly.data.damage import MARGIN, damage
from legibly.data.sharp_pages import SharpPages
from legibly.data.shipped_damage import DEVICES, KINDS, PHONE
from legibly.data.store import read_store
from legibly.network import GuidedModel, Model, thread_count, unet
from legibly.network.guided import GUIDES
from legibly.pytorch.placement import on_device
from legibly.restore.deconvolution import with_noise
from legibly.restore.estimates import Patch, Solver
from legibly.training.guided.answers import answers
from legibly.training.scores import psnr
from recipes.reporting import report

SIZES = {"shipped": {"levels": ((64, 2, 2), (128, 2, 2), (128, 8, 0))}, "quick": {}}
LEAK = 0.05  # without one, most units of the coarse levels died


def first_model(options: argparse.Namespace) -> Model:
    if options.start:
        return legibly.load(options.start)
    return GuidedModel(unet(1 + GUIDES, outputs=2, leak=LEAK, **SIZES[options.size]))


def open_pages(folders: list[Path], crop: int) -> Dataset:
    """Training crops come from all the folders, and validation crops from the first."""
    pages = SharpPages([read_store(folder) for folder in folders], KINDS)
    return replace(open_dataset(folders[0], crop), pages=pages)


def validate(model: GuidedModel, dataset: Path, device: str) -> dict[str, float]:
    """PSNR on held-out crops, for four kinds of damage: blind, told the kernel, and finding it."""
    model, pages = on_device(model, device), open_dataset(dataset).validation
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


def train(options: argparse.Namespace) -> None:
    folders, on_cuda = sorted(options.datasets.iterdir()), options.device.startswith("cuda")
    legibly.train(
        first_model(options),
        open_pages(folders, options.crop),
        run=options.run,
        device=options.device,
        on_epoch=partial(report, options.run, partial(validate, dataset=folders[0], device=options.device)),
        minutes=options.minutes,
        batch_size=options.batch,
        epoch_size=options.batch,  # crops are drawn at random, so `repeats` counts an epoch's steps
        repeats=options.epoch_steps or (20_000 if on_cuda else 1000),
        optimizer="muon",
        learning_rate=options.rate,
        schedule="linear",
        rehearsal=0,  # all its damage is the shipped model's already
        workers=max(thread_count() - 4, 0),
        cuda_graph=on_cuda,
        seed=options.seed,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("datasets", type=Path, help="made by recipes/pages.sh")
    parser.add_argument("run", type=Path, help="the folder to train in")
    parser.add_argument("--minutes", type=float, required=True, help="the rate falls to 0 over this time")
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--size", choices=SIZES, default="shipped", help="of a new network")
    start.add_argument("--from", dest="start", help="a model file, `shipped` or `quick`")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--rate", type=float, default=1.3e-3)
    parser.add_argument("--batch", type=int, default=16, help="32 suits a GPU")
    parser.add_argument("--crop", type=int, default=128, help="a multiple of 8; 256 suits a GPU")
    parser.add_argument("--epoch-steps", type=int, help="by default 1,000, or 20,000 on a GPU")
    parser.add_argument("--seed", type=int, default=0, help="change it with --from, for new examples")
    train(parser.parse_args())
