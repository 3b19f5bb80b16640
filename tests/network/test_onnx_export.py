import numpy as np
import onnx
import onnxruntime
import pytest

from legibly.blocks import Block
from legibly.errors import InputError
from legibly.network import ARCHITECTURES, Layer, Model, Network, Preprocessing, layers, load
from legibly.network.formats.onnx.export import export_onnx


def assert_runtime_agrees(model, folder, rng):
    export_onnx(model, folder / "model.onnx")
    assert [path.name for path in folder.iterdir()] == ["model.onnx"]
    onnx.checker.check_model(folder / "model.onnx", full_check=True)
    session = onnxruntime.InferenceSession(folder / "model.onnx")
    for shape in (1, 32, 48), (2, 17, 23):
        x = rng.random((*shape, model.channels), np.float32)
        (y,) = session.run(["restored"], {"damaged": x.transpose(0, 3, 1, 2)})
        np.testing.assert_allclose(y.transpose(0, 2, 3, 1), model(x), atol=1e-4)


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_built_in_networks_run_at_two_sizes(name, tmp_path, rng):
    assert_runtime_agrees(Model(ARCHITECTURES[name]()), tmp_path, rng)


@pytest.mark.parametrize("predicts", ["image", "residual", "noise"])
@pytest.mark.parametrize("value_range", [(0, 1), (1, -2)])
def test_every_block_and_all_preprocessing_are_included(every_block, predicts, value_range, tmp_path, rng):
    assert_runtime_agrees(Model(every_block, Preprocessing(value_range, predicts)), tmp_path, rng)


def test_an_enlarging_network_is_cropped_to_scale(tmp_path, rng):
    network = Network([layers.conv("conv", (3, 3, 1, 16), stride=2), layers.depth_to_space("up", 4)])
    assert_runtime_agrees(Model(network), tmp_path, rng)


def test_each_axis_is_cropped_to_its_own_scale(tmp_path, rng):
    network = Network([layers.conv("conv", (3, 3, 1, 4), stride=(2, 1)), layers.depth_to_space("up")])
    assert_runtime_agrees(Model(network), tmp_path, rng)


def test_a_fractional_enlargement_is_cropped_to_scale(tmp_path, rng):
    network = Network([layers.conv("conv", (3, 3, 1, 25), stride=4), layers.depth_to_space("up", 5)])
    assert_runtime_agrees(Model(network), tmp_path, rng)


def test_a_users_block_is_refused_by_name(tmp_path):
    network = Network([Layer("negate", Block("minus", np.negative, lambda x, dy: -dy))])
    with pytest.raises(InputError, match="no operator for the block 'minus'"):
        export_onnx(Model(network), tmp_path / "model.onnx")


@pytest.mark.parametrize("size", [(12, 16), (13, 17)])
@pytest.mark.parametrize("pad", [0, 3])
def test_a_strided_network_that_changes_the_size_is_cut_as_the_model_cuts_it(rng, tmp_path, size, pad):
    parts = (
        layers.space_to_depth("deep"),
        layers.conv("conv", (3, 3, 4, 16), pad=pad),
        layers.depth_to_space("wide", 4),
    )
    model, x = Model(Network(parts)), rng.random((1, *size, 1), np.float32)
    export_onnx(model, tmp_path / "model.onnx")
    (y,) = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(
        None, {"damaged": x.transpose(0, 3, 1, 2)}
    )
    np.testing.assert_allclose(y.transpose(0, 2, 3, 1), model(x), atol=1e-4)


def test_guides_and_doubt_are_included_on_request(tmp_path, rng):
    model = load("quick")
    images, guides = rng.random((2, 21, 30), np.float32), rng.random((2, 21, 30, 2), np.float32) - 0.5
    export_onnx(model, tmp_path / "model.onnx", guided=True)
    onnx.checker.check_model(tmp_path / "model.onnx", full_check=True)
    found = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(
        ["restored", "doubt"], {"damaged": images[:, None], "guides": guides.transpose(0, 3, 1, 2)}
    )
    np.testing.assert_allclose(np.squeeze(found, 2), model.guided(images, guides), atol=1e-4)
    with pytest.raises(InputError, match="takes no guides"):
        export_onnx(Model(ARCHITECTURES["small"]()), tmp_path / "model.onnx", guided=True)
