"""One step of training: a batch's gradients, and the optimiser's answer to them."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext

import torch
from torch import Tensor
from torch.nn.parallel import DistributedDataParallel

from legibly.arrays import Array
from legibly.errors import InputError
from legibly.network import Network
from legibly.pytorch.objective import KernelObjective, TwinObjective
from legibly.training.optimizers import OPTIMIZERS, Groups
from legibly.training.settings import Settings

CPU = torch.device("cpu")


class Step:
    """`loss = step(x, label)` improves `network` on one batch. Both are N×H×W×C, as the network sees them.

    The loss is the network's own or else that of `settings`, divided by N·C: for L2, the mean squared
    error. On the CPU the network's arrays change in place; call it within `single_threaded_torch`.
    """

    def __init__(
        self, network: Network, settings: Settings, device: torch.device = CPU, distributed: bool = False
    ) -> None:
        network = network if network.loss else network.with_loss(settings.loss_block)
        objective = (KernelObjective if device.type == "cpu" else TwinObjective)(network, device)
        self.settings, self.device = settings, device
        self.objective, self.weights, self.network = objective, objective.weights, objective.network
        self._objective = DistributedDataParallel(objective) if distributed else objective
        usual = OPTIMIZERS[settings.optimizer]
        momentum = usual.momentum if settings.momentum is None else float(settings.momentum)
        self.optimizer = usual.make(self._groups(network), momentum)

    def __call__(
        self, x: Tensor | Array, label: Tensor | Array, rate: float | None = None, weight: float = 1
    ) -> float:
        """The loss before the step, which is not taken if that is NaN or infinite."""
        loss = self.backward(x, label, weight)
        if math.isfinite(loss):
            self.update(self.settings.rates[0] if rate is None else rate)
        return loss

    def update(self, rate: float) -> None:
        """Only move the weights, by the gradients that `backward` left."""
        for group in self.optimizer.param_groups:
            group["lr"] = group["multiplier"] * rate
        self.optimizer.step()

    def backward(self, x: Tensor | Array, label: Tensor | Array, weight: float = 1) -> float:
        """Only find the loss, and leave `weight` times its gradients in `weights[name].grad`."""
        return self.start_backward(x, label, weight).item()

    def start_backward(self, x: Tensor | Array, label: Tensor | Array, weight: float = 1) -> Tensor:
        """`backward`, without waiting for a GPU to finish."""
        x, label = torch.as_tensor(x, device=self.device), torch.as_tensor(label, device=self.device)
        for parameter in self.weights.values():
            parameter.grad = None
        count, parts = len(label) * label.shape[-1], min(self.settings.sub_batches, len(x))
        losses = []
        for number, part in enumerate(zip(x.tensor_split(parts), label.tensor_split(parts), strict=True), 1):
            # Processes exchange their gradients once, after the last part.
            hold = getattr(self._objective, "no_sync", nullcontext) if number < parts else nullcontext
            with hold():
                losses.append(self._objective(*part))
                losses[-1].backward(torch.full_like(losses[-1], weight / count))
        return torch.stack(losses).detach().sum() / count

    def memory(self) -> dict[str, Tensor]:
        """What the optimiser remembers, by names such as `conv1.filters/momentum_buffer`."""
        return {
            f"{name}/{key}": value
            for name, parameter in self.weights.items()
            for key, value in self.optimizer.state.get(parameter, {}).items()
            if value is not None
        }

    def recall(self, memory: Mapping[str, Tensor]) -> None:
        """Take over an earlier `memory()`, and keep the present settings."""
        by_weight: dict[Tensor, dict[str, Tensor]] = defaultdict(dict)
        for key, value in memory.items():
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
    """PyTorch's idle workers spin, and so take the cores from our kernels."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
