from argparse import Namespace
from itertools import islice

import cv2
import numpy as np
import pytest

import legibly
from legibly.blocks import check_gradient
from legibly.data.pages import find_fonts
from legibly.restore.cells import CELL
from recipes import finder
from recipes.scenes import camera
from recipes.scenes.compose import Scene, scenes
from recipes.scenes.originals import LABEL_STEP, Material, random_original, read_pdf_page


@pytest.fixture(scope="module")
def batch():
    made = islice(scenes(np.random.default_rng(0), Material(find_fonts())), 40)
    return Scene(*map(np.stack, zip(*made, strict=True)))


def test_scenes_come_with_and_without_text_and_text_lies_on_sheets(batch):
    assert batch.pixels.shape[1:] == tuple(CELL * side for side in batch.text.shape[1:])
    assert 10 < batch.text.any(axis=(1, 2)).sum() < 36
    assert (batch.sheet[batch.text == 1] > 0.5).mean() > 0.97
    assert np.isfinite(finder.labels(batch)).all()


@pytest.mark.parametrize("seed", range(8))
def test_what_is_labelled_as_text_has_ink(seed):
    original = random_original(np.random.default_rng(seed), Material(find_fonts()))
    coarse = cv2.resize(original.pixels, original.heights.shape[::-1], interpolation=cv2.INTER_AREA)
    assert not original.heights.any() or coarse[original.heights > 0].std() > 15


def test_a_pdf_is_labelled_from_its_own_letters(tmp_path):
    from matplotlib.figure import Figure

    figure = Figure((4, 2))
    figure.text(0.25, 0.5, "Total due", fontsize=18)
    figure.savefig(tmp_path / "a.pdf")
    original = read_pdf_page(tmp_path / "a.pdf", 0, dpi=144)
    assert original.text.split() == ["Total", "due"]
    assert original.heights.max() == pytest.approx(36, rel=0.05)
    assert (original.heights[original.pixels[::LABEL_STEP, ::LABEL_STEP] < 128] > 0).all()
    assert (original.heights > 0).mean() < 0.1


@pytest.mark.parametrize("sigma", [0.5, 2, 9])
def test_a_blur_has_the_spread_that_was_asked_for(rng, sigma):
    assert camera.blurred(rng, np.ones((64, 64), np.float32), sigma)[1] == pytest.approx(sigma, rel=0.2)


def test_the_loss_has_the_right_derivative(batch, rng):
    label = finder.labels(batch)[:3, 8:12, 8:12].astype(float)
    label[..., 4:] += 0.5
    y = rng.normal(size=(3, 4, 4, 4))
    assert check_gradient(lambda y: finder.loss(y, label), y, finder.loss_backward(y, label, 1)).error < 1e-5


def test_a_short_run_leaves_a_finder_and_its_figures(batch, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(finder, "SHARD", len(batch.pixels))
    for number in 0, 1:
        np.savez(tmp_path / f"{number}.npz", **batch._asdict())
    options = {"start": None, "rate": 1e-3, "seed": 0, "device": "cpu", "batch": 4}
    finder.train(Namespace(scenes=tmp_path, run=tmp_path / "run", minutes=0.005, **options))
    model = legibly.load(tmp_path / "run/half.safetensors")
    assert model(np.zeros((1, 64, 96, 1), np.float32)).shape == (1, 8, 12, 4)
    scores = dict(entry.split() for entry in capsys.readouterr().out.splitlines()[-1].split("; ")[1:])
    assert 0 <= float(scores["text_missed"]) <= 1
