"""Muon for convolutional networks."""

from typing import Any

import torch
from torch import Tensor, optim

_LEAST_CHANNELS = 16  # fewer mark the first and last layers, where Muon does not belong
_POLYNOMIAL = 3.4445, -4.775, 2.0315  # a·s + b·s³ + c·s⁵ is applied to each singular value s
_ADAM_RMS = 0.2  # the usual size of Adam's update, over the learning rate


class Muon(optim.Optimizer):
    """Muon on the inner filters, and PyTorch's AdamW on everything else.

    Muon makes all directions of a layer's update equally long. Steps are scaled to the size of Adam's,
    so one learning rate serves both. PyTorch's own Muon works in bfloat16, which makes a whole step
    several times as slow on a CPU that has no instructions for it.
    """

    def __init__(self, groups: list[dict[str, Any]], momentum: float) -> None:
        # With `fused`, `load_state_dict` moves each count of steps to its weight's device, as AdamW needs.
        super().__init__(groups, {"lr": 0, "fused": True})
        self._momentum = momentum
        weights = [weight for group in groups for weight in group["params"]]
        self._matrices = {weight: weight.detach().view(-1, weight.shape[-1]) for weight in weights}
        others = [{"params": [self._matrices[w] for w in g["params"] if not _is_inner(w)]} for g in groups]
        self._adamw = optim.AdamW(others, betas=(0.9, 0.99), fused=True, capturable=weights[0].is_cuda)

    def step(self) -> None:  # type: ignore[override]
        for group, adamw_group in zip(self.param_groups, self._adamw.param_groups, strict=True):
            adamw_group.update(lr=group["lr"], weight_decay=group["weight_decay"])
            for weight in group["params"]:
                matrix = self._matrices[weight]
                gradient = torch.as_tensor(weight.grad).reshape(matrix.shape)
                if _is_inner(weight):
                    self._update(matrix, gradient, self.state[weight], group["lr"], group["weight_decay"])
                else:  # this optimiser holds all the state, so that it is saved
                    matrix.grad, self._adamw.state[matrix] = gradient, self.state[weight]
        self._adamw.step()

    def _update(
        self, matrix: Tensor, gradient: Tensor, state: dict[str, Tensor], rate: float, decay: float
    ) -> None:
        if not state:
            state["momentum_buffer"] = torch.zeros_like(gradient)
        average = state["momentum_buffer"].lerp_(gradient, 1 - self._momentum)
        direction = _orthogonalised(gradient.lerp(average, self._momentum))  # with Nesterov's momentum
        matrix.mul_(1 - rate * decay).add_(direction, alpha=-rate * _ADAM_RMS * max(matrix.shape) ** 0.5)


def _orthogonalised(matrix: Tensor) -> Tensor:
    """With every singular value brought near 1, by four Newton–Schulz iterations."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    x = matrix.bfloat16() if matrix.is_cuda else matrix
    x = x / x.norm().clamp(min=1e-7)
    a, b, c = _POLYNOMIAL
    for _ in range(4):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


def _is_inner(weight: Tensor) -> bool:
    return weight.ndim == 4 and min(weight.shape[2:]) >= _LEAST_CHANNELS
