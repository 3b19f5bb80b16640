"""A compiled step that is replayed as a CUDA graph, since Python launches kernels slower than they run."""

from typing import NamedTuple, cast

import torch
from torch import Tensor

from legibly.arrays import Array
from legibly.errors import InputError
from legibly.network import Network
from legibly.pytorch.objective import TorchObjective
from legibly.training.settings import Settings
from legibly.training.step import Step, StepResult

_RECORDED_RATE = 1e-3


class _Recording(NamedTuple):
    """A graph, with the tensors that it reads and writes."""

    graph: "torch.cuda.CUDAGraph"
    x: Tensor
    label: Tensor
    loss: Tensor
    output: Tensor


class CudaGraphStep(Step):
    """A `Step` for one GPU and Muon. Unlike that, it moves the weights even if the loss is not finite."""

    def __init__(self, network: Network, settings: Settings, device: torch.device, distributed: bool) -> None:
        if device.type != "cuda" or distributed or settings.optimizer != "muon":
            raise InputError("cuda_graph needs one process, the device cuda and the optimizer muon.")
        super().__init__(network, settings, device)
        torch.backends.cudnn.benchmark = True
        cast(TorchObjective, self.objective).compile_network()
        self._relative_rate = torch.zeros([], device=device)
        self._recordings: dict[torch.Size, _Recording] = {}

    def run(self, x: Tensor | Array, label: Tensor | Array, rate: float, weight: float = 1) -> StepResult:
        x, label = torch.as_tensor(x, device=self.device), torch.as_tensor(label, device=self.device)
        if x.shape not in self._recordings:
            self._recordings[x.shape] = self._record(x.contiguous().clone(), label.contiguous().clone())
        recording = self._recordings[x.shape]
        recording.x.copy_(x)
        recording.label.copy_(label)
        self._relative_rate.fill_(rate / _RECORDED_RATE)
        recording.graph.replay()
        output = recording.output.clone()
        return StepResult(recording.loss.item(), output)

    def _record(self, x: Tensor, label: Tensor) -> _Recording:
        self._relative_rate.zero_()
        stream = torch.cuda.Stream(self.device)
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(3):  # compiling and tuning cannot be recorded
                self._scaled_step(x, label)
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph(), stream=stream):
            loss, output = self._scaled_step(x, label)
        return _Recording(graph, x, label, loss, output)

    def _scaled_step(self, x: Tensor, label: Tensor) -> tuple[Tensor, Tensor]:
        """A graph fixes the optimiser's rate. Updates are proportional to it, so they are scaled after."""
        weights = [weight.detach() for weight in self.weights.values()]
        before = [weight.clone() for weight in weights]
        results = self.backward(x, label)
        self.update(_RECORDED_RATE)
        for old, new in zip(before, weights, strict=True):
            torch.lerp(old, new, self._relative_rate, out=new)
        return results
