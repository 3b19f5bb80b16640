"""Why a loss is no longer a number."""

import numpy as np

from legibly.blocks import BUILT_IN
from legibly.blocks.checks import Array
from legibly.network import Network, evaluate
from legibly.network.graph import LABEL

ORDINARY = 1e6  # tensors of a healthy run stay far below this


def find_cause(
    network: Network, rate: float | None, x: Array | None = None, label: Array | None = None
) -> str:
    """Blames a layer that fails on ordinary values, or else the learning rate. `x` is the batch, if known."""
    if x is not None and all(np.isfinite(array).all() for array in network.weights.values()):
        with np.errstate(all="ignore"):
            values = evaluate(network, x, label).values
        for layer in network:
            if not all(np.abs(values[name]).max() < ORDINARY for name in layer.inputs):
                break
            if layer.block not in BUILT_IN.values() and not np.isfinite(values[layer.name]).all():
                place = "the loss" if LABEL in layer.inputs else f"layer {layer.name!r}"
                return f"{layer.block.name}, in {place}, gives that for ordinary values"
    if rate is None:
        return "the model gives that before any training"
    cause = f"the weights ran away at a learning rate of {rate:.3g}, so try a lower one"
    own = [layer.block.name for layer in network if layer.block not in BUILT_IN.values()]
    return f"{cause}, and check the backward function of {own[0]} with `check_block`" if own else cause
