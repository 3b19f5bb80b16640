"""Every block, in both directions, over seeded random shapes."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from legibly import blocks

CHANNELS = [(1, 1), (1, 32), (32, 1), (3, 5), (19, 3), (32, 32), (37, 70), (16, 48)]


def strided(rng, *shape):
    """A float32 array that is not contiguous."""
    return rng.standard_normal((*shape[:-1], 2 * shape[-1]), np.float32)[..., ::2][::-1]


def assert_agrees(block, reference, *arguments, **options):
    tensors = [torch.tensor(a.copy(), dtype=torch.float64, requires_grad=True) for a in arguments]
    expected = reference(*tensors)
    dy = np.asarray(np.random.default_rng(1).standard_normal(tuple(expected.shape)), np.float32)
    expected.backward(torch.tensor(dy, dtype=torch.float64))
    found = [block.forward(*arguments, **options), *block.derivatives(list(arguments), dy, options)]
    for ours, theirs in zip(found, [expected.detach(), *(t.grad for t in tensors)], strict=False):
        assert ours.dtype == np.float32
        assert ours.shape == theirs.shape
        assert np.abs(ours - theirs.numpy()).max() <= 1e-4 * float(theirs.abs().max())


def assert_conv_agrees(rng, images, filters, stride=(1, 1), pad=(0, 0, 0, 0), dilation=(1, 1)):
    def reference(x, w, b):
        x = functional.pad(x.movedim(3, 1), (*pad[2:], *pad[:2]))
        return functional.conv2d(
            x, w.permute(3, 2, 0, 1).flatten().view(w.shape[3], -1, *w.shape[:2]), b, stride, 0, dilation
        ).movedim(1, 3)

    arguments = strided(rng, *images, filters[2]), strided(rng, *filters), strided(rng, filters[3])
    assert_agrees(blocks.CONV, reference, *arguments, stride=stride, pad=pad, dilation=dilation)


@pytest.mark.parametrize("channels", CHANNELS)
def test_conv_3x3_at_any_image_size(rng, channels):
    for images in [(1, 1, 1), (2, 1, 30), (3, 29, 1), (1, 17, 23), (5, 64, 61), (2, *rng.integers(2, 50, 2))]:
        assert_conv_agrees(rng, images, (3, 3, *channels), pad=(1, 1, 1, 1))


@pytest.mark.parametrize("size", [(1, 1), (2, 2), (5, 5), (1, 7), (7, 1), (7, 7), (3, 4), (1, 9), (11, 3)])
def test_conv_with_any_filter_size(rng, size):
    assert_conv_agrees(rng, (2, 45, 38), (*size, 32, 32), pad=(2, 0, 1, 3))


@pytest.mark.parametrize("seed", range(24))
def test_conv_with_random_strides_dilation_and_padding(seed):
    rng = np.random.default_rng(seed)
    size, stride, dilation = (tuple(rng.integers(1, top, 2).tolist()) for top in (5, 4, 4))
    pad = tuple(rng.integers(0, 5, 4).tolist())
    sides = [(size[axis] - 1) * dilation[axis] + int(rng.integers(1, 25)) for axis in (0, 1)]
    assert_conv_agrees(rng, (2, *sides), (*size, *CHANNELS[seed % len(CHANNELS)]), stride, pad, dilation)


def test_conv_with_a_stride_beyond_the_image(rng):
    assert_conv_agrees(rng, (1, 2, 3), (1, 1, 1, 1), stride=(1024, 1024))


@pytest.fixture(params=[(1, 1, 1, 1), (2, 5, 7, 3), (3, 17, 23, 19)], ids=str)
def shape(request):
    return request.param


@pytest.mark.parametrize("leak", [0, 0.1])
def test_relu(rng, shape, leak):
    assert_agrees(blocks.RELU, lambda x: functional.leaky_relu(x, leak), strided(rng, *shape), leak=leak)


@pytest.mark.parametrize(("size", "stride", "pad"), [(1, 1, 0), (2, 2, 1), (3, 2, 1), ((2, 3), (1, 2), 1)])
def test_max_pool_with_ties(rng, shape, size, stride, pad):
    def reference(x):
        return functional.max_pool2d(x.movedim(3, 1), size, stride, pad).movedim(1, 3)

    x = strided(rng, *shape).round()
    assert_agrees(blocks.MAX_POOL, reference, x, size=size, stride=stride, pad=pad)


@pytest.mark.parametrize("factor", [2, 3])
def test_depth_to_space_and_back(rng, shape, factor):
    n, height, width, channels = shape
    cell = factor**2

    def widen(x):
        reordered = x.unflatten(3, (cell, channels)).transpose(3, 4).flatten(3)
        return functional.pixel_shuffle(reordered.movedim(3, 1), factor).movedim(1, 3)

    def deepen(x):
        deep = functional.pixel_unshuffle(x.movedim(3, 1), factor).movedim(1, 3)
        return deep.unflatten(3, (channels, cell)).transpose(3, 4).flatten(3)

    assert_agrees(
        blocks.DEPTH_TO_SPACE, widen, strided(rng, n, height, width, channels * cell), factor=factor
    )
    assert_agrees(
        blocks.SPACE_TO_DEPTH,
        deepen,
        strided(rng, n, height * factor, width * factor, channels),
        factor=factor,
    )


def channels_first(function):
    return lambda x, *weights: function(x.movedim(3, 1), *weights).movedim(1, 3)


@pytest.mark.parametrize(
    ("block", "reference", "options"),
    [
        (blocks.SIGMOID, torch.sigmoid, {}),
        (blocks.TANH, torch.tanh, {}),
        (blocks.CLIP, lambda x: x.clamp(-0.5, 2), {"low": -0.5, "high": 2}),
        (blocks.CLIP, lambda x: x.clamp(max=2), {"low": None, "high": 2}),
        (blocks.SCALE_SHIFT, lambda x: 3 * x - 1, {"scale": 3, "shift": -1}),
    ],
)
def test_blocks_that_work_element_by_element(rng, shape, block, reference, options):
    assert_agrees(block, reference, strided(rng, *shape), **options)


def test_sigmoid_does_not_overflow():
    assert blocks.sigmoid(np.array([-1e4, 1e4], np.float32)).tolist() == [0, 1]


@pytest.mark.parametrize("shared", [False, True])
def test_prelu(rng, shape, shared):
    slopes = strided(rng, 1 if shared else shape[3])
    assert_agrees(blocks.PRELU, channels_first(functional.prelu), strided(rng, *shape), slopes)


@pytest.mark.parametrize("count_padding", [False, True])
@pytest.mark.parametrize(("size", "stride"), [(2, 2), (3, 2), ((2, 3), (1, 2))])
def test_average_pool(rng, size, stride, count_padding):
    reference = channels_first(lambda x: functional.avg_pool2d(x, size, stride, 1, False, count_padding))
    options = {"size": size, "stride": stride, "pad": 1, "count_padding": count_padding}
    assert_agrees(blocks.AVERAGE_POOL, reference, strided(rng, 2, 5, 8, 3), **options)


@pytest.mark.parametrize("factor", [2, 3])
@pytest.mark.parametrize(
    ("mode", "align"),
    [("nearest", None), ("bilinear", False), ("bilinear", True), ("bicubic", False), ("bicubic", True)],
)
def test_upsample(rng, shape, factor, mode, align):
    reference = channels_first(lambda x: functional.interpolate(x, None, factor, mode, align))
    options = {"factor": factor, "mode": mode, "align_corners": bool(align)}
    assert_agrees(blocks.UPSAMPLE, reference, strided(rng, *shape), **options)


@pytest.mark.parametrize(
    ("size", "stride", "pad", "extra"), [(2, 2, 0, 0), (4, 2, 1, 0), (3, 2, 1, 1), (9, 3, 4, 2), (3, 1, 1, 0)]
)
def test_conv_transpose(rng, shape, size, stride, pad, extra):
    def reference(x, w, b):
        return functional.conv_transpose2d(x, w.permute(2, 3, 0, 1).contiguous(), b, stride, pad, extra)

    arguments = strided(rng, *shape), strided(rng, size, size, shape[3], 4), strided(rng, 4)
    options = {"stride": stride, "pad": pad, "output_pad": extra}
    assert_agrees(blocks.CONV_TRANSPOSE, channels_first(reference), *arguments, **options)


@pytest.mark.parametrize(
    ("mode", "name"), [("zeros", "constant"), ("edge", "replicate"), ("reflect", "reflect")]
)
def test_pad_border(rng, mode, name):
    reference = channels_first(lambda x: functional.pad(x, (3, 0, 1, 2), name))
    assert_agrees(blocks.PAD_BORDER, reference, strided(rng, 2, 5, 7, 3), pad=(1, 2, 3, 0), mode=mode)


def test_multiply(rng, shape):
    assert_agrees(blocks.MULTIPLY, torch.mul, strided(rng, *shape), strided(rng, *shape))


def test_add(rng, shape):
    assert_agrees(blocks.ADD, torch.add, strided(rng, *shape), strided(rng, *shape))


def test_concatenate(rng, shape):
    parts = [strided(rng, *shape[:3], channels) for channels in (2, 1, 17)]
    assert_agrees(blocks.CONCATENATE, lambda *tensors: torch.cat(tensors, 3), *parts)


@pytest.mark.parametrize(
    ("block", "loss"), [(blocks.L2_LOSS, functional.mse_loss), (blocks.L1_LOSS, functional.l1_loss)]
)
def test_losses(rng, shape, block, loss):
    def reference(x, r):
        return loss(x, r, reduction="sum") / (shape[1] * shape[2])

    assert_agrees(block, reference, strided(rng, *shape), strided(rng, *shape))
