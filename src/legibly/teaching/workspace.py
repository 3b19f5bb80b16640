"""Where a lesson keeps its tiles and runs, and how it shows things in a notebook and in a script."""

import io
import itertools
import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from legibly.arrays import Array
from legibly.data.build import from_pages
from legibly.errors import OutputError
from legibly.files.atomic import writing
from legibly.network import Network, table

FOLDER = Path("out", "lessons")
_figure_numbers = itertools.count(1)


def show(thing: object) -> None:
    """Display a figure, a PNG file, a network or a report. A script saves its figures and prints where."""
    png = _as_png(thing)
    if "ipykernel" in sys.modules:
        from IPython.display import Image, display

        display(Image(png) if png else thing)
    elif png:
        path = FOLDER / Path(sys.argv[0]).stem / f"figure-{next(_figure_numbers):02}.png"
        with writing(path) as temporary:
            temporary.write_bytes(png)
        print(f"Figure: {path}")
    else:
        print(table.describe(thing) if isinstance(thing, Network) else thing)


def _as_png(thing: object) -> bytes | None:
    if isinstance(thing, Figure):
        buffer = io.BytesIO()
        thing.savefig(buffer, format="png")
        return buffer.getvalue()
    return thing.read_bytes() if isinstance(thing, Path) else None


def generated_tiles(pages: int | None = None) -> Path:
    """The folder of a dataset by the practical's recipe, made on first use. By default of its usual size."""
    folder = FOLDER / (f"tiles-{pages}" if pages else "tiles")
    if not folder.exists():
        from_pages([], folder, "practical", generated=pages)
    return folder


def new_run(name: str) -> Path:
    """A folder in which nothing has trained, so that training there starts afresh: name-1, name-2, …"""
    number = next(n for n in itertools.count(1) if not (FOLDER / f"{name}-{n}").exists())
    folder = FOLDER / f"{name}-{number}"
    try:
        folder.mkdir(parents=True)
    except OSError as error:
        raise OutputError(f"Cannot make {folder}: {error.strerror}.") from None
    return folder


def read_history(run: Path) -> Array:
    """A run's epochs. Index it by column: `epoch`, `train_loss`, `val_loss`, `val_psnr` or `seconds`."""
    return np.genfromtxt(run / "history.csv", delimiter=",", names=True, ndmin=1)
