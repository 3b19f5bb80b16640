"""From layers to steps, each of which is one pass of a kernel over memory."""

from collections import Counter
from dataclasses import dataclass, replace

from legibly.blocks import ADD, CONCATENATE, CONV, DEPTH_TO_SPACE, RELU, SPACE_TO_DEPTH
from legibly.network.graph import Network
from legibly.network.layers import Layer


@dataclass(frozen=True)
class FusedStep:
    """name = relu(layer(inputs) + addend), where the addend and the ReLU are optional."""

    name: str
    layer: Layer
    inputs: tuple[str, ...]
    addend: str | None = None
    leak: float | None = None  # None: no ReLU

    @property
    def sources(self) -> tuple[str, ...]:
        return (*self.inputs, self.addend) if self.addend else self.inputs


def has_kernels(network: Network) -> bool:
    """Whether every layer can be a step. A network with other blocks runs layer by layer."""
    return all(
        layer.block in (CONV, RELU, ADD, CONCATENATE, DEPTH_TO_SPACE, SPACE_TO_DEPTH)
        and len(layer.weights) == (2 if layer.block is CONV else 0)
        and layer.options.get("leak", 0) >= 0  # the backward pass takes the sign of x from y
        for layer in network
    )


def plan(network: Network) -> list[FusedStep]:
    """A step absorbs the addition and the ReLU after it, if nothing else reads between them."""
    readers = Counter(name for layer in network for name in layer.inputs)
    steps: dict[str, FusedStep] = {}

    def absorbs(name: str) -> bool:
        if name not in steps or readers[name] > 1:
            return False
        return steps[name].leak is None and steps[name].layer.block is not CONCATENATE

    for layer in network:
        step = FusedStep(layer.name, layer, layer.inputs)
        if layer.block is ADD:
            step = replace(step, inputs=layer.inputs[:1], addend=layer.inputs[1])
            for first, second in layer.inputs, layer.inputs[::-1]:
                if absorbs(first) and not steps[first].addend:
                    step = replace(steps.pop(first), name=layer.name, addend=second)
                    break
        elif layer.block is RELU:
            if absorbs(layer.inputs[0]):
                step = steps.pop(layer.inputs[0])
            step = replace(step, name=layer.name, leak=float(layer.options.get("leak", 0)))
        steps[layer.name] = step
    return list(steps.values())
