"""A trained network together with all that must be done to pixels before and after it."""

import copy
import functools
import hashlib
import json
import math
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeVar, get_args

import numpy as np

from legibly.arrays import Array, describe_shape
from legibly.blocks import BUILT_IN, Block
from legibly.blocks.checks import require_finite, require_images
from legibly.errors import InputError
from legibly.network.engine.tiled_runner import Runner
from legibly.network.geometry import input_channels
from legibly.network.graph import Network

Prediction = Literal["image", "residual", "noise"]
Precision = Literal["float32", "fast"]
Tensor = TypeVar("Tensor", bound=Any)  # a NumPy array or a PyTorch tensor
_RESERVED_NAMES = {
    "conv",
    "relu",
    "max_pool",
    "depth_to_space",
    "space_to_depth",
    "add",
    "concatenate",
    "l2_loss",
    "l1_loss",
}


@dataclass(frozen=True)
class Preprocessing:
    """How images in 0..1 relate to what a network reads and writes.

    Args:
        value_range: What black and white are to the network.
        predicts: Whether the network's output is the `"image"`, a `"residual"` to add to the input, or
            `"noise"` to take from it.

    >>> Preprocessing(value_range=(0, 255)).encode(0.5)
    127.5
    """

    value_range: tuple[float, float] = (-1, 0)  # with white at 0, zero padding looks like blank paper
    predicts: Prediction = "image"

    def __post_init__(self) -> None:
        if len(self.value_range) != 2 or not math.isfinite(self._scale) or not self._scale:
            raise InputError(
                f"value_range must be two different numbers, black and white, not {self.value_range}."
            )
        if self.predicts not in get_args(Prediction):
            raise InputError(f"predicts must be 'image', 'residual' or 'noise', not {self.predicts!r}.")

    @property
    def _scale(self) -> float:
        return float(self.value_range[1] - self.value_range[0])

    def encode(self, x: Tensor) -> Tensor:
        """The network's input."""
        return x * self._scale + float(self.value_range[0])

    def label(self, x: Tensor, target: Tensor) -> Tensor:
        """What the network should give for `x`, so that the result is `target`."""
        if self.predicts == "image":
            return self.encode(target)
        return (target - x[..., : target.shape[-1]]) * self._signed_scale

    def decode(self, x: Tensor, output: Tensor) -> Tensor:
        """The result in 0..1. A residual belongs to the first channels of `x`, if that has more."""
        if self.predicts == "image":
            return (output - float(self.value_range[0])) / self._scale
        if x.shape[:-1] != output.shape[:-1] or 1 < x.shape[-1] < output.shape[-1]:
            raise InputError(
                f"The network makes {describe_shape(output.shape)} of {describe_shape(x.shape)}, "
                f"so its output cannot be that image's {self.predicts}."
            )
        return x[..., : output.shape[-1]] + output / self._signed_scale

    @property
    def _signed_scale(self) -> float:
        return self._scale if self.predicts == "residual" else -self._scale


class Model:
    """`model(x)` takes and gives N×H×W×C float32, with black at 0 and white at 1. It does not clip.

    A model has its own read-only copy of the weights, without the loss. Threads may share it.

    Args:
        network: The layers and weights.
        preprocessing: By default the network works on −1..0 and predicts the image.

    >>> from legibly.network import small
    >>> Model(small())(np.ones((2, 20, 30, 1), np.float32)).shape
    (2, 20, 30, 1)
    """

    restores = False  # as a model file records it: True for a `GuidedModel`
    precision: Precision = "float32"

    def __init__(self, network: Network, preprocessing: Preprocessing | None = None) -> None:
        self.network = network.without_loss().copy()
        self.preprocessing = preprocessing or Preprocessing()
        for array in self.network.weights.values():
            array.flags.writeable = False
        self.channels = input_channels(self.network)

    @functools.cached_property
    def _runner(self) -> Runner:
        return Runner(self.network, quantize=self.precision == "fast")

    @property
    def fast(self) -> Self:
        """The same model at `precision="fast"`: see `legibly.load`."""
        return self if self.precision == "fast" else self._fast_copy

    @functools.cached_property
    def _fast_copy(self) -> Self:
        model = copy.copy(self)
        model.precision = "fast"
        return model

    def __reduce__(self) -> tuple[Any, ...]:
        # A copy compiles passes of its own.
        return Model, (self.network, self.preprocessing), {"precision": self.precision}

    def with_network(self, network: Network) -> Self:
        """A model of the same kind and preprocessing, with other layers or weights."""
        return type(self)(network, self.preprocessing)

    def __call__(self, x: Array) -> Array:
        require_images(x=x)
        require_finite(x=x)
        if x.shape[3] != self.channels and self.network.has_geometry:
            raise InputError(f"This model takes N×H×W×{self.channels}, not {describe_shape(x.shape)}.")
        return self._apply(x.astype(np.float32, copy=False))

    def release(self) -> None:
        """Free the working memory that is kept between calls. The next call sets it up again."""
        self._runner.release()

    def _apply(self, x: Array) -> Array:
        return self._runner(x, self.preprocessing.encode, self.preprocessing.decode)

    def __repr__(self) -> str:
        return f"Model({len(self.network.layers)} layers, {self.preprocessing})"

    @functools.cached_property
    def digest(self) -> str:
        """The SHA-256 of the layers, weights and preprocessing, in hexadecimal."""
        digest = hashlib.sha256(describe_as_json(self).encode())
        for array in self.network.weights.values():
            digest.update(array.data)
        return digest.hexdigest()

    @property
    def result_digest(self) -> str:
        """`digest`, changed where `precision` changes the results. Resumed jobs compare this."""
        if not self._runner.quantizes:
            return self.digest
        return hashlib.sha256(f"{self.digest} int16".encode()).hexdigest()


def describe_as_json(model: Model) -> str:
    """Everything but the values of the weights."""
    layers = [
        {**vars(layer), "block": stored_name(layer.block), "weights": list(layer.weights)}
        for layer in model.network
    ]
    settings = {
        "value_range": [float(end) for end in model.preprocessing.value_range],
        "predicts": model.preprocessing.predicts,
        "restores": model.restores,
    }
    return json.dumps({"preprocessing": settings, "layers": layers}, default=_as_plain)


def stored_name(block: Block) -> str:
    """A block's name in a model file.

    Users' own blocks are stored by their plain names, and may well be called `tanh` or `prelu`. So a
    built-in block has a prefix, unless it is one of the few whose plain names the format reserves.
    """
    prefixed = BUILT_IN.get(block.name) is block and block.name not in _RESERVED_NAMES
    return f"legibly.{block.name}" if prefixed else block.name


def _as_plain(option: object) -> Any:
    if not isinstance(option, np.ndarray | np.generic):
        raise InputError(f"A layer's options must be numbers, text or lists to be stored, not {option!r}.")
    return option.tolist()
