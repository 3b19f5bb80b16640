"""Backpropagation, one layer at a time, keeping every tensor and derivative for inspection."""

from dataclasses import dataclass, field

import numpy as np

from legibly.arrays import Array
from legibly.blocks.checks import require_finite, require_images, require_shape
from legibly.errors import InputError
from legibly.network.geometry import errors_naming
from legibly.network.graph import Network
from legibly.network.layers import INPUT, LABEL, Layer


@dataclass(frozen=True, repr=False)
class Evaluation:
    """What `evaluate` returns.

    Attributes:
        output: The last layer's output.
        values: Every tensor, by the name of the layer that made it.
        derivatives: If `dy` was given, the derivative for each tensor, and for each array of weights by a
            name such as `conv1.filters`.
    """

    output: Array
    values: dict[str, Array]
    derivatives: dict[str, Array] = field(default_factory=dict)  # of tensors and of weights


def evaluate(
    network: Network, x: Array, label: Array | None = None, dy: Array | float | None = None
) -> Evaluation:
    """Run a network forward and, given `dy`, backward.

    Args:
        network: With or without a loss.
        x: N×H×W×C images, float32 or float64. The network runs in that type.
        label: What the loss compares the prediction with, if the network has one.
        dy: In the shape of the output. The derivatives are those of Σ dy · output, so for a network with a
            loss, `dy=1` gives those of the loss.

    Returns:
        The `output`, every tensor in `values` and, given `dy`, their `derivatives` and those of the weights.

    >>> from legibly.network import small
    >>> x = np.ones((1, 8, 8, 1))
    >>> result = evaluate(small(), x, dy=x)
    >>> result.values["relu1"].shape, result.derivatives["conv1.biases"].shape
    ((1, 8, 8, 32), (32,))
    """
    require_images(x=x)
    require_finite(x=x)
    values = {INPUT: x}
    if network.loss:
        if label is None:
            raise InputError("This network ends in a loss, so it needs a label.")
        require_images(x=x, label=label)
        require_finite(label=label)
        values[LABEL] = label

    def arguments(layer: Layer) -> list[Array]:
        weights = (array.astype(x.dtype, copy=False) for array in layer.weights.values())
        return [*(values[name] for name in layer.inputs), *weights]

    for layer in network:
        with errors_naming(layer):
            values[layer.name] = np.asarray(layer.block.forward(*arguments(layer), **layer.options), x.dtype)
    output = values[network.output]
    if dy is None:
        return Evaluation(output, values)

    derivatives = {network.output: np.asarray(dy, x.dtype)}
    require_shape("dy", derivatives[network.output], output.shape)
    for layer in reversed(network.layers):
        names = [*layer.inputs, *(f"{layer.name}.{name}" for name in layer.weights)]
        with errors_naming(layer):
            parts = layer.block.derivatives(arguments(layer), derivatives[layer.name], layer.options)
            if missing := [name for name in names[len(parts) :] if name != LABEL]:
                raise InputError(f"The backward function returns no derivative for {missing[0]}.")
        for name, part in zip(names, parts, strict=False):
            # A tensor that several layers read receives the sum of what they send back.
            derivatives[name] = np.asarray(part + derivatives[name] if name in derivatives else part, x.dtype)
    return Evaluation(output, values, derivatives)
