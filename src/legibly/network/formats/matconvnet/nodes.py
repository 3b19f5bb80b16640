"""MatConvNet's chains (SimpleNN) and graphs (DagNN) in one form, without their losses."""

import re
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Any

import numpy as np

from legibly.errors import InputError
from legibly.network.formats.limits import MOST_LAYERS

_IN_CHAINS = {kind: kind for kind in ("conv", "relu", "sigmoid", "pool", "bnorm", "dropout")}
_IN_GRAPHS = {
    "dagnn.Conv": "conv",
    "dagnn.ReLU": "relu",
    "dagnn.Sigmoid": "sigmoid",
    "dagnn.Pooling": "pool",
    "dagnn.BatchNorm": "bnorm",
    "dagnn.DropOut": "dropout",
    "dagnn.Sum": "sum",
    "dagnn.Concat": "concat",
}
_LOSS = re.compile("loss|pdist|psnr", re.IGNORECASE)
_LONGEST_NAME = 200


@dataclass(frozen=True)
class Node:
    """A layer that reads and writes named variables. Each weight has its two multipliers, or none has."""

    name: str
    kind: str
    inputs: tuple[str, ...]
    output: str
    options: dict[str, Any]
    weights: list[Any]
    learning_rate: list[float]
    weight_decay: list[float]

    def __post_init__(self) -> None:
        for name in *self.inputs, self.output:
            _name(name)
        if not isinstance(self.weights, list):
            raise TypeError("weights are a cell array")


def read_nodes(net: dict[str, Any]) -> list[Node]:
    """The layers in an order in which they can run, from one input to one output."""
    nodes = _graph(net) if "params" in net else _chain(net)
    if sum(max(len(node.inputs) - 1, 1) for node in nodes) > MOST_LAYERS:  # a sum is a layer for each plus
        raise InputError(f"It has over {MOST_LAYERS:,} layers.")
    makers = {node.output: node for node in nodes}
    if len(makers) < len(nodes):
        raise InputError("Two of its layers write the same variable.")
    read = {name for node in nodes for name in node.inputs}
    for what, names in {"inputs": read - makers.keys(), "outputs": makers.keys() - read}.items():
        if len(names) != 1:
            raise InputError(f"It has {len(names)} {what}, {sorted(names)[:4]}, and a model has one.")
    order = TopologicalSorter({node.output: node.inputs for node in nodes}).static_order()
    return [makers[name] for name in order if name in makers]


def _chain(net: dict[str, Any]) -> list[Node]:
    layers = _listed(net["layers"])
    last = layers[-1]
    # A loss of the user's own, as in the practical, shows by its place for the label: `class`.
    if _LOSS.search(last["type"]) or (last["type"] == "custom" and "class" in last):
        layers = layers[:-1]
    nodes = []
    for number, layer in enumerate(layers, start=1):
        name = _name(layer.get("name") or f"layer{number}")
        older = [layer[key] for key in ("filters", "biases") if key in layer]
        nodes.append(
            Node(
                name,
                _kind(name, layer["type"], _IN_CHAINS),
                (f"x{number - 1}",),
                f"x{number}",
                layer,
                layer.get("weights", older),
                few_numbers(layer.get("learningRate", [])),
                few_numbers(layer.get("weightDecay", [])),
            )
        )
    return nodes


def _graph(net: dict[str, Any]) -> list[Node]:
    parameters = {parameter["name"]: parameter for parameter in _listed(net["params"])}
    nodes = []
    for layer in _listed(net["layers"]):
        if _LOSS.search(layer["type"]):
            continue
        own = [parameters[name] for name in _listed(layer["params"])]
        nodes.append(
            Node(
                _name(layer["name"]),
                _kind(layer["name"], layer["type"], _IN_GRAPHS),
                tuple(_listed(layer["inputs"])),
                _listed(layer["outputs"])[0],
                layer["block"] if isinstance(layer["block"], dict) else {},
                [parameter["value"] for parameter in own],
                [few_numbers(parameter.get("learningRate", 1))[0] for parameter in own],
                [few_numbers(parameter.get("weightDecay", 1))[0] for parameter in own],
            )
        )
    return nodes


def few_numbers(value: Any) -> list[float]:
    """An option's numbers, of which padding has the most."""
    numbers = np.ravel(value)
    if numbers.size > 4 or not (abs(numbers) < 1e9).all():
        raise ValueError("not an option")
    return numbers.astype(float).tolist()


def _name(value: Any) -> str:
    if not isinstance(value, str) or len(value) > _LONGEST_NAME:
        raise ValueError("not a name")
    return value


def _kind(name: str, written: str, known: dict[str, str]) -> str:
    if _name(written) not in known:
        raise InputError(f"Its layer {name!r} is a {written!r}, which Legibly lacks.")
    return known[written]


def _listed(value: Any) -> list[Any]:
    """MATLAB does not tell one thing from a list of one."""
    if isinstance(value, np.ndarray) and not value.size:
        return []
    return value if isinstance(value, list) else [value]
