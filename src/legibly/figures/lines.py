"""Curves to compare, and quality against cost."""

from collections.abc import Mapping

from matplotlib.figure import Figure
from numpy.typing import ArrayLike

_SIZE = 6.5, 3.6


def plot_lines(lines: Mapping[str, tuple[ArrayLike, ArrayLike]], xlabel: str, ylabel: str) -> Figure:
    """A named curve for each (x, y)."""
    figure = Figure(_SIZE, layout="constrained")
    axes = figure.add_subplot(xlabel=xlabel, ylabel=ylabel)
    for name, (x, y) in lines.items():
        axes.plot(x, y, ".-", label=name)
    axes.grid(alpha=0.3)
    axes.legend()
    return figure


def plot_trade_off(points: Mapping[str, tuple[float, float]], untouched: float) -> Figure:
    """A named point for each (multiply-adds a pixel, PSNR), above a line at the input's own PSNR."""
    figure = Figure(_SIZE, layout="constrained")
    axes = figure.add_subplot(xlabel="multiply-adds a pixel", ylabel="PSNR in dB")
    for number, (name, point) in enumerate(points.items()):
        axes.plot(*point, "osD^v"[number % 5], markersize=9, alpha=0.8, label=name)
    axes.axhline(untouched, color="black", linestyle=":", label="blurred input")
    axes.set_xlim(0, 1.1 * max(1, *(cost for cost, _ in points.values())))
    axes.set_title("Up and to the left is better")
    axes.grid(alpha=0.3)
    for text in figure.legend(loc="outside right center", frameon=False).get_texts():
        text.set_parse_math(False)
    return figure
