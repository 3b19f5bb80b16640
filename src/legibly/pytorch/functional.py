"""A network as a PyTorch module, for GPUs and for comparison."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from legibly import blocks
from legibly.blocks.scaling import Constants
from legibly.blocks.windows import Sizes, expand
from legibly.network.graph import Network
from legibly.network.layers import INPUT, Layer
from legibly.pytorch.custom import apply_block


class TorchNetwork(torch.nn.Module):
    """The same network in PyTorch's operators: `TorchNetwork(network)(x)` takes and gives N×C×H×W.

    It has a copy of the weights, and leaves out the loss.
    """

    def __init__(self, network: Network) -> None:
        super().__init__()
        body = network.without_loss()
        self.layers, self._names, self._steps = body.layers, list(body.weights), _steps(body.layers)
        self._filters = {f"{layer.name}.filters" for layer in body if layer.block is blocks.CONV}
        self._weights = torch.nn.ParameterList(
            self.in_own_layout(name, torch.tensor(array)).contiguous() for name, array in body.weights.items()
        )

    @property
    def weights(self) -> dict[str, Tensor]:
        """The parameters by the network's names. Filters are K×C×H×W, as PyTorch has them."""
        return dict(zip(self._names, self._weights, strict=True))

    def forward(self, x: Tensor, weights: dict[str, Tensor] | None = None) -> Tensor:
        values, weights = {INPUT: x}, weights or self.weights
        for layer, (function, finished) in zip(self.layers, self._steps, strict=True):
            own = [weights[f"{layer.name}.{name}"] for name in layer.weights]
            values[layer.name] = function(*[values[name] for name in layer.inputs], *own)
            for name in finished:
                del values[name]
        return values[self.layers[-1].name]

    def in_own_layout(self, name: str, tensor: Tensor) -> Tensor:
        """A view of the network's weight `name`, with the axes that PyTorch has."""
        return tensor.permute(3, 2, 0, 1) if name in self._filters else tensor


def _steps(layers: tuple[Layer, ...]) -> list[tuple[Callable[..., Tensor], list[str]]]:
    """Each layer's function, and the tensors that nothing reads after it."""
    readers = Counter(name for layer in layers for name in layer.inputs)
    last_reader = {name: layer.name for layer in layers for name in layer.inputs}
    # The backward passes of these do not need their outputs, so a sole reader may overwrite them.
    overwritable = {layer.name for layer in layers if layer.block in (blocks.CONV, blocks.ADD)}
    return [
        (
            _function(layer, in_place=layer.inputs[0] in overwritable and readers[layer.inputs[0]] == 1),
            [name for name, reader in last_reader.items() if reader == layer.name],
        )
        for layer in layers
    ]


def _function(layer: Layer, in_place: bool) -> Callable[..., Tensor]:
    options = layer.options
    match layer.block:
        case blocks.CONV:
            return _conv(**options)
        case blocks.CONV_TRANSPOSE:
            return _conv_transpose(**options)
        case blocks.AVERAGE_POOL:
            return _average_pool(**options)
        case blocks.MAX_POOL:
            return _max_pool(**options)
        case blocks.RELU if leak := float(options.get("leak", 0)):
            return lambda x: functional.leaky_relu(x, leak, in_place and leak > 0)
        case blocks.RELU:
            return lambda x: functional.relu(x, in_place)
        case blocks.PRELU:
            return functional.prelu
        case blocks.SIGMOID:
            return torch.sigmoid
        case blocks.TANH:
            return torch.tanh
        case blocks.CLIP:
            return lambda x: x.clamp(options.get("low", 0), options.get("high", 1))
        case blocks.SCALE_SHIFT:
            return _scale_shift(**options)
        case blocks.PAD_BORDER:
            return _pad_border(**options)
        case blocks.UPSAMPLE:
            return _upsample(**options)
        case blocks.MULTIPLY:
            return torch.mul
        case blocks.ADD:
            return torch.Tensor.add_ if in_place else torch.add
        case blocks.CONCATENATE:
            return lambda *inputs: torch.cat(inputs, dim=1)
        case blocks.DEPTH_TO_SPACE:
            return lambda x: _depth_to_space(x, **options)
        case blocks.SPACE_TO_DEPTH:
            return lambda x: _space_to_depth(x, **options)

    def channels_last(*arguments: Any) -> Tensor:
        inputs = [x.permute(0, 2, 3, 1) for x in arguments[: len(layer.inputs)]]
        return apply_block(layer.block, options, *inputs, *arguments[len(inputs) :]).permute(0, 3, 1, 2)

    return channels_last


