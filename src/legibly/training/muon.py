"""Muon for convolutional networks."""

from typing import Any

import torch
from torch import Tensor, optim

_THIN = 16  # fewer channels than this mark the first and last layers, where Muon does not belong


class Muon(optim.Optimizer):
    """PyTorch's Muon, which takes only matrices, on the inner filters, and its AdamW on everything else.

    Muon makes all directions of a layer's update equally long. Steps are scaled to the size of Adam's,
    so one learning rate serves both.
    """

    def __init__(self, groups: list[dict[str, Any]], momentum: float) -> None:
        super().__init__(groups, {"lr": 0, "momentum": momentum})

    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            common = {"lr": group["lr"], "weight_decay": group["weight_decay"]}
            inner = {_as_matrix(p): self.state[p] for p in group["params"] if _is_inner(p)}
            rest = {_as_matrix(p): self.state[p] for p in group["params"] if not _is_inner(p)}
            if inner:
                settings = {"momentum": group["momentum"], "ns_steps": 4, "adjust_lr_fn": "match_rms_adamw"}
                _step(optim.Muon(inner.keys(), **common, **settings), inner)
            if rest:
                settings = {"betas": (0.9, 0.99), "fused": True, "capturable": group["params"][0].is_cuda}
                _step(optim.AdamW(rest.keys(), **common, **settings), rest)


def _is_inner(parameter: Tensor) -> bool:
    return parameter.ndim == 4 and min(parameter.shape[2:]) >= _THIN


def _as_matrix(parameter: Tensor) -> Tensor:
    """A view with one column a filter."""
    matrix = parameter.detach().view(-1, parameter.shape[-1])
    matrix.grad = torch.as_tensor(parameter.grad).reshape(matrix.shape)
    return matrix


def _step(optimizer: optim.Optimizer, memory: dict[Tensor, Any]) -> None:
    optimizer.state.update(memory)
    optimizer.step()
