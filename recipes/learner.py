"""The loss and the step of the shipped networks' training."""

import torch
from torch import Tensor

from legibly.blocks import Block
from legibly.network import Network
from legibly.training import Settings, Step
from legibly.training.guided import with_doubt

TYPICAL_ERROR = 0.055
_UNIT_RATE = 1e-3


def root_loss(y, r):
    """Each crop's root mean square error, scaled to pull as a squared error does on a typical crop.

    The square favours hopeless crops and the logarithm easy ones. A step keeps no output, so the answer
    is left in the label's last channel.
    """
    r[..., -1:] = y
    return 2 * TYPICAL_ERROR * _root(y - r[..., :1]).sum()


def root_loss_backward(y, r, p):
    error = y - r[..., :1]
    return error * (2 * TYPICAL_ERROR * p / (y.shape[1] * y.shape[2]) / _root(error))


def _root(error):
    return ((error**2).mean(axis=(1, 2), keepdims=True) + 2e-5) ** 0.5


class Learner:
    """`learner(x, label, rate)` takes a step, leaves the answers in `label` and returns the loss."""

    def __init__(self, network: Network, device: torch.device) -> None:
        loss = with_doubt(Block("root_loss", root_loss, root_loss_backward))
        self.step = Step(network, Settings(optimizer="muon", loss=loss), device)

    def __call__(self, x: Tensor, label: Tensor, rate: float) -> Tensor:
        loss = self.step.start_backward(x, label)
        self.step.update(rate)
        return loss


class CudaLearner(Learner):
    """The same step, compiled and replayed as a CUDA graph: Python launches kernels slower than they run."""

    def __init__(self, network: Network, device: torch.device) -> None:
        super().__init__(network, device)
        torch.cuda.set_device(device)
        torch.backends.cudnn.benchmark = True
        self.step.objective.compile_network()
        self._share = torch.zeros([], device=device)
        self._graph: torch.cuda.CUDAGraph | None = None

    def __call__(self, x: Tensor, label: Tensor, rate: float) -> Tensor:
        self._graph = self._graph or self._record(x, label)
        self._x.copy_(x)
        self._label.copy_(label)
        self._share.fill_(rate / _UNIT_RATE)
        self._graph.replay()
        label.copy_(self._label)
        return self._loss.clone()

    def _record(self, x: Tensor, label: Tensor) -> torch.cuda.CUDAGraph:
        self._x, self._label = x.clone(), label.clone()
        graph, side = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            for _ in range(3):  # compiling and tuning cannot be recorded
                self._scaled_step()
        with torch.cuda.graph(graph, stream=side):
            self._loss = self._scaled_step()
        return graph

    def _scaled_step(self) -> Tensor:
        """A graph fixes the optimiser's rate. Steps are proportional to it, so they are scaled afterwards."""
        weights = [weight.detach() for weight in self.step.weights.values()]
        before = [weight.clone() for weight in weights]
        loss = super().__call__(self._x, self._label, _UNIT_RATE)
        for old, new in zip(before, weights, strict=True):
            torch.lerp(old, new, self._share, out=new)
        return loss
