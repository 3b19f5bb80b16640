"""GNU Octave wrote the fixtures, with outputs of its own working: see make_matconvnet.m."""

from pathlib import Path

import h5py
import numpy as np
import pytest
import torch
from PIL import Image
from scipy.io import loadmat, savemat
from torch.nn import functional

from legibly import load
from legibly.errors import InputError

FIXTURES = Path(__file__).parent / "fixtures"
PLAIN = {"value_range": (0, 1), "predicts": "image"}


def cell(*items):
    array = np.empty(len(items), object)
    for index, item in enumerate(items):
        array[index] = item
    return array


def conv(*shape, **more):
    return {"type": "conv", "weights": cell(np.ones(shape), np.zeros(shape[3])), **more}


def bnorm(*moments):
    return {"type": "bnorm", "weights": cell(np.array([2.0]), np.array([3.0]), *map(np.array, moments))}


@pytest.fixture
def chain_file(tmp_path):
    def write(*layers):
        savemat(tmp_path / "net.mat", {"layers": cell(*layers)})
        return tmp_path / "net.mat"

    return write


@pytest.mark.parametrize(("name", "options"), [("net-epoch-1.mat", {}), ("graph.mat", PLAIN)])
def test_a_snapshot_of_the_practical_and_a_graph_give_what_octave_gives(name, options):
    stored = loadmat(FIXTURES / name, variable_names=["x", "y"])
    y = load(FIXTURES / name, **options)(stored["x"].astype(np.float32)[None, ..., None])
    np.testing.assert_allclose(y[0, ..., 0], stored["y"], atol=1e-4)


def test_multipliers_come_along_for_fine_tuning():
    layer = load(FIXTURES / "net-epoch-1.mat").network["prediction"]
    assert (layer.learning_rate["biases"], layer.weight_decay) == (0.001, {"filters": 1, "biases": 0})


@pytest.mark.parametrize("options", [{}, {"value_range": (0, 1)}, {"predicts": "noise"}])
def test_the_range_and_the_prediction_are_never_guessed(options):
    with pytest.raises(InputError, match="--value-range 0 1 --predicts noise"):
        load(FIXTURES / "graph.mat", **options)


def test_old_fields_pooling_dropout_and_a_lone_batch_normalisation(chain_file):
    old = {"type": "conv", "name": "input", "filters": np.array([[1.0, 10.0]]), "biases": [], "dilate": 2}
    pool = {"type": "pool", "name": "input", "method": "max", "pool": [2, 1], "stride": 1}
    path = chain_file(old, {"type": "dropout"}, pool, bnorm([[1.0, 4.0]]), {"type": "softmaxloss"})
    x = np.arange(6, dtype=np.float32).reshape(1, 2, 3, 1)
    assert load(path, **PLAIN)(x).item() == pytest.approx(2 * (3 + 10 * 5 - 1) / 4 + 3)


def test_average_pooling_leaves_padding_out_of_the_mean(chain_file):
    pool = {"type": "pool", "method": "avg", "pool": [1, 2], "pad": [0, 0, 1, 0]}
    y = load(chain_file(pool, {"type": "sigmoid"}), **PLAIN)(np.float32([1, 3]).reshape(1, 1, 2, 1))
    assert y.ravel() == pytest.approx(1 / (1 + np.exp([-1, -2])))


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        ({"type": "convt", "name": "up"}, "layer 'up' is a 'convt', which Legibly lacks"),
        ({"type": "custom", "name": "mine"}, "layer 'mine' is a 'custom'"),
        (bnorm(), "has no moments"),
        (bnorm([[0.0, 0.0]]), "has no moments"),
        (conv(3, 3, 2, 1), "In layer 'layer2'"),
        ({"type": "conv", "weights": cell(np.array([np.nan]))}, "contains NaN"),
        ({"type": "conv"}, "holds no MatConvNet network"),
    ],
)
def test_what_cannot_be_run_is_refused_by_name(chain_file, layer, message):
    with pytest.raises(InputError, match=message):
        load(chain_file(conv(3, 3, 1, 1), layer), **PLAIN)


def test_a_network_that_shrinks_its_input_cannot_predict_noise(chain_file):
    with pytest.raises(InputError, match="can only predict the image"):
        load(chain_file(conv(3, 3, 1, 1)), value_range=(0, 1), predicts="noise")


