"""MAT files of v5 to v7, after MathWorks' "MAT-File Format".

`scipy.io.loadmat` will not do: one wrong byte in a file can end the process with a segmentation fault,
and it has no limit on what a file unpacks to. `test_sizes_in_v7_are_not_believed` has such files.

A struct is a dict, a cell or struct array a list, and text a str. Numbers are arrays with MATLAB's axes,
less any trailing ones of size 1. Anything else, such as a function handle or a gpuArray, is `None`.
"""

import math
import struct
import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, BinaryIO

import numpy as np

from legibly.network.formats.limits import Allowance

_HEADER = 128
_NAMED_WITHIN = 1024  # bytes from the start of a variable
# The types of elements, and the classes of arrays.
_NUMBERS = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8", 13: "u8"}
_COMPRESSED, _UTF8, _UTF16, _UTF32 = 15, 16, 17, 18
_CELL, _STRUCT, _CHAR, _NUMERIC, _COMPLEX = 1, 2, 4, range(6, 16), 0x800


def is_hdf5(file: BinaryIO) -> bool:
    """Whether the format is v7.3."""
    file.seek(0)
    return file.read(_HEADER)[124:] in (b"\x00\x02IM", b"\x02\x00MI")


def read_v7(file: BinaryIO, names: Collection[str], allowance: Allowance) -> dict[str, Any]:
    """Those of the variables `names` that the file has. The others are not unpacked."""
    file.seek(0)
    contents = memoryview(file.read())
    if (order := {b"IM": "<", b"MI": ">"}.get(bytes(contents[_HEADER - 2 : _HEADER]))) is None:
        raise ValueError("not a MAT file")
    reader, variables = _Reader(order, allowance), {}
    for kind, data in reader.elements(contents[_HEADER:]):
        allowance.spend(arrays=1)
        start = zlib.decompressobj().decompress(data, _NAMED_WITHIN)[8:] if kind == _COMPRESSED else data
        _, _, (_, name) = islice(reader.elements(memoryview(start)), 3)
        if (variable := str(name, "latin-1")) in names:
            variables[variable] = reader.array(reader.unpacked(data) if kind == _COMPRESSED else data)
    return variables


@dataclass(frozen=True)
class _Reader:
    order: str
    allowance: Allowance

    def elements(self, data: memoryview) -> Iterator[tuple[int, memoryview]]:
        """The type and the bytes of each element in a row."""
        while data:
            kind, size = struct.unpack_from(f"{self.order}II", data)
            if kind >> 16:  # up to four bytes share their eight with the type and the size
                yield kind & 0xFFFF, data[4:8][: kind >> 16]
                data = data[8:]
            else:
                yield kind, data[8 : 8 + size]
                data = data[8 + size + (0 if kind == _COMPRESSED else -size % 8) :]

    def unpacked(self, data: memoryview) -> memoryview:
        _, size = struct.unpack(f"{self.order}II", zlib.decompressobj().decompress(data, 8))
        self.allowance.require(size // 8)
        stream = zlib.decompressobj()
        contents = stream.decompress(data, size + 16)  # with room to reach the checksum
        if not stream.eof:
            raise ValueError("cut short, or longer than it says")
        return memoryview(contents)[8:]

    def array(self, data: memoryview) -> Any:
        self.allowance.spend(arrays=1)
        if not data:
            return np.empty(0)
        head = list(islice(parts := self.elements(data), 3))  # flags, sizes and name
        flags = int(self._numbers(*head[0])[0])
        kind = flags & 0xFF
        if flags & _COMPLEX or kind not in (_CELL, _STRUCT, _CHAR, *_NUMERIC):
            return None
        shape = self._numbers(*head[1])[:32].tolist()
        if min(shape) < 0:
            raise ValueError("a negative size")
        count = math.prod(shape)
        if kind == _CELL:
            return self._arrays(parts, count)
        if kind == _STRUCT:
            return self._structs(parts, count)
        ((stored, values),) = islice(parts, 1)
        if kind in _NUMERIC:
            return self._numbers(stored, values).reshape(shape, order="F")
        if stored == _UTF8:
            self.allowance.spend(len(values))
            return str(values, "utf-8", "replace")
        codes = self._numbers({_UTF16: 4, _UTF32: 6}.get(stored, stored), values)
        return codes.astype("<u4").tobytes().decode("utf-32-le", "replace")

    def _structs(self, parts: Iterator[tuple[int, memoryview]], count: int) -> Any:
        length, (_, padded) = islice(parts, 2)
        step = int(self._numbers(*length)[0]) or 1
        self.allowance.require(arrays=len(padded) // abs(step))
        self.allowance.spend(len(padded), arrays=count)
        names = [str(padded[at : at + step], "latin-1").split("\0")[0] for at in range(0, len(padded), step)]
        structs = [dict(zip(names, self._arrays(parts, len(names)), strict=True)) for _ in range(count)]
        return structs[0] if count == 1 else structs

    def _arrays(self, parts: Iterator[tuple[int, memoryview]], count: int) -> list[Any]:
        arrays = [self.array(data) for _, data in islice(parts, count)]
        if len(arrays) != count:
            raise ValueError("cut short")
        return arrays

    def _numbers(self, kind: int, data: memoryview) -> Any:
        if kind not in _NUMBERS:
            raise ValueError("not numbers")
        numbers = np.frombuffer(data, self.order + _NUMBERS[kind])
        self.allowance.spend(numbers.size)
        return numbers
