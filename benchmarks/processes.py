"""What a user waits for: an epoch of training, and the whole `legibly deblur` process."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageFilter

import legibly
from benchmarks.commands import LEGIBLY, measure
from benchmarks.networks import SIDES
from benchmarks.peers import channels_first, twin_of
from benchmarks.timing import OURS, ROUNDS, Row, require_equal
from legibly.data import generate_page, open_dataset
from legibly.network import ARCHITECTURES, Model, large, save


def deblurring() -> Iterator[Row]:
    rows = {
        1: Row("`legibly deblur`, whole process, large, 1 MP", 1.5),
        9: Row("`legibly deblur`, peak memory, large, 9 MP", 2, unit="MB"),
    }
    for megapixels, row in rows.items():
        with tempfile.TemporaryDirectory() as folder:
            model, page, ours, theirs = (Path(folder, name) for name in ("model", "in.png", "a.png", "b.png"))
            save(Model(large()), model)
            sharp = generate_page(0, shape=(SIDES[megapixels],) * 2).pixels
            Image.fromarray(sharp).filter(ImageFilter.GaussianBlur(1.5)).save(page)
            commands = {
                OURS: [*LEGIBLY, "deblur", page, "-o", ours, "--model", model],
                "PyTorch": [
                    sys.executable,
                    Path(__file__).with_name("minimal_pytorch.py"),
                    model,
                    page,
                    theirs,
                ],
            }
            for command in commands.values():
                measure(*command)
            require_equal(
                "PyTorch", np.array(Image.open(theirs)), np.array(Image.open(ours)), tolerance=1.01 / 255
            )
            for _ in range(ROUNDS if megapixels == 1 else 1):
                ours.unlink()  # or it would be skipped as done
                for name, command in commands.items():
                    row.samples.setdefault(name, []).append(measure(*command)[row.unit])
        yield row


def epochs(floor: float) -> Iterator[Row]:
    """The practical's recipe on 3,000 generated tiles. Our epoch also writes its snapshot and plot."""
    with tempfile.TemporaryDirectory() as folder:
        dataset = Path(folder, "tiles")
        subprocess.run(
            [*LEGIBLY, "dataset", "-o", dataset, "--recipe", "practical"], check=True, capture_output=True
        )
        for name in "small", "large":
            yield _race_epochs(Row(f"`legibly train` epoch, {name}", floor), name, dataset)


def _race_epochs(row: Row, name: str, dataset: Path) -> Row:
    """The plain loop takes its turn between our epochs. The first round only warms up."""
    theirs, threads = _plain_epochs(name, dataset), torch.get_num_threads()
    marks = []

    def take_turn(epoch: object) -> None:
        marks.append(time.perf_counter())
        ours = torch.get_num_threads()
        torch.set_num_threads(threads)
        next(theirs)
        torch.set_num_threads(ours)
        marks.append(time.perf_counter())

    legibly.train(name, dataset, run=dataset.with_name(name), epochs=ROUNDS + 1, on_epoch=take_turn)
    turns = (1000 * np.diff(marks[1:])).tolist()
    row.samples = {OURS: turns[::2], "PyTorch": turns[1::2]}
    return row


def _plain_epochs(name: str, dataset: Path) -> Iterator[float]:
    data, twin = open_dataset(dataset), twin_of(ARCHITECTURES[name]())
    train, validation = (
        [channels_first(images.numpy() - 1) for images in split.batch(np.arange(len(split)), 0)]
        for split in (data.train, data.validation)
    )
    sgd = torch.optim.SGD(twin.parameters(), lr=0.02, momentum=0.9, weight_decay=5e-4, fused=True)
    loss = torch.nn.functional.mse_loss
    while True:
        for batch in torch.randperm(len(train[0])).split(16):
            sgd.zero_grad()
            loss(twin(train[0][batch]), train[1][batch]).backward()
            sgd.step()
        with torch.no_grad():
            total = sum(
                loss(twin(x), y).item() for x, y in zip(*(t.split(16) for t in validation), strict=True)
            )
        yield total
