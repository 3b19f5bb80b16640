import csv

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter

import legibly
from legibly.data import as_dataset
from legibly.data.pairs import from_pairs
from legibly.network import chain


def blurred_noise(numbers, rng):
    sharp = rng.random((len(numbers), 16, 16)) > 0.3
    return gaussian_filter(sharp.astype(np.float32), 0.7, axes=(1, 2)), sharp.astype(np.float32)


@pytest.fixture(scope="session")
def data():
    """37 pairs to train on, so that the last batch is short."""
    return as_dataset(blurred_noise, size=41)


@pytest.fixture
def tiny():
    return chain([(3, 3, 1, 16), (3, 3, 16, 1)])


@pytest.fixture
def train(tiny, data, tmp_path, monkeypatch):
    """`legibly.train` in `tmp_path / name`, returning the rows of its history. It draws no figures."""
    monkeypatch.setattr("legibly.training.run.save_figure", lambda *_: None)
    monkeypatch.setattr("legibly.training.loop.save_examples", lambda *_: None)

    def train(name="run", network=tiny, dataset=data, **settings):
        legibly.train(network, dataset, run=tmp_path / name, **settings)
        with (tmp_path / name / "history.csv").open() as file:
            return [{key: float(cell or "nan") for key, cell in row.items()} for row in csv.DictReader(file)]

    return train


@pytest.fixture
def weights(tmp_path):
    """All the weights of a run's last model, in one vector."""

    def weights(name="run", file="last.safetensors"):
        arrays = legibly.load(tmp_path / name / file).network.weights.values()
        return np.concatenate([array.ravel() for array in arrays])

    return weights


@pytest.fixture(scope="session")
def noisy_colour(tmp_path_factory):
    """A dataset's folder, made from two folders of smooth colour images and their noisy twins."""
    folder, rng = tmp_path_factory.mktemp("colour"), np.random.default_rng(0)
    for number in range(6):
        clean = 128 + 600 * gaussian_filter(rng.standard_normal((128, 128, 3)), 4, axes=(0, 1))
        for name, image in {"clean": clean, "noisy": clean + rng.normal(0, 25, clean.shape)}.items():
            (folder / name).mkdir(exist_ok=True)
            Image.fromarray(image.clip(0, 255).astype(np.uint8)).save(folder / name / f"{number}.png")
    from_pairs(folder / "noisy", folder / "clean", folder / "dataset", False, iter)
    return folder / "dataset"
