"""Models that run on a GPU."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from legibly.arrays import Array, Shape
from legibly.network import Model, Network
from legibly.network.engine.tiled_runner import Runner, TileGrid
from legibly.network.engine.tiling import spans
from legibly.pytorch.devices import find_device, run_twin
from legibly.pytorch.functional import Twin

TILE = 2048  # pixels a side, without the halo


def on_device(model: Model, name: str) -> Model:
    """The same model, taking and giving NumPy arrays, but computed on the device `name`."""
    device = find_device(name)
    if device.type == "cpu":
        return model
    placed = model.with_network(model.network)  # without `quick`, which a GPU runs no faster
    placed._runner = TwinRunner(model.network, device)
    placed.precision = "fast"  # so that `placed.fast` is this model, not a copy on the CPU
    return placed


class TwinRunner(Runner):
    """Pads and tiles as on the CPU, and hands each tile to PyTorch."""

    def __init__(self, network: Network, device: torch.device) -> None:
        super().__init__(network)
        self._device, self._twin = device, Twin(network)
        self._weights = {name: torch.tensor(array, device=device) for name, array in network.weights.items()}

    def _grid(self, shape: Shape, halo: int) -> TileGrid:
        rows, columns = (spans(side, -(-side // TILE), halo, self.stride) for side in shape[1:3])
        return TileGrid(max(TILE**2 // (shape[1] * shape[2]), 1), rows, columns, together=True)

    @contextmanager
    def _running(self, x: Array, shape: Shape, threads: int) -> Iterator[Array]:
        padded = np.pad(x, [(0, a - b) for a, b in zip(shape, x.shape, strict=True)])
        with torch.inference_mode():
            y = run_twin(self._twin, self._weights, torch.from_numpy(padded).to(self._device))
        yield y.numpy(force=True)
