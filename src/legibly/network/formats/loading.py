"""`load`: finds the file that a name means, and reads it in whichever format it has."""

from collections.abc import Mapping
from functools import partial
from os import PathLike
from pathlib import Path
from typing import get_args

from safetensors import SafetensorError

from legibly.blocks import Block
from legibly.errors import InputError
from legibly.network.formats import model_file
from legibly.network.model import Model, Precision, Prediction

SHIPPED, QUICK, FINDER, CHECKER = (
    Path(__file__).parents[2] / f"{name}.safetensors" for name in ("shipped", "quick", "finder", "checker")
)
NAMED = {"shipped": SHIPPED, "quick": QUICK}


def load(
    path: str | PathLike[str] | None = None,
    *,
    blocks: Mapping[str, Block] | None = None,
    value_range: tuple[float, float] | None = None,
    predicts: Prediction | None = None,
    precision: Precision = "float32",
) -> Model:
    """Read a model. Every command that takes a model names it in the same way.

    Args:
        path: A model file, a training run's folder, an `.onnx` file, a MatConvNet `.mat`, or the name
            of a model that Legibly ships: `"shipped"`, the default, or `"quick"`. For a file or folder
            with one of those names, write `"./quick"` or pass a `Path`.
        blocks: Your own blocks, by name, if the model has any.
        value_range: What black and white are to the network, for a file that does not record it.
            A `.mat` needs it. For ONNX the default is (0, 1).
        predicts: `"image"`, `"residual"` or `"noise"`, likewise. For ONNX the default is `"image"`.
        precision: `"fast"` runs 3×3 convolutions in 16 bits, on x86 processors with AVX2 or later. That
            is up to twice as fast, and moves the shipped model's result by a fraction of a grey level.

    Returns:
        A `Model`, which is called on N×H×W×C float32 images in 0..1.

    >>> import legibly, numpy as np
    >>> legibly.load("quick")(np.ones((1, 32, 48, 1), np.float32)).shape
    (1, 32, 48, 1)
    """
    if precision not in get_args(Precision):
        raise InputError(f"precision must be 'float32' or 'fast', not {precision!r}.")
    if precision == "fast":
        return load(path, blocks=blocks, value_range=value_range, predicts=predicts).fast
    path = "shipped" if path is None else path
    load_quick = partial(load, QUICK) if path == "shipped" else None  # called only if `model.quick` is used
    path = NAMED[path] if isinstance(path, str) and path in NAMED else Path(path)
    if path.is_dir():
        path /= "model.safetensors"  # a run's folder
    if not path.is_file():
        raise InputError(f"There is no model file at {path}.")
    if path.suffix.lower() == ".mat":
        from legibly.network.formats.matconvnet.importer import read_matconvnet

        return read_matconvnet(path, value_range, predicts)
    if path.suffix.lower() == ".onnx":
        from legibly.network.formats.onnx.importer import read_onnx

        return read_onnx(path, value_range, predicts)
    if value_range or predicts:
        raise InputError(f"{path} records its own value range and what it predicts, so leave those out.")
    try:
        return model_file.read(path, blocks or {}, load_quick)
    except InputError as error:
        raise InputError(f"{path} cannot be used. {error}") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error}.") from None
    except (
        SafetensorError,
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ):
        raise InputError(f"{path} is damaged, or is not a Legibly model.") from None