@pytest.mark.parametrize("length", [0, 10, 127, 128, 140, 300])
def test_a_cut_file_is_called_damaged(tmp_path, length):
    (tmp_path / "cut.mat").write_bytes((FIXTURES / "graph.mat").read_bytes()[:length])
    with pytest.raises(InputError, match="is damaged"):
        load(tmp_path / "cut.mat", **PLAIN)


def test_v73_reverses_axes_and_may_hold_function_handles(tmp_path):
    def put(group, name, kind, value=None):
        node = group.create_group(name) if value is None else group.create_dataset(name, data=value)
        node.attrs["MATLAB_class"] = np.bytes_(kind)
        return node

    with h5py.File(tmp_path / "net.mat", "w", userblock_size=512) as file:
        first, last = (put(file, f"#refs#/{name}", "struct") for name in "ab")
        for layer, kind in (first, "conv"), (last, "custom"):
            put(layer, "type", "char", np.uint16([[ord(letter)] for letter in kind]))
        filters = put(file, "#refs#/c", "single", np.float32([[1], [10]]))  # 1×2 in MATLAB
        put(first, "weights", "cell", np.array([[filters.ref]], h5py.ref_dtype))
        put(last, "forward", "function_handle")
        put(last, "class", "double", np.uint64([0, 0])).attrs["MATLAB_empty"] = 1
        put(put(file, "net", "struct"), "layers", "cell", np.array([[first.ref], [last.ref]], h5py.ref_dtype))
    with (tmp_path / "net.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    assert load(tmp_path / "net.mat", **PLAIN)(np.float32([2, 3]).reshape(1, 1, 2, 1)).item() == 32


def test_the_published_dncnn_reaches_its_papers_figure_on_set12(shared, rng):
    folder, scores = shared / "data" / "matconvnet", []
    model = load(folder / "dncnn-sigma25.mat", value_range=(0, 1), predicts="noise")
    for path in sorted((folder / "set12").glob("*.png")):
        clean = np.asarray(Image.open(path))[None, ..., None] / 255
        result = model((clean + rng.normal(0, 25 / 255, clean.shape)).astype(np.float32))
        scores.append(-10 * np.log10(np.mean((np.rint(result.clip(0, 1) * 255) / 255 - clean) ** 2)))
    assert len(scores) == 12 and np.mean(scores) == pytest.approx(30.44, abs=0.03)


def convolved(x, filters, biases, pad):
    filters = torch.tensor(filters[()])
    filters = filters.reshape((1,) * (4 - filters.ndim) + filters.shape).transpose(2, 3)
    return functional.conv2d(x, filters, torch.tensor(biases[()]).ravel(), padding=pad)


def assert_agrees(path, x, expected):
    y = load(path, **PLAIN)(x.movedim(1, 3).numpy())
    np.testing.assert_allclose(y, expected.movedim(1, 3), atol=1e-4)


def test_published_batch_normalisation_agrees_with_plain_pytorch(shared, rng):
    path = shared / "data" / "matconvnet" / "dncnn-sigma25-bnorm.mat"
    x = y = torch.from_numpy(rng.random((1, 1, 21, 34), np.float32))
    with h5py.File(path) as file:
        for layer in (file[reference] for reference in file["net/layers"][:-1, 0]):
            weights = [file[reference] for reference in layer["weights"][:, 0]] if "weights" in layer else []
            if len(weights) == 3:
                (gain,), (bias,), (mean, sigma) = (torch.tensor(array[()]) for array in weights)
                y = functional.batch_norm(y, mean, sigma**2, gain, bias, eps=1e-30)
            else:
                y = convolved(y, *weights, pad=1) if weights else y.relu()
    assert_agrees(path, x, y)


def test_a_published_graph_agrees_with_plain_pytorch(shared, rng):
    path = shared / "data" / "matconvnet" / "dagnn-example.mat"
    x = torch.from_numpy(rng.random((1, 1, 21, 34), np.float32))
    with h5py.File(path) as file:
        w = [file[reference] for reference in file["net/params/value"][:, 0]]
        assert_agrees(
            path, x, convolved(convolved(convolved(x, *w[:2], 0).relu(), *w[2:4], 0).relu(), *w[4:], 0)
        )
