"""Stand-ins for the network, so that these tests hold whatever the model has learnt."""

from types import SimpleNamespace

import numpy as np
import pytest

from legibly.jobs import batch, single
from legibly.network import Model, chain
from legibly.restore import Result, Verdict
from tests.files.samples import marked


def sharpening_model(strength=1.0):
    network = chain([(3, 3, 1, 1)])
    laplacian = np.array([[0, -1, 0], [-1, 4, -1], [0, -1, 0]])
    network.weights["prediction.filters"][..., 0, 0] = np.pad([[1]], 1) + strength * laplacian
    return Model(network)


@pytest.fixture
def model():
    return sharpening_model()


@pytest.fixture
def restored(monkeypatch):
    """The pages that reach a fake network. It marks each, but finds blank ones sharp and black hopeless."""
    pages = []

    def restore(pixels, *_):
        pages.append(pixels)
        if not pixels.any():
            return Result(
                pixels,
                Verdict.UNRELIABLE,
                changed=False,
                unreliable=((1, 2, 3, 4),),
                reason="too blurred to trust",
            )
        if pixels.min() == pixels.max():
            return Result(pixels, Verdict.SHARP, changed=False)
        return Result(marked(pixels), Verdict.RESTORED, changed=True)

    monkeypatch.setattr(batch, "restore", restore)
    monkeypatch.setattr(single, "restore", restore)
    return pages


@pytest.fixture
def untouched(monkeypatch):
    """A fake network that changes nothing. It lists its `pages`, and gives each the boxes in `unreliable`."""
    fake = SimpleNamespace(pages=[], unreliable=())

    def restore(pixels, *_):
        fake.pages.append(pixels)
        verdict = Verdict.UNRELIABLE if fake.unreliable else Verdict.SHARP
        return Result(pixels, verdict, changed=False, unreliable=fake.unreliable)

    monkeypatch.setattr(batch, "restore", restore)
    monkeypatch.setattr(single, "restore", restore)
    return fake
