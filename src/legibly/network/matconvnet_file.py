"""The network in a MAT file of v7 or v7.3, as plain Python.

A struct is a dict, a cell or struct array a list, and text a str. Numbers are arrays with MATLAB's axes,
less any trailing ones of size 1. Anything else, such as a function handle or a gpuArray, is `None`.
"""

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from scipy.io import loadmat
from scipy.io.matlab import matfile_version

from legibly.errors import needs_extra

_WANTED = "net", "layers", "params"  # a snapshot has the last two under the first
_NUMBERS = b"single", b"double", b"logical", b"int", b"uint"


def read_net(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        variables = _read_hdf5(file) if matfile_version(file)[0] == 2 else _read_v7(file)
    return variables.get("net", variables)


def _read_v7(file: BinaryIO) -> dict[str, Any]:
    def plain(value: Any) -> Any:
        if type(value) is not np.ndarray:
            return None
        if names := value.dtype.names:
            structs = [{name: plain(item[name]) for name in names} for item in value.ravel("F")]
            return structs[0] if len(structs) == 1 else structs
        if value.dtype == object:
            return [plain(item) for item in value.ravel("F")]
        return "".join(value.ravel()) if value.dtype.kind == "U" else value

    # Not with `simplify_cells`, which would make 1×7 and 7×1 filters alike.
    variables = loadmat(file, variable_names=_WANTED)
    return {name: plain(variables[name]) for name in _WANTED if name in variables}


def _read_hdf5(file: BinaryIO) -> dict[str, Any]:
    with needs_extra("train"):
        import h5py

    def plain(node: Any) -> Any:
        kind = node.attrs.get("MATLAB_class", b"")
        if "MATLAB_empty" in node.attrs:  # its data is then its size
            return {b"char": "", b"cell": [], b"struct": []}.get(kind, np.empty(0))
        if kind == b"struct":
            fields = {name: plain(member) for name, member in node.items()}
            if any("MATLAB_class" in member.attrs for member in node.values()):
                return fields
            # In a struct array, each field is a bare list of references.
            return [dict(zip(fields, values, strict=True)) for values in zip(*fields.values(), strict=True)]
        if isinstance(node, h5py.Group):
            return None
        if kind in (b"cell", b""):
            return [plain(node.file[reference]) for reference in node[()].ravel()]
        if kind == b"char":
            return node[()].astype("<u2").tobytes().decode("utf-16-le")
        return node[()].T if kind.startswith(_NUMBERS) else None

    with h5py.File(file) as variables:
        return {name: plain(variables[name]) for name in _WANTED if name in variables}
