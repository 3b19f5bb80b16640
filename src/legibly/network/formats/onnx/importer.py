"""Models from ONNX graphs that take one N×C×H×W image and give one.

Exporters write arithmetic on the image's size into the graph. So the graph is followed for one trial
size, at which all of that is constant. The resulting layers take any size.
"""

from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import helper

from legibly.arrays import Shape, describe_shape
from legibly.errors import InputError
from legibly.network.formats.limits import MOST_VALUES, READ_ERRORS, checked_model
from legibly.network.formats.onnx.constants import COMPUTABLE, Constant, ConstantEvaluator
from legibly.network.formats.onnx.draft import Draft, FeatureMap, ToSource
from legibly.network.formats.onnx.folding import fold
from legibly.network.formats.onnx.operation import Operation, UnsupportedError
from legibly.network.formats.onnx.operators import OPERATORS
from legibly.network.geometry import CONVOLUTIONS, geometries, padded_size, total_stride
from legibly.network.graph import Network
from legibly.network.layers import INPUT
from legibly.network.model import Model, Prediction, Preprocessing

# Every usual stride divides these. They differ, so that a resize to a fixed square size cannot pass for
# an enlargement.
TRIAL_SIZE = 768, 1536
_OLDEST_OPSET = 7  # the first that broadcasts as NumPy does
_LARGEST_FILE = 2**31  # bytes; protobuf's own limit
_STANDARD_DOMAINS = "", "ai.onnx"


class Imported(NamedTuple):
    model: Model
    to_source: dict[str, ToSource]  # by the name of each layer that has weights


def read_onnx(path: Path, value_range: tuple[float, float] | None, predicts: Prediction | None) -> Model:
    """The model in an ONNX file. Nothing in the file is executed."""
    if path.stat().st_size > _LARGEST_FILE:
        raise InputError(f"{path} is over 2 GiB, which no ONNX file is.")
    try:
        proto = onnx.load_model_from_string(path.read_bytes())
        return import_graph(proto, str(path), value_range, predicts, path.parent).model
    except InputError:
        raise
    except onnx.checker.ValidationError:
        raise InputError(
            f"{path} keeps weights in a file that is missing, a link, or outside its folder."
        ) from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except (DecodeError, onnx.shape_inference.InferenceError, onnx.defs.SchemaError, *READ_ERRORS):
        raise InputError(f"{path} is damaged, or is not an ONNX file.") from None


def import_graph(
    proto: onnx.ModelProto,
    subject: str,
    value_range: tuple[float, float] | None,
    predicts: Prediction | None,
    folder: Path = Path(),
    frozen: Collection[str] = (),
) -> Imported:
    """Convert a graph, which errors call `subject`. `frozen` names the weights that are not to be trained."""
    preprocessing = Preprocessing(value_range or (0, 1), predicts or "image")
    try:
        _require_known_operators(proto.graph)
        constants = ConstantEvaluator(_opset(proto), folder)
        draft = Draft(constants.allowance, frozen)
        name, shape = _input(proto.graph)
        with np.errstate(all="ignore"):  # weights that are not finite are refused at the end
            network = fold(draft, _follow(proto.graph, {name: FeatureMap(INPUT, shape)}, constants, draft))
        _require_any_size(network, shape)
        return Imported(checked_model(network, preprocessing), draft.to_source)
    except UnsupportedError as error:
        raise InputError(f"{subject} uses {error}, which Legibly lacks.") from None
    except InputError as error:
        raise InputError(f"{subject} cannot be used. {error}") from None


def _require_known_operators(graph: onnx.GraphProto) -> None:
    """Name what is lacking before a Reshape or the like that only leads up to it."""
    kinds = (n.op_type if n.domain in _STANDARD_DOMAINS else f"{n.domain}.{n.op_type}" for n in graph.node)
    if unknown := [kind for kind in dict.fromkeys(kinds) if kind not in OPERATORS and kind not in COMPUTABLE]:
        names = ", ".join(f"{kind!r:.60}" for kind in unknown[:5])
        raise UnsupportedError(f"the operator{'s' * (len(unknown) > 1)} {names}")


