"""Images in 0..1: named batches to compare, and receptive fields drawn on a page."""

from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from numpy.typing import NDArray

from legibly.errors import InputError
from legibly.figures.examples import plot_examples

WIDTH, HEIGHT = 12, 4  # the most inches for a row


def plot_images(batches: Mapping[str, NDArray[Any]]) -> Figure:
    """Each N×H×W×C batch as a row, with its name. Batches of one image stand side by side."""
    if {batch.ndim for batch in batches.values()} != {4} or len(set(map(len, batches.values()))) != 1:
        raise InputError("Each batch must be N×H×W×C, with the same N.")
    count, height, width, _ = next(iter(batches.values())).shape
    if count == 1:
        columns, rows = [(name, [batch[0]]) for name, batch in batches.items()], [""]
    else:
        columns, rows = [("", list(images)) for images in zip(*batches.values(), strict=True)], list(batches)
    figure = plot_examples(columns, rows)
    inches = min(WIDTH / len(columns), HEIGHT * width / height)
    figure.set_size_inches(inches * len(columns), inches * height / width * len(rows))
    figure.set_layout_engine("constrained")
    return figure


def plot_receptive_fields(
    image: NDArray[Any], fields: Mapping[str, tuple[int, int]], pixel: tuple[int, int]
) -> Figure:
    """Boxes of each (height, width) around the (row, column) `pixel` of a grey H×W image."""
    figure = Figure((7, 4.5), layout="constrained")
    axes = figure.add_subplot(xticks=[], yticks=[])
    axes.imshow(image, "gray", vmin=0, vmax=1, interpolation="nearest")
    for number, (name, (height, width)) in enumerate({"the output pixel": (1, 1), **fields}.items()):
        corner, label = (pixel[1] - width / 2, pixel[0] - height / 2), f"{name}: {height}×{width}"
        axes.add_patch(Rectangle(corner, width, height, fill=False, lw=2, ec=f"C{number + 1}", label=label))
    figure.legend(loc="outside right upper", frameon=False)
    return figure
