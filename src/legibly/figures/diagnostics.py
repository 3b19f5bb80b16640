"""A training run's diagnostics: how large each array of weights is, and how fast it changes."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

LEGEND_ROWS = 24


def plot_diagnostics(rows: Sequence[Mapping[str, Any]]) -> Figure:
    """Draw a curve for each array of weights, from a row for each epoch.

    A row has its `epoch` and two dicts, by the arrays' names: `change`, the size of the epoch's update
    relative to that of the array, and `power`, the array's mean square.
    """
    names, epochs = list(rows[0]["power"]), [row["epoch"] for row in rows]
    columns = math.ceil(len(names) / LEGEND_ROWS)
    figure = Figure((8 + 1.8 * columns, 4.5), layout="constrained")
    colours = colormaps["turbo"](np.linspace(0.05, 0.95, len(names)))
    panels = {"change": "Relative change in the epoch", "power": "Power (mean square)"}
    for axes, (key, title) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        values = np.array([[row[key][name] for name in names] for row in rows])
        axes.set_prop_cycle(color=colours)
        lines = axes.plot(epochs, values, ".-")
        if values.any():
            axes.set_yscale("log", nonpositive="mask")
        axes.set(title=title, xlabel="epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    legend = figure.legend(lines, names, loc="outside right upper", ncols=columns, fontsize="x-small")
    for text in legend.get_texts():
        text.set_parse_math(False)  # a $ in a name does not start a formula
    return figure
