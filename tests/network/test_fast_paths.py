"""Fused, banded and tiled passes against plain evaluation in float64."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from legibly.blocks import ADD, BUILT_IN, L1_LOSS, L2_LOSS, Block, Geometry
from legibly.errors import InputError
from legibly.kernels.images import Window
from legibly.network import (
    Gradients,
    Layer,
    Model,
    Network,
    Preprocessing,
    evaluate,
    large,
    layers,
    set_threads,
    small,
    unet,
)
from legibly.network.engine import tiled_runner
from legibly.network.engine.inference_pass import InferencePass
from legibly.network.engine.plan import has_kernels, plan
from legibly.network.engine.tiling import spans
from legibly.network.geometry import input_channels, total_stride

AS_IS = Preprocessing(value_range=(0, 1))


def tangle():
    """Every way in which tensors can be shared between steps."""
    return Network(
        [
            layers.conv("a", (3, 3, 1, 16)),
            layers.relu("a+", leak=0.1),
            layers.conv("b", (3, 3, 16, 16)),
            layers.add("b+a", "a+", "b"),
            layers.relu("c"),
            layers.add("twice", "c", "c"),
            layers.conv("d", (3, 3, 16, 16), inputs=("twice",)),
            layers.add("own", "d", "twice"),
            layers.relu("raw", inputs=("a",)),
            layers.concatenate("all", "own", "input", "raw", "b+a"),
            layers.relu("all+"),
            layers.space_to_depth("deep"),
            layers.conv("e", (1, 1, 196, 4)),
            layers.depth_to_space("wide"),
            layers.add("skip", "wide", "input"),
            layers.relu("out", leak=0.5),
        ]
    )


def pooled():
    return Network(
        [
            layers.conv("a", (3, 3, 1, 8)),
            layers.max_pool("pool"),
            layers.conv("b", (3, 3, 8, 4)),
            layers.depth_to_space("out"),
        ]
    )


def resampled():
    """Layers that read beyond their own row, between convolutions, in a network that can run in bands."""
    return Network(
        [
            layers.conv("a", (3, 3, 1, 4)),
            layers.prelu("shared", slope=-0.3),
            layers.pad_border("mirrored", (3, 0, 1, 2)),
            layers.max_pool("pool", 5, stride=2, pad=(0, 1, 1, 0)),
            layers.relu("folded", leak=-1),
            layers.upsample("cubic", 2, "bicubic"),
            layers.conv("b", (3, 3, 4, 1)),
        ]
    )


def assert_close(found, expected, tolerance=1e-4):
    assert found.shape == expected.shape
    assert np.abs(found - expected).max() <= tolerance * np.abs(expected).max()


@pytest.fixture(params=[small, large, unet, tangle, pooled, resampled, "every_block"])
def network(request, rng):
    network = request.getfixturevalue(request.param) if request.param == "every_block" else request.param()
    for name, array in network.weights.items():
        if name.endswith("biases"):
            array[:] = rng.normal(0, 0.1, array.shape)
    return network


@pytest.fixture(autouse=True)
def restore_threads():
    yield
    set_threads(None)


def test_a_convolution_is_fused_with_its_addition_and_relu():
    assert [step.name for step in plan(small())] == ["relu1", "relu2", "prediction"]
    step = {step.name: step for step in plan(tangle())}["own"]
    assert (step.layer.name, step.addend) == ("d", "twice")


def test_prelu_joins_its_convolution_except_in_training():
    assert [step.name for step in plan(resampled())[:2]] == ["shared", "mirrored"]
    assert [step.name for step in plan(resampled(), training=True)[:2]] == ["a", "shared"]


@pytest.mark.parametrize(
    ("layer", "function"), [(layers.sigmoid, lambda x: 1 / (1 + np.exp(-x))), (layers.tanh, np.tanh)]
)
def test_compiled_exponentials_are_accurate_from_tiny_to_huge(layer, function):
    x = np.outer([-1, 1], np.geomspace(1e-8, 500, 1000)).astype(np.float32).reshape(1, 2, -1, 1)
    found = Model(Network([layer("out")]), AS_IS)(x)
    np.testing.assert_allclose(found, function(x.astype(float)), rtol=1e-5, atol=1e-30)


def test_fused_gradients_equal_plain_backpropagation(rng, network):
    x, label = (rng.random((3, 32, 16, depth), np.float32) for depth in (input_channels(network), 1))
    assert has_kernels(network)
    network = network.with_loss(L2_LOSS)
    gradients = Gradients(network)
    for _ in range(2):  # the second time with changed weights
        loss, found = gradients(x, label, scale=0.5)
        expected = evaluate(network, x.astype(float), label.astype(float), dy=0.5)
        assert loss == pytest.approx(0.5 * expected.output, rel=1e-4)
        for name, array in network.weights.items():
            # A ReLU within rounding of zero may fall either way, so single elements can differ more.
            error = np.linalg.norm(found[name] - expected.derivatives[name])
            assert error <= 2e-3 * np.linalg.norm(expected.derivatives[name]), name
            array *= 0.9


@pytest.mark.parametrize("make", [large, tangle, resampled])
@pytest.mark.parametrize("threads", [1, 3])
def test_fused_bands_of_rows_equal_whole_tensors(rng, make, threads):
    network, x = make(), rng.random((1, 202, 134, 1), np.float32)
    inference = InferencePass(network, x.shape, threads, False, {})
    inference.input[...] = x
    inference.run()
    assert_close(inference.output, evaluate(network, x.astype(float)).output)


@pytest.mark.parametrize("shape", [(1, 1, 1), (5, 17, 23), (1, 1001, 75), (1, 50, 1111)], ids=str)
def test_tiled_output_equals_whole_image_output(rng, monkeypatch, network, shape):
    monkeypatch.setattr(tiled_runner, "LARGEST_TILE", 200)
    monkeypatch.setattr(tiled_runner, "LARGEST_WHOLE_TILE", 100)
    x, stride = rng.random((*shape, input_channels(network)), np.float32), total_stride(network)
    padded = np.pad(x, [(0, 0), (0, -shape[1] % stride), (0, -shape[2] % stride), (0, 0)])
    expected = evaluate(network, padded).output[:, : shape[1], : shape[2]]
    model = Model(network, AS_IS)
    for threads in 1, 2, 5:
        set_threads(threads)
        assert_close(model(x), expected)


def test_spans_cover_every_pixel_once_and_keep_their_halos(rng):
    for _ in range(300):
        stride = int(rng.choice([1, 2, 16]))
        size, halo = int(rng.integers(1, 200)) * stride, int(rng.integers(0, 20)) * stride
        tiles = spans(size, int(rng.integers(1, 12)), halo, stride)
        assert [pixel for tile in tiles for pixel in range(size)[tile.read][tile.keep]] == list(range(size))
        for read, _, write in tiles:
            assert read.start % stride == 0
            assert read.start <= max(write.start - halo, 0)
            assert read.stop >= min(write.stop + halo, size)


def test_threads_may_share_a_model(rng):
    model = Model(small())
    images = [rng.random((1, 40 + i % 3, 300, 1), np.float32) for i in range(18)]
    with ThreadPoolExecutor(6) as pool:
        for x, y in zip(images, pool.map(model, images), strict=True):
            np.testing.assert_array_equal(y, model(x))


def test_a_users_block_sees_the_whole_image_and_gets_its_gradients(rng):
    def forward(x, gain):
        return gain * (x - x.mean())

    def backward(x, gain, dy):
        return gain * (dy - dy.mean()), (dy * (x - x.mean())).sum().reshape(1)

    centre = Layer("centre", Block("centre", forward, backward), weights={"gain": np.full(1, 2, np.float32)})
    network, x = Network([centre]), rng.random((1, 700, 600, 1), np.float32)
    assert_close(Model(network, AS_IS)(x), 2 * (x - x.mean()))
    _, gradients = Gradients(network.with_loss(L1_LOSS))(x, np.zeros_like(x))
    assert gradients["centre.gain"] == pytest.approx(np.abs(x - x.mean()).mean(), rel=1e-4)


@pytest.mark.parametrize("pad", [0, 4])
def test_padding_may_shrink_or_grow_the_image(rng, pad):
    network, x = Network([layers.conv("a", (5, 3, 1, 2), pad=pad)]), rng.random((1, 20, 400, 1), np.float32)
    assert_close(Model(network, AS_IS)(x), evaluate(network, x.astype(float)).output)


def test_an_enlarged_image_loses_only_what_came_from_padding(rng):
    conv = layers.conv("a", (3, 1, 1, 16), stride=2, pad=0)
    network, x = Network([conv, layers.depth_to_space("out", 4)]), rng.random((1, 20, 9, 1), np.float32)
    assert_close(Model(network, AS_IS)(x), evaluate(network, x.astype(float)).output[:, :, :18])


def test_a_fractional_enlargement_keeps_the_whole_image(rng):
    network = Network([layers.conv("a", (3, 3, 1, 25), stride=4), layers.depth_to_space("out", 5)])
    assert Model(network)(rng.random((1, 17, 24, 1), np.float32)).shape == (1, 22, 30, 1)


def test_a_residual_of_another_size_is_refused():
    model = Model(Network([layers.conv("a", (5, 3, 1, 2), pad=0)]), Preprocessing(predicts="residual"))
    with pytest.raises(InputError, match="makes 1×1×1×2 of 1×5×3×1"):
        model(np.ones((1, 5, 3, 1), np.float32))


def test_tiles_do_not_cut_across_the_stride_of_a_users_block(rng):
    def geometry(x):
        return Geometry((x[0], -(-x[1] // 2), -(-x[2] // 2), 4), Window((1, 1), stride=(2, 2)))

    sample = Block("sample", lambda x: x[:, ::2, ::2].repeat(4, 3), None, geometry)
    network = Network([Layer("a", sample), layers.depth_to_space("out")])
    x = rng.random((1, 4, 1030, 1), np.float32)
    np.testing.assert_array_equal(Model(network, AS_IS)(x), evaluate(network, x).output)


def test_an_addition_may_take_a_weight(rng):
    x, offset = rng.random((2, 1, 4, 4, 1), np.float32)
    assert_close(Model(Network([Layer("a", ADD, weights={"offset": offset})]), AS_IS)(x), x + offset)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing))])
def test_copies_of_things_in_use_give_the_same_results(rng, duplicate):
    first, second = rng.random((2, 1, 32, 16, 1), np.float32)
    model, gradients = Model(small()), Gradients(small().with_loss(L2_LOSS))
    model(first), gradients(first, first)
    assert all(duplicate(block) is block for block in BUILT_IN.values())
    np.testing.assert_equal(duplicate(model)(second), model(second))
    np.testing.assert_equal(Model(duplicate(small()))(second), model(second))
    np.testing.assert_equal(duplicate(gradients)(second, first), gradients(second, first))
