"""A network as plain data: named layers, what each reads, and arrays of weights."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from legibly.arrays import Array
from legibly.blocks import Block
from legibly.errors import InputError
from legibly.figures.tables import html_table
from legibly.network.layers import INPUT, LABEL, Layer
from legibly.network.table import with_totals


class Network:
    """Layers in an order in which they can run: a chain, or any graph. The last one is the output.

    Args:
        layers: Each with a name of its own, and after the layers that it reads.

    >>> from legibly.network import layers
    >>> network = Network([layers.conv("conv", (3, 3, 1, 1)), layers.add("sum", "conv", "input")])
    >>> list(network.weights)
    ['conv.filters', 'conv.biases']
    """

    def __init__(self, layers: Iterable[Layer]) -> None:
        connected: dict[str, Layer] = {}
        previous = INPUT
        for layer in layers:
            if layer.name in (INPUT, LABEL, *connected):
                raise InputError(f"The name {layer.name!r} is taken: each layer needs its own.")
            inputs = tuple(layer.inputs) or (previous,)
            if unknown := [name for name in inputs if name not in (INPUT, LABEL, *connected)]:
                raise InputError(f"Layer {layer.name!r} reads {unknown[0]!r}, which no earlier layer makes.")
            connected[layer.name], previous = replace(layer, inputs=inputs), layer.name
        self.layers = tuple(connected.values())
        if not self.layers or LABEL in self.layers[0].inputs:
            raise InputError("A network needs at least one layer before its loss.")
        read = {name for layer in self.layers for name in layer.inputs}
        for layer in self.layers[:-1]:
            if LABEL in layer.inputs:
                raise InputError(f"Layer {layer.name!r} reads the label, so it is a loss and must come last.")
            if layer.name not in read:
                raise InputError(f"Nothing reads layer {layer.name!r}.")

    def __getitem__(self, name: str) -> Layer:
        return {layer.name: layer for layer in self.layers}[name]

    def __iter__(self) -> Iterator[Layer]:
        return iter(self.layers)

    def __repr__(self) -> str:
        return f"Network({', '.join(layer.name for layer in self)})"

    def _repr_html_(self) -> str:
        return html_table(*with_totals(self))

    @property
    def output(self) -> str:
        """The name of the last layer."""
        return self.layers[-1].name

    @property
    def loss(self) -> Layer | None:
        """The last layer if it reads the label, or else `None`."""
        return self.layers[-1] if LABEL in self.layers[-1].inputs else None

    @property
    def has_geometry(self) -> bool:
        """Whether every block says what shape it gives and how far it reads."""
        return all(layer.block.geometry for layer in self)

    @property
    def weights(self) -> dict[str, Array]:
        """Every array of weights, not copied, by a name such as `conv1.filters`."""
        return {f"{layer.name}.{name}": array for layer in self for name, array in layer.weights.items()}

    def with_loss(self, loss: Block, **options: Any) -> "Network":
        """The same weights with `loss` as the last layer, in place of any loss that was there.

        Args:
            loss: A block that takes the output and the label, and gives one number.
            **options: Its keyword arguments.

        Returns:
            A network whose last layer is called `loss`.

        >>> from legibly.blocks import L2_LOSS
        >>> from legibly.network import small
        >>> small().with_loss(L2_LOSS).loss.inputs
        ('prediction', 'label')
        """
        body = self.without_loss()
        return Network([*body, Layer("loss", loss, (body.output, LABEL), options=options)])

    def without_loss(self) -> "Network":
        """The same weights, not copied, without the loss layer."""
        return Network(self.layers[:-1]) if self.loss else self

    def copy(self, dtype: DTypeLike = np.float32) -> "Network":
        """The same network with weights of its own, converted to `dtype`."""
        return Network(
            replace(layer, weights={name: np.array(w, dtype, order="C") for name, w in layer.weights.items()})
            for layer in self
        )