def _conv(stride: Sizes = 1, pad: Sizes = 0, dilation: Sizes = 1) -> Callable[..., Tensor]:
    top, bottom, left, right = expand("pad", pad, 4, 0)
    stride, dilation = expand("stride", stride, 2, 1), expand("dilation", dilation, 2, 1)
    if (top, left) == (bottom, right):
        return lambda x, w, b: functional.conv2d(x, w, b, stride, (top, left), dilation)
    return lambda x, w, b: functional.conv2d(
        functional.pad(x, (left, right, top, bottom)), w, b, stride, 0, dilation
    )


def _max_pool(size: Sizes = 2, stride: Sizes | None = None, pad: Sizes = 0) -> Callable[..., Tensor]:
    top, bottom, left, right = expand("pad", pad, 4, 0)
    window = expand("size", size, 2, 1), expand("stride", size if stride is None else stride, 2, 1)
    if not (top or bottom or left or right):
        return lambda x: functional.max_pool2d(x, *window)
    return lambda x: functional.max_pool2d(
        functional.pad(x, (left, right, top, bottom), value=-torch.inf), *window
    )


def _conv_transpose(stride: int = 2, pad: Sizes = 0, output_pad: Sizes = 0) -> Callable[..., Tensor]:
    top, bottom, left, right = expand("pad", pad, 4, 0)
    extra = expand("output_pad", output_pad, 2, 0)

    def apply(x: Tensor, w: Tensor, b: Tensor) -> Tensor:
        y = functional.conv_transpose2d(x, w.permute(2, 3, 0, 1), b, stride, 0, extra)
        return y[:, :, top : y.shape[2] - bottom, left : y.shape[3] - right]

    return apply


def _average_pool(
    size: Sizes = 2, stride: Sizes | None = None, pad: Sizes = 0, count_padding: bool = True
) -> Callable[..., Tensor]:
    padded = _pad_border(pad, "zeros")
    window = expand("size", size, 2, 1), expand("stride", size if stride is None else stride, 2, 1)

    def mean(x: Tensor) -> Tensor:
        return functional.avg_pool2d(padded(x), *window)

    return mean if count_padding else lambda x: mean(x) / mean(torch.ones_like(x[:1, :1]))


def _pad_border(pad: Sizes = 1, mode: str = "reflect") -> Callable[..., Tensor]:
    top, bottom, left, right = expand("pad", pad, 4, 0)
    name = {"zeros": "constant", "edge": "replicate"}.get(mode, mode)
    return lambda x: functional.pad(x, (left, right, top, bottom), name)


def _scale_shift(scale: Constants = 1, shift: Constants = 0) -> Callable[..., Tensor]:
    a, b = (torch.tensor(value, dtype=torch.float32).reshape(-1, 1, 1) for value in (scale, shift))
    return lambda x: x * a.to(x.device) + b.to(x.device)


def _upsample(factor: int = 2, mode: str = "nearest", align_corners: bool = False) -> Callable[..., Tensor]:
    return lambda x: functional.interpolate(
        x, None, factor, mode, None if mode == "nearest" else align_corners
    )


# PyTorch's pixel_shuffle orders the channels otherwise. Each of these is one copy, which keeps
# the channels last in memory if they were.


def _depth_to_space(x: Tensor, factor: int = 2) -> Tensor:
    n, _, height, width = x.shape
    cells = x.unflatten(1, (factor, factor, -1))
    if x.stride(1) == 1:
        return cells.permute(0, 4, 1, 5, 2, 3).reshape(n, height * factor, width * factor, -1).movedim(3, 1)
    return cells.permute(0, 3, 4, 1, 5, 2).reshape(n, -1, height * factor, width * factor)


def _space_to_depth(x: Tensor, factor: int = 2) -> Tensor:
    cells = x.unflatten(3, (-1, factor)).unflatten(2, (-1, factor))
    if x.stride(1) == 1:
        return cells.permute(0, 2, 4, 3, 5, 1).flatten(3).movedim(3, 1)
    return cells.permute(0, 3, 5, 1, 2, 4).flatten(1, 3)
