"""The curves of a training run."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator


class HistoryPlot:
    """Loss and PSNR against the epoch. One figure serves all epochs, since building it is the slow part."""

    def __init__(self) -> None:
        self._figure = Figure((7.2, 3), dpi=100)
        margins = {"left": 0.1, "right": 0.98, "bottom": 0.16, "top": 0.9, "wspace": 0.25}
        loss, psnr = self._figure.subplots(1, 2, gridspec_kw=margins)
        self._lines = {
            "train_loss": loss.plot([], ".-", label="training")[0],
            "val_loss": loss.plot([], ".-", label="validation")[0],
            "val_psnr": psnr.plot([], "C1.-", label="validation")[0],
            "input_psnr": psnr.plot([], "k:", label="input")[0],
        }
        for axes, title, corner in (loss, "Loss", "upper right"), (psnr, "PSNR in dB", "center right"):
            # Fixed places spare Matplotlib from measuring every label first.
            axes.set_title(title, y=1)
            axes.set_xlabel("epoch")
            axes.xaxis.set_label_coords(0.5, -0.12)
            axes.yaxis.set_label_coords(0, 0)
            axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
            axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5]))
            axes.legend(loc=corner, frameon=False)

    def showing(self, rows: Sequence[Mapping[str, Any]]) -> Figure:
        """The figure, with these epochs in place of the earlier ones.

        Each row has `epoch`, `train_loss`, `val_loss`, `val_psnr` and `input_psnr`. `None` leaves a gap.
        """
        for name, line in self._lines.items():
            line.set_data([row["epoch"] for row in rows], np.array([row[name] for row in rows], float))
        for axes in self._figure.axes:
            axes.relim()
            axes.autoscale_view()
        return self._figure
