"""Feature channels and filters, one small panel each."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from legibly.errors import InputError

MAX_COLUMNS, MAX_PANELS = 8, 128
MAX_WIDTH = 11  # of the figure, in inches
MAX_PRINTED_WEIGHTS = 100  # in a larger bank, their values would be too small to read


def plot_channels(y: NDArray[Any], titles: Sequence[str] = (), limit: float | None = None) -> Figure:
    """Draw each channel of each image in a panel. Red is positive, white is zero and blue is negative.

    Args:
        y: An N×H×W×C tensor, with N·C at most 128.
        titles: A name for each of the C channels.
        limit: The value that gets the deepest red. By default, the largest 1% of the values that are not
            zero lie beyond it, so that a few peaks do not make the rest pale.

    Returns:
        A Matplotlib figure.

    Example:
        >>> figure = plot_channels(np.ones((1, 8, 8, 2)), ["edges", "spots"])
        >>> figure.axes[1].get_title()
        'spots'
    """
    _require_four_axes(y, "Channels come as N×H×W×C")
    magnitudes = np.abs(y[np.isfinite(y) & (y != 0)])
    limit = limit or (float(np.quantile(magnitudes, 0.99, method="higher")) if magnitudes.size else 1)
    return _panels(y, titles or [f"channel {k}" for k in range(y.shape[3])], "image", limit, inches=3.6)[0]


def plot_filters(w: NDArray[Any], titles: Sequence[str] = ()) -> Figure:
    """Draw each filter, in a panel for each channel that it reads. A small bank shows its weights' values.

    Args:
        w: An H×W×C×K bank of filters, with C·K at most 128.
        titles: A name for each of the K filters.

    Returns:
        A Matplotlib figure. Red is positive, white is zero and blue is negative.

    Example:
        >>> figure = plot_filters(np.ones((3, 3, 1, 2)))
        >>> figure.axes[1].get_title()
        'filter 1'
    """
    _require_four_axes(w, "Filters come as H×W×C×K")
    titles = titles or [f"filter {k}" for k in range(w.shape[3])]
    limit = float(np.abs(w).max()) or 1
    figure, panels = _panels(w.transpose(2, 0, 1, 3), titles, "channel", limit, inches=2.2)
    for axes, weights in panels if w.size <= MAX_PRINTED_WEIGHTS else ():
        for (row, column), weight in np.ndenumerate(weights):
            colour = "white" if abs(weight) > 0.6 * limit else "black"
            label = f"{round(weight, 2) + 0:g}"  # adding 0 turns −0 into 0
            axes.text(column, row, label, ha="center", va="center", color=colour)
    return figure


def _require_four_axes(array: NDArray[Any], rule: str) -> None:
    if array.ndim != 4 or not array.size:
        raise InputError(f"{rule}, but this array's shape is {array.shape}.")


def _panels(
    stack: NDArray[Any], titles: Sequence[str], first_axis: str, limit: float, inches: float
) -> tuple[Figure, list[tuple[Axes, NDArray[Any]]]]:
    """A panel for each `stack[n, :, :, k]`, at most `inches` wide. Titles call n by the word `first_axis`."""
    count, height, width, depth = stack.shape
    if count * depth > MAX_PANELS:
        raise InputError(
            f"{count * depth} panels are too many to see. Pass a slice of {MAX_PANELS} or fewer."
        )
    if len(titles) != depth:
        raise InputError(f"There are {len(titles)} titles for {depth} panels.")
    columns = min(depth, MAX_COLUMNS)
    rows, inches = math.ceil(count * depth / columns), min(inches, MAX_WIDTH / columns)
    row_inches = inches * float(np.clip(height / width, 0.3, 2)) + 0.3
    figure = Figure((inches * columns + 0.9, row_inches * rows), layout="constrained")
    panels = []
    for number, (n, k) in enumerate(np.ndindex(count, depth), start=1):
        axes = figure.add_subplot(rows, columns, number, xticks=[], yticks=[])
        image = axes.imshow(stack[n, :, :, k], "RdBu_r", vmin=-limit, vmax=limit)
        title = f"{first_axis} {n}, {titles[k]}" if count > 1 else titles[k]
        axes.set_title(title, fontsize="medium" if columns < MAX_COLUMNS else "small")
        panels.append((axes, stack[n, :, :, k]))
    figure.colorbar(image, ax=figure.axes, shrink=0.8, aspect=15 * rows)
    return figure, panels
