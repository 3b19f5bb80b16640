"""ONNX files that PyTorch does not write: other spellings, unsupported operators and damaged files."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import numpy_helper, parser

from legibly import export_onnx, load
from legibly.errors import InputError
from legibly.network import Model, Preprocessing, save

FILTERS = np.random.default_rng(0).standard_normal((4, 4, 2, 2), np.float32)


def graph(body, opset=17, takes="float[n, 4, h, w] x", gives="float[n, c, i, j] y"):
    """A model from ONNX's text form, in which `w` stands for `FILTERS`."""
    imports = f'["" : {opset}, "mine" : 1]'
    proto = parser.parse_model(
        f"<ir_version: 8, opset_import: {imports}> net ({takes}) => ({gives}) {{ {body} }}"
    )
    proto.graph.initializer.append(numpy_helper.from_array(FILTERS, "w"))
    return proto


def ints(*numbers):
    return f"Constant <value = int64[{len(numbers)}] {{{', '.join(map(str, numbers))}}}> ()"


def floats(*numbers):
    return ints(*numbers).replace("int64", "float")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "net.onnx"


def refusal(path):
    with pytest.raises(InputError) as caught:
        load(path)
    assert "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize(
    ("body", "opset"),
    [
        ('y = Conv <auto_pad = "SAME_UPPER"> (x, w)', 17),
        ('y = Conv <auto_pad = "SAME_LOWER"> (x, w)', 17),
        ('y = MaxPool <auto_pad = "SAME_UPPER", kernel_shape = [3, 3], strides = [2, 2]> (x)', 17),
        ("y = AveragePool <kernel_shape = [2, 2], strides = [2, 2], ceil_mode = 1> (x)", 17),
        ("y = ConvTranspose <strides = [2, 2]> (x, w)", 17),
        ("a, b = Split <axis = 1> (x)  n = Neg (b)  y = Sum (a, n, a)", 17),
        ('p = Pad <mode = "edge", pads = [0, 0, 1, 2, 0, 0, 0, 1]> (x)  y = Clip <max = 0.5> (p)', 10),
        (f"s = {floats(1, 1, 3, 3)}  y = Upsample (x, s)", 9),
        (f"s = {floats(1, 1, 3, 3)}  y = Resize (x, , s)", 17),
        (f"s = {floats(0.5)}  y = Max (x, s)", 17),
        ('y = DepthToSpace <blocksize = 2, mode = "CRD"> (x)', 17),
    ],
)
def test_other_spellings_agree_with_onnx_runtime(body, opset, path, rng):
    onnx.save(graph(body, opset), path)
    x = rng.random((2, 4, 6, 8), np.float32)
    quiet = onnxruntime.SessionOptions()
    quiet.log_severity_level = 3
    (expected,) = onnxruntime.InferenceSession(path, quiet).run(None, {"x": x})
    np.testing.assert_allclose(load(path)(x.transpose(0, 2, 3, 1)), expected.transpose(0, 2, 3, 1), atol=1e-5)


def test_our_own_export_comes_back(every_block, path, rng):
    model, x = Model(every_block, Preprocessing((1, -2), "noise")), rng.random((2, 16, 24, 2), np.float32)
    export_onnx(model, path)
    np.testing.assert_allclose(load(path)(x), model(x), atol=1e-5)


def test_a_range_and_a_prediction_can_be_given(path, rng):
    onnx.save(graph("y = Tanh (x)"), path)
    x = rng.random((1, 3, 5, 4), np.float32)
    found = load(path, value_range=(-1, 1), predicts="noise")(x)
    np.testing.assert_allclose(found, x - np.tanh(2 * x - 1) / 2, atol=1e-6)


