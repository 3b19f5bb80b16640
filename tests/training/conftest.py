import csv

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter

import legibly
from legibly.data import as_dataset, generate_page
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
def text():
    """Ten small pages of prose, 10×96×128 in 0..1."""
    return np.stack([generate_page(seed, shape=(96, 128), text_height=14).pixels for seed in range(10)]) / 255


@pytest.fixture(scope="session")
def stains(text):
    """For each page of `text`, the share of the light that blotches let through."""
    blotches = gaussian_filter(np.random.default_rng(0).normal(size=text.shape), 10, axes=(1, 2)) > 0
    return 1 - 0.65 * gaussian_filter(blotches.astype(float), 4, axes=(1, 2))


@pytest.fixture
def pairs(tmp_path):
    """Writes two folders of images in 0..1, and returns the folder of their dataset."""

    def pairs(damaged, sharp):
        for name, images in {"damaged": damaged, "sharp": sharp}.items():
            (tmp_path / name).mkdir()
            for number, image in enumerate(images):
                pixels = np.rint(255 * image.clip(0, 1)).astype(np.uint8)
                Image.fromarray(pixels).save(tmp_path / name / f"{number}.png")
        from_pairs(tmp_path / "damaged", tmp_path / "sharp", tmp_path / "dataset")
        return tmp_path / "dataset"

    return pairs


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
