"""The picture that ends a run: crops of both sets and a whole example, damaged, restored and sharp."""

from pathlib import Path

import numpy as np
import torch

from legibly.data import Dataset
from legibly.figures.examples import plot_examples
from legibly.figures.saving import save_figure
from legibly.network import Model
from legibly.training.inputs import apply_model

CROPS = 3


def save_examples(model: Model, data: Dataset, path: Path) -> None:
    batches = {
        name: split.batch(np.linspace(0, len(split) - 1, CROPS, dtype=int), seed=0)
        for name, split in {"training": data.train, "validation": data.validation}.items()
    }
    for damaged, sharp in sorted(data.examples(), key=lambda pair: -pair[1].std())[:1]:  # the least blank
        batches["whole"] = torch.from_numpy(damaged)[None], torch.from_numpy(sharp)[None]
    columns = [
        (name, [image.numpy() for image in images])
        for name, (damaged, sharp) in batches.items()
        for images in zip(damaged, apply_model(model, damaged), sharp, strict=True)
    ]
    save_figure(plot_examples(columns, ["damaged", "restored", "sharp"]), path)
