"""A network's forward and backward passes, compiled for one thread and one shape of input."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial

from legibly.arrays import Array, Shape
from legibly.kernels import elementwise
from legibly.kernels.activations import Activation
from legibly.kernels.convolution import Allocate
from legibly.kernels.images import Image, Output
from legibly.kernels.program import Calls, Program, aligned
from legibly.network.engine.kernel_calls import LayerCalls
from legibly.network.engine.plan import FusedStep, plan
from legibly.network.geometry import geometries
from legibly.network.graph import Network
from legibly.network.layers import INPUT


class TrainingPass:
    """Fill `input`, run `forward` and read `output`. Then fill `dy` and run `backward`.

    `dy` is the derivative of the loss with respect to `output`, and `backward` may overwrite it. Each
    weight's gradient is added to its flat array in `buffers`, of which `gradients` are views in the weights'
    shapes. The weights may change between runs.
    """

    def __init__(self, network: Network, shape: Shape, buffers: dict[str, Array]) -> None:
        steps, geometry_of = plan(network, training=True), geometries(network, shape)
        self._images = {step.name: Image.allocate(*geometry_of[step.name].shape) for step in steps[:-1]}
        self.input, self.output = aligned(*shape), aligned(*geometry_of[network.output].shape)
        self.dy = aligned(*self.output.shape)
        self._images |= {INPUT: Image.of(self.input), network.output: Image.of(self.output)}
        self.forward, self.backward = Program(), Program()
        self.gradients: dict[str, Array] = {}

        self._filter_memory: dict[tuple[int, Shape], Array] = {}
        calls = {step.name: step.calls(geometry_of, self._images, training=True) for step in steps}
        for step in steps:
            prepare, apply = calls[step.name].forward(step.output(self._images), self._allocator())
            self.forward.add(*prepare, *apply)

        # Derivatives are needed only of tensors that depend on a weight.
        self._learning_steps: dict[str, FusedStep] = {}
        for step in steps:
            if step.layer.weights or any(name in self._learning_steps for name in step.sources):
                self._learning_steps[step.name] = step
        # A tensor's derivative is a sum, with a term from each of its readers.
        self._terms_left = Counter([network.output, *(name for step in steps for name in step.sources)])
        self._derivatives: dict[str, Image] = {}
        self._free_images: dict[Shape, list[Image]] = defaultdict(list)
        self._add_ready_term(network.output, Image.of(self.dy))
        for step in reversed(self._learning_steps.values()):
            self._backpropagate(step, calls[step.name], buffers)
            self._release(self._derivatives.pop(step.name))

    def _backpropagate(self, step: FusedStep, calls: LayerCalls, buffers: dict[str, Array]) -> None:
        # If the step's activation is fused, this is already the derivative of what went into that.
        dy = self._derivatives[step.name]
        if step.addend:
            self._add_ready_term(step.addend, dy)
        names = [f"{step.layer.name}.{name}" for name in step.layer.weights]
        gradients = calls.weight_gradients(dy, [buffers[name] for name in names])
        for name, (call, gradient) in zip(names, gradients, strict=True):
            self.backward.add(call)
            self.gradients[name] = gradient
        for index, name in enumerate(step.inputs):
            self._add_term(name, partial(calls.backward, index, dy, allocate=self._allocator()))

    def _add_ready_term(self, name: str, term: Image) -> None:
        """Add `term` to a tensor's derivative. A first term is shared, not copied, if nothing is fused."""
        if (
            name in self._learning_steps
            and name not in self._derivatives
            and self._fused_activation(name) is None
        ):
            self._derivatives[name] = term
            self._terms_left[name] -= 1
        else:
            self._add_term(name, lambda dx: Calls([], [elementwise.copy(term, dx)]))

    def _add_term(self, name: str, calls: Callable[[Output], Calls]) -> None:
        """Add what `calls` write to a tensor's derivative."""
        if name not in self._learning_steps:
            return
        value, earlier = self._images[name], self._derivatives.get(name)
        activation = self._fused_activation(name)
        free = self._free_images[value.shape]
        total = free.pop() if free else Image.allocate(*value.shape)
        saved = None if activation is None else value
        prepare, apply = calls(Output(total, addend=earlier, activation=activation, saved=saved))
        self.backward.add(*prepare, *apply)
        self._derivatives[name] = total
        self._terms_left[name] -= 1
        if earlier:
            self._release(earlier)

    def _fused_activation(self, name: str) -> Activation | None:
        """The activation whose backward pass is fused into a tensor's next term. Only the last has one."""
        activation = self._learning_steps[name].output(self._images).activation
        is_fused = activation is not None and not activation.needs_input and self._terms_left[name] == 1
        return activation if is_fused else None

    def _release(self, image: Image) -> None:
        """Let a later derivative reuse this memory, unless that of another tensor still shares it."""
        if not any(image is other for other in self._derivatives.values()):
            self._free_images[image.shape].append(image)

    def _allocator(self) -> Allocate:
        """Memory for one step's transformed filters. All steps share it, so that it stays in cache."""
        order = itertools.count()  # keeps a step's arrays of the same shape apart
        return lambda *shape: self._filter_memory.setdefault((next(order), shape), aligned(*shape))
