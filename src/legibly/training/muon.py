"""Muon for convolutional networks."""

from typing import Any

import torch
from torch import Tensor, optim

_LEAST_CHANNELS = 16  # fewer mark the first and last layers, where Muon does not belong


class Muon(optim.Optimizer):
    """PyTorch's Muon, which takes only matrices, on the inner filters, and its AdamW on everything else.

    Muon makes all directions of a layer's update equally long. Steps are scaled to the size of Adam's,
    so one learning rate serves both. This optimiser holds the state, and lends it to those two.
    """

    def __init__(self, groups: list[dict[str, Any]], momentum: float) -> None:
        # With `fused`, `load_state_dict` moves each count of steps to its weight's device, as AdamW needs.
        super().__init__(groups, {"lr": 0, "fused": True})
        weights = [weight for group in groups for weight in group["params"]]
        self._matrices = {weight: weight.detach().view(-1, weight.shape[-1]) for weight in weights}

        def matrix_groups(inner: bool) -> list[dict[str, Any]]:
            return [
                {"params": [self._matrices[w] for w in g["params"] if _is_inner(w) == inner]} for g in groups
            ]

        self._muon = optim.Muon(
            matrix_groups(True), momentum=momentum, ns_steps=4, adjust_lr_fn="match_rms_adamw"
        )
        self._adamw = optim.AdamW(
            matrix_groups(False), betas=(0.9, 0.99), fused=True, capturable=weights[0].is_cuda
        )

    def step(self) -> None:  # type: ignore[override]
        for weight, matrix in self._matrices.items():
            matrix.grad = torch.as_tensor(weight.grad).reshape(matrix.shape)
            (self._muon if _is_inner(weight) else self._adamw).state[matrix] = self.state[weight]
        for optimizer in self._muon, self._adamw:
            for theirs, ours in zip(optimizer.param_groups, self.param_groups, strict=True):
                theirs.update(lr=ours["lr"], weight_decay=ours["weight_decay"])
            optimizer.step()


def _is_inner(weight: Tensor) -> bool:
    return weight.ndim == 4 and min(weight.shape[2:]) >= _LEAST_CHANNELS
