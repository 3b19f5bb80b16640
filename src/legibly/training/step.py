"""One step of training: a batch's gradients, and the optimiser's update of the weights."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.parallel import DistributedDataParallel

from legibly.arrays import Array
from legibly.blocks import CROSS_ENTROPY_LOSS, SIGMOID
from legibly.errors import InputError
from legibly.network import Network
from legibly.pytorch.objective import KernelObjective, TorchObjective
from legibly.training.optimizers import OPTIMIZERS, Groups
from legibly.training.settings import Settings

CPU = torch.device("cpu")


class StepResult(NamedTuple):
    """What the network gave before its weights moved."""

    loss: float
    output: Tensor  # what the loss read, N×H×W×C


class Step:
    """`loss = step(x, label)` improves a network on one batch, for a training loop of your own.

    The loss is divided by N·C: for L2, it is the mean squared error. On the CPU the network's arrays change
    in place, and the step is best called within `single_threaded_torch`.

    Args:
        network: With its own loss, or else that of `settings` is used.
        settings: The optimiser, its rates and the loss.
        device: Where to compute.
        distributed: Average the gradients over the processes of `torch.distributed`.

    Example:
        >>> import numpy as np
        >>> from legibly.network import small
        >>> step, x = Step(small(), Settings(optimizer="adam")), np.ones((4, 16, 16, 1), np.float32)
        >>> step(x, x / 2) > step(x, x / 2)
        True
    """

    def __init__(
        self, network: Network, settings: Settings, device: torch.device = CPU, distributed: bool = False
    ) -> None:
        network = network if network.loss else network.with_loss(settings.loss_block)
        self._network = network.without_loss()
        *body, last, loss = network
        if loss.block is CROSS_ENTROPY_LOSS and last.block is SIGMOID:  # the loss takes logits
            network = Network(body).with_loss(CROSS_ENTROPY_LOSS)
        objective = (KernelObjective if device.type == "cpu" else TorchObjective)(network, device)
        self.settings, self.device = settings, device
        self.objective, self.weights = objective, objective.weights
        self._objective = DistributedDataParallel(objective) if distributed else objective
        usual = OPTIMIZERS[settings.optimizer]
        momentum = usual.momentum if settings.momentum is None else float(settings.momentum)
        self.optimizer = usual.make(self._groups(network), momentum)

    def __call__(self, x: Tensor | Array, label: Tensor | Array, rate: float | None = None) -> float:
        """Take a step, and return the loss before it. None is taken if that is NaN or infinite.

        Args:
            x: N×H×W×C, as the network reads it.
            label: What the network should write.
            rate: The learning rate, in place of that of the settings.
        """
        return self.run(x, label, self.settings.rates[0] if rate is None else rate).loss

    def run(self, x: Tensor | Array, label: Tensor | Array, rate: float, weight: float = 1) -> StepResult:
        """Take a step with `weight` times the gradients, and return the network's output with the loss."""
        loss, output = self.backward(x, label, weight)
        result = StepResult(loss.item(), output)
        if math.isfinite(result.loss):
            self.update(rate)
        return result

    def backward(self, x: Tensor | Array, label: Tensor | Array, weight: float = 1) -> tuple[Tensor, Tensor]:
        """The loss and the output. `weight` times the gradients are left in `weights[name].grad`."""
        x, label = torch.as_tensor(x, device=self.device), torch.as_tensor(label, device=self.device)
        for parameter in self.weights.values():
            parameter.grad = None
        count, parts = len(label) * label.shape[-1], min(self.settings.sub_batches, len(x))
        losses, outputs = [], []
        for number, part in enumerate(zip(x.tensor_split(parts), label.tensor_split(parts), strict=True), 1):
            # Processes exchange their gradients once, after the last part.
            hold = getattr(self._objective, "no_sync", nullcontext) if number < parts else nullcontext
            with hold():
                loss, output = self._objective(*part)
                loss.backward(torch.full_like(loss, weight / count))
            losses.append(loss.detach())
            outputs.append(output)
        return torch.stack(losses).sum() / count, torch.cat(outputs)

    def update(self, rate: float) -> None:
        """Move the weights by the gradients that `backward` left."""
        for group in self.optimizer.param_groups:
            group["lr"] = group["multiplier"] * rate
        self.optimizer.step()

    def network(self) -> Network:
        """The network without its loss, with the weights as they are now."""
        self.objective.network()  # from a GPU, this copies them into the network's arrays
        return self._network

    def state_dict(self) -> dict[str, Tensor]:
        """The optimiser's state, by names such as `conv1.filters/momentum_buffer`."""
        return {
            f"{name}/{key}": value
            for name, parameter in self.weights.items()
            for key, value in self.optimizer.state.get(parameter, {}).items()
            if value is not None
        }

    def load_state_dict(self, state_dict: Mapping[str, Tensor]) -> None:
        """Take over an earlier `state_dict()`, and keep the present settings."""
        by_weight: dict[Tensor, dict[str, Tensor]] = defaultdict(dict)
        for key, value in state_dict.items():
            name, _, kind = key.rpartition("/")
            by_weight[self.weights[name]][kind] = value
        order = (parameter for group in self.optimizer.param_groups for parameter in group["params"])
        state = {number: by_weight[weight] for number, weight in enumerate(order) if weight in by_weight}
        self.optimizer.load_state_dict({**self.optimizer.state_dict(), "state": state})

    def _groups(self, network: Network) -> Groups:
        """Weights with the same multipliers share a group, and so one call of the optimiser's kernel."""
        settings = self.settings
        known = {*self.weights, *(layer.name for layer in network if layer.weights)}
        if unknown := {*settings.rate_multipliers, *settings.decay_multipliers} - known:
            raise InputError(f"No weight, or layer with weights, is called {min(unknown)!r}.")
        groups = defaultdict(list)
        for layer in network:
            for name in layer.weights:
                full = f"{layer.name}.{name}"
                rate = _multiplier(
                    settings.rate_multipliers, [full, layer.name], layer.learning_rate.get(name, 1)
                )
                names = [full] if name == "biases" else [full, layer.name]
                decay = _multiplier(settings.decay_multipliers, names, layer.weight_decay.get(name, 1))
                groups[rate, decay].append(self.weights[full])
        usual = OPTIMIZERS[settings.optimizer].weight_decay
        weight_decay = usual if settings.weight_decay is None else settings.weight_decay
        return [
            {"params": parameters, "multiplier": rate, "weight_decay": decay * weight_decay}
            for (rate, decay), parameters in groups.items()
        ]


def _multiplier(chosen: Mapping[str, float], names: list[str], own: float) -> float:
    return float(next((chosen[name] for name in names if name in chosen), own))


@contextmanager
def single_threaded_torch() -> Iterator[None]:
    """Within this context PyTorch uses one thread. Idle ones would spin, and slow our kernels down.

    Example:
        >>> with single_threaded_torch():
        ...     torch.get_num_threads()
        1
    """
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
