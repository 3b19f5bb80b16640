"""The loss and the step of the shipped networks' training."""

import torch
from torch import Tensor

from legibly.arrays import Array
from legibly.blocks import Block
from legibly.network import Network
from legibly.training import Settings, Step
from legibly.training.guided import with_doubt

TYPICAL_ERROR = 0.055
WARM_UP = 300  # steps
_UNIT_RATE = 1e-3


def root_loss(y: Array, r: Array) -> Array:
    """Each crop's root mean square error, scaled to pull as a squared error does on a typical crop.

    The square favours hopeless crops and the logarithm easy ones. A step keeps no output, so the answer
    is left in the label's last channel.
    """
    r[..., -1:] = y
    return 2 * TYPICAL_ERROR * _root(y - r[..., :1]).sum()


def root_loss_backward(y: Array, r: Array, p: Array) -> Array:
    error = y - r[..., :1]
    return error * (2 * TYPICAL_ERROR * p / (y.shape[1] * y.shape[2]) / _root(error))


def _root(error: Array) -> Array:
    return ((error**2).mean(axis=(1, 2), keepdims=True) + 2e-5) ** 0.5


class Learner:
    """Trains a network, a round of batches at a time."""

    def __init__(self, network: Network, device: torch.device, batch: int) -> None:
        loss = with_doubt(Block("root_loss", root_loss, root_loss_backward))
        self.step = Step(network, Settings(optimizer="muon", loss=loss), device)
        self._batch, self._steps = batch, 0

    def learn(self, x: Tensor, label: Tensor, rate: float) -> float:
        """The mean loss. The answers are left in `label`."""
        losses = []
        for batch in zip(x.split(self._batch), label.split(self._batch), strict=True):
            self._steps += 1
            losses.append(self._take_step(*batch, rate * min(self._steps / WARM_UP, 1)))
        return torch.stack(losses).mean().item()

    def _take_step(self, x: Tensor, label: Tensor, rate: float) -> Tensor:
        loss = self.step.start_backward(x, label)
        self.step.update(rate)
        return loss


class CudaLearner(Learner):
    """The step is compiled and replayed as a CUDA graph, since Python launches kernels slower than they run.

    It has a stream of its own, so that the next round can be made meanwhile.
    """

    def __init__(self, network: Network, device: torch.device, batch: int) -> None:
        super().__init__(network, device, batch)
        torch.backends.cudnn.benchmark = True
        self.step.objective.compile_network()
        self._share = torch.zeros([], device=device)
        self._stream = torch.cuda.Stream(device)
        self._graph: torch.cuda.CUDAGraph | None = None

    def learn(self, x: Tensor, label: Tensor, rate: float) -> float:
        self._stream.wait_stream(torch.cuda.default_stream(x.device))
        with torch.cuda.device(x.device), torch.cuda.stream(self._stream):
            return super().learn(x, label, rate)

    def _take_step(self, x: Tensor, label: Tensor, rate: float) -> Tensor:
        self._graph = self._graph or self._record(x, label)
        self._x.copy_(x)
        self._label.copy_(label)
        self._share.fill_(rate / _UNIT_RATE)
        self._graph.replay()
        label.copy_(self._label)
        return self._loss.clone()

    def _record(self, x: Tensor, label: Tensor) -> torch.cuda.CUDAGraph:
        self._x, self._label = x.clone(), label.clone()
        for _ in range(3):  # compiling and tuning cannot be recorded
            self._scaled_step()
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph(), stream=self._stream):
            self._loss = self._scaled_step()
        return graph

    def _scaled_step(self) -> Tensor:
        """A graph fixes the optimiser's rate. Steps are proportional to it, so they are scaled afterwards."""
        weights = [weight.detach() for weight in self.step.weights.values()]
        before = [weight.clone() for weight in weights]
        loss = super()._take_step(self._x, self._label, _UNIT_RATE)
        for old, new in zip(before, weights, strict=True):
            torch.lerp(old, new, self._share, out=new)
        return loss
