"""What is measured in each epoch."""

import csv
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from legibly.network import Network

COLUMNS = "epoch", "train_loss", "val_loss", "val_psnr", "input_psnr", "learning_rate", "steps", "seconds"


@dataclass(frozen=True)
class Epoch:
    """One row of a run's history. Epoch 0 scores a model before fine-tuning, and has no training loss."""

    epoch: int
    train_loss: float | None
    val_loss: float
    val_psnr: float | None  # in dB. None if the labels are not images
    input_psnr: float | None  # that of the damaged images themselves
    learning_rate: float | None  # at the epoch's last step
    steps: int  # since the run began
    seconds: float  # likewise, without the pauses
    # With diagnostics, by the name of the weight: |change in this epoch| / |weight|, and its mean square.
    change: dict[str, float] = field(default_factory=dict)
    power: dict[str, float] = field(default_factory=dict)

    def __str__(self) -> str:
        training = "" if self.train_loss is None else f"training loss {self.train_loss:.4g}, "
        psnr = "" if self.val_psnr is None else f"{self.val_psnr:.2f} dB from {self.input_psnr:.2f}, "
        validation = f"validation loss {self.val_loss:.4g}, {psnr}"
        return f"Epoch {self.epoch}: {training}{validation}at {self.seconds:.0f} s"


def with_diagnostics(epoch: Epoch, before: Network, after: Network) -> Epoch:
    """`epoch` with the `change` and `power` of each weight."""
    change, power = {}, {}
    for (name, new), old in zip(after.weights.items(), before.weights.values(), strict=True):
        power[name] = float(np.square(new, dtype=float).mean())
        change[name] = math.sqrt(np.square(new - old, dtype=float).mean() / (power[name] or 1))
    return replace(epoch, change=change, power=power)


def best_epoch(history: Sequence[Epoch]) -> Epoch:
    """The first with the highest PSNR or, without one, the lowest validation loss."""
    return max(history, key=lambda epoch: -epoch.val_loss if epoch.val_psnr is None else epoch.val_psnr)


def as_csv(history: Sequence[Epoch]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, COLUMNS, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    writer.writerows(vars(epoch) for epoch in history)
    return text.getvalue()
