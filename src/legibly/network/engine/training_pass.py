"""A network's forward and backward passes, compiled for one thread and one shape of input."""

import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Callable

import numpy as np

from legibly.arrays import Array, Shape
from legibly.blocks import CONCATENATE, CONV
from legibly.kernels import moves
from legibly.kernels.convolution import filter_gradient, input_gradient
from legibly.kernels.images import Image, Output, Window
from legibly.kernels.program import Call, Program, aligned
from legibly.network.engine.kernel_calls import forward_calls
from legibly.network.engine.plan import FusedStep, plan
from legibly.network.geometry import geometries
from legibly.network.graph import Network
from legibly.network.layers import INPUT


class TrainingPass:
    """Fill `input`, run `forward` and read `output`; then fill `dy` and run `backward`.

    That adds each weight's gradient to its flat array in `memory`, of which `gradients` are views
    in the weights' shapes. The weights may change between runs.
    """

    def __init__(self, network: Network, shape: Shape, memory: dict[str, Array]) -> None:
        steps, found = plan(network), geometries(network, shape)
        self._images = {step.name: Image.spaced(*found[step.name].shape) for step in steps[:-1]}
        self.input, self.output = aligned(*shape), aligned(*found[network.output].shape)
        self.dy = aligned(*self.output.shape)
        self._images |= {INPUT: Image.of(self.input), network.output: Image.of(self.output)}
        self.forward, self.backward = Program(), Program()
        self.gradients: dict[str, Array] = {}

        self._spare: dict[tuple[int, Shape], Array] = {}
        for step in steps:
            prepare, calls = forward_calls(
                step, found[step.layer.name].window, self._images, self._allocator()
            )
            self.forward.add(*prepare, *calls)

        # Derivatives are needed only of tensors that depend on a weight.
        self._steps: dict[str, FusedStep] = {}
        for step in steps:
            if step.layer.weights or any(name in self._steps for name in step.sources):
                self._steps[step.name] = step
        self._awaited = Counter([network.output, *(name for step in steps for name in step.sources)])
        self._derivatives: dict[str, Image] = {}
        self._free: dict[Shape, list[Image]] = defaultdict(list)
        self._pass_on(network.output, Image.of(self.dy))
        for step in reversed(self._steps.values()):
            self._go_back(step, found[step.layer.name].window, memory)
            self._release(self._derivatives.pop(step.name))

    def _go_back(self, step: FusedStep, window: Window, memory: dict[str, Array]) -> None:
        dy = self._derivatives[step.name]  # already through the step's ReLU
        if step.addend:
            self._pass_on(step.addend, dy)
        if step.layer.block is CONV:
            filters, biases = (f"{step.layer.name}.{name}" for name in step.layer.weights)
            call, self.gradients[filters] = filter_gradient(
                self._images[step.inputs[0]], dy, memory[filters], window
            )
            self.gradients[biases] = memory[biases]
            self.backward.add(call, moves.add_pixels(dy, memory[biases]))
            weights, _ = step.layer.weights.values()
            self._contribute(
                step.inputs[0], lambda out: input_gradient(dy, weights, out, window, self._allocator())
            )
        elif step.layer.block is CONCATENATE:
            parts = dy.split([self._images[name].channels for name in step.inputs])
            for name, part in zip(step.inputs, parts, strict=True):
                self._contribute(name, functools.partial(_copying, part))
        else:
            self._contribute(step.inputs[0], functools.partial(_copying, dy))

    def _pass_on(self, name: str, derivative: Image) -> None:
        """Add `derivative` to that of a tensor. The first is not copied, unless it must pass a gate."""
        if name in self._steps and name not in self._derivatives and self._leak(name) is None:
            self._derivatives[name] = derivative
            self._awaited[name] -= 1
        else:
            self._contribute(name, functools.partial(_copying, derivative))

    def _contribute(self, name: str, calls: Callable[[Output], list[Call]]) -> None:
        """Add what `calls` write to the derivative of a tensor."""
        if name not in self._steps:
            return
        value, earlier, leak = self._images[name], self._derivatives.get(name), self._leak(name)
        total = self._free[value.shape].pop() if self._free[value.shape] else Image.spaced(*value.shape)
        self.backward.add(*calls(Output(total, None, earlier, leak, None if leak is None else value)))
        self._derivatives[name] = total
        self._awaited[name] -= 1
        if earlier:
            self._release(earlier)

    def _leak(self, name: str) -> float | None:
        """The last contribution to a derivative also takes it back through the tensor's ReLU."""
        return self._steps[name].leak if self._awaited[name] == 1 else None

    def _release(self, image: Image) -> None:
        if not any(image is other for other in self._derivatives.values()):
            self._free[image.shape].append(image)

    def _allocator(self) -> Callable[..., np.ndarray]:
        """Memory for one step's transformed filters. All steps share it, so that it stays in cache."""
        order = itertools.count()
        return lambda *shape: self._spare.setdefault((next(order), shape), aligned(*shape))


def _copying(source: Image, out: Output) -> list[Call]:
    return [moves.copy(source, out)]
