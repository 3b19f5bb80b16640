"""Images in 0..1: named batches to compare, and receptive fields drawn on a page."""

from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from numpy.typing import NDArray

from legibly.errors import InputError
from legibly.figures.examples import plot_examples

MAX_ROW_WIDTH, MAX_ROW_HEIGHT = 12, 4  # in inches


def plot_images(batches: Mapping[str, NDArray[Any]]) -> Figure:
    """Draw each batch of images as a row. If the batches hold one image each, they stand side by side.

    Args:
        batches: N×H×W×C images by name, all with the same N. They are grey or RGB, with black at 0 and
            white at 1.

    Returns:
        A Matplotlib figure.

    Example:
        >>> import numpy as np
        >>> figure = plot_images({"black": np.zeros((3, 8, 8, 1)), "white": np.ones((3, 8, 8, 1))})
        >>> len(figure.axes)
        6
    """
    if {batch.ndim for batch in batches.values()} != {4} or len(set(map(len, batches.values()))) != 1:
        raise InputError("Each batch must be N×H×W×C, with the same N.")
    count, height, width, _ = next(iter(batches.values())).shape
    if count == 1:
        columns, rows = [(name, [batch[0]]) for name, batch in batches.items()], [""]
    else:
        columns, rows = [("", list(images)) for images in zip(*batches.values(), strict=True)], list(batches)
    figure = plot_examples(columns, rows)
    inches = min(MAX_ROW_WIDTH / len(columns), MAX_ROW_HEIGHT * width / height)
    figure.set_size_inches(inches * len(columns), inches * height / width * len(rows))
    figure.set_layout_engine("constrained")
    return figure


def plot_receptive_fields(
    image: NDArray[Any], fields: Mapping[str, tuple[int, int]], pixel: tuple[int, int]
) -> Figure:
    """Draw receptive fields as boxes around one pixel of an image.

    Args:
        image: A grey H×W image in 0..1.
        fields: Each field's (height, width), by its network's name.
        pixel: The (row, column) at their centre.

    Returns:
        A Matplotlib figure.

    Example:
        >>> import numpy as np
        >>> figure = plot_receptive_fields(np.ones((32, 32)), {"small": (7, 7)}, pixel=(16, 16))
        >>> figure.axes[0].patches[1].get_label()
        'small: 7×7'
    """
    figure = Figure((7, 4.5), layout="constrained")
    axes = figure.add_subplot(xticks=[], yticks=[])
    axes.imshow(image, "gray", vmin=0, vmax=1, interpolation="nearest")
    for number, (name, (height, width)) in enumerate({"the output pixel": (1, 1), **fields}.items()):
        corner, label = (pixel[1] - width / 2, pixel[0] - height / 2), f"{name}: {height}×{width}"
        axes.add_patch(Rectangle(corner, width, height, fill=False, lw=2, ec=f"C{number + 1}", label=label))
    figure.legend(loc="outside right upper", frameon=False)
    return figure
