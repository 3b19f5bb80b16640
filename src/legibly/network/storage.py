"""Model files: safetensors, with the layers and the preprocessing as JSON in its metadata."""

import json
import math
from collections.abc import Callable, Mapping
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save as serialize

from legibly.blocks import BUILT_IN, Block
from legibly.blocks.checks import Array, require_finite
from legibly.errors import InputError
from legibly.files.atomic import writing
from legibly.network.geometry import geometries, input_channels, total_stride
from legibly.network.graph import INPUT, Layer, Network
from legibly.network.guided import GUIDES, GuidedModel
from legibly.network.model import Model, Prediction, Preprocessing, describe_as_json

FORMAT_VERSION = 1
LARGEST_STRIDE, MOST_VALUES = 256, 4096
SHIPPED, QUICK, FINDER = (
    Path(__file__).parents[1] / f"{name}.safetensors" for name in ("shipped", "quick", "finder")
)


def save(model: Model, path: str | PathLike[str], *, half: bool = False) -> None:
    """Write a model file. With `half` the weights are rounded to float16, for half the size."""
    weights = {name: w.astype(np.float16) if half else w for name, w in model.network.weights.items()}
    require_finite(**weights)
    write(model, Path(path), weights, {})


def write(model: Model, path: Path, arrays: dict[str, Array], notes: dict[str, str]) -> None:
    """A model file that holds `arrays`, the weights among them, and has `notes` in its metadata."""
    named = dict(BUILT_IN)
    for layer in model.network:
        if named.setdefault(layer.block.name, layer.block) != layer.block:
            raise InputError(
                f"Blocks are stored by name, and {layer.block.name!r} is taken: "
                f"give the block of layer {layer.name!r} another."
            )
    metadata = {
        "format_version": str(FORMAT_VERSION),
        "legibly": describe_as_json(model),
    }
    with writing(path) as temporary:
        temporary.write_bytes(serialize(arrays, metadata | notes))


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
        from legibly.network.matconvnet import read_matconvnet

        return read_matconvnet(path, value_range, predicts)
    if value_range or predicts:
        raise InputError(f"{path} records its own value range and what it predicts, so leave those out.")
    try:
        return _read(path, {**(blocks or {}), **BUILT_IN}, load_quick)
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


def _read(path: Path, blocks: Mapping[str, Block], load_quick: Callable[[], Model] | None) -> Model:
    with safe_open(path, "numpy") as file:
        metadata = file.metadata()
        if int(metadata["format_version"]) > FORMAT_VERSION:
            raise InputError("A later version of Legibly wrote it: upgrade to open it.")
        weights = {name: file.get_tensor(name).astype(np.float32, copy=False) for name in file.keys()}  # noqa: SIM118
    require_finite(**weights)
    description = json.loads(metadata["legibly"])
    settings = description["preprocessing"]
    network = Network(_layer(entry, weights, blocks) for entry in description["layers"])
    restores = settings.pop("restores", False)
    preprocessing = Preprocessing(**{**settings, "value_range": tuple(settings["value_range"])})
    model = GuidedModel(network, preprocessing, load_quick) if restores else Model(network, preprocessing)
    if network.has_geometry:
        require_sensible(model)
    return model


def require_sensible(model: Model) -> None:
    """The layers fit together, and the tensors of a page stay in proportion to it."""
    stride = total_stride(model.network)
    side = 1024 * stride
    found = geometries(model.network, (1, side, side, input_channels(model.network)))
    ends = found[INPUT].shape[3], found[model.network.output].shape
    if isinstance(model, GuidedModel) and ends != (1 + GUIDES, (1, side, side, 2)):
        raise InputError(
            f"A model that restores pages reads {1 + GUIDES} channels and writes 2 of that size."
        )
    if stride > LARGEST_STRIDE or any(math.prod(g.shape) > MOST_VALUES * side**2 for g in found.values()):
        raise InputError(
            f"Its stride is above {LARGEST_STRIDE}, or a tensor has over {MOST_VALUES} values a pixel."
        )


def _layer(entry: dict[str, Any], weights: dict[str, Array], blocks: Mapping[str, Block]) -> Layer:
    name, block = entry["name"], entry["block"]
    if block not in blocks:
        raise InputError(f"It needs the block {block!r}: pass it to `load` as blocks={{{block!r}: ...}}.")
    own = {key: weights.pop(f"{name}.{key}") for key in entry["weights"]}
    return Layer(**{**entry, "block": blocks[block], "inputs": tuple(entry["inputs"]), "weights": own})
