"""What every recipe does at the end of an epoch."""

from collections.abc import Callable
from pathlib import Path

from legibly.network import Model, load, save
from legibly.training import Epoch

Scores = Callable[[Model], dict[str, float]]


def report(run: Path, scores: Scores, epoch: Epoch) -> None:
    """Write the run's last model in float16, as it would be shipped, and print its scores."""
    model = load(run / "last.safetensors")
    save(model, run / "half.safetensors", half=True)
    print(epoch, *(f"{name} {score:.4g}" for name, score in scores(model).items()), sep="; ", flush=True)
