"""The kernel calls that carry each kind of layer forward and backward."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from legibly import blocks
from legibly.arrays import Array
from legibly.blocks import Block, Geometry
from legibly.blocks.windows import expand
from legibly.kernels import elementwise, resampling
from legibly.kernels.convolution import Allocate, convolve, filter_gradient, input_gradient
from legibly.kernels.images import Image, Output, Window
from legibly.kernels.program import Call, Calls
from legibly.kernels.values import Pointer
from legibly.network.engine.activations import ACTIVATIONS, activation_of
from legibly.network.engine.resampling_matrices import resampling_matrix
from legibly.network.layers import Layer

WeightGradients = list[tuple[Call, Array]]  # for each weight: the call that adds to it, and a view of it


@dataclass
class LayerCalls:
    """Makes the kernel calls for one layer, given the images that it reads.

    This base class copies its input. That is enough for `depth_to_space` and `space_to_depth`, and for an
    addition, which the `Output` applies.
    """

    layer: Layer
    geometry: Geometry
    inputs: list[Image]
    training: bool = False
    peak: Array | None = None  # given to a convolution that is to be quantized: see `convolve`

    def forward(self, out: Output, allocate: Allocate) -> Calls:
        """Make the layer's output. `allocate` gives memory for rearranged weights."""
        return Calls([], [elementwise.copy(self.inputs[0], out)])

    def backward(self, index: int, dy: Image, dx: Output, allocate: Allocate) -> Calls:
        """Make the derivative of the input at `index`."""
        return Calls([], [elementwise.copy(dy, dx)])

    def weight_gradients(self, dy: Image, memory: Sequence[Array]) -> WeightGradients:
        """Add each weight's gradient to its flat array in `memory`."""
        return []


class ActivationCalls(LayerCalls):
    """An activation as a step of its own: a copy, whose `Output` applies it.

    Backward it is a copy too, since `TrainingPass` has already taken `dy` through it, unless it needs
    its input.
    """

    def backward(self, index: int, dy: Image, dx: Output, allocate: Allocate) -> Calls:
        activation = activation_of(self.layer, dy.channels)
        if not activation.needs_input:
            return super().backward(index, dy, dx, allocate)
        return Calls([], [elementwise.activation_gradient(self.inputs[0], dy, dx, activation)])

    def weight_gradients(self, dy: Image, memory: Sequence[Array]) -> WeightGradients:
        return [(elementwise.sum_pixels(dy, slopes, self.inputs[0]), slopes) for slopes in memory]


class ConvCalls(LayerCalls):
    def forward(self, out: Output, allocate: Allocate) -> Calls:
        filters, biases = self.layer.weights.values()
        out = out._replace(biases=Pointer(biases))
        return convolve(self.inputs[0], filters, out, self.geometry.window, allocate, self.peak)

    def backward(self, index: int, dy: Image, dx: Output, allocate: Allocate) -> Calls:
        filters, _ = self.layer.weights.values()
        return input_gradient(dy, filters, dx, self.geometry.window, allocate)

    def weight_gradients(self, dy: Image, memory: Sequence[Array]) -> WeightGradients:
        filters, biases = memory
        return [
            filter_gradient(self.inputs[0], dy, filters, self.geometry.window),
            (elementwise.sum_pixels(dy, biases), biases),
        ]


