"""`conv` and `conv_backward`, called from Python."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch

from benchmarks.networks import AS_IS, random, work
from benchmarks.peers import Source, channels_first, checked_peers
from benchmarks.timing import OURS, Contestant, Row, race, require_equal
from legibly.blocks import conv, conv_backward
from legibly.network import Model, Network, layers


class Case(NamedTuple):
    images: tuple[int, int, int]
    filters: tuple[int, int, int, int]
    stride: int = 1

    def __str__(self) -> str:
        height, width, channels, count = self.filters
        stride = f", stride {self.stride}" if self.stride > 1 else ""
        return f"{height}×{width}, {channels}→{count}{stride}, on {'×'.join(map(str, self.images))}"


MAIN = [Case((16, side, side), (3, 3, c, c)) for side, c in [(64, 32), (64, 64), (32, 128), (16, 256)]]
OTHER = [
    Case((16, 64, 64), (5, 5, 32, 32)),
    Case((16, 64, 64), (1, 1, 64, 64)),
    Case((16, 64, 64), (3, 3, 32, 64), stride=2),
    Case((16, 64, 64), (3, 3, 3, 32)),
    Case((16, 64, 64), (3, 3, 32, 3)),
    Case((16, 64, 64), (3, 3, 48, 48)),
    Case((1, 64, 64), (3, 3, 32, 32)),
    Case((16, 17, 23), (3, 3, 32, 32)),
    Case((1, 17, 23), (3, 3, 32, 32)),
]


def convolutions(cases: list[Case], floor: float) -> Iterator[Row]:
    for case in cases:
        network = Network([layers.conv("conv", case.filters, stride=case.stride)])
        x, (w, b) = random(*case.images, case.filters[2]), network.weights.values()
        options, cost = {"stride": case.stride, "pad": len(w) // 2}, work(network, x.shape)

        # ONNX Runtime and OpenVINO rearrange the filters beforehand; we and PyTorch do so in each call.
        ours = functools.partial(conv, x, w, b, **options)
        y, source = ours(), Source.of(Model(network, AS_IS))
        forward = {OURS: ours, **checked_peers(source, x, y, compiled=False)}
        yield race(Row(f"`conv`, {case}", floor, multiply_adds=cost), forward)

        dy = random(*y.shape) - 0.5
        backward = {
            OURS: functools.partial(conv_backward, x, w, b, dy, **options),
            "PyTorch": pytorch_backward(x, w, dy, **options),
        }
        dx, dw, db = backward["PyTorch"]()
        theirs = dx.permute(0, 2, 3, 1), dw.permute(2, 3, 1, 0), db
        for found, expected in zip(theirs, backward[OURS](), strict=True):
            require_equal("PyTorch", found.numpy(), expected)
        yield race(Row(f"`conv_backward`, {case}", floor, multiply_adds=2 * cost), backward)


def pytorch_backward(x: np.ndarray, w: np.ndarray, dy: np.ndarray, stride: int, pad: int) -> Contestant:
    filters = torch.from_numpy(w).permute(3, 2, 0, 1).contiguous(memory_format=torch.channels_last)
    tensors = channels_first(dy), channels_first(x), filters
    settings = [len(filters)], [stride] * 2, [pad] * 2, [1, 1], False, [0, 0], 1, [True] * 3
    return functools.partial(torch.ops.aten.convolution_backward, *tensors, *settings)
