"""`load`: finds the file that a name means, and reads it in whichever format it has."""

from collections.abc import Mapping
from functools import partial
from os import PathLike
from pathlib import Path

from safetensors import SafetensorError

from legibly.blocks import BUILT_IN, Block
from legibly.errors import InputError
from legibly.network.formats import model_file
from legibly.network.model import Model, Prediction

SHIPPED, QUICK, FINDER = (
    Path(__file__).parents[2] / f"{name}.safetensors" for name in ("shipped", "quick", "finder")
)


def load(
    path: str | PathLike[str] | None = None,
    *,
    blocks: Mapping[str, Block] | None = None,
    value_range: tuple[float, float] | None = None,
    predicts: Prediction | None = None,
) -> Model:
    """Read a model file or a MatConvNet `.mat`; with no `path`, the model that Legibly ships.

    `blocks` supplies the user's own blocks by name. `value_range` and `predicts` are for a `.mat`,
    which does not record them.
    """
    path, load_quick = (SHIPPED, partial(load, QUICK)) if path is None else (Path(path), None)
    if path.is_dir():
        path /= "model.safetensors"  # a run's folder
    if not path.is_file():
        raise InputError(f"There is no model file at {path}.")
    if path.suffix.lower() == ".mat":
        from legibly.network.formats.matconvnet.importer import read_matconvnet

        return read_matconvnet(path, value_range, predicts)
    if value_range or predicts:
        raise InputError(f"{path} records its own value range and what it predicts, so leave those out.")
    try:
        return model_file.read(path, {**(blocks or {}), **BUILT_IN}, load_quick)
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
