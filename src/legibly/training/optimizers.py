"""PyTorch's optimisers, each with its usual settings."""

from collections.abc import Callable
from typing import Any, NamedTuple

from torch import optim

from legibly.training.muon import Muon

Groups = list[dict[str, Any]]


class Optimizer(NamedTuple):
    make: Callable[[Groups, Any], optim.Optimizer]  # from groups of parameters and a momentum
    learning_rate: float
    momentum: float | None = None  # None: it has none
    weight_decay: float = 0


OPTIMIZERS = {
    "sgd": Optimizer(lambda groups, m: optim.SGD(groups, momentum=m, fused=True), 0.02, 0.9, 5e-4),
    "nesterov": Optimizer(
        lambda groups, m: optim.SGD(groups, momentum=m, nesterov=m > 0, fused=True), 0.02, 0.9, 5e-4
    ),
    "adam": Optimizer(lambda groups, m: optim.Adam(groups, betas=(m, 0.999), fused=True), 1e-3, 0.9),
    "adamw": Optimizer(lambda groups, m: optim.AdamW(groups, betas=(m, 0.999), fused=True), 1e-3, 0.9, 0.01),
    "muon": Optimizer(Muon, 2e-3, 0.95, 0.03),
    "adagrad": Optimizer(lambda groups, _: optim.Adagrad(groups, foreach=True), 0.01),
    "adadelta": Optimizer(lambda groups, _: optim.Adadelta(groups, foreach=True), 1.0),
    "rmsprop": Optimizer(lambda groups, _: optim.RMSprop(groups, foreach=True), 1e-3),
}
