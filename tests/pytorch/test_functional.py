import numpy as np
import pytest
import torch

from legibly.blocks import Block
from legibly.network import Layer, Network, evaluate, layers
from legibly.pytorch.functional import TorchNetwork


def assert_twin_agrees(network, x, rng, memory_format=torch.contiguous_format):
    dy = rng.standard_normal(evaluate(network, x).output.shape, np.float32)
    expected = evaluate(network, x, dy=dy)
    module = TorchNetwork(network).to(memory_format=memory_format)
    y = module(torch.from_numpy(x).permute(0, 3, 1, 2).contiguous(memory_format=memory_format))
    y.backward(torch.from_numpy(dy).permute(0, 3, 1, 2))
    np.testing.assert_allclose(y.detach().permute(0, 2, 3, 1), expected.output, atol=1e-4)
    for name in network.weights:
        gradient = module.in_own_layout(name, torch.tensor(expected.derivatives[name]))
        np.testing.assert_allclose(module.weights[name].grad, gradient, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("memory_format", [torch.contiguous_format, torch.channels_last])
def test_every_block_agrees_forward_and_backward(every_block, rng, memory_format):
    assert_twin_agrees(every_block, rng.standard_normal((2, 8, 12, 2), np.float32), rng, memory_format)


def test_a_users_block_gets_arrays_with_channels_last(rng):
    flip = Block(
        "flip",
        lambda x, gain: (x * gain)[:, ::-1],
        lambda x, gain, dy: (dy[:, ::-1] * gain, (dy[:, ::-1] * x).sum((0, 1, 2))),
    )
    gain = rng.standard_normal(3, np.float32)
    network = Network([layers.conv("conv", (3, 3, 1, 3)), Layer("flip", flip, weights={"gain": gain})])
    assert_twin_agrees(network, rng.standard_normal((2, 5, 7, 1), np.float32), rng)
