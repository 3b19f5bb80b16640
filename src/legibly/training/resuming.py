"""What may change when a run is resumed. Each change is applied or refused, never ignored."""

import logging
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from legibly.data import Dataset
from legibly.errors import InputError
from legibly.network import Network
from legibly.training.settings import Settings
from legibly.training.snapshots import Snapshot

log = logging.getLogger(__name__)

FIXED = {
    "optimizer": "one cannot use the state of another",
    "seed": "that chose its first weights",
}


def resumed(
    snapshot: Snapshot,
    run: str | PathLike[str],
    network: Network,
    origin: str | None,
    preprocessing: dict[str, Any],
    dataset: Dataset,
    settings: Settings,
    announce: bool,
) -> Snapshot:
    """`snapshot` with the new settings, and with the multipliers that the layers of `network` have now."""

    def refuse(reason: str) -> InputError:
        return InputError(
            f"{run} cannot go on with {reason}. To start from its model in another folder, use --from."
        )

    earlier = snapshot.model
    if origin not in (None, snapshot.origin):
        raise InputError(
            f"{run} began with another model to start from. Leave out --from, or choose another --run."
        )
    if _structure(network) != _structure(earlier.network):
        raise refuse("another network")
    if replace(earlier.preprocessing, **preprocessing) != earlier.preprocessing:
        raise refuse("another value range or prediction, since its weights have learnt the first")
    if dataset.digest != snapshot.dataset:
        raise refuse("other data, since the scores of its epochs could not be compared")

    before, after = Settings().as_plain_data() | snapshot.settings, settings.as_plain_data()
    changes = [name for name in after if not np.array_equal(before[name], after[name])]
    for name in FIXED.keys() & changes:
        raise refuse(f"another {name} than {before[name]}, since {FIXED[name]}")
    if announce:
        log.info("Found epoch %d in %r.", snapshot.history[-1].epoch, str(run))
        for name in changes:
            log.info("From here on, %s is %s.", name, "not set" if after[name] is None else after[name])

    layers = (replace(layer, weights=earlier.network[layer.name].weights) for layer in network)
    return replace(snapshot, model=earlier.with_network(Network(layers)), settings=after)


def _structure(network: Network) -> list[tuple[Any, ...]]:
    return [
        (
            layer.name,
            layer.block.name,
            layer.inputs,
            {name: array.shape for name, array in layer.weights.items()},
            {name: np.ravel(value).tolist() for name, value in layer.options.items()},
        )
        for layer in network
    ]
