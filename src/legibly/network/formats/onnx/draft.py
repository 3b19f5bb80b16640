"""A network while it is being imported: its layers so far, and where their weights came from."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from legibly.arrays import Array, Shape
from legibly.blocks import CONV
from legibly.errors import InputError
from legibly.network.formats.limits import MOST_LAYERS, Allowance
from legibly.network.formats.onnx.constants import Constant
from legibly.network.geometry import errors_naming
from legibly.network.layers import INPUT, LABEL, Layer

Weights = dict[str, Array]
# From a layer's weights to the source's, by the source's names. Each array has its elements in the
# source's order, though not always its shape.
ToSource = Callable[[Weights], Weights]


class FeatureMap(NamedTuple):
    """A tensor that depends on the pixels."""

    layer: str  # the name of the layer that makes it
    shape: Shape  # N×C×H×W as ONNX has it, for the trial image

    @property
    def channels(self) -> int:
        return self.shape[1]


@dataclass(frozen=True)
class BatchNorm:
    """y = gain · (x − mean) / deviation + bias, for each channel."""

    gain: Constant
    bias: Constant
    mean: Array
    deviation: Array


class Draft:
    """Layers in running order, with what `folding` and writing weights back need to know about them.

    `frozen` names the source's weights that are not to be trained.
    """

    def __init__(self, allowance: Allowance, frozen: Collection[str]) -> None:
        self._allowance, self._frozen = allowance, frozen
        self.layers: dict[str, Layer] = {}
        self.to_source: dict[str, ToSource] = {}  # for each layer with weights
        self.batch_norms: dict[str, BatchNorm] = {}  # for the `scale_shift` layers that stand for one
        self.permutations: dict[str, Array] = {}  # for the 1×1 convolutions that only reorder channels

    def add(self, layer: Layer, *inputs: FeatureMap) -> FeatureMap:
        """Append `layer`, reading `inputs`. Its name gets a number if it is taken."""
        if len(self.layers) >= MOST_LAYERS:
            raise InputError(f"It has over {MOST_LAYERS:,} layers.")
        name, number = layer.name, 1
        while name in self.layers or name in (INPUT, LABEL):
            number += 1
            name = f"{layer.name}_{number}"
        layer = self.layers[name] = replace(layer, name=name, inputs=tuple(x.layer for x in inputs))
        self._allowance.spend(sum(array.size for array in layer.weights.values()))
        shapes = [(n, h, w, c) for n, c, h, w in (x.shape for x in inputs)]
        assert layer.block.geometry, "every built-in block has one"
        with errors_naming(layer):
            weights = (array.shape for array in layer.weights.values())
            n, h, w, c = layer.block.geometry(*shapes, *weights, **layer.options).shape
        return FeatureMap(name, (n, c, h, w))

    def add_weighted(
        self, layer: Layer, x: FeatureMap, sources: dict[str, Constant | None], axes: Sequence[int] = ()
    ) -> FeatureMap:
        """Append a layer whose weights are `sources`, of which `None` is one that the source lacks.

        The layer is named after its first weight. Transposing its filters by `axes` gives the source's.
        """
        names = {key: constant and constant.source for key, constant in sources.items()}
        stem, _, ending = (next(iter(names.values())) or "").rpartition(".")
        fixed = {key: 0.0 for key, constant in sources.items() if not self.trains(constant)}
        y = self.add(
            replace(layer, name=stem if ending == "weight" and stem else layer.name, learning_rate=fixed), x
        )
        self.to_source[y.layer] = lambda weights: {
            names[key] or f"the {key} of {y.layer}": array.transpose(axes)
            if key == "filters" and axes
            else array
            for key, array in weights.items()
        }
        return y

    def trains(self, weight: Constant | None) -> bool:
        """Whether training may change a weight of the source."""
        return weight is not None and weight.source not in self._frozen

    def select_channels(self, x: FeatureMap, channels: Sequence[int] | Array) -> FeatureMap:
        """Those channels of `x`, in that order, as a fixed 1×1 convolution. Channel −1 is all zeros."""
        return x if np.array_equal(channels, range(x.channels)) else self.add_selection(x, channels)

    def add_selection(self, x: FeatureMap, channels: Sequence[int] | Array) -> FeatureMap:
        """`select_channels`, with a layer even if it changes nothing."""
        everything = np.arange(x.channels)
        self._allowance.require(x.channels * len(channels))
        filters = np.equal.outer(everything, channels)[None, None].astype(np.float32)
        layer = Layer(
            "select", CONV, weights={"filters": filters, "biases": np.zeros(len(channels), np.float32)}
        )
        y = self.add_weighted(layer, x, {"filters": None, "biases": None})
        if np.array_equal(np.sort(channels), everything):
            self.permutations[y.layer] = np.asarray(channels)
        return y
