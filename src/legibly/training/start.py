"""`train`: works out where a run starts from, new or resumed, and with which settings."""

import logging
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Literal, NamedTuple

from legibly.blocks import Block
from legibly.data import Dataset, as_dataset, shipped_damage
from legibly.data.build import from_pages
from legibly.data.sharp_pages import SharpPages
from legibly.data.store import read_store
from legibly.errors import InputError, TrainingError
from legibly.network import ARCHITECTURES, GuidedModel, Layer, Model, Network, load
from legibly.network.model import Prediction
from legibly.training.adapting import first_model, without_guides
from legibly.training.batches import Batches
from legibly.training.defaults import first_settings, follows_practical
from legibly.training.guided.batches import GuidedBatches
from legibly.training.history import Epoch
from legibly.training.inputs import output_channels, require_fit
from legibly.training.loop import Callbacks, Loop
from legibly.training.resuming import resumed
from legibly.training.run import Run
from legibly.training.settings import Settings, with_changes
from legibly.training.snapshots import Snapshot
from legibly.training.step import single_threaded_torch
from legibly.training.task import TaskSample
from legibly.training.world import World, joined_world

log = logging.getLogger(__name__)

DEFAULT_NETWORK = "small"
REHEARSED_PAGES = 40
REHEARSED_SEED = 1 << 20  # far from those that users choose, so that no page is in their validation set


def train(
    network: str | Network | Model | None = None,
    dataset: Any = None,
    *,
    run: str | PathLike[str],
    task: Literal["deblur", "other"] | None = None,
    predicts: Prediction | None = None,
    value_range: tuple[float, float] | None = None,
    device: str = "cpu",
    on_step: Callable[[float], object] = lambda progress: None,
    on_loss: Callable[[int, float], object] = lambda step, loss: None,
    on_epoch: Callable[[Epoch], object] = print,
    **settings: Any,
) -> Model:
    """Train a network in a folder, or go on with the run that is there.

    Args:
        network: `small`, `large` or `unet`; a `Network`, which is left as it is; or a `Model` to fine-tune.
        dataset: Whatever `legibly.data.as_dataset` takes, such as a folder from `legibly dataset`.
            Without one, pages are generated.
        run: The folder for the models, the history and the snapshots.
        task: When the shipped model is fine-tuned: `deblur` keeps its guides and its doubt, and `other`
            makes it an ordinary model, which is applied to whole images. By default the pairs decide.
        predicts: What a new network writes: the `image`, a `residual` to add, or `noise` to take away.
        value_range: Black and white, as a new network sees them.
        device: `cpu`, `cuda`, `cuda:N` or `mps`.
        on_step: Called after each step with the share of the run that is done, from 0 to 1.
        on_loss: Called after each step with its number, counted from 1 over the whole run, and its loss.
        on_epoch: Called after each epoch with its scores, as an `Epoch`.
        settings: Fields of `Settings`. The rest suit the network and the data, or stay as the run had them.

    Returns:
        The model of the epoch with the highest PSNR on the validation pairs.

    Example:
        >>> import tempfile
        >>> def dimmed(numbers, rng):
        ...     sharp = rng.random((len(numbers), 16, 16))
        ...     return sharp / 2, sharp
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     model = train("small", dimmed, run=folder, epochs=1, epoch_size=64, on_epoch=lambda _: None)
        >>> model.channels
        1
    """
    _require_usable(network, task)
    preprocessing = {"predicts": predicts, "value_range": None if value_range is None else tuple(value_range)}
    preprocessing = {name: value for name, value in preprocessing.items() if value is not None}
    if isinstance(network, Network) and network.loss:
        settings.setdefault("loss", _as_setting(network.loss))
        network = network.without_loss()
    layers = network.network if isinstance(network, Model) else network
    blocks = {layer.block.name: layer.block for layer in layers} if isinstance(layers, Network) else {}
    with_changes(Settings().as_plain_data(), settings)  # so that a mistake shows before any work

    folder = Run(Path(run))
    with joined_world(device) as world, single_threaded_torch():
        data = None if dataset is None else as_dataset(dataset)
        with folder.claimed() if world.is_leader else nullcontext():
            data = data or _generated_dataset(folder, network, world)
            request = _Request(network, TaskSample(data), task, preprocessing, settings, world.is_leader)
            latest = _latest(folder, blocks, world)
            snapshot, chosen = _resume(request, latest, run) if latest else _begin(request)
            if data.labels_are_images:
                require_fit(snapshot.model, *data.train.batch([0], 0), training=True)
            batches = _batches(snapshot.model, data, chosen, folder, world)
            Loop(snapshot, data, batches, chosen, folder, world).run(Callbacks(on_step, on_loss, on_epoch))
        world.barrier()  # until the best model is written
    return load(folder.best, blocks=blocks)


