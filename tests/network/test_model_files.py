import json

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from legibly.blocks import Block
from legibly.errors import InputError
from legibly.network import (
    GuidedModel,
    Layer,
    Model,
    Network,
    Preprocessing,
    large,
    layers,
    load,
    save,
    small,
)

X = np.linspace(0, 1, 99, dtype=np.float32).reshape(1, 9, 11, 1)


@pytest.fixture
def path(tmp_path):
    save(Model(small()), tmp_path / "model.safetensors")
    return tmp_path / "model.safetensors"


def rewrite(path, **changes):
    with safe_open(path, "numpy") as file:
        metadata = file.metadata()
    save_file(load_file(path), path, metadata | changes)
    return metadata


def test_a_model_comes_back_whole(path):
    model = Model(large(), Preprocessing((0, 255), "noise"))
    save(model, path)
    loaded = load(path)
    assert loaded.digest == model.digest != Model(large()).digest
    assert loaded.network["prediction"].learning_rate == {"biases": 0.001}
    np.testing.assert_array_equal(loaded(X), model(X))


@pytest.mark.parametrize(
    ("predicts", "expected"), [("image", 2 * X - 1), ("residual", 3 * X - 2), ("noise", 2 - X)]
)
def test_preprocessing_is_applied_and_undone(predicts, expected):
    double = layers.conv("double", (1, 1, 1, 1))
    double.weights["filters"][:] = 2
    preprocessing = Preprocessing(predicts=predicts)
    np.testing.assert_allclose(Model(Network([double]), preprocessing)(X), expected, atol=1e-6)
    np.testing.assert_allclose(preprocessing.label(X, expected), 2 * (X - 1), atol=1e-6)


def test_a_users_block_is_stored_by_name(path):
    cube = Block("cube", lambda x: x**3, lambda x, dy: 3 * x**2 * dy)
    save(Model(Network([Layer("a", cube)]), Preprocessing((0, 1))), path)
    np.testing.assert_allclose(load(path, blocks={"cube": cube})(X), X**3)
    with pytest.raises(InputError, match="needs the block 'cube'"):
        load(path)


@pytest.mark.parametrize(
    ("x", "message"),
    [(X[0], "N×H×W×C"), (X.astype(int), "float32"), (X.repeat(3, 3), "takes N×H×W×1"), (X * np.nan, "NaN")],
)
def test_bad_images_are_refused(x, message):
    with pytest.raises(InputError, match=message):
        Model(small())(x)


def test_missing_damaged_and_later_files_are_named(path):
    with pytest.raises(InputError, match="no model file"):
        load(path.with_name("other"))
    rewrite(path, format_version="2")
    with pytest.raises(InputError, match="later version"):
        load(path)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(InputError, match="is damaged"):
        load(path)


def test_any_change_to_the_description_is_refused_or_gives_a_model_that_runs(rng, path):
    original = rewrite(path)["legibly"]
    values = [
        None,
        -1,
        0,
        2,
        10**12,
        1e300,
        float("nan"),
        "",
        "input",
        "add",
        [],
        [0],
        ["label"],
        [3, 10**9],
        {},
        {"x": 1},
        True,
    ]
    refused = 0
    for _ in range(400):
        node = description = json.loads(original)
        while True:
            key = list(node)[rng.integers(len(node))] if isinstance(node, dict) else rng.integers(len(node))
            if not (isinstance(node[key], dict | list) and node[key] and rng.random() < 0.9):
                break
            node = node[key]
        node[key] = values[rng.integers(len(values))]
        rewrite(path, legibly=json.dumps(description))
        try:
            assert load(path)(X).size < 10**6
        except InputError:
            refused += 1
    assert 100 < refused < 400


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ([Layer("a", Block("relu", np.tanh, None))], "'relu' is taken"),
        ([Layer("a", Block("f", np.sin, None)), Layer("b", Block("f", np.cos, None))], "'f' is taken"),
        ([Layer("a", Block("f", lambda x, f: f(x), None), options={"f": np.sin})], "options must be"),
    ],
)
def test_a_model_that_would_not_come_back_is_not_saved(path, parts, message):
    before = path.read_bytes()
    with pytest.raises(InputError, match=message):
        save(Model(Network(parts)), path)
    assert path.read_bytes() == before


def test_a_model_for_pages_must_take_guides_and_give_its_doubt(path):
    save(GuidedModel(small(3)), path)
    with pytest.raises(InputError, match="reads 3 channels and writes 2"):
        load(path)


def test_a_users_block_may_have_the_name_of_a_newer_built_in_one(tmp_path):
    own = Block("tanh", lambda x: 2 * np.tanh(x), lambda x, dy: 2 * dy / np.cosh(x) ** 2)
    model = Model(Network([Layer("own", own), layers.tanh("built_in")]))
    save(model, tmp_path / "model.safetensors")
    loaded = load(tmp_path / "model.safetensors", blocks={"tanh": own})
    assert [layer.block for layer in loaded.network] == [layer.block for layer in model.network]
    with pytest.raises(InputError, match="needs the block 'tanh'"):
        load(tmp_path / "model.safetensors")
