"""The network in a MAT file of v7 or v7.3, as plain Python: see `mat_v7`."""

import math
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from legibly.errors import needs_extra
from legibly.network.formats.limits import Allowance
from legibly.network.formats.matconvnet.mat_v7 import is_hdf5, read_v7

MOST_NUMBERS = 50_000_000
_WANTED = "net", "layers", "params"  # a snapshot has the last two under the first
_NUMBERS = b"single", b"double", b"logical", b"int", b"uint"


def read_net(path: Path) -> dict[str, Any]:
    allowance = Allowance(MOST_NUMBERS)
    with path.open("rb") as file:
        variables = _read_hdf5(file, allowance) if is_hdf5(file) else read_v7(file, _WANTED, allowance)
    return variables.get("net", variables)


def _read_hdf5(file: BinaryIO, allowance: Allowance) -> dict[str, Any]:
    with needs_extra("train"):
        import h5py

    # MATLAB writes no links and keeps nothing in other files, which HDF5 would open for whoever names them.
    def member(group: Any, name: str) -> Any:
        if not isinstance(group.get(name, getlink=True), h5py.HardLink):
            raise ValueError("a link")
        return group[name]

    def values(node: Any) -> Any:
        usual = node.dtype.kind in "iuf" or h5py.check_ref_dtype(node.dtype)
        if node.external or node.is_virtual or not usual:
            raise ValueError("not MATLAB's")
        allowance.spend(max(node.size, math.prod(node.chunks or ())))
        return node[()]

    def plain(node: Any) -> Any:
        allowance.spend(arrays=1)
        kind = node.attrs.get("MATLAB_class", b"")
        if "MATLAB_empty" in node.attrs:  # its data is then its size
            return {b"char": "", b"cell": [], b"struct": []}.get(kind, np.empty(0))
        if kind == b"struct":
            fields = {name: plain(member(node, name)) for name in node}
            if any("MATLAB_class" in node[name].attrs for name in node):
                return fields
            # In a struct array, each field is a bare list of references.
            return [dict(zip(fields, row, strict=True)) for row in zip(*fields.values(), strict=True)]
        if isinstance(node, h5py.Group):
            return None
        if kind in (b"cell", b""):
            allowance.require(arrays=node.size)
            return [plain(node.file[reference]) for reference in values(node).ravel()]
        if kind == b"char":
            return values(node).astype("<u2").tobytes().decode("utf-16-le")
        return values(node).T if kind.startswith(_NUMBERS) else None

    with h5py.File(file) as variables:
        return {name: plain(member(variables, name)) for name in _WANTED if name in list(variables)}
