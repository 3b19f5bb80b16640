"""Model files: safetensors, with the layers and the preprocessing as JSON in its metadata."""

import json
from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save as serialize

from legibly.arrays import Array
from legibly.blocks import BUILT_IN, Block
from legibly.blocks.checks import require_finite
from legibly.errors import InputError
from legibly.files.atomic import writing
from legibly.network.formats.limits import require_within_limits
from legibly.network.graph import Network
from legibly.network.guided import GuidedModel
from legibly.network.layers import Layer
from legibly.network.model import Model, Preprocessing, describe_as_json, stored_name

FORMAT_VERSION = 1
_BUILT_IN = {stored_name(block): block for block in BUILT_IN.values()}


def save(model: Model, path: str | PathLike[str], *, half: bool = False) -> None:
    """Write a model file, which `legibly.load` reads.

    Args:
        model: The layers, weights and preprocessing to store.
        path: By convention it ends in `.safetensors`. A file that is there is replaced.
        half: Round the weights to float16, for half the size.

    >>> import legibly, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(legibly.load("quick"), f"{folder}/model.safetensors")
    """
    weights = {name: w.astype(np.float16) if half else w for name, w in model.network.weights.items()}
    require_finite(**weights)
    write(model, Path(path), weights, {})


def write(model: Model, path: Path, arrays: dict[str, Array], notes: dict[str, str]) -> None:
    """A model file that holds `arrays`, the weights among them, and has `notes` in its metadata."""
    named = dict(_BUILT_IN)
    for layer in model.network:
        if named.setdefault(stored_name(layer.block), layer.block) != layer.block:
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


def read(path: Path, blocks: Mapping[str, Block], load_quick: Callable[[], Model] | None) -> Model:
    """The model in a file. `blocks` has the user's own, and `load_quick` gives `GuidedModel.quick`."""
    with safe_open(path, "numpy") as file:
        metadata = file.metadata()
        if int(metadata["format_version"]) > FORMAT_VERSION:
            raise InputError("A later version of Legibly wrote it: upgrade to open it.")
        weights = {name: file.get_tensor(name).astype(np.float32, copy=False) for name in file.keys()}  # noqa: SIM118
    require_finite(**weights)
    description = json.loads(metadata["legibly"])
    settings = description["preprocessing"]
    network = Network(_layer(entry, weights, {**blocks, **_BUILT_IN}) for entry in description["layers"])
    restores = settings.pop("restores", False)
    preprocessing = Preprocessing(**{**settings, "value_range": tuple(settings["value_range"])})
    model = GuidedModel(network, preprocessing, load_quick) if restores else Model(network, preprocessing)
    if network.has_geometry:
        require_within_limits(model)
    return model


def _layer(entry: dict[str, Any], weights: dict[str, Array], blocks: Mapping[str, Block]) -> Layer:
    name, block = entry["name"], entry["block"]
    if block not in blocks:
        raise InputError(f"It needs the block {block!r}: pass it to `load` as blocks={{{block!r}: ...}}.")
    own = {key: weights.pop(f"{name}.{key}") for key in entry["weights"]}
    return Layer(**{**entry, "block": blocks[block], "inputs": tuple(entry["inputs"]), "weights": own})
