"""`train`: works out where a run starts from, new or resumed, and with which settings."""

import logging
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from legibly.blocks import Block
from legibly.data import Dataset, as_dataset
from legibly.errors import InputError, TrainingError
from legibly.network import ARCHITECTURES, Layer, Model, Network, Preprocessing, load
from legibly.network.model import Prediction
from legibly.training.history import Epoch
from legibly.training.loop import Loop
from legibly.training.resuming import resumed
from legibly.training.run import Run
from legibly.training.settings import changed, default_settings
from legibly.training.snapshots import Snapshot
from legibly.training.step import single_threaded_torch
from legibly.training.world import World, joined_world

log = logging.getLogger(__name__)

DEFAULT_NETWORK = "small"
CAMERA_EPOCH = 4096  # crops; their damage is fresh each time, so a pass over all of them means little


def train(
    network: str | Network | Model | None = None,
    dataset: Any = None,
    *,
    run: str | PathLike[str],
    predicts: Prediction | None = None,
    value_range: tuple[float, float] | None = None,
    device: str = "cpu",
    on_step: Callable[[float], object] = lambda progress: None,
    on_epoch: Callable[[Epoch], object] = print,
    **settings: Any,
) -> Model:
    """Train in the folder `run`, or go on with what is there, and return the best model.

    `network` is a built-in one's name, a `Network`, which is left as it is, or a `Model` to fine-tune.
    `dataset` is whatever `legibly.data.as_dataset` takes; without it, pages are generated.
    `settings` are fields of `Settings`. What is left out is the network's default, or as the run had it.
    """
    kind = _kind(network)
    pixels = {"predicts": predicts, "value_range": None if value_range is None else tuple(value_range)}
    pixels = {name: value for name, value in pixels.items() if value is not None}
    if isinstance(network, Network) and network.loss:
        settings.setdefault("loss", _as_setting(network.loss))
        network = network.without_loss()
    layers = network.network if isinstance(network, Model) else network
    blocks = {layer.block.name: layer.block for layer in layers} if isinstance(layers, Network) else {}
    chosen = changed(default_settings(kind).as_plain_data(), settings)  # a mistake shows before any work

    folder = Run(Path(run))
    with joined_world(device) as world, single_threaded_torch():
        data = None if dataset is None else as_dataset(dataset)
        with folder.claimed() if world.leads else nullcontext():
            data = data or _generated(folder, kind, world)
            snapshot = _latest(folder, blocks, world)
            if snapshot:
                chosen = changed(snapshot.settings, settings)
                model = _model(network or snapshot.model.network, kind, data, chosen.seed, pixels)
                origin = network.digest if isinstance(network, Model) else None
                snapshot = resumed(snapshot, run, model.network, origin, pixels, data, chosen, world.leads)
            else:
                if data.recipe == "camera" and "epoch_size" not in settings:
                    chosen = replace(chosen, epoch_size=CAMERA_EPOCH)
                model = _model(network or DEFAULT_NETWORK, kind, data, chosen.seed, pixels)
                origin = model.digest if isinstance(network, Model) else None
                snapshot = Snapshot(model, {}, chosen.as_plain_data(), [], data.digest, origin)
            Loop(snapshot, data, chosen, folder, world).run(on_step, on_epoch)
        world.total(0)  # the best model is written
    return load(folder.best, blocks=blocks)


def _kind(network: object) -> str:
    """The name under which the network's defaults are found."""
    if isinstance(network, Model):
        return "tuned"
    if isinstance(network, Network):
        return "unet" if network.weights.keys() == ARCHITECTURES["unet"]().weights.keys() else "own"
    if network is None or (isinstance(network, str) and network in ARCHITECTURES):
        return network or DEFAULT_NETWORK
    given = repr(network) if isinstance(network, str) else f"a {type(network).__name__}"
    raise InputError(f"The network must be {', '.join(ARCHITECTURES)}, a Network or a Model, not {given}.")


def _as_setting(loss: Layer) -> Block:
    """A network's last layer as the setting `loss`, with its options filled in."""
    if loss.weights:
        raise InputError("Training needs a loss that has no weights.")
    block = loss.block
    if not loss.options:
        return block
    return Block(block.name, partial(block.forward, **loss.options), partial(block.backward, **loss.options))


def _model(network: str | Network | Model, kind: str, data: Dataset, seed: int, pixels: Any) -> Model:
    if isinstance(network, Model):
        if replace(network.preprocessing, **pixels) != network.preprocessing:
            raise InputError("A model keeps its value range and what it predicts, so leave those out.")
        return network
    if isinstance(network, str):
        network = ARCHITECTURES[network](data.train.batch([0], 0)[0].shape[3], seed)
    usual = Preprocessing(predicts="residual") if kind == "unet" else Preprocessing()
    return Model(network, replace(usual, **pixels))


def _generated(folder: Run, kind: str, world: World) -> Dataset:
    """The run's own dataset, which the leader makes on first use."""
    if world.leads and not folder.generated.exists():
        if folder.snapshots():
            raise InputError(f"{folder.folder} was trained on a dataset. Name it again to go on.")
        from legibly.data.build import from_pages

        log.info("No dataset is named, so pages are being generated for one.")
        from_pages([], folder.generated, "camera" if kind in ("unet", "tuned") else "practical")
    world.total(0)  # the others wait for that
    return as_dataset(folder.generated)


def _latest(folder: Run, blocks: dict[str, Block], world: World) -> Snapshot | None:
    """The snapshot to go on from, which must be the same for every process."""
    world.total(0)  # the leader has claimed the folder
    snapshot = folder.latest(blocks)
    done = len(snapshot.history) if snapshot else 0
    # With both sums as if all had `done` epochs, the counts have no variance.
    if world.total(done, done**2) != [world.size * done, world.size * done**2]:
        raise TrainingError(f"The processes find different snapshots. All must share {folder.folder}.")
    return snapshot
