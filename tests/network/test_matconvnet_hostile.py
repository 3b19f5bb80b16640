"""Whatever a MAT file holds, it gives a model that can be saved, or one short line, in little memory."""

import copy
import io
import struct
import tracemalloc
import zlib
from itertools import pairwise
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy.io import savemat

from legibly import load
from legibly.errors import InputError
from legibly.network import save
from legibly.network.formats.limits import Allowance
from legibly.network.formats.matconvnet.mat_file import read_net
from legibly.network.formats.matconvnet.mat_v7 import read_v7

GRAPH = Path(__file__).parent / "fixtures" / "graph.mat"
HEADER = GRAPH.read_bytes()[:128]
ONE = np.ones((1, 1))
CONV = {"type": "conv", "weights": [np.ones((3, 3)), ONE], "pad": ONE, "stride": ONE, "learningRate": ONE}
BNORM = {"type": "bnorm", "weights": [ONE, ONE, np.ones((1, 2))]}
CHAIN = {"layers": [CONV, BNORM, {"type": "relu", "name": "r", "leak": ONE}, {"type": "pool", "pool": ONE}]}
ODD = [
    *(ONE * n for n in (0, -1, 1.5, 1e9, 1e300, np.inf, np.nan)),
    *(np.ones(shape) for shape in [(0, 0), (1, 0), (1, 5), (1, 3000), (2, 2, 2, 2, 2)]),
    *("", "input", "a\nb", "x" * 5000, "bnorm", "dagnn.Sum", [], [[]], ["input"] * 3, {"a": ONE}, 1j),
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "net.mat"


@pytest.fixture(autouse=True)
def in_little_memory():
    tracemalloc.start()
    yield
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 150e6


def outcome(path):
    try:
        model = load(path, value_range=(0, 1), predicts="image")
    except InputError as error:
        assert "\n" not in str(error) and len(str(error)) < len(str(path)) + 300
        return str(error)
    save(model, path.with_suffix(".safetensors"))
    assert load(path.with_suffix(".safetensors")).digest == model.digest
    return "loaded"


def for_scipy(value):
    if isinstance(value, dict):
        return {name: for_scipy(item) for name, item in value.items()}
    if isinstance(value, list):
        return np.fromiter(map(for_scipy, value), object, len(value))
    return value


def places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def test_changed_bytes(path, rng):
    packed = GRAPH.read_bytes()
    plain = HEADER + zlib.decompress(packed[136 : 136 + struct.unpack_from("<I", packed, 132)[0]])
    outcomes = set()
    for original in [plain] * 120 + [packed] * 20:
        contents = np.frombuffer(original, np.uint8).copy()
        contents[rng.integers(120, len(contents), 2)] = rng.integers(0, 256, 2)
        path.write_bytes(contents.tobytes())
        outcomes.add(outcome(path))
    assert "loaded" in outcomes and len(outcomes) > 2


@pytest.mark.parametrize(("net", "count"), [(CHAIN, 150), (read_net(GRAPH), 50)], ids=["chain", "graph"])
def test_odd_values_in_any_place(path, rng, net, count):
    outcomes = set()
    for _ in range(count):
        changed = copy.deepcopy(net)
        holder, key = (found := list(places(changed)))[rng.integers(len(found))]
        holder[key] = ODD[rng.integers(len(ODD))]
        savemat(path, {"net": for_scipy(changed)}, long_field_names=True)
        outcomes.add(outcome(path))
    assert "loaded" in outcomes and len(outcomes) > 2


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        ([{"type": "relu"}] * 1001, "over 1,000 layers"),
        ([{"type": "bnorm", "weights": [np.ones(20_000)] * 2 + [np.ones((20_000, 2))]}], "numbers"),
        ([CONV, {"type": "bnorm", "weights": [np.ones(9)] * 2 + [np.ones((9, 2))]}], "other channels"),
        ([CONV | {"stride": 1000}] * 3, "stride is above"),
        ([CONV | {"stride": 1.5}], "whole numbers"),
        ([CONV | {"weights": [ONE * 1e300]}], "NaN or infinity"),
    ],
)
def test_a_small_file_cannot_make_a_huge_or_a_wrong_network(path, layers, message):
    savemat(path, for_scipy({"layers": layers}))
    assert message in outcome(path)


def element(kind, data, order="<"):
    return struct.pack(f"{order}II", kind, len(data)) + data + bytes(-len(data) % 8)


def array(kind, shape, *parts, order="<"):
    head = (6, struct.pack(f"{order}II", kind, 0)), (5, struct.pack(f"{order}ii", *shape)), (1, b"net")
    return element(14, b"".join(element(*part, order) for part in (*head, *parts)), order)


@pytest.mark.parametrize(
    ("variable", "message"),
    [
        (array(1, (40_000, 40_000)), "damaged"),  # cells that are not there
        (array(2, (40_000, 40_000), (5, struct.pack("<i", 1)), (1, b"")), "arrays"),  # structs of no fields
        (array(6, (1, 1), (14, bytes(8))), "damaged"),  # numbers of a wrong type, which crash SciPy 1.17
        (element(15, zlib.compress(struct.pack("<II", 14, 4 * 10**9) + array(6, (1, 1))[8:])), "numbers"),
    ],
    ids=["cells", "structs", "type", "compressed"],
)
def test_sizes_in_v7_are_not_believed(path, variable, message):
    path.write_bytes(HEADER + variable)
    assert message in outcome(path)


def test_big_endian_files_and_doubles_stored_as_integers_are_read():
    variable = array(6, (2, 2), (3, struct.pack(">4h", 1, 2, 3, -4)), order=">")
    file = io.BytesIO(bytes(124) + b"\x01\x00MI" + variable)
    assert read_v7(file, ["net"], Allowance(99))["net"].tolist() == [[1, 3], [2, -4]]


@pytest.mark.parametrize(
    ("trick", "message"),
    [("unwritten", "numbers"), ("cycle", "damaged"), ("doubling", "arrays"), ("outside", "damaged")],
)
def test_tricks_of_hdf5_are_refused(path, trick, message, monkeypatch):
    monkeypatch.setattr("legibly.network.formats.limits.MOST_ARRAYS", 300 if trick == "doubling" else 30_000)
    with h5py.File(path, "w", userblock_size=512) as file:
        if trick == "unwritten":
            file.create_dataset("net", (10**5, 10**5), "f8", chunks=(9, 9)).attrs["MATLAB_class"] = np.bytes_(
                "double"
            )
        elif trick == "outside":
            (other := path.with_name("other")).write_bytes(b"secret")
            text = file.create_dataset("layers/type", (6,), "u1", external=[(str(other), 0, 6)])
            text.attrs["MATLAB_class"], file["layers"].attrs["MATLAB_class"] = (
                np.bytes_("char"),
                np.bytes_("struct"),
            )
        else:
            cells = [
                file.create_dataset(name, (2,), h5py.ref_dtype) for name in ["net", *map(str, range(40))]
            ]
            cells[-1].attrs["MATLAB_empty"] = 1
            for cell, following in pairwise(cells):
                cell[...] = (cell if trick == "cycle" else following).ref
    with path.open("r+b") as file:
        file.write(bytes(124) + b"\x00\x02IM")
    assert message in outcome(path)
