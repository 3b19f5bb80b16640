"""One node of an ONNX graph, with its inputs and attributes at hand."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from legibly.arrays import Array
from legibly.network.formats.onnx.constants import Constant
from legibly.network.formats.onnx.draft import Draft, FeatureMap


class UnsupportedError(Exception):
    """A use of an operator that no layer can express. The message follows the operator's name."""


@dataclass(frozen=True)
class Operation:
    """What a function in `operators` is given. It adds layers to `draft`, and returns the node's output."""

    kind: str
    inputs: list[Any]  # mostly FeatureMaps and Constants, with None for one that is left out
    attributes: dict[str, Any]
    outputs: int
    draft: Draft

    @property
    def x(self) -> FeatureMap:
        """The first input, which must be an image or its features."""
        return self.feature_maps(1)[0]

    def feature_maps(self, count: int | None = None) -> list[FeatureMap]:
        """The first `count` inputs, or all, none of which may be a constant."""
        if not all(isinstance(x, FeatureMap) for x in self.inputs[:count]):
            raise UnsupportedError("on other than N×C×H×W features of the image")
        return self.inputs[:count]

    def constant(self, position: int) -> Constant | None:
        """An input that must not depend on the pixels, or `None` if it is left out or empty."""
        given = self.inputs[position] if position < len(self.inputs) else None
        if given is not None and not isinstance(given, Constant):
            raise UnsupportedError("with weights or settings that depend on the image")
        return given if given and given.value.size else None

    def setting(self, position: int, name: str, default: Any = None) -> Any:
        """A setting as plain Python. Later opsets have it as an input, and earlier ones as an attribute."""
        given = self.constant(position)
        return given.value.tolist() if given else self.attributes.get(name, default)

    def per_channel(self, position: int, x: FeatureMap) -> Array:
        """A constant input that broadcasts against `x` as one number, or as one for each channel."""
        given = self.constant(position)
        if given is None or given.depends_on_size:
            raise UnsupportedError("with a number that depends on the image's size")
        shape = np.broadcast_shapes(given.value.shape, (1, 1, 1, 1))
        if shape not in ((1, 1, 1, 1), (1, x.channels, 1, 1)):
            raise UnsupportedError("with a constant that differs from pixel to pixel")
        return given.value.astype(np.float32).ravel()