def _opset(proto: onnx.ModelProto) -> int:
    opset = max(entry.version for entry in proto.opset_import if entry.domain in _STANDARD_DOMAINS)
    if opset < _OLDEST_OPSET:
        raise InputError(f"Its opset is {opset}: export it with {_OLDEST_OPSET} or later.")
    return opset


def _input(graph: onnx.GraphProto) -> tuple[str, Shape]:
    """The name of the image, and its N×C×H×W shape, with the trial size where the graph leaves that open."""
    stored = {tensor.name for tensor in graph.initializer}
    inputs = [given for given in graph.input if given.name not in stored]
    for what, found in ("inputs", inputs), ("outputs", graph.output):
        if len(found) != 1:
            raise InputError(f"It has {len(found)} {what}, and a model has one.")
    sides = [max(side.dim_value, 0) for side in inputs[0].type.tensor_type.shape.dim]
    if len(sides) != 4 or not 0 < sides[1] <= MOST_VALUES:
        raise InputError(f"Its input must be N×C×H×W, with C fixed and at most {MOST_VALUES}.")
    return inputs[0].name, tuple(
        side or usual for side, usual in zip(sides, (1, 0, *TRIAL_SIZE), strict=True)
    )


def _follow(
    graph: onnx.GraphProto, values: dict[str, Any], constants: ConstantEvaluator, draft: Draft
) -> str:
    """Go through the nodes in order, and return the name of the layer that makes the graph's output."""
    values |= {tensor.name: Constant(constants.read(tensor), tensor.name) for tensor in graph.initializer}
    for node in graph.node:
        constants.allowance.spend(arrays=1)
        try:
            result = _convert(node, [values[name] if name else None for name in node.input], constants, draft)
        except UnsupportedError as error:
            raise UnsupportedError(f"the operator {node.op_type!r} {error}") from None
        values |= zip(node.output, result if isinstance(result, list) else [result], strict=False)
    output = values[graph.output[0].name]
    if not isinstance(output, FeatureMap):
        raise InputError("Its output is not an N×C×H×W image that is made from its input.")
    if not any(layer.block in CONVOLUTIONS for layer in draft.layers.values()):
        output = draft.add_selection(output, range(output.channels))  # a model's channels follow from filters
    return output.layer


def _convert(node: onnx.NodeProto, inputs: list[Any], constants: ConstantEvaluator, draft: Draft) -> Any:
    """The node's output, or a list of them."""
    kind, attributes = node.op_type, {a.name: helper.get_attribute_value(a) for a in node.attribute}
    attributes |= {name: value.decode() for name, value in attributes.items() if isinstance(value, bytes)}
    if kind == "Shape" and not isinstance(inputs[0], Constant):
        sides = inputs[0].shape[attributes.get("start") : attributes.get("end")]
        return Constant(np.array(sides, np.int64), depends_on_size=True)
    if kind == "CastLike" and not isinstance(inputs[1], Constant):
        return inputs[0] if isinstance(inputs[0], FeatureMap) else _as_floats(inputs[0])
    if kind in COMPUTABLE and all(given is None or isinstance(given, Constant) for given in inputs):
        return constants.compute(node, {name: x for name, x in zip(node.input, inputs, strict=True) if name})
    if kind not in OPERATORS:
        raise UnsupportedError("on features of the image")
    return OPERATORS[kind](Operation(kind, inputs, attributes, len(node.output), draft))


def _as_floats(constant: Constant) -> Constant:
    return Constant(constant.value.astype(np.float32), constant.source, constant.depends_on_size)


def _require_any_size(network: Network, shape: Shape) -> None:
    """At a fixed size that the stride does not divide, an exporter writes padding that suits no other."""
    _, channels, *size = shape
    stride = total_stride(network)
    try:
        geometries(network, (1, *padded_size(size, stride), channels))
    except InputError:
        raise InputError(
            f"It is tied to images of {describe_shape(tuple(size))}: export it with a height and width "
            f"that {stride} divides, or that are dynamic."
        ) from None
