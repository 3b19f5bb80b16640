"""A grid of images, with a title for each column and each row."""

from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure
from numpy.typing import NDArray

INCHES = 2.2  # for each image


def plot_examples(columns: Sequence[tuple[str, Sequence[NDArray[Any]]]], rows: Sequence[str]) -> Figure:
    """Draw the grid. Each column is its title and its H×W×C images in 0..1, one for each name in `rows`."""
    figure = Figure((INCHES * len(columns), INCHES * len(rows)))
    layout = {"left": 0.02, "right": 0.995, "bottom": 0.01, "top": 0.95, "wspace": 0.03, "hspace": 0.03}
    grid = figure.subplots(len(rows), len(columns), squeeze=False, gridspec_kw=layout)
    for column, (title, images) in zip(grid.T, columns, strict=True):
        column[0].set_title(title, y=1)
        for axes, image in zip(column, images, strict=True):
            axes.imshow((image if image.shape[2] == 3 else image[..., 0]).clip(0, 1), "gray", vmin=0, vmax=1)
            axes.set(xticks=[], yticks=[])
    for axes, name in zip(grid[:, 0], rows, strict=True):
        axes.set_ylabel(name)
    return figure