class _Request(NamedTuple):
    """What `train` was asked for."""

    network: str | Network | Model | None
    sample: TaskSample
    task: str | None
    preprocessing: dict[str, Any]
    settings: dict[str, Any]
    announce: bool

    @property
    def origin(self) -> str | None:
        return self.network.digest if isinstance(self.network, Model) else None


def _begin(request: _Request) -> tuple[Snapshot, Settings]:
    network, sample = request.network or DEFAULT_NETWORK, request.sample
    task = request.task
    if isinstance(network, GuidedModel) and not task and not sample.is_deblurring:
        task = "other"
        if request.announce:
            log.info(
                "The damage is not mainly blur, so the model will be applied to whole images, unchecked. "
                "--task deblur keeps its search for blur and its verdicts."
            )
    network = _for_task(network, task)
    settings = first_settings(network, sample, request.settings, bool(request.preprocessing))
    model = first_model(network, sample, settings, request.preprocessing)
    return Snapshot(model, {}, settings.as_plain_data(), [], sample.data.digest, request.origin), settings


def _resume(request: _Request, snapshot: Snapshot, run: str | PathLike[str]) -> tuple[Snapshot, Settings]:
    earlier, sample = snapshot.model, request.sample
    settings = with_changes(snapshot.settings, request.settings)
    network = request.network or earlier
    if isinstance(network, GuidedModel) or request.task:
        network = _for_task(
            network, request.task or ("deblur" if isinstance(earlier, GuidedModel) else "other")
        )
    sample.outputs = output_channels(earlier)  # it may give a grey target in three channels
    layers = first_model(network, sample, settings, {}).network
    arguments = layers, request.origin, request.preprocessing, sample.data, settings, request.announce
    return resumed(snapshot, run, *arguments), settings


def _for_task(network: str | Network | Model, task: str | None) -> str | Network | Model:
    if isinstance(network, GuidedModel):
        return without_guides(network) if task == "other" else network
    if task == "deblur":
        raise InputError("The task deblur is for the shipped model, and those that were tuned for it.")
    return network


def _require_usable(network: object, task: object) -> None:
    if task not in (None, "deblur", "other"):
        raise InputError(f"task must be deblur or other, not {task!r}.")
    is_built_in = isinstance(network, str) and network in ARCHITECTURES
    if not (is_built_in or isinstance(network, Network | Model | None)):
        given = repr(network) if isinstance(network, str) else f"a {type(network).__name__}"
        raise InputError(
            f"The network must be {', '.join(ARCHITECTURES)}, a Network or a Model, not {given}."
        )


def _as_setting(loss: Layer) -> Block:
    """A network's last layer as the setting `loss`, with its options filled in."""
    if loss.weights:
        raise InputError("Training needs a loss that has no weights.")
    block = loss.block
    if not loss.options:
        return block
    return Block(block.name, partial(block.forward, **loss.options), partial(block.backward, **loss.options))


def _batches(model: Model, data: Dataset, settings: Settings, folder: Run, world: World) -> Batches:
    if not isinstance(model, GuidedModel):
        if settings.rehearsal or settings.workers:
            raise InputError("rehearsal and workers are only for tuning the shipped model to deblur.")
        return Batches(model, data, settings, world)
    if data.pages and settings.augment != "none":
        raise InputError("The camera recipe's pages lie at all angles already, so leave out augment.")
    rehearsed = None
    if settings.rehearsal:
        _generate(folder.rehearsed, "camera", world, REHEARSED_PAGES, seed=REHEARSED_SEED)
        rehearsed = SharpPages([read_store(folder.rehearsed)], shipped_damage.KINDS)
    return GuidedBatches(model, data, settings, world, rehearsed)


def _generated_dataset(folder: Run, network: str | Network | Model | None, world: World) -> Dataset:
    """The run's own dataset, made on first use."""
    if world.is_leader and not folder.generated.exists():
        if folder.snapshots():
            raise InputError(f"{folder.folder} was trained on a dataset. Name it again to go on.")
        log.info("No dataset is named, so pages are being generated for one.")
    is_simple = follows_practical(network or DEFAULT_NETWORK, "practical")
    _generate(folder.generated, "practical" if is_simple else "camera", world)
    return as_dataset(folder.generated)


def _generate(folder: Path, recipe: str, world: World, pages: int | None = None, seed: int = 0) -> None:
    """The leader makes a dataset of generated pages, unless it is there, and the others wait."""
    if world.is_leader and not folder.exists():
        from_pages([], folder, recipe, generated=pages, seed=seed)
    world.barrier()


def _latest(folder: Run, blocks: dict[str, Block], world: World) -> Snapshot | None:
    """The snapshot to go on from, which must be the same for every process."""
    world.barrier()  # until the leader has claimed the folder
    snapshot = folder.latest(blocks)
    done = len(snapshot.history) if snapshot else 0
    # With both sums as if all had `done` epochs, the counts have no variance.
    if world.total(done, done**2) != [world.size * done, world.size * done**2]:
        raise TrainingError(f"The processes find different snapshots. All must share {folder.folder}.")
    return snapshot
