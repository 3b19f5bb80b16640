import logging
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import legibly
from legibly.blocks import Block
from legibly.data import as_dataset
from legibly.errors import InputError
from legibly.network import Layer, Model, Network, chain
from legibly.training.optimizers import OPTIMIZERS

FIXTURES = Path(__file__).parent / "fixtures"


def interrupt_at(share):
    def on_step(progress):
        if progress > share:
            raise KeyboardInterrupt

    return on_step


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_an_interrupted_run_ends_with_the_same_weights(train, weights, optimizer):
    settings = {"epochs": 3, "optimizer": optimizer, "schedule": "cosine", "rate_multipliers": {"conv1": 2}}
    whole = train("whole", **settings)
    with pytest.raises(KeyboardInterrupt):
        train(**settings, on_step=interrupt_at(0.5))
    resumed = train(network=None)
    np.testing.assert_array_equal(weights(), weights("whole"))
    assert [row["train_loss"] for row in resumed] == [row["train_loss"] for row in whole]


def test_files_that_a_stop_left_behind_their_snapshot_catch_up(train, weights, tmp_path):
    history, last = train(epochs=1), weights()
    for name in "model.safetensors", "last.safetensors", "history.csv":
        (tmp_path / "run" / name).unlink()
    (half_written := tmp_path / "run" / "snapshots" / ".legibly-0.safetensors").touch()
    assert train() == history
    np.testing.assert_array_equal(weights(file="model.safetensors"), last)
    assert not half_written.exists()


@pytest.mark.parametrize(
    "change",
    [
        {"learning_rate": 0.001},
        {"momentum": 0.5},
        {"weight_decay": 0.1},
        {"batch_size": 5},
        {"epoch_size": 20},
        {"loss": "l1"},
        {"repeats": 2},
        {"augment": "all"},
        {"schedule": "step"},
        {"rate_multipliers": {"conv1": 0}},
        {"decay_multipliers": {"conv1": 100}},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_changed_setting_is_applied_and_announced(train, weights, tmp_path, change, caplog):
    train(epochs=1)
    shutil.copytree(tmp_path / "run", tmp_path / "same")
    train("same", epochs=2)
    with caplog.at_level(logging.INFO, "legibly"):
        train(epochs=2, **change)
    assert not np.array_equal(weights(), weights("same"))
    assert f"From here on, {next(iter(change))} is" in caplog.text


def test_a_layers_changed_multiplier_is_applied(train, weights, tiny):
    train(epochs=1)
    before = weights()
    train(
        network=Network(replace(layer, learning_rate={"filters": 0, "biases": 0}) for layer in tiny), epochs=2
    )
    np.testing.assert_array_equal(weights(), before)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"optimizer": "adam"}, "another optimizer than sgd"),
        ({"seed": 1}, "another seed than 0"),
        ({"network": "large"}, "another network"),
        ({"network": Model(chain([(3, 3, 1, 16), (3, 3, 16, 1)]))}, "another model to start from"),
        ({"predicts": "noise"}, "another value range or prediction"),
        ({"dataset": as_dataset(lambda n, _: [np.ones((len(n), 16, 16))] * 2)}, "other data"),
        ({"dataset": None}, "Name it again"),
    ],
)
def test_a_change_that_cannot_be_applied_says_why(train, weights, change, reason):
    train(epochs=1)
    before = weights()
    with pytest.raises(InputError, match=reason):
        train(epochs=2, **change)
    np.testing.assert_array_equal(weights(), before)


def test_a_users_block_is_needed_again(train, tiny):
    network = Network([*tiny, Layer("half", Block("halve", lambda x: x / 2, lambda x, dy: dy / 2))])
    train(network=network, epochs=1)
    assert len(train(network=network, epochs=2)) == 2
    with pytest.raises(InputError, match="needs the block 'halve'"):
        train(network=None, epochs=3)


def test_a_damaged_snapshot_is_named_and_the_one_before_serves(train, weights, tmp_path):
    train(epochs=2)
    whole, path = weights(), tmp_path / "run" / "snapshots" / "epoch-0002.safetensors"
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(InputError, match=r"epoch-0002\.safetensors is damaged"):
        train()
    path.unlink()
    train()
    np.testing.assert_array_equal(weights(), whole)


def test_a_later_format_is_refused(train, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr("legibly.training.snapshots.FORMAT_VERSION", 99)
        train(epochs=1)
    with pytest.raises(InputError, match="later version"):
        train(epochs=2)


def test_a_run_and_a_model_of_format_version_1_still_work(train, tmp_path):
    """The run stopped after two epochs of three. The figures are from when it was written."""
    shutil.copytree(FIXTURES / "run_v1", tmp_path / "run")
    model = legibly.load(tmp_path / "run")
    ramp = np.linspace(0, 1, 6, dtype=np.float32).reshape(1, 2, 3, 1)
    np.testing.assert_allclose(
        model(ramp).ravel(), [0.40508, 0.34159, 0.26877, 0.7294, 0.95777, 0.95059], atol=1e-4
    )
    history = train(network=None, dataset=FIXTURES.parents[1] / "data" / "fixtures" / "dataset_v1")
    assert [row["val_psnr"] for row in history] == pytest.approx([10.1111, 10.6892, 11.2614], abs=1e-3)