class ConvTransposeCalls(LayerCalls):
    """A convolution from the output to the input, with forward and backward exchanged."""

    @property
    def _window(self) -> Window:
        top, _, left, _ = expand("pad", self.layer.options.get("pad", 0), 4, 0)
        (height, width, _, _), stride = next(iter(self.layer.weights.values())).shape, self.geometry.upscale
        return Window((height, width), (stride, stride), offset=(top, left))

    def _transposed_filters(self, allocate: Allocate) -> tuple[Call, Array]:
        filters, _ = self.layer.weights.values()
        transposed = allocate(*np.swapaxes(filters, 2, 3).shape)
        return elementwise.transpose(filters, transposed, flip=False), transposed

    def forward(self, out: Output, allocate: Allocate) -> Calls:
        (transpose, filters), (_, biases) = self._transposed_filters(allocate), self.layer.weights.values()
        out = out._replace(biases=Pointer(biases))
        prepare, apply = input_gradient(self.inputs[0], filters, out, self._window, allocate)
        return Calls([transpose, *prepare], apply)

    def backward(self, index: int, dy: Image, dx: Output, allocate: Allocate) -> Calls:
        transpose, filters = self._transposed_filters(allocate)
        prepare, apply = convolve(dy, filters, dx, self._window, allocate)
        return Calls([transpose, *prepare], apply)

    def weight_gradients(self, dy: Image, memory: Sequence[Array]) -> WeightGradients:
        filters, biases = memory
        call, gradient = filter_gradient(dy, self.inputs[0], filters, self._window)
        return [(call, gradient.swapaxes(2, 3)), (elementwise.sum_pixels(dy, biases), biases)]


class ConcatenateCalls(LayerCalls):
    def forward(self, out: Output, allocate: Allocate) -> Calls:
        parts = out.image.split([x.channels for x in self.inputs])
        return Calls(
            [], [elementwise.copy(x, Output(part)) for x, part in zip(self.inputs, parts, strict=True)]
        )

    def backward(self, index: int, dy: Image, dx: Output, allocate: Allocate) -> Calls:
        return Calls([], [elementwise.copy(dy.split([x.channels for x in self.inputs])[index], dx)])


class MultiplyCalls(LayerCalls):
    def forward(self, out: Output, allocate: Allocate) -> Calls:
        return Calls([], [elementwise.multiply(self.inputs[0], self.inputs[1], out)])

    def backward(self, index: int, dy: Image, dx: Output, allocate: Allocate) -> Calls:
        return Calls([], [elementwise.multiply(dy, self.inputs[1 - index], dx)])


class MaxPoolCalls(LayerCalls):
    @cached_property
    def _winners(self) -> Image:
        return Image.allocate(*self.geometry.shape)

    def forward(self, out: Output, allocate: Allocate) -> Calls:
        winners = self._winners if self.training else None
        return Calls([], [resampling.max_pool(self.inputs[0], out, self.geometry.window, winners)])

    def backward(self, index: int, dy: Image, dx: Output, allocate: Allocate) -> Calls:
        return Calls([], [resampling.max_pool_gradient(dy, self._winners, dx, self.geometry.window)])


class ResampleCalls(LayerCalls):
    """A layer that is linear along each axis: y = M x, and so dx = Mᵀ dy."""

    @cached_property
    def _matrices(self) -> list[Any]:
        sizes = self.inputs[0].shape[1:3]
        return [resampling_matrix(self.layer, self.geometry, size, axis) for axis, size in enumerate(sizes)]

    def forward(self, out: Output, allocate: Allocate) -> Calls:
        return Calls([], [resampling.resample(self.inputs[0], out, *self._matrices)])

    def backward(self, index: int, dy: Image, dx: Output, allocate: Allocate) -> Calls:
        return Calls([], [resampling.resample(dy, dx, *(matrix.T for matrix in self._matrices))])


LAYER_CALLS: dict[Block, type[LayerCalls]] = {
    blocks.CONV: ConvCalls,
    blocks.CONV_TRANSPOSE: ConvTransposeCalls,
    blocks.CONCATENATE: ConcatenateCalls,
    blocks.MULTIPLY: MultiplyCalls,
    blocks.MAX_POOL: MaxPoolCalls,
    **dict.fromkeys([blocks.UPSAMPLE, blocks.AVERAGE_POOL, blocks.PAD_BORDER], ResampleCalls),
    **dict.fromkeys([blocks.ADD, blocks.DEPTH_TO_SPACE, blocks.SPACE_TO_DEPTH], LayerCalls),
    **dict.fromkeys(ACTIVATIONS, ActivationCalls),
}
