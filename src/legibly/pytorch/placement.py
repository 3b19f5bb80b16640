"""Models that run on a GPU."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from legibly.arrays import Array, Shape
from legibly.network import Model, Network
from legibly.network.engine.tiled_runner import Runner, TileGrid
from legibly.network.engine.tiling import spans
from legibly.pytorch.devices import find_device, run_in_mixed_precision
from legibly.pytorch.functional import TorchNetwork

TILE = 2048  # pixels a side, without the halo


def on_device(model: Model, name: str) -> Model:
    """Move a model to a GPU.

    Args:
        model: It is left as it is.
        name: `cpu`, `cuda`, `cuda:N` or `mps`.

    Returns:
        A model that still takes and gives N×H×W×C NumPy arrays, but computes on that device.

    Example:
        >>> import legibly
        >>> model = on_device(legibly.load("quick"), "cuda" if torch.cuda.is_available() else "cpu")
    """
    device = find_device(name)
    if device.type == "cpu":
        return model
    placed = model.with_network(model.network)  # without `quick`, which a GPU runs no faster
    placed._runner = TorchRunner(model.network, device)
    placed.precision = "fast"  # so that `placed.fast` is this model, not a copy on the CPU
    return placed


class TorchRunner(Runner):
    """Pads and tiles as on the CPU, and hands each tile to PyTorch."""

    def __init__(self, network: Network, device: torch.device) -> None:
        super().__init__(network)
        self._device, self._torch_network = device, TorchNetwork(network)
        self._weights = {name: torch.tensor(array, device=device) for name, array in network.weights.items()}

    def _grid(self, shape: Shape, halo: int) -> TileGrid:
        rows, columns = (spans(side, -(-side // TILE), halo, self.stride) for side in shape[1:3])
        return TileGrid(max(TILE**2 // (shape[1] * shape[2]), 1), rows, columns, threads_share_tile=True)

    @contextmanager
    def _running(self, x: Array, shape: Shape, threads: int) -> Iterator[Array]:
        padded = np.pad(x, [(0, a - b) for a, b in zip(shape, x.shape, strict=True)])
        with torch.inference_mode():
            y = run_in_mixed_precision(
                self._torch_network, self._weights, torch.from_numpy(padded).to(self._device)
            )
        yield y.numpy(force=True)
