"""The recipe that trains the shipped networks. It runs on a GPU too, where there is one."""

import argparse
import itertools

import numpy as np
import pytest
import torch
from scipy import ndimage

import legibly
from legibly.blocks import Block, check_block
from legibly.data import generate_page
from legibly.data.build import from_pages
from legibly.data.damage import MARGIN
from legibly.data.store import read_store
from recipes import examples, learner, shipped
from recipes.draws import drawn

# Workers are forked, and Python warns of that wherever there are threads.
pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


@pytest.fixture(scope="module")
def datasets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("datasets")
    from_pages([], folder / "1", "camera", generated=4)
    return folder


def test_the_loss_has_a_right_derivative(rng):
    loss = Block("root", learner.root_loss, learner.root_loss_backward)
    assert check_block(loss, rng.normal(size=(2, 5, 5, 1)), rng.normal(size=(2, 5, 5, 3)))[0].error < 1e-6


def test_print_is_told_from_a_photo(rng):
    text = generate_page(1, shape=(222, 222)).pixels
    texture = ndimage.gaussian_filter(rng.normal(128, 150, text.shape), 2).round()
    pages = torch.tensor(np.stack([text, 255 - text, texture]) / 255).float()
    dark, light, picture = examples._printed(pages, 192).mean(dim=(1, 2))
    assert min(dark, light) > 0.95
    assert picture < 0.3


def test_crops_come_again_with_guides_that_follow_from_their_answers(datasets):
    def gain_of_guides(answer):
        torch.manual_seed(0)
        draws = drawn([read_store(datasets / "1")], 20, 64 + 2 * (examples.RIM + MARGIN), 0, workers=1)
        rounds = examples.rounds(draws, torch.device("cpu"))
        for _, label in itertools.islice(rounds, 2):
            label[..., 2] = answer * label[..., 0]
        x, label = next(rounds)
        assert len(x) == 32
        return ((x[..., 2] - label[..., 0]).std(dim=(1, 2)) < 0.8 * label[..., 0].std(dim=(1, 2))).sum()

    assert gain_of_guides(answer=1) > gain_of_guides(answer=0) + 2


@pytest.mark.parametrize("device", ["cpu", *["cuda"] * torch.cuda.is_available()])
def test_training_goes_on_from_shipped_weights(datasets, tmp_path, device):
    options = {"start": "quick", "device": device, "rate": 1e-3, "batch": 2, "crop": 64, "seed": 0}
    shipped.train(argparse.Namespace(datasets=datasets, run=tmp_path / "run", minutes=0.001, **options))
    history = np.genfromtxt(tmp_path / "run/history.csv", delimiter=",", names=True)
    assert history["shake_told"] > history["shake_blind"] + 2
    assert legibly.load(tmp_path / "run").digest != legibly.load().quick.digest
