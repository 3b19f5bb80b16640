"""Fuses layers into steps, each of which passes over memory once."""

from collections import Counter
from dataclasses import dataclass, replace

from legibly.arrays import Array
from legibly.blocks import ADD, CONCATENATE, PRELU, Geometry
from legibly.kernels.images import Image, Output
from legibly.network.engine.activations import ACTIVATIONS, activation_of
from legibly.network.engine.kernel_calls import LAYER_CALLS, LayerCalls
from legibly.network.geometry import CONVOLUTIONS
from legibly.network.graph import Network
from legibly.network.layers import Layer


@dataclass(frozen=True)
class FusedStep:
    """name = activation(layer(inputs) + addend), where the addend and the activation are optional.

    An addition or activation that could not join another step is a step whose `layer` only copies.
    """

    name: str
    layer: Layer
    inputs: tuple[str, ...]
    addend: str | None = None
    activation: Layer | None = None

    @property
    def sources(self) -> tuple[str, ...]:
        """Every tensor that the step reads."""
        return (*self.inputs, self.addend) if self.addend else self.inputs

    def calls(
        self,
        geometry_of: dict[str, Geometry],
        images: dict[str, Image],
        training: bool = False,
        peak: Array | None = None,
    ) -> LayerCalls:
        """What makes this step's kernel calls, given every tensor's geometry and memory."""
        inputs = [images[name] for name in self.inputs]
        return LAYER_CALLS[self.layer.block](self.layer, geometry_of[self.layer.name], inputs, training, peak)

    def output(self, images: dict[str, Image]) -> Output:
        """Where those calls write, with the addend and the activation."""
        image = images[self.name]
        activation = activation_of(self.activation, image.channels) if self.activation else None
        return Output(image, addend=images[self.addend] if self.addend else None, activation=activation)


def has_kernels(network: Network) -> bool:
    """Whether every layer can be a step. A network with a user's block runs layer by layer."""
    weight_counts = {PRELU: 1} | dict.fromkeys(CONVOLUTIONS, 2)
    return all(
        any(layer.block is block for block in LAYER_CALLS)
        and len(layer.weights) == weight_counts.get(layer.block, 0)
        for layer in network
    )


def plan(network: Network, training: bool = False) -> list[FusedStep]:
    """Fuse each layer with the addition and the activation after it, if nothing else reads its output.

    In `training`, an activation whose backward pass needs its input stays apart, so that the input is kept.
    """
    readers = Counter(name for layer in network for name in layer.inputs)
    steps: dict[str, FusedStep] = {}

    def can_extend(name: str) -> bool:
        if name not in steps or readers[name] > 1:
            return False
        return steps[name].activation is None and steps[name].layer.block is not CONCATENATE

    for layer in network:
        step = FusedStep(layer.name, layer, layer.inputs)
        if layer.block is ADD:
            step = replace(step, inputs=layer.inputs[:1], addend=layer.inputs[1])
            for first, second in layer.inputs, layer.inputs[::-1]:
                if can_extend(first) and not steps[first].addend:
                    step = replace(steps.pop(first), name=layer.name, addend=second)
                    break
        elif layer.block in ACTIVATIONS:
            if can_extend(layer.inputs[0]) and not (training and activation_of(layer).needs_input):
                step = steps.pop(layer.inputs[0])
            step = replace(step, name=layer.name, activation=layer)
        steps[layer.name] = step
    return list(steps.values())
