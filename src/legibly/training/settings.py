"""All that decides how a network is trained."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any

from legibly.blocks import CROSS_ENTROPY_LOSS, L1_LOSS, L2_LOSS, RMS_LOSS, Block
from legibly.errors import InputError
from legibly.training.augmentation import AUGMENTATIONS
from legibly.training.optimizers import OPTIMIZERS
from legibly.training.schedules import SCHEDULES

LOSSES = {"l2": L2_LOSS, "l1": L1_LOSS, "rms": RMS_LOSS, "cross_entropy": CROSS_ENTROPY_LOSS}


@dataclass(frozen=True)
class Settings:
    """How to train. These defaults are the practical's: `train` adapts them to the network and the data.

    Attributes:
        epochs: How many in all.
        minutes: A time budget. Training ends at whichever limit comes first.
        epoch_size: The crops in an epoch, if not all.
        repeats: How many times an epoch goes through its crops.
        batch_size: The crops in a step.
        sub_batches: The parts to take a batch in, to save memory.
        optimizer: sgd, nesterov, adam, adamw, muon, adagrad, adadelta or rmsprop.
        learning_rate: One rate, or one for each epoch, of which the last stays. None is the optimiser's own.
        schedule: constant, cosine, linear or step.
        momentum: None is the optimiser's own.
        weight_decay: None is the optimiser's own.
        rate_multipliers: Factors by the name of a layer or a weight. They replace the layers' own.
        decay_multipliers: Likewise, but biases decay only if they are named.
        loss: l2, l1, rms, cross_entropy, or a `Block`.
        augment: none, flips, or all, which adds quarter turns of square crops.
        rehearsal: For a model that deblurs pages: the share of crops that have the shipped model's damage.
        workers: For such a model: the processes that draw its crops, beside the one that trains.
        cuda_graph: Compile the step and replay it as a CUDA graph. It needs one GPU and muon.
        seed: For a built-in network's first weights, the order of the crops and their damage.
        diagnostics: Plot each weight's change and power.

    Example:
        >>> Settings(optimizer="adam").rates
        (0.001,)
    """

    epochs: int | None = 20
    minutes: float | None = None
    epoch_size: int | None = None
    repeats: int = 1
    batch_size: int = 16
    sub_batches: int = 1
    optimizer: str = "sgd"
    learning_rate: float | tuple[float, ...] | None = None
    schedule: str = "constant"
    momentum: float | None = None
    weight_decay: float | None = None
    rate_multipliers: Mapping[str, float] = field(default_factory=dict)
    decay_multipliers: Mapping[str, float] = field(default_factory=dict)
    loss: str | Block = "l2"
    augment: str = "none"
    rehearsal: float = 0
    workers: int = 0
    cuda_graph: bool = False
    seed: int = 0
    diagnostics: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.learning_rate, Collection):
            object.__setattr__(self, "learning_rate", tuple(self.learning_rate))
        for name in "rate_multipliers", "decay_multipliers":
            if not isinstance(value := getattr(self, name), Mapping):
                raise InputError(f"{name} must be a dict, such as {{'conv1': 0.1}}, not {value!r}.")
        _require_choice("optimizer", self.optimizer, OPTIMIZERS)
        _require_choice("schedule", self.schedule, SCHEDULES)
        _require_choice("augment", self.augment, AUGMENTATIONS)
        if not isinstance(self.loss, Block):
            _require_choice("loss", self.loss, LOSSES)
        for name in "epochs", "epoch_size", "repeats", "batch_size", "sub_batches", "workers", "seed":
            value, least = getattr(self, name), int(name not in ("workers", "seed"))
            optional = value is None and name.startswith("epoch")
            if not (optional or (isinstance(value, Integral) and int(value) >= least)):
                raise InputError(f"{name} must be a whole number of {least} or more, not {value!r}.")
        for name, value, limit in [
            ("minutes", self.minutes or 0, math.inf),
            ("momentum", self.momentum or 0, 1),
            ("rehearsal", self.rehearsal, 1),
            ("weight_decay", self.weight_decay or 0, math.inf),
            *(("learning_rate", rate, math.inf) for rate in self.rates or [None]),
            *(("A multiplier", factor, math.inf) for factor in self.rate_multipliers.values()),
            *(("A multiplier", factor, math.inf) for factor in self.decay_multipliers.values()),
        ]:
            if not (isinstance(value, Real) and 0 <= float(value) < limit):
                raise InputError(f"{name} must be 0 or more and below {limit}, not {value!r}.")
        if self.minutes == 0 or not (self.epochs or self.minutes):
            raise InputError("Training needs a length: epochs, or minutes above 0.")
        if self.momentum is not None and OPTIMIZERS[self.optimizer].momentum is None:
            raise InputError(f"The optimizer {self.optimizer} has no momentum, so leave that out.")

    @property
    def rates(self) -> tuple[float, ...]:
        rate = OPTIMIZERS[self.optimizer].learning_rate if self.learning_rate is None else self.learning_rate
        return rate if isinstance(rate, tuple) else (rate,)

    @property
    def loss_block(self) -> Block:
        return self.loss if isinstance(self.loss, Block) else LOSSES[self.loss]

    def crops(self, available: int) -> int:
        """How many of the `available` training crops an epoch takes."""
        return min(self.epoch_size or available, available)

    def steps(self, available: int) -> int:
        """How many steps an epoch takes."""
        return self.repeats * -(-self.crops(available) // self.batch_size)

    def rate(self, epoch: int, steps: int, progress: float) -> float:
        """The learning rate in an epoch, counted from 1, after `steps` that are `progress` of the run."""
        return self.rates[min(epoch, len(self.rates)) - 1] * SCHEDULES[self.schedule](steps, progress)

    def as_plain_data(self) -> dict[str, Any]:
        """With a user's loss by its name, as a snapshot stores it."""
        names = {block: name for name, block in LOSSES.items()}
        return {
            **vars(self),
            "loss": names.get(self.loss_block) or f"{self.loss_block.name} (own)",
            "rate_multipliers": dict(self.rate_multipliers),
            "decay_multipliers": dict(self.decay_multipliers),
        }


def with_changes(earlier: Mapping[str, Any], changes: Mapping[str, Any]) -> Settings:
    """The `earlier` settings with `changes`. One limit of length, given alone, lifts the other."""
    for name in changes:
        _require_choice("A setting", name, [setting.name for setting in fields(Settings)])
    lifted = {"epochs": None, "minutes": None} if changes.keys() & {"epochs", "minutes"} else {}
    if changes.get("optimizer", earlier["optimizer"]) != earlier["optimizer"]:
        lifted["learning_rate"] = None
    if "loss" not in changes and earlier["loss"] not in LOSSES:
        raise InputError(f"This run's loss is {earlier['loss']}: pass it to `train` again, or name another.")
    return Settings(**{**earlier, **lifted, **changes})


def _require_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
