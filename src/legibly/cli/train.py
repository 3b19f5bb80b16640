"""`legibly train`."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from legibly.cli.models import Device, Predicts, Threads, ValueRange, open_model
from legibly.cli.progress import printable, progress_bar
from legibly.errors import InputError


def _setting(description: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=description, rich_help_panel="Settings", **more)


def train(
    dataset: Annotated[
        Path | None, typer.Argument(help="A folder from `legibly dataset`. With none, pages are generated.")
    ] = None,
    network: Annotated[str | None, typer.Option(help="small, the default, large or unet.")] = None,
    start: Annotated[
        str | None, typer.Option("--from", help="Fine-tune this model file, run or .mat, or `shipped`.")
    ] = None,
    run: Annotated[
        Path | None, typer.Option(help="The folder to train in, or to go on in. Default: runs/NETWORK.")
    ] = None,
    task: Annotated[
        str | None,
        typer.Option(
            help="With --from shipped: deblur, or other for whole images. By default the pairs decide."
        ),
    ] = None,
    epochs: Annotated[int | None, _setting("How many in all, with any that are done.")] = None,
    minutes: Annotated[float | None, _setting("Fit the schedule to this much time in all.")] = None,
    epoch_size: Annotated[int | None, _setting("Crops in an epoch.")] = None,
    repeats: Annotated[int | None, _setting("Passes over those crops in an epoch.")] = None,
    batch_size: Annotated[int | None, _setting("Crops in a step, over all processes.")] = None,
    sub_batches: Annotated[int | None, _setting("Take a batch in parts, to save memory.")] = None,
    optimizer: Annotated[
        str | None, _setting("sgd, nesterov, adam, adamw, muon, adagrad, adadelta, rmsprop.")
    ] = None,
    learning_rate: Annotated[
        list[float] | None, _setting("Repeat it to give each epoch its own; the last one stays.")
    ] = None,
    schedule: Annotated[str | None, _setting("constant, cosine, linear or step.")] = None,
    momentum: Annotated[float | None, _setting("For Adam, its first beta.")] = None,
    weight_decay: Annotated[float | None, _setting("Biases have none.")] = None,
    rate_multiplier: Annotated[
        list[str] | None, _setting("Such as conv1=0 or conv2.biases=2.", metavar="NAME=FACTOR")
    ] = None,
    decay_multiplier: Annotated[
        list[str] | None, _setting("The same for decay.", metavar="NAME=FACTOR")
    ] = None,
    loss: Annotated[str | None, _setting("l2, l1, rms, or cross_entropy for masks.")] = None,
    augment: Annotated[str | None, _setting("none, flips, or all, which adds quarter turns.")] = None,
    rehearsal: Annotated[
        float | None, _setting("With --from shipped: the share of crops with its own damage.")
    ] = None,
    workers: Annotated[
        int | None, _setting("With --from shipped: processes that draw crops for a GPU.")
    ] = None,
    cuda_graph: Annotated[bool | None, _setting("Compile the step, for one GPU and muon.")] = None,
    seed: Annotated[int | None, _setting("For the first weights, the order and the damage.")] = None,
    diagnostics: Annotated[bool | None, _setting("Plot each weight's change and power.")] = None,
    value_range: ValueRange = None,
    predicts: Predicts = None,
    device: Device = "cpu",
    threads: Threads = None,
) -> None:
    """Train a network, or go on with a run. Settings that are left out stay as the run had them."""
    if start and network:
        raise InputError("--from brings its own network, so leave out --network.")
    settings: dict[str, Any] = {
        "epochs": epochs,
        "minutes": minutes,
        "epoch_size": epoch_size,
        "repeats": repeats,
        "batch_size": batch_size,
        "sub_batches": sub_batches,
        "optimizer": optimizer,
        "learning_rate": learning_rate[0] if learning_rate and len(learning_rate) == 1 else learning_rate,
        "schedule": schedule,
        "momentum": momentum,
        "weight_decay": weight_decay,
        "rate_multipliers": rate_multiplier and dict(map(_multiplier, rate_multiplier)),
        "decay_multipliers": decay_multiplier and dict(map(_multiplier, decay_multiplier)),
        "loss": loss,
        "augment": augment,
        "rehearsal": rehearsal,
        "workers": workers,
        "cuda_graph": cuda_graph,
        "seed": seed,
        "task": task,
        "diagnostics": diagnostics,
        "value_range": value_range,
        "predicts": predicts and predicts.value,
    }
    from legibly import set_threads, training
    from legibly.training.start import DEFAULT_NETWORK
    from legibly.training.world import is_leader

    set_threads(threads)
    run = run or Path("runs", "tuned" if start else network or DEFAULT_NETWORK)
    with ExitStack() as stack:
        bars: list[Callable[..., None]] = []

        def on_step(progress: float) -> None:
            if not bars:  # only now, so that it does not draw over what is logged at the start
                bars.append(stack.enter_context(progress_bar("Training", 1)))
            bars[0](progress)

        training.train(
            open_model(start, value_range, predicts) if start else network,
            dataset,
            run=run,
            device=device,
            on_step=on_step,
            on_epoch=lambda epoch: print(epoch, flush=True),
            **{name: value for name, value in settings.items() if value is not None},
        )
    if is_leader():
        print(printable(f"The best model is {run / 'model.safetensors'}."))


def _multiplier(text: str) -> tuple[str, float]:
    name, _, factor = text.rpartition("=")
    try:
        return name, float(factor if name else "")
    except ValueError:
        raise InputError(f"A multiplier is written NAME=FACTOR, such as conv1=0.1, not {text!r}.") from None
