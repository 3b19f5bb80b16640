"""The recipe that trains the shipped networks. It runs on a GPU too, where there is one."""

import argparse

import pytest
import torch

import legibly
from legibly.data.build import from_pages
from recipes import shipped

# Workers are forked, and Python warns of that wherever there are threads.
pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


@pytest.fixture(scope="module")
def datasets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("datasets")
    from_pages([], folder / "1", "camera", generated=4)
    return folder


@pytest.mark.parametrize("device", ["cpu", *["cuda"] * torch.cuda.is_available()])
def test_training_goes_on_from_shipped_weights(datasets, tmp_path, device, capsys, monkeypatch):
    monkeypatch.setattr(shipped, "thread_count", lambda: 5)  # which makes one worker
    options = {"start": "quick", "device": device, "rate": 1e-3, "batch": 2, "crop": 64, "seed": 0}
    shipped.train(
        argparse.Namespace(datasets=datasets, run=tmp_path, minutes=0.001, epoch_steps=4, **options)
    )
    scores = dict(entry.split() for entry in capsys.readouterr().out.splitlines()[-1].split("; ")[1:])
    assert float(scores["shake_told"]) > float(scores["shake_blind"]) + 2
    assert legibly.load(tmp_path / "half.safetensors").digest != legibly.load("quick").digest
