"""A chain of layers as a diagram: values flow forward along the top, and derivatives back below."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

_FORWARD, _BACKWARD = 1.0, 0.0  # the heights of the two rows
_BOX_HALF_WIDTH = 0.24  # where neighbouring boxes are 1 apart


def plot_chain(layers: Sequence[tuple[str, bool]]) -> Figure:
    """Draw the forward and the backward pass through a chain of layers.

    Args:
        layers: From first to last, each layer's name and whether it has weights.

    Returns:
        A Matplotlib figure. Layer l turns x(l−1) into x(l) with the weights w(l), and a d in front of a name
        stands for the derivative of the last x with respect to that tensor.

    Example:
        >>> figure = plot_chain([("conv", True), ("ReLU", False), ("loss", False)])
        >>> "$dw_{1}$" in [text.get_text() for text in figure.axes[0].texts]
        True
    """
    figure = Figure((2.1 * (len(layers) + 1), 3.6), layout="constrained")
    axes = figure.add_subplot(xlim=(0.1, len(layers) + 0.9), ylim=(-0.85, 1.85))
    axes.set_axis_off()
    for number in range(len(layers) + 1):  # the tensors, which lie between the layers
        left, right = number + _BOX_HALF_WIDTH, number + 1 - _BOX_HALF_WIDTH
        _arrow(axes, (left, _FORWARD), (right, _FORWARD), "C0")
        _arrow(axes, (right, _BACKWARD), (left, _BACKWARD), "C3")
        ending = " = 1" if number == len(layers) else ""
        _label(axes, number + 0.5, _FORWARD + 0.17, f"$x_{{{number}}}$", "C0")
        _label(axes, number + 0.5, _BACKWARD + 0.17, f"$dx_{{{number}}}{ending}$", "C3")
    for number, (name, has_weights) in enumerate(layers, start=1):
        for height, direction, colour in (_FORWARD, "forward", "C0"), (_BACKWARD, "backward", "C3"):
            box = {"boxstyle": "round,pad=0.5", "facecolor": "white", "edgecolor": colour}
            axes.text(number, height, f"{name}\n{direction}", ha="center", va="center", bbox=box)
        if has_weights:
            _label(axes, number, _FORWARD + 0.72, f"$w_{{{number}}}$", "C0")
            _arrow(axes, (number, _FORWARD + 0.6), (number, _FORWARD + 0.22), "C0")
            _arrow(axes, (number, _BACKWARD - 0.22), (number, _BACKWARD - 0.6), "C3")
            _label(axes, number, _BACKWARD - 0.72, f"$dw_{{{number}}}$", "C3")
    return figure


def _arrow(axes: Axes, start: tuple[float, float], end: tuple[float, float], colour: str) -> None:
    axes.annotate("", end, start, arrowprops={"arrowstyle": "-|>", "color": colour, "linewidth": 1.5})


def _label(axes: Axes, x: float, y: float, text: str, colour: str) -> None:
    axes.text(x, y, text, ha="center", va="center", color=colour, fontsize="x-large")
