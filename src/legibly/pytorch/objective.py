"""A network and its loss as one PyTorch module, which optimisers and DistributedDataParallel can use."""

from typing import Any

import torch
from torch import Tensor

from legibly.errors import InputError
from legibly.network import Gradients, Network
from legibly.network.layers import LABEL
from legibly.pytorch.custom import apply_block
from legibly.pytorch.devices import run_in_mixed_precision
from legibly.pytorch.functional import TorchNetwork


class Objective(torch.nn.Module):
    """`objective(x, label)`, both N×H×W×C, gives the loss summed over the batch, and the output.

    `weights` has the parameters, named and laid out as in the network. On the CPU they are the
    network's own arrays.
    """

    def __init__(self, network: Network, device: torch.device) -> None:
        super().__init__()
        loss, body = network.loss, network.without_loss()
        if not loss or loss.weights or loss.inputs != (body.output, LABEL):
            raise InputError("Training needs a loss that reads the output and the label, and has no weights.")
        if not network.weights:
            raise InputError("This network has no weights to train.")
        self._loss, self._body = loss, body
        self._weights = torch.nn.ParameterList(torch.from_numpy(w).to(device) for w in body.weights.values())
        self.weights: dict[str, Tensor] = dict(zip(body.weights, self._weights, strict=True))

    def network(self) -> Network:
        """The network without its loss, with the weights as they are now."""
        for name, array in self._body.weights.items():
            if not self.weights[name].is_cpu:
                array[...] = self.weights[name].numpy(force=True)
        return self._body


class KernelObjective(Objective):
    """The whole network is one operation to autograd, so that each image stays in one core's cache."""

    def __init__(self, network: Network, device: torch.device) -> None:
        super().__init__(network, device)
        self._gradients = Gradients(network)

    def forward(self, x: Tensor, label: Tensor) -> tuple[Tensor, Tensor]:
        loss = _WholeNetwork.apply(self._gradients, x.numpy(), label.numpy(), *self.weights.values())
        return loss, torch.from_numpy(self._gradients.output)


class TorchObjective(Objective):
    """PyTorch's own operators, for GPUs."""

    def __init__(self, network: Network, device: torch.device) -> None:
        super().__init__(network, device)
        torch_network = TorchNetwork(network)
        self.compile_network = torch_network.compile  # the loss stays out, since it may be any Python
        # In a closure, since a module that is an attribute would add its own parameters to ours.
        self._run = lambda x: run_in_mixed_precision(torch_network, self.weights, x)

    def forward(self, x: Tensor, label: Tensor) -> tuple[Tensor, Tensor]:
        output = self._run(x)
        return apply_block(self._loss.block, self._loss.options, output, label), output.detach()


class _WholeNetwork(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, gradients: Gradients, x: Any, label: Any, *weights: Tensor) -> Tensor:
        loss, ctx.gradients = gradients(x, label)
        return torch.tensor(loss, dtype=torch.float32)

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        factor = scale.item()
        return None, None, None, *(torch.as_tensor(gradient * factor) for gradient in ctx.gradients.values())
