"""`legibly export`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from legibly.cli.models import SHIPPED, ModelName, Predicts, ValueRange, open_model
from legibly.errors import InputError, OutputError, needs_extra


def export(
    output: Annotated[Path, typer.Option("--output", "-o", help="A .onnx or a .safetensors file.")],
    model: ModelName = SHIPPED,
    value_range: ValueRange = None,
    predicts: Predicts = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the output if it exists.")] = False,
) -> None:
    """Write a model as ONNX, for N×C×H×W float32 in 0..1 of any size, or a .mat as a model file."""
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
    with needs_extra("train"):
        from legibly.pytorch.export import export as write_onnx

    write_onnx(loaded, output)
    if isinstance(loaded, GuidedModel):
        print("The file has the blind network alone, not the steps that `deblur` adds.", file=sys.stderr)
