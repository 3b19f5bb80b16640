"""Explains why a loss has become NaN or infinite."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np

from legibly.arrays import Array
from legibly.blocks import BUILT_IN
from legibly.errors import NotFiniteError
from legibly.network import Layer, Network
from legibly.network.layers import INPUT, LABEL

ORDINARY = 1e6  # tensors of a healthy run stay far below this


@contextmanager
def stopping_at_nan() -> Iterator[None]:
    """Leave the context when a block refuses NaN. In training that means divergence, and not bad input."""
    with suppress(NotFiniteError), np.errstate(all="ignore"):
        yield


def find_cause(
    network: Network, rate: float | None, x: Array | None = None, label: Array | None = None
) -> str:
    """Names a user's block that fails on ordinary values, or else the rate. `x` is the batch, if known."""
    own = [layer for layer in network if layer.block not in BUILT_IN.values()]
    if own and x is not None and (layer := _first_to_fail(network, x, label)) and layer in own:
        place = "the loss" if layer is network.loss else f"layer {layer.name!r}"
        return f"{layer.block.name}, in {place}, gives that for ordinary values"
    if rate is None:
        return "the model gives that before any training"
    cause = f"the weights ran away at a learning rate of {rate:.3g}, so try a lower one"
    return f"{cause}, and check the backward function of {own[0].block.name}" if own else cause


def _first_to_fail(network: Network, x: Array, label: Array | None) -> Layer | None:
    values = {INPUT: x, LABEL: np.asarray(label)}
    for layer in network:
        arguments = [*(values[name] for name in layer.inputs), *layer.weights.values()]
        if not all(np.abs(array).max() < ORDINARY for array in arguments):
            break
        with np.errstate(all="ignore"):
            values[layer.name] = np.asarray(layer.block.forward(*arguments, **layer.options), x.dtype)
        if not np.isfinite(values[layer.name]).all():
            return layer
    return None
