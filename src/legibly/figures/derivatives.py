"""A derivative beside its numerical estimate."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray


def compare_derivatives(given: NDArray[Any], numerical: NDArray[Any]) -> Figure:
    """Draw both and their difference. The difference has its own colour scale, or it would look blank."""
    figure = Figure((11, 3.4), layout="constrained")
    panels = {"Given": given, "Numerical": numerical, "Difference": given - numerical}
    shared, own = _colour_limit(np.stack([given, numerical])), _colour_limit(panels["Difference"])
    for axes, title, limit in zip(figure.subplots(1, 3), panels, (shared, shared, own), strict=True):
        image = axes.imshow(_as_matrix(panels[title]), "RdBu_r", vmin=-limit, vmax=limit, aspect="auto")
        axes.set(title=title, xticks=[], yticks=[])
        figure.colorbar(image)
    return figure


def _colour_limit(array: NDArray[Any]) -> float:
    """The largest finite magnitude, or 1 if all are zero."""
    return float(np.abs(array).max(initial=0, where=np.isfinite(array))) or 1


def _as_matrix(array: NDArray[Any]) -> NDArray[Any]:
    """Any array on two axes. Of N×H×W×C, the images go one under another and their channels side by side."""
    if array.ndim == 4:
        return array.swapaxes(2, 3).reshape(array.shape[0] * array.shape[1], -1)
    return np.atleast_2d(array).reshape(len(array) if array.ndim > 1 else 1, -1)
