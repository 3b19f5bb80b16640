"""Feature channels and filters, one small panel each."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from legibly.errors import InputError

COLUMNS, MOST_PANELS = 8, 128
WIDTH = 11  # inches
NUMBERED = 100  # weights, past which their numbers would be too small to read


def plot_channels(y: NDArray[Any], titles: Sequence[str] = (), limit: float | None = None) -> Figure:
    """Each channel of each image of N×H×W×C. Red is positive, white is zero and blue is negative.

    The colours end at ±`limit`. By default that leaves out the largest hundredth of the values that
    are not zero, so that a few peaks do not wash out the rest.
    """
    _require_four_axes(y, "Channels come as N×H×W×C")
    sizes = np.abs(y[np.isfinite(y) & (y != 0)])
    limit = limit or (float(np.quantile(sizes, 0.99, method="higher")) if sizes.size else 1)
    return _panels(y, titles or [f"channel {k}" for k in range(y.shape[3])], "image", limit, inches=3.6)[0]


def plot_filters(w: NDArray[Any], titles: Sequence[str] = ()) -> Figure:
    """Each filter of H×W×C×K, in a panel for each channel that it reads. A small bank shows its numbers."""
    _require_four_axes(w, "Filters come as H×W×C×K")
    titles = titles or [f"filter {k}" for k in range(w.shape[3])]
    limit = float(np.abs(w).max()) or 1
    figure, panels = _panels(w.transpose(2, 0, 1, 3), titles, "channel", limit, inches=2.2)
    for axes, weights in panels if w.size <= NUMBERED else ():
        for (row, column), weight in np.ndenumerate(weights):
            colour = "white" if abs(weight) > 0.6 * limit else "black"
            axes.text(column, row, f"{round(weight, 2) + 0:g}", ha="center", va="center", color=colour)
    return figure


def _require_four_axes(array: NDArray[Any], rule: str) -> None:
    if array.ndim != 4 or not array.size:
        raise InputError(f"{rule}, but this array's shape is {array.shape}.")


def _panels(
    stack: NDArray[Any], titles: Sequence[str], first_axis: str, limit: float, inches: float
) -> tuple[Figure, list[tuple[Axes, NDArray[Any]]]]:
    """A panel for each `stack[n, :, :, k]`, at most `inches` wide."""
    count, height, width, depth = stack.shape
    if count * depth > MOST_PANELS:
        raise InputError(
            f"{count * depth} panels are too many to see. Pass a slice of {MOST_PANELS} or fewer."
        )
    if len(titles) != depth:
        raise InputError(f"There are {len(titles)} titles for {depth} panels.")
    columns = min(depth, COLUMNS)
    rows, inches = math.ceil(count * depth / columns), min(inches, WIDTH / columns)
    tall = inches * float(np.clip(height / width, 0.3, 2)) + 0.3
    figure = Figure((inches * columns + 0.9, tall * rows), layout="constrained")
    panels = []
    for number, (n, k) in enumerate(np.ndindex(count, depth), start=1):
        axes = figure.add_subplot(rows, columns, number, xticks=[], yticks=[])
        image = axes.imshow(stack[n, :, :, k], "RdBu_r", vmin=-limit, vmax=limit)
        title = f"{first_axis} {n}, {titles[k]}" if count > 1 else titles[k]
        axes.set_title(title, fontsize="medium" if columns < COLUMNS else "small")
        panels.append((axes, stack[n, :, :, k]))
    figure.colorbar(image, ax=figure.axes, shrink=0.8, aspect=15 * rows)
    return figure, panels
