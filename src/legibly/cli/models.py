"""How the commands name a model, and the options that go with that."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from legibly.network import Model

SHIPPED = "shipped"


class Prediction(StrEnum):
    IMAGE = "image"
    RESIDUAL = "residual"
    NOISE = "noise"


ModelName = Annotated[
    str, typer.Argument(help="A model file, a run's folder, a .onnx, a .mat, `shipped` or `quick`.")
]
ValueRange = Annotated[
    tuple[float, float] | None,
    typer.Option(
        metavar="BLACK WHITE", help="The values that a .mat or .onnx network works on. A .mat needs this."
    ),
]
Predicts = Annotated[
    Prediction | None,
    typer.Option(help="The image, what to add to the input, or what to take from it. A .mat needs this."),
]
Device = Annotated[str, typer.Option(help="cpu, cuda, cuda:N or mps.")]
Threads = Annotated[int | None, typer.Option(min=1, help="Default: one for each core.")]


def open_model(
    name: str, value_range: tuple[float, float] | None = None, predicts: Prediction | None = None
) -> "Model":
    """`legibly.load`, for the values of command-line options."""
    from legibly.network import load

    return load(name, value_range=value_range, predicts=predicts.value if predicts else None)