@pytest.mark.parametrize(
    ("proto", "message"),
    [
        (graph("y = Softmax (x)"), "net.onnx uses the operator 'Softmax', which Legibly lacks."),
        (graph("a = Elu (x)  y = mine.Relu (a)"), "the operators 'Elu', 'mine.Relu', which"),
        (graph("y = Sqrt (x)"), "'Sqrt' on features of the image"),
        (graph("y = Conv <group = 2> (x, w)"), "'Conv' with groups"),
        (graph("y = Conv (x, x)"), "'Conv' with weights or settings that depend on the image"),
        (
            graph("y = Transpose <perm = [0, 2, 3, 1]> (x)"),
            "'Transpose' other than as part of a pixel shuffle",
        ),
        (graph(f"s = {ints(1, 4, 1536, 1536)}  y = Resize (x, , , s)"), "'Resize' other than to enlarge"),
        (graph(f"a = {ints(1)}  b = {ints(9)}  c = {ints(2)}  y = Slice (x, a, b, c)"), "as in a crop"),
        (graph("y = Add (x, w)"), "'Add' with a constant that differs from pixel to pixel"),
        (
            graph("s = Shape <start = 3> (x)  f = Cast <to = 1> (s)  y = Div (x, f)"),
            "'Div' with a number that depends on the image's size",
        ),
        (graph("y = Relu (x)", opset=6), "Its opset is 6"),
        (graph("y = Add (x, z)", takes="float[1, 4, 8, 8] x, float[1, 4, 8, 8] z"), "It has 2 inputs"),
        (graph("y = Relu (x)", takes="float[8, 8] x"), "must be N×C×H×W"),
        (graph("y = Identity (w)"), "Its output is not"),
        (graph(f"s = {ints(100_000, 100_000)}  c = ConstantOfShape (s)  y = Add (x, c)"), "It holds over"),
        (graph(f"z = {floats(0)}  v = Div (w, z)  y = Conv (x, v)"), "NaN or infinity"),
        (graph("y = Relu (nothing)"), "is damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_used_is_named(proto, message, path):
    onnx.save(proto, path)
    assert message in refusal(path)


@pytest.mark.parametrize("place", ["beside", "above", "absolute", "linked", "missing"])
def test_weights_are_read_only_from_the_models_folder(place, tmp_path):
    (folder := tmp_path / "model").mkdir()
    for home in tmp_path, folder:
        (home / "weights").write_bytes(FILTERS.tobytes())
    if place == "linked":
        try:
            (folder / "link").symlink_to(tmp_path / "weights")
        except OSError:
            pytest.skip("this user may not make links")
    places = {
        "beside": "weights",
        "above": "../weights",
        "absolute": str(tmp_path / "weights"),
        "linked": "link",
    }
    proto = graph("y = Conv (x, w)")
    onnx.external_data_helper.set_external_data(proto.graph.initializer[0], places.get(place, "none"))
    proto.graph.initializer[0].ClearField("raw_data")
    (folder / "net.onnx").write_bytes(proto.SerializeToString())
    if place == "beside":
        np.testing.assert_array_equal(
            load(folder / "net.onnx").network["conv"].weights["filters"].T, FILTERS.swapaxes(2, 3)
        )
    else:
        assert "outside its folder" in refusal(folder / "net.onnx")


def test_a_damaged_file_gives_a_model_that_can_be_saved_or_one_line(every_block, path, rng):
    export_onnx(Model(every_block), path)
    proto = onnx.load(path)
    original = proto.SerializeToString()
    nodes = sum(node.ByteSize() for node in proto.graph.node)  # they come first, and the weights after
    outcomes = set()
    for _ in range(150):
        contents = np.frombuffer(original, np.uint8).copy()
        contents[rng.integers(0, nodes)] = rng.integers(0, 128)
        path.write_bytes(contents.tobytes())
        try:
            save(load(path), path.with_suffix(".safetensors"))
            outcomes.add("loaded")
        except InputError as error:
            assert "\n" not in str(error)
            outcomes.add(str(error))
    assert "loaded" in outcomes and len(outcomes) > 5
    for contents in b"", b"not a network", original[:500]:
        path.write_bytes(contents)
        assert "is damaged, or is not an ONNX file" in refusal(path)
