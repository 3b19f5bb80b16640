"""PyTorch modules come in directly or through ONNX, and trained weights go back."""

import copy

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

import legibly
from benchmarks.zoo import ZOO, as_if_trained, conv3, exported
from legibly.blocks import CONV_TRANSPOSE, SCALE_SHIFT
from legibly.errors import InputError
from legibly.network import Network, save

TINY = {
    "DnCNN": {"depth": 3},
    "ESPCN": {},
    "SRVGG": {"depth": 1, "scale": 2},
    "EDSR": {"depth": 1, "res_scale": 0.1},
    "U-Net": {"depth": 1},
    "U-Net, bilinear": {"depth": 1},
}


class Idioms(nn.Module):
    """The many ways in which people write the same few things."""

    channels = 3

    def __init__(self):
        super().__init__()
        self.first = nn.Conv2d(12, 8, 3, padding=1, padding_mode="reflect")  # after a pixel_unshuffle
        self.even = nn.Sequential(
            nn.ZeroPad2d((0, 1, 1, 0)), nn.Conv2d(8, 8, 2), nn.BatchNorm2d(8), nn.PReLU()
        )
        self.dilated = nn.Conv2d(4, 4, 3, padding="same", dilation=2, bias=False)
        self.late_norm, self.gate = nn.BatchNorm2d(4), nn.Conv2d(4, 1, 1)
        self.overlapping = nn.Sequential(nn.ConvTranspose2d(4, 4, 4, 2, 1), nn.Dropout2d(), nn.ReLU6())
        self.tiled = nn.Sequential(nn.ConvTranspose2d(12, 3, 2, 2), nn.BatchNorm2d(3))
        self.mean = torch.tensor([0.4, 0.5, 0.6]).view(1, 3, 1, 1)

    def forward(self, image):
        height, width = image.shape[2:]
        x = functional.pixel_unshuffle((image - self.mean.type_as(image)) * 2, 2)
        x = self.even(functional.leaky_relu_(self.first(x), 0.2))
        a, b = x.chunk(2, dim=1)[0], x[:, 4:]
        a = self.late_norm(functional.silu(self.dilated(a))) * self.gate(b).sigmoid()
        b = self.overlapping(functional.avg_pool2d(b, 3, 2, 1, count_include_pad=False))
        c = functional.interpolate(functional.max_pool2d(a, 2), size=a.shape[2:], mode="bicubic")
        x = torch.cat((a, b, 1 - c), 1)
        y = self.tiled(x) / 4 - functional.pixel_shuffle(x, 2).mul_(0.1)
        return torch.clamp(y + self.mean, -0.5, 1.5)[:, :, :height, :width]


def tiny(name):
    if name != "idioms":
        return ZOO[name](width=4, **TINY[name])
    module = as_if_trained(Idioms())
    module.even[2].weight.data[0] = 0  # as in a residual branch that starts out switched off
    return module


def assert_agrees(model, module, size=(24, 40)):
    x = np.random.default_rng(0).random((2, *size, model.channels), np.float32)
    with torch.no_grad():
        expected = module(torch.from_numpy(x).movedim(3, 1)).movedim(1, 3).numpy()
    assert expected.std() > 0.01
    np.testing.assert_allclose(model(x), expected, atol=1e-4, rtol=0)


def as_if_tuned(model, rng):
    """The model with every weight moved that training would move."""
    network = model.network.copy()
    for layer in network:
        for name, array in layer.weights.items():
            array += layer.learning_rate.get(name, 1) * rng.normal(0, 0.02, array.shape)
    return model.with_network(network)


@pytest.mark.parametrize("name", ["SRVGG", "EDSR", "idioms"])
def test_a_module_comes_in_and_changed_weights_go_back(name, rng, tmp_path):
    module = tiny(name)
    model = legibly.from_torch(module)
    assert_agrees(model, module)
    save(as_if_tuned(model, rng), tmp_path / "tuned.safetensors")
    tuned = legibly.load(tmp_path / "tuned.safetensors")
    assert_agrees(tuned, legibly.to_torch(tuned, module))


