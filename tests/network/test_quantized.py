"""`precision="fast"`: 16-bit convolutions against float32."""

import pickle

import numpy as np
import pytest

import legibly
from legibly.errors import InputError
from legibly.kernels import quantization
from legibly.kernels.convolution import convolve
from legibly.kernels.images import Image, Output, Window
from legibly.kernels.program import Program
from legibly.kernels.target import HAS_INT16_PRODUCTS
from legibly.kernels.transforms import matrices
from legibly.network import Model, Network, Preprocessing, chain, layers, set_threads

AS_IS = Preprocessing(value_range=(0, 1))
needs_int16 = pytest.mark.skipif(not HAS_INT16_PRODUCTS, reason="`fast` is float32 on this processor")


@pytest.fixture(autouse=True)
def restore_threads():
    yield
    set_threads(None)


def odd_sizes():
    """Odd numbers of channels, a stride, a skip, and float32 layers on both sides of quantized ones."""
    return Network(
        [
            layers.conv("a", (3, 3, 9, 21)),
            layers.relu("a+"),
            layers.conv("b", (3, 3, 21, 84), stride=2),
            layers.depth_to_space("wide"),
            layers.add("skip", "wide", "a+"),
            layers.conv("out", (1, 1, 21, 2)),
        ]
    )


def relative_error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


@needs_int16
def test_quantized_results_are_close_to_float32_and_the_same_for_any_threads(rng):
    model, x = Model(odd_sizes(), AS_IS), rng.standard_normal((1, 150, 302, 9), np.float32)
    results = []
    for threads in 1, 2, 3:
        set_threads(threads)
        results.append(model.fast(x))
    assert 1e-5 < relative_error(results[0], model(x)) < 2e-3
    np.testing.assert_array_equal(results[1:], [results[0]] * 2)


@needs_int16
def test_a_faint_part_of_an_image_is_quantized_as_finely_as_a_strong_one(rng):
    model, x = Model(odd_sizes(), AS_IS), rng.standard_normal((1, 64, 32, 9), np.float32)
    x[:, :24] *= 1000
    x[:, 24:] *= 0.01
    assert 1e-5 < relative_error(model.fast(x)[:, 40:], model(x)[:, 40:]) < 2e-3


@pytest.mark.parametrize("scale", [0, 1e-30, 1e-6, 1e5, 1e30])
def test_values_beyond_the_range_of_float16_are_computed_in_float32(rng, scale):
    set_threads(1)
    model, x = Model(odd_sizes(), AS_IS), rng.standard_normal((1, 16, 16, 9), np.float32)
    np.testing.assert_array_equal(model.fast(x * scale), model(x * scale))
    assert relative_error(model.fast(x), model(x)) < 2e-3  # and the next call is not affected


@pytest.mark.parametrize("weight", ["a.filters", "b.filters", "a.biases"])
@pytest.mark.parametrize("value", [np.nan, np.inf, 1e9])
def test_broken_weights_are_not_hidden_by_quantizing(rng, weight, value):
    network, x = odd_sizes(), rng.random((1, 16, 16, 9), np.float32)
    network.weights[weight].flat[0] = value
    model = Model(network, AS_IS)
    found, expected = model.fast(x), model(x)
    if np.isfinite(expected).all():
        assert relative_error(found, expected) < 2e-3
    else:
        assert not np.isfinite(found).all()


@needs_int16
def test_the_worst_input_for_quantized_sums_does_not_overflow_them():
    """Each of the 36 tiles drives one point of the transform to its limit, in all channels at once."""
    channels, signs = 256, np.sign(matrices(4, 3, quantized=True).inputs)
    x = np.einsum("ai,bj,c->abijc", signs, signs, np.ones(channels)).reshape(36, 6, 6, -1).astype(np.float16)
    y, peak = np.empty((36, 4, 4, 16), np.float32), np.zeros(1, np.float32)
    filters = np.ones((3, 3, channels, 16), np.float32)
    prepare, apply = convolve(Image.of(x), filters, Output(Image.of(y)), Window((3, 3)), peak=peak)
    program = Program()
    program.add(*prepare, *apply)
    program.run()
    expected = np.lib.stride_tricks.sliding_window_view(x[..., 0], (3, 3), (1, 2)).sum((3, 4), float)
    np.testing.assert_allclose(y[..., 0] / channels, expected, atol=0.1)
    assert peak == 1
    assert all(
        quantization.input_limit(c) * (quantization.filter_limit(c) + c) < 2**31 for c in range(1, 5000)
    )


def test_load_takes_a_precision_that_copies_and_the_quick_model_keep():
    model = legibly.load(precision="fast")
    assert legibly.load().precision == "float32"
    assert model.precision == model.quick.precision == pickle.loads(pickle.dumps(model)).precision == "fast"
    with pytest.raises(InputError, match="'float32' or 'fast'"):
        legibly.load(precision="int8")


def test_the_result_digest_differs_where_results_do():
    model = Model(chain([(3, 3, 8, 8)]))
    assert model.fast.digest == model.digest == model.result_digest
    assert (model.fast.result_digest != model.digest) == HAS_INT16_PRODUCTS
