"""Curves to compare, and quality against cost."""

import itertools
import math
from collections.abc import Mapping

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter
from numpy.typing import ArrayLike

_MARKERS = "osD^vPX"  # with Matplotlib's ten colours, these seven tell 70 networks apart
_LEGEND_ROWS = 16


def plot_lines(lines: Mapping[str, tuple[ArrayLike, ArrayLike]], xlabel: str, ylabel: str) -> Figure:
    """Draw curves on one pair of axes, with a legend.

    Args:
        lines: Each curve's x values and y values, by its name.
        xlabel: What the horizontal axis measures.
        ylabel: What the vertical axis measures.

    Returns:
        A Matplotlib figure.

    Example:
        >>> figure = plot_lines({"small": ([1, 2, 3], [16, 17, 17.5])}, "epoch", "PSNR in dB")
        >>> len(figure.axes[0].lines)
        1
    """
    figure = Figure((6.5, 3.6), layout="constrained")
    axes = figure.add_subplot(xlabel=xlabel, ylabel=ylabel)
    for name, (x, y) in lines.items():
        axes.plot(x, y, ".-", label=name)
    axes.grid(alpha=0.3)
    axes.legend()
    return figure


def plot_trade_off(points: Mapping[str, tuple[float, float]], input_psnr: float) -> Figure:
    """Draw each network's (multiply-adds a pixel, PSNR), and a line at the PSNR of the blurred input.

    Costs differ by factors of a hundred, so their axis is logarithmic. Names go in a legend and markers are
    hollow, so that networks with the same score hide neither.
    """
    legend_columns = math.ceil((len(points) + 1) / _LEGEND_ROWS)
    figure = Figure((6.5 + 1.5 * legend_columns, 4.2), layout="constrained")
    axes = figure.add_subplot(xscale="log", title="Up and to the left is better")
    axes.set(xlabel="multiply-adds a pixel (logarithmic scale)", ylabel="PSNR in dB")
    for (name, (cost, psnr)), marker in zip(points.items(), itertools.cycle(_MARKERS)):
        axes.plot(max(cost, 1), psnr, marker, markersize=10, markeredgewidth=2, fillstyle="none", label=name)
    axes.axhline(input_psnr, color="black", linestyle=":", label="blurred input")
    axes.margins(0.12)
    low, high = axes.get_xlim()
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low < 200 else (1,), numticks=6))
    axes.xaxis.set_major_formatter(lambda cost, _: f"{cost:,.10g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.grid(alpha=0.3)
    for text in figure.legend(loc="outside right center", ncols=legend_columns, frameon=False).get_texts():
        text.set_parse_math(False)  # a $ in a name does not start a formula
    return figure
