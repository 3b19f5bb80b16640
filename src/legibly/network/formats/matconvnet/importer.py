"""Models from MatConvNet's files. Batch normalisation is folded into convolutions, and dropout left out."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from legibly.arrays import Array
from legibly.blocks import CONV
from legibly.errors import InputError
from legibly.network import layers
from legibly.network.architectures import large, small
from legibly.network.formats.limits import READ_ERRORS, Allowance, checked_model
from legibly.network.formats.matconvnet.mat_file import MOST_NUMBERS, read_net
from legibly.network.formats.matconvnet.nodes import Node, few_numbers, read_nodes
from legibly.network.graph import Network
from legibly.network.layers import INPUT, LABEL, Layer
from legibly.network.model import Model, Prediction, Preprocessing


def read_matconvnet(
    path: Path, value_range: tuple[float, float] | None, predicts: Prediction | None
) -> Model:
    """The file does not record `value_range` and `predicts`. Only the practical's networks can do without."""
    usual = Preprocessing()
    preprocessing = Preprocessing(value_range or usual.value_range, predicts or usual.predicts)
    try:
        with np.errstate(all="ignore"):  # what overflows is refused as not finite
            model = checked_model(_network(read_nodes(read_net(path))), preprocessing)
    except InputError as error:
        raise InputError(f"{path} cannot be used. {error}") from None
    except READ_ERRORS:
        raise InputError(f"{path} is damaged, or holds no MatConvNet network.") from None
    if not (value_range and predicts) and not _is_from_the_practical(model.network):
        raise InputError(
            f"{path} does not record its range of values or what it predicts, so give both: for DnCNN, "
            '--value-range 0 1 --predicts noise, or in Python value_range=(0, 1), predicts="noise".'
        )
    return model


def _is_from_the_practical(network: Network) -> bool:
    """Whether the layers are those of the practical's small or large network."""

    def outline(network: Network) -> list[Any]:
        return [
            network.output,
            *((layer.block, [w.shape for w in layer.weights.values()]) for layer in network),
        ]

    return outline(network) in (outline(small()), outline(large()))


def _network(nodes: list[Node]) -> Network:
    readers = Counter(name for node in nodes for name in node.inputs)
    built: dict[str, Layer] = {}
    layer_of = {nodes[0].inputs[0]: INPUT}  # the layer whose output is each variable
    foldable = set()  # variables that come straight from a convolution, and that one layer reads
    allowance = Allowance(MOST_NUMBERS)  # counted again, since shared parameters are copied

    def add(layer: Layer) -> str:
        name = layer.name
        while name in built or name in (INPUT, LABEL):  # names in a chain need not differ
            name += "_"
        built[name] = replace(layer, name=name)
        return name

    for node in nodes:
        first, *others = inputs = tuple(layer_of[name] for name in node.inputs)
        allowance.spend(sum(array.size for array in node.weights if array is not None))
        if node.kind == "sum":
            for other in others:
                first = add(layers.add(node.name, first, other))
        elif node.kind == "bnorm" and node.inputs[0] in foldable:
            built[first] = _with_batch_norm(built[first], node)
        elif node.kind != "dropout":
            first = add(replace(_layer(node, allowance), inputs=inputs))
        layer_of[node.output] = first
        if node.kind in ("conv", "bnorm") and readers[node.output] == 1:
            foldable.add(node.output)
    return Network(built.values())


def _layer(node: Node, allowance: Allowance) -> Layer:
    def sizes(name: str, default: Any) -> Any:
        numbers = [int(n) if n.is_integer() else n for n in few_numbers(node.options.get(name, default))]
        return numbers[0] if len(numbers) == 1 else tuple(numbers)

    stride, pad = sizes("stride", 1), sizes("pad", 0)
    match node.kind:
        case "conv":
            filters, *more = _weights(node)
            if not filters.size:
                raise InputError(f"Its layer {node.name!r} has no filters.")
            filters = np.expand_dims(filters, tuple(range(filters.ndim, 4)))
            biases = more[0].ravel() if more and more[0].size else np.zeros(filters.shape[3])
            weights = {"filters": filters, "biases": biases}
            return Layer(
                node.name,
                CONV,
                weights=weights,
                options={"stride": stride, "pad": pad, "dilation": sizes("dilate", 1)},
                learning_rate=dict(zip(weights, node.learning_rate, strict=False)),
                weight_decay={"biases": 0, **dict(zip(weights, node.weight_decay, strict=False))},
            )
        case "bnorm":  # with no convolution to fold into, it gets one that does nothing
            count = _weights(node)[0].size
            allowance.spend(count**2)
            identity = {"filters": np.eye(count)[None, None], "biases": np.zeros(count)}
            return _with_batch_norm(Layer(node.name, CONV, weights=identity), node)
        case "relu":
            (leak,) = few_numbers(node.options.get("leak", 0))
            return layers.relu(node.name, leak=leak)
        case "pool":
            size = sizes("pool", node.options.get("poolSize", 1))
            if node.options.get("method", "max") == "max":
                return layers.max_pool(node.name, size, stride=stride, pad=pad)
            return layers.average_pool(node.name, size, stride=stride, pad=pad, count_padding=False)
        case "sigmoid":
            return layers.sigmoid(node.name)
        case "concat" if sizes("dim", 3) == 3:
            return layers.concatenate(node.name)
    raise InputError(
        f"Its layer {node.name!r} is a concatenation of other than channels, which Legibly lacks."
    )


def _with_batch_norm(conv: Layer, node: Node) -> Layer:
    """`conv` followed by gain · (x − mean) / sigma + bias. The file has sigma itself, and not its square."""
    gain, bias, *moments = (array.ravel("F") for array in _weights(node))
    mean, sigma = moments[0].reshape(2, -1) if moments else np.zeros((2, 1))
    if not (sigma > 0).all():
        raise InputError(f"Its batch normalisation {node.name!r} has no moments from training.")
    filters, biases = conv.weights.values()
    if {gain.size, bias.size, mean.size, biases.size} != {filters.shape[3]} or not gain.size:
        raise InputError(f"Its batch normalisation {node.name!r} has other channels than its input.")
    scale = gain / sigma
    return replace(conv, weights={"filters": filters * scale, "biases": (biases - mean) * scale + bias})


def _weights(node: Node) -> list[Array]:
    if any(array is None for array in node.weights):
        raise InputError(
            f"The weights of {node.name!r} are on a GPU: move the network to the CPU and save it again."
        )
    return [array.astype(np.float64) for array in node.weights]
