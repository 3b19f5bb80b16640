"""The code for GPUs. It runs on each that is present, and on the CPU, in bfloat16 as there."""

import numpy as np
import pytest
import torch

from legibly.blocks import L1_LOSS, L2_LOSS
from legibly.errors import InputError
from legibly.network import Gradients, Model, Preprocessing
from legibly.pytorch import placement
from legibly.pytorch.devices import find_device
from legibly.pytorch.objective import TorchObjective

PRESENT = ["cpu", *(kind for kind in ("cuda", "mps") if torch.get_device_module(kind).is_available())]


def relative_error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize("device", PRESENT)
@pytest.mark.parametrize("loss", [L2_LOSS, L1_LOSS], ids=["l2", "l1"])
def test_gradients_in_mixed_precision_are_near_the_kernels(every_block, device, loss, rng):
    x, label = rng.random((3, 16, 16, 2), np.float32), 2 + rng.random((3, 16, 16, 1), np.float32)
    expected, gradients = Gradients(every_block.with_loss(loss))(x, label)
    objective = TorchObjective(every_block.with_loss(loss), find_device(device))
    found, _ = objective(torch.tensor(x, device=device), torch.tensor(label, device=device))
    found.backward()
    assert found.item() == pytest.approx(expected, rel=0.01)
    assert len(list(objective.parameters())) == len(gradients)
    for name, parameter in objective.weights.items():
        assert relative_error(parameter.grad.numpy(force=True), gradients[name]) < 0.1


@pytest.mark.parametrize("device", PRESENT)
def test_tiles_in_mixed_precision_are_near_the_kernels(every_block, device, rng, monkeypatch):
    monkeypatch.setattr(placement, "TILE", 32)
    model, x = Model(every_block, Preprocessing()), rng.random((2, 67, 45, 2), np.float32)
    runner = placement.TorchRunner(model.network, find_device(device))
    assert relative_error(runner(x, model.preprocessing.encode, lambda x, y: y), model(x) - 1) < 0.02


@pytest.mark.parametrize("name", ["cuda:64", "mps:1"])
def test_an_absent_device_is_a_clear_error(every_block, name):
    with pytest.raises(InputError, match=f"There is no device {name}: PyTorch"):
        placement.on_device(Model(every_block), name)
