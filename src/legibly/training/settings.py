"""All that decides how a network is trained."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from typing import Any

from legibly.blocks import L1_LOSS, L2_LOSS, Block
from legibly.errors import InputError
from legibly.training.optimizers import OPTIMIZERS
from legibly.training.schedules import SCHEDULES

LOSSES = {"l2": L2_LOSS, "l1": L1_LOSS}


@dataclass(frozen=True)
class Settings:
    """The defaults are the practical's. A rate, momentum or decay of `None` is the optimiser's usual one."""

    epochs: int | None = 20
    minutes: float | None = None  # training ends at whichever limit comes first
    epoch_size: int | None = None  # crops in an epoch, if not all
    batch_size: int = 16
    sub_batches: int = 1  # parts to take a batch in, to save memory
    optimizer: str = "sgd"
    learning_rate: float | tuple[float, ...] | None = None  # or one for each epoch, of which the last stays
    schedule: str = "constant"
    momentum: float | None = None
    weight_decay: float | None = None
    # By the name of a layer or a weight. They replace the layers' own, but biases decay only if named.
    rate_multipliers: Mapping[str, float] = field(default_factory=dict)
    decay_multipliers: Mapping[str, float] = field(default_factory=dict)
    loss: str | Block = "l2"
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
        if not isinstance(self.loss, Block):
            _require_choice("loss", self.loss, LOSSES)
        for name in "epochs", "epoch_size", "batch_size", "sub_batches", "seed":
            value, least = getattr(self, name), int(name != "seed")
            optional = value is None and name.startswith("epoch")
            if not (optional or (isinstance(value, Integral) and int(value) >= least)):
                raise InputError(f"{name} must be a whole number of {least} or more, not {value!r}.")
        for name, value, limit in [
            ("minutes", self.minutes or 0, math.inf),
            ("momentum", self.momentum or 0, 1),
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


def default_settings(network: str) -> Settings:
    """The practical's settings, except for `unet` and for fine-tuning (`tuned`), where SGD is too slow."""
    adam = Settings(optimizer="adam", schedule="cosine")
    return {"unet": adam, "tuned": replace(adam, learning_rate=5e-4)}.get(network, Settings())


def changed(earlier: Mapping[str, Any], changes: Mapping[str, Any]) -> Settings:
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
