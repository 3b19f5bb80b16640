"""A folder of all kinds of file, and a model that can kill the worker that runs it."""

import os
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from legibly import jobs
from legibly.blocks import Block
from legibly.network import Layer, Model, Network, Preprocessing
from tests.files.samples import contents, write_pages, write_scan


def _invert(marker, x):
    """On a black page the process dies at once, as when it runs out of memory, unless `marker` exists."""
    if not x.any() and x.shape[1:3] == (33, 33) and not (marker and marker.exists()):
        if marker:
            marker.touch()
        os._exit(9)
    return 1 - x


def deadly_model(marker=None):
    """Kills every worker that gets `deadly.png`, or only the first if there is a `marker` file to create."""
    block = Block("invert", partial(_invert, marker), np.negative)
    return Model(Network([Layer("prediction", block)]), Preprocessing(value_range=(0, 1)))


def write_archive(folder, deadly=False):
    write_pages(folder, "a.png", "b.bmp", "c.jpg", "sub/d.tif", "sub/e.gif", "y.png", "z.webp")
    write_scan(folder / "pages.pdf", pages=3)
    (folder / "empty.png").touch()
    if deadly:
        Image.new("L", (33, 33)).save(folder / "deadly.png")
    return folder


def run_in(folder, monkeypatch, model, options=None, **workers):
    """Restore `../in` to `out`, from within `folder`. Returns the rows of the report, and the files."""
    folder.mkdir(exist_ok=True)
    monkeypatch.chdir(folder)
    results = jobs.run(jobs.plan(["../in"], "out").tasks, model, options or jobs.Options(), **workers)
    return [row for result in results for row in result.rows(text=True)], contents(Path("out"))
