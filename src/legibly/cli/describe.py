"""`legibly describe`."""

from typing import Annotated

import typer

from legibly.cli.models import SHIPPED, Prediction, Predicts, ValueRange, open_model
from legibly.cli.progress import printable


def describe(
    model: Annotated[
        str,
        typer.Argument(help="small, large, unet, shipped, quick, a model file, a run, a .onnx or a .mat."),
    ] = SHIPPED,
    size: Annotated[
        tuple[int, int] | None, typer.Option(metavar="HEIGHT WIDTH", min=1, help="Of the input.")
    ] = None,
    value_range: ValueRange = None,
    predicts: Predicts = None,
) -> None:
    """Show a network's layers, receptive fields and tensors."""
    from legibly.network import ARCHITECTURES, Model, table
    from legibly.network.geometry import input_channels, padded_size, total_stride

    if model in ARCHITECTURES:  # as with `shipped`, a folder of such a name is ./small
        loaded, has_preprocessing = Model(ARCHITECTURES[model]()), False
    elif model.lower().endswith(".mat") and not (value_range and predicts):
        # The layers do not depend on what the file leaves unsaid.
        loaded, has_preprocessing = open_model(model, (0, 1), Prediction.IMAGE), False
    else:
        loaded, has_preprocessing = open_model(model, value_range, predicts), True
    stride = total_stride(loaded.network)  # a model pads its input to a multiple of this
    shape = size and (1, *padded_size(size, stride), input_channels(loaded.network))
    text = table.describe(loaded.network, shape)
    print(*map(printable, text.split("\n")), sep="\n")
    if has_preprocessing:
        black, white = loaded.preprocessing.value_range
        print(f"Black is {black:g} and white is {white:g}. It predicts the {loaded.preprocessing.predicts}.")
