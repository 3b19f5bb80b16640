"""A snapshot is a model file that also holds all that its run needs to go on."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from torch import Tensor

from legibly.blocks import Block
from legibly.errors import InputError
from legibly.network import Model, load
from legibly.network.formats import model_file
from legibly.training.history import Epoch

FORMAT_VERSION = 2  # version 1 lacks some settings, which then have the defaults of `Settings`
_OPTIMIZER_PREFIX = "optimizer/"


@dataclass(frozen=True)
class Snapshot:
    model: Model
    optimizer_state: dict[str, Tensor]
    settings: dict[str, Any]
    history: list[Epoch]
    dataset: str  # its digest
    origin: str | None  # the digest of the model that is being fine-tuned


def write_snapshot(snapshot: Snapshot, path: Path) -> None:
    model = snapshot.model
    run = {
        "format_version": FORMAT_VERSION,
        "settings": snapshot.settings,
        "history": [vars(epoch) for epoch in snapshot.history],
        "dataset": snapshot.dataset,
        "origin": snapshot.origin,
    }
    notes = {"run": json.dumps(run, default=lambda number: number.item())}
    optimizer_state = {
        _OPTIMIZER_PREFIX + name: value.contiguous().numpy(force=True)
        for name, value in snapshot.optimizer_state.items()
    }
    model_file.write(model, path, model.network.weights | optimizer_state, notes)


def read_snapshot(path: Path, blocks: Mapping[str, Block]) -> Snapshot:
    try:
        with safe_open(path, "pt") as file:
            run = json.loads(file.metadata()["run"])
            if run.pop("format_version") > FORMAT_VERSION:
                raise InputError(f"A later version of Legibly wrote {path}: upgrade to go on with it.")
            names = [name for name in file.keys() if name.startswith(_OPTIMIZER_PREFIX)]  # noqa: SIM118
            optimizer_state = {
                name.removeprefix(_OPTIMIZER_PREFIX): file.get_tensor(name).clone() for name in names
            }
        history = [Epoch(**epoch) for epoch in run.pop("history")]
        return Snapshot(load(path, blocks=blocks), optimizer_state, history=history, **run)
    except InputError:
        raise
    except (SafetensorError, OSError, ValueError, TypeError, LookupError):
        raise InputError(f"{path} is damaged. Delete it to go on from the snapshot before.") from None