@pytest.mark.parametrize("dynamic", [False, True], ids=["fixed", "dynamic"])
@pytest.mark.parametrize("name", [*TINY, "idioms"])
def test_files_of_the_torchscript_exporter_run_at_other_sizes(name, dynamic, tmp_path):
    module = tiny(name)
    model = legibly.load(exported(module, tmp_path / "net.onnx", dynamic))
    assert_agrees(model, module)
    if name != "idioms":  # what is folded away costs no time
        assert not {layer.block for layer in model.network} & {SCALE_SHIFT, CONV_TRANSPOSE}
        assert not any(layer.name.startswith("select") for layer in model.network)


def test_a_dynamic_file_of_the_default_exporter_runs_with_its_weights_beside_it(tmp_path):
    module = ZOO["U-Net"](width=8, depth=1)
    path = exported(module, tmp_path / "net.onnx", dynamic=True, dynamo=True, verbose=False)
    assert (tmp_path / "net.onnx.data").stat().st_size
    assert_agrees(legibly.load(path), module)


def test_a_model_from_onnx_trains_and_goes_back_into_the_module(tmp_path, rng):
    module = tiny("DnCNN")
    model = legibly.load(exported(module, tmp_path / "net.onnx"))
    sharp = rng.random((16, 16, 16, 1), np.float32)
    pairs = [(image / 2, image) for image in sharp]
    trained = legibly.train(model, pairs, run=tmp_path / "run", epochs=2, batch_size=4)
    assert ((trained(sharp / 2) - sharp) ** 2).mean() < ((model(sharp / 2) - sharp) ** 2).mean()
    assert_agrees(trained, legibly.to_torch(trained, module))


def test_frozen_parameters_and_missing_biases_are_not_trained_and_the_mode_is_kept():
    module = nn.Sequential(conv3(1, 2).requires_grad_(False), nn.Dropout(), conv3(2, 1, bias=False))
    first, second = legibly.from_torch(module).network
    assert (first.name, first.learning_rate) == ("0", {"filters": 0, "biases": 0})
    assert (second.name, second.learning_rate) == ("2", {"biases": 0})
    assert all(part.training for part in module.modules())


def test_weights_that_cannot_go_back_leave_the_module_as_it_was(rng):
    shared = conv3(2, 2)
    module = nn.Sequential(conv3(1, 2), shared, nn.ReLU(), shared)
    model, before = legibly.from_torch(module), copy.deepcopy(module.state_dict())
    with pytest.raises(InputError, match="Several layers share"):
        legibly.to_torch(as_if_tuned(model, rng), module)
    with pytest.raises(InputError, match="other layers than this module"):
        legibly.to_torch(model.with_network(Network(model.network.layers[:2])), module)
    torch.testing.assert_close(module.state_dict(), before, rtol=0, atol=0)


class BySize(nn.Conv2d):
    def forward(self, x):
        return super().forward(x) * (2 if x.shape[2] > 100 else 1)


class ByValue(nn.Conv2d):
    def forward(self, x):
        return super().forward(x) if x.max() > 1 else x


@pytest.mark.parametrize(
    ("module", "message"),
    [
        (nn.Sequential(conv3(1, 4), nn.GroupNorm(2, 4)), "uses the operator 'InstanceNormalization', which"),
        (BySize(1, 1, 1), "does other things at other sizes"),
        (ByValue(1, 1, 1), "cannot be traced"),
        ({}, "must be a torch.nn.Module, not a dict"),
    ],
)
def test_what_cannot_be_converted_gets_one_line(module, message):
    with pytest.raises(InputError, match=message) as caught:
        legibly.from_torch(module, channels=1)
    assert "\n" not in str(caught.value)


def test_a_file_that_is_tied_to_an_odd_size_says_how_to_export_it(tmp_path):
    with pytest.raises(InputError, match=r"tied to images of 15×32: export it with .* that 2 divides"):
        legibly.load(exported(tiny("U-Net"), tmp_path / "net.onnx", size=(15, 32)))
