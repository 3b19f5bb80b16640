"""`legibly export`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from legibly.cli.models import SHIPPED, ModelName, Predicts, ValueRange, open_model
from legibly.errors import InputError, OutputError


def export(
    output: Annotated[Path, typer.Option("--output", "-o", help="A .onnx or a .safetensors file.")],
    model: ModelName = SHIPPED,
    value_range: ValueRange = None,
    predicts: Predicts = None,
    guided: Annotated[
        bool, typer.Option("--guided", help="In ONNX, include the shipped model's guides and doubt.")
    ] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the output if it exists.")] = False,
) -> None:
    """Write a model as ONNX, for N×C×H×W float32 in 0..1 of any size, or convert one to a model file."""
    from legibly.network import GuidedModel, save

    suffix = output.suffix.lower()
    if suffix not in (".onnx", ".safetensors"):
        raise InputError(f"The output must end in .onnx or .safetensors, and {output} does not.")
    if output.exists() and not overwrite:
        raise OutputError(f"{output} already exists. Pass --overwrite to replace it.")
    loaded = open_model(model, value_range, predicts)
    if suffix == ".safetensors":
        save(loaded, output)
        return
    from legibly.network.formats.onnx.export import export_onnx

    export_onnx(loaded, output, guided=guided)
    if isinstance(loaded, GuidedModel):
        what = "network" if guided else "blind network (see --guided)"
        print(f"The file has the {what} alone, not the steps that `deblur` adds.", file=sys.stderr)
