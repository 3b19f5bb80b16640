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
    """Display something in a notebook. In a script, print it, or save a figure and print its path.

    Args:
        thing: A Matplotlib figure, the `Path` of a PNG file, a network, a gradient check or a ranking.

    Example:
        >>> from legibly.network import small
        >>> show(small())  # doctest: +ELLIPSIS
        name ... 9,792 multiply-adds a pixel.
    """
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
    """Generate the lessons' dataset of blurred and sharp 64×64 tiles, unless it is there already.

    Args:
        pages: How many pages to cut into tiles. By default 57, as in the practical.

    Returns:
        Its folder, under `out/lessons`, for `legibly.data.open_dataset`.

    Example:
        >>> generated_tiles(pages=2).as_posix()
        'out/lessons/tiles-2'
    """
    folder = FOLDER / (f"tiles-{pages}" if pages else "tiles")
    if not folder.exists():
        from_pages([], folder, "practical", generated=pages)
    return folder


def new_run(name: str) -> Path:
    """Make an empty folder for a training run, so that it starts afresh and resumes no earlier one.

    Args:
        name: The start of the folder's name.

    Returns:
        `out/lessons/NAME-1`, or with the next number that is free. Pass it to `legibly.train` as `run`.

    Example:
        >>> new_run("trial") == new_run("trial")
        False
    """
    number = next(n for n in itertools.count(1) if not (FOLDER / f"{name}-{n}").exists())
    folder = FOLDER / f"{name}-{number}"
    try:
        folder.mkdir(parents=True)
    except OSError as error:
        raise OutputError(f"Cannot make {folder}: {error.strerror}.") from None
    return folder


def read_history(run: Path) -> Array:
    """Read what a training run measured in each epoch.

    Args:
        run: The run's folder.

    Returns:
        An array with a row for each epoch. Index it by a column's name, such as "epoch", "train_loss",
        "val_loss", "val_psnr" or "seconds".

    Example:
        >>> run = new_run("trial")
        >>> _ = (run / "history.csv").write_text("epoch,val_psnr\\n1,17.5\\n2,18.5")  # as training does
        >>> read_history(run)["val_psnr"].tolist()
        [17.5, 18.5]
    """
    return np.genfromtxt(run / "history.csv", delimiter=",", names=True, ndmin=1)
