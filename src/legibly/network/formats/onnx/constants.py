"""The part of an ONNX graph that does not depend on the pixels: weights, sizes and arithmetic on them."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from legibly.arrays import Array
from legibly.network.formats.limits import Allowance

MOST_NUMBERS = 500_000_000

# These give the elements of their first input in the same order, so the result is still that weight.
_RESHAPING = {"Cast", "CastLike", "Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze"}
COMPUTABLE = _RESHAPING | {
    *("Constant", "ConstantOfShape", "Concat", "Expand", "Gather", "Range", "Shape", "Slice", "Transpose"),
    *("Abs", "Add", "Ceil", "Div", "Floor", "Max", "Min", "Mod", "Mul", "Neg", "Pow", "Sign", "Sqrt", "Sub"),
    *("And", "Equal", "Greater", "Less", "Not", "Or", "Xor", "Where", "ReduceL2", "ReduceSum"),
}
_LONGEST_SHAPE = 64  # elements; a longer array is data, and cannot be the shape of a result


@dataclass(frozen=True)
class Constant:
    """A value that is known before the network runs."""

    value: Array
    source: str | None = None  # the name of the stored weight that it is, if it was not computed
    depends_on_size: bool = False  # it was computed from the size of the trial image


class ConstantEvaluator:
    """Reads and computes the constants of one file, within a limit on their total size.

    Weights may lie in other files, but only within `folder`: the onnx library refuses other paths.
    """

    def __init__(self, opset: int, folder: Path) -> None:
        self._opset, self._folder = opset, folder
        self.allowance = Allowance(MOST_NUMBERS)

    def read(self, tensor: onnx.TensorProto) -> Array:
        """The values of a stored tensor."""
        self.allowance.spend(abs(math.prod(tensor.dims)), arrays=1)
        return numpy_helper.to_array(tensor, str(self._folder))

    def compute(self, node: onnx.NodeProto, inputs: dict[str, Constant]) -> Constant:
        """The output of a node of the `COMPUTABLE` kind."""
        for attribute in node.attribute:
            if attribute.HasField("sparse_tensor"):
                raise ValueError("a sparse tensor")
            if attribute.HasField("t"):
                value = self.read(attribute.t)
                if node.op_type == "Constant":
                    return Constant(value)
                attribute.t.CopyFrom(numpy_helper.from_array(value))  # so that it names no other file
        from onnx.reference import ReferenceEvaluator  # slow to import, and many files do not need it

        arrays = {name: constant.value for name, constant in inputs.items()}
        self.allowance.spend(self._output_size(node, arrays), arrays=1)
        results: Any = ReferenceEvaluator(node, opsets={"": self._opset}).run(None, arrays)
        return Constant(
            np.asarray(results[0]),
            inputs[node.input[0]].source if node.op_type in _RESHAPING else None,
            any(constant.depends_on_size for constant in inputs.values()),
        )

    def _output_size(self, node: onnx.NodeProto, arrays: dict[str, Array]) -> int:
        """How many elements the node would make. A few bytes of a file can ask for any number."""
        types = {
            name: helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)
            for name, array in arrays.items()
        }
        shapes = {name: numpy_helper.from_array(a) for name, a in arrays.items() if a.size <= _LONGEST_SHAPE}
        schema = onnx.defs.get_schema(node.op_type, self._opset)
        output = onnx.shape_inference.infer_node_outputs(schema, node, types, shapes)[
            node.output[0]
        ].tensor_type
        if output.HasField("shape") and all(side.HasField("dim_value") for side in output.shape.dim):
            return abs(math.prod(side.dim_value for side in output.shape.dim))
        if node.op_type in _RESHAPING | {"Slice", "ReduceL2", "ReduceSum"}:  # none gives more than it takes
            return arrays[node.input[0]].size
        raise ValueError("a result of unknown size")
