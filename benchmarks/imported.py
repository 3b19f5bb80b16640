"""Other people's networks, imported from PyTorch and from ONNX, against the runtimes they came from."""

import functools
import tempfile
from collections.abc import Iterator
from pathlib import Path

import legibly
from benchmarks.networks import random, training_step, work
from benchmarks.peers import Source, checked_peers
from benchmarks.timing import OURS, Row, race, require_equal
from benchmarks.zoo import ZOO, exported
from legibly.network import Model

SIDE = 256  # of the image, for inference
BATCH = 16
CROPS = {"DnCNN": 64, "ESPCN": 48, "SRVGG": 48, "EDSR": 48, "U-Net": 64}  # their sides, for training
ROUNDS = 3


def through_onnx(name: str) -> tuple[Source, Model]:
    """A network as its user has it, and as Legibly reads it from the ONNX file."""
    module = ZOO[name]()
    with tempfile.TemporaryDirectory() as folder:
        path = exported(module, Path(folder, "network.onnx"), size=(SIDE, SIDE))
        return Source(module, path.read_bytes()), legibly.load(path)


def inference(floor: float) -> Iterator[Row]:
    for name in CROPS:
        source, model = through_onnx(name)
        x = random(1, SIDE, SIDE, model.channels)
        y = model(x)
        peers = checked_peers(source, x, y)
        require_equal("The module", peers["PyTorch"](), legibly.from_torch(source.module)(x))
        row = Row(f"Inference, {name}, {SIDE}×{SIDE}", floor, multiply_adds=work(model.network, x.shape))
        yield race(row, {OURS: functools.partial(model, x), **peers}, ROUNDS)


def training(floor: float) -> Iterator[Row]:
    """PyTorch trains the imported layers too, so it is spared the batch normalisation that was folded."""
    for name, side in CROPS.items():
        _, model = through_onnx(name)
        row = Row(f"Training step, {name}, {BATCH}×{side}×{side}", floor)
        yield training_step(row, model.network, (BATCH, side, side, model.channels), ROUNDS)
