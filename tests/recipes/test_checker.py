from argparse import Namespace

import numpy as np
import pytest
from scipy import ndimage

import legibly
from legibly.blocks import check_gradient
from recipes import checker, mistakes
from tests.restore.samples import page


def test_a_changed_stroke_is_an_error_but_a_shift_or_a_paler_ink_is_none():
    truth = page("digits", (224, 224)).astype(np.float32)
    harmless = 0.1 + 0.85 * ndimage.shift(truth, (2.4, -1), order=1, mode="nearest")
    assert mistakes.stroke_error(harmless, truth, 22)[2:-2, 2:-2].max() < checker.MISTAKE / 2

    y, x = np.argwhere(truth[60:, 60:] < 0.2)[0] + 60
    erased = truth.copy()
    erased[y - 2 : y + 8, x - 4 : x + 6] = 1
    wrong = np.argwhere(mistakes.stroke_error(erased, truth, 22) > checker.MISTAKE)
    assert len(wrong)
    assert abs(wrong - [y // 8, x // 8]).max() <= 2


def test_the_loss_has_the_right_derivative(rng):
    y, label = rng.normal(size=(2, 3, 3, 2)), rng.random((2, 3, 3, 4))
    assert (
        check_gradient(lambda y: checker.loss(y, label), y, checker.loss_backward(y, label, 1)).error < 1e-5
    )


@pytest.fixture
def examples(tmp_path, rng, monkeypatch):
    monkeypatch.setattr(checker, "SHARD", 2)
    features = rng.integers(-60, 60, (2, mistakes.SIDE, mistakes.SIDE, 3), np.int8)
    maps = rng.random((2, 2, mistakes.SIDE // 8, mistakes.SIDE // 8)).astype(np.float16)
    for number in 0, 1:
        np.savez(tmp_path / f"{number}.npz", **mistakes.Example(features, *maps)._asdict())
    return tmp_path


def test_a_short_run_leaves_a_checker(examples):
    run = examples / "run"
    options = {"start": None, "rate": 1e-3, "seed": 0, "device": "cpu", "batch": 2}
    checker.train(Namespace(examples=examples, run=run, minutes=0.002, **options))
    assert legibly.load(run / "half.safetensors")(np.zeros((1, 64, 96, 3), np.float32)).shape == (1, 8, 12, 2)
