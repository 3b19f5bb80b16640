"""Each check names typical mistakes. That it accepts the solution is shown by running the lessons."""

import re

import numpy as np
import pytest
import torch
from scipy import signal

from legibly.blocks import check_gradient, conv, conv_backward, l1_loss, l1_loss_backward, relu, relu_backward
from legibly.data import as_dataset
from legibly.network import Network, chain, large, layers, small
from legibly.teaching import check

COLOURS = np.array([[1 / 3, 1], [1 / 3, 0], [1 / 3, -1]])[None, None]
RESPONSES = np.linspace(-1, 1, 2000)
PAIRS = np.random.default_rng(0).random((2, 20, 64, 64, 1), np.float32)
TILES = as_dataset(lambda numbers, rng: tuple(PAIRS[:, numbers]), size=20).train


def checking_w(projected):
    def attempt(x, w, b, p):
        return check_gradient(lambda moved: projected(x, w, moved, p), w, conv_backward(x, w, b, p)[1])

    return attempt


def checking_x(x, w, b, p):
    return check_gradient(lambda x: (p * conv(x, w, b)).sum(), x, conv_backward(x, w, b, p)[0])


def three_layers(gate=relu_backward, middle=relu):
    def attempt(x, w1, w2, p):
        y = conv(x, w1)
        dz, dw2, _ = conv_backward(middle(y), w2, None, p)
        return conv_backward(x, w1, None, gate(y, dz))[1], dw2

    return attempt


def noisy(noise, on_sharp=0):
    def attempt(numbers, rng):
        blurred, sharp = PAIRS[:, numbers]
        added = noise(rng, blurred.shape)
        return blurred + added, sharp + on_sharp * added

    return attempt


def gaussian(rng, shape):
    return rng.normal(0, 0.1, shape)


def best_at_a_thousandth(strength):
    return 20 - (np.log10(strength) + 3) ** 2


OTHER_RNG = np.random.default_rng(1)
MISTAKES = [
    ("flipped", check.convolution, lambda x, w: signal.convolve2d(x, w, "valid")),
    ("swapped", check.convolution, lambda x, w: signal.correlate2d(x, w.T, "valid")),
    ("mean", check.convolution, lambda x, w: signal.correlate2d(x, w, "valid") / w.size),
    ("be 4×6, but it is 3×5", check.convolution, lambda x, w: signal.correlate2d(x, w, "valid")[:-1, :-1]),
    ("2×4 filter", check.convolution, lambda x, w: signal.correlate2d(x, w[:3, :3], "valid")),
    ("ZeroDivisionError", check.output_size, lambda n, k, pad, stride: n // pad),
    ("round down", check.output_size, lambda n, k, pad, stride: (n + 2 * pad - k) / stride + 1),
    ("first position", check.output_size, lambda n, k, pad, stride: (n + 2 * pad - k) // stride),
    ("both sides", check.output_size, lambda n, k, pad, stride: (n + pad - k) // stride + 1),
    ("should be 1×1×3×2", check.colour_filters, COLOURS.swapaxes(2, 3)),
    ("scrambled", check.colour_filters, COLOURS.swapaxes(2, 3).reshape(1, 1, 3, 2)),
    ("divide by 3", check.colour_filters, COLOURS * [3, 1]),
    ("divide by 3", check.colour_filters, COLOURS.round(3) * [3, 1]),
    ("wrong order", check.colour_filters, COLOURS.round(2)[..., ::-1]),
    ("two decimal places", check.colour_filters, COLOURS.round(1)),
    ("float64", check.colour_filters, COLOURS.tolist()),
    ("a positive one", check.bias, 0.98, RESPONSES),
    ("more negative", check.bias, -0.2, RESPONSES),
    ("nearer to zero", check.bias, np.array([-2]), RESPONSES),
    ("made of numbers", check.bias, "low", RESPONSES),
    ("just one", check.one_element, lambda x, w, b, i: conv_backward(x, w, b, conv(x, w) * 0 + 1)[0]),
    ("Unpack", check.one_element, lambda x, w, b, i: conv_backward(x, w, b, conv(x, w))),
    ("own argument", check.filter_derivative, checking_w(lambda x, w, moved, p: (p * conv(x, w)).sum())),
    ("without projecting", check.filter_derivative, checking_w(lambda x, w, moved, p: conv(x, moved).sum())),
    ("w and dw", check.filter_derivative, checking_x),
    ("You gave p", check.two_layers, lambda x, w, b, p: conv_backward(x, w, b, p)[0]),
    ("ReLU to p", check.two_layers, lambda x, w, b, p: conv_backward(x, w, b, relu(p))[0]),
    ("at `.*relu_backward", check.two_layers, lambda x, w, b, p: relu_backward(x, p)),
    ("skipped the ReLU", check.three_layers, three_layers(gate=lambda y, dz: dz)),
    ("read the ReLU's output", check.three_layers, three_layers(middle=lambda y: y)),
    ("loss is a mean", check.l1, lambda x, r: abs(x - r).mean(), l1_loss_backward),
    ("loss is not divided", check.l1, lambda x, r: abs(x - r).sum(), l1_loss_backward),
    ("leaves out p", check.l1, l1_loss, lambda x, r, p: l1_loss_backward(x, r)),
    ("wrong sign", check.l1, l1_loss, lambda x, r, p: l1_loss_backward(r, x, p)),
    ("x equals r.*NaN", check.l1, l1_loss, lambda x, r, p: p * (x - r) / abs(x - r) / 20),
    ("backward one.*nothing", check.l1, l1_loss, lambda x, r, p: None),
    ("into `Network", check.deblurring_network, list(small())),
    ("ends in a ReLU", check.deblurring_network, Network([*small(), layers.relu("last")])),
    ("are linear", check.deblurring_network, chain([(3, 3, 1, 1)])),
    ("gives 8", check.deblurring_network, chain([(3, 3, 1, 4), (3, 3, 4, 8)])),
    ("'prediction'.*4 channels", check.deblurring_network, chain([(3, 3, 1, 4), (3, 3, 8, 1)])),
    ("into 62×62×1", check.deblurring_network, Network([*small(), layers.conv("a", (3, 3, 1, 1), pad=0)])),
    ("at least 15×15", check.wide_network, chain([(1, 15, 1, 4), (3, 3, 4, 1)])),
    ("may cost 12,320", check.wide_network, large()),
    ("have no noise", check.noisy_batch, noisy(gaussian, on_sharp=1), TILES),
    ("mean of 0.050", check.noisy_batch, noisy(lambda rng, shape: 0.1 * rng.random(shape)), TILES),
    ("same noise", check.noisy_batch, noisy(lambda rng, shape: gaussian(rng, shape[1:])), TILES),
    ("from `rng`", check.noisy_batch, noisy(lambda rng, shape: gaussian(OTHER_RNG, shape)), TILES),
    ("above zero", check.wiener_strength, 0, best_at_a_thousandth),
    ("Blur remains", check.wiener_strength, 0.1, best_at_a_thousandth),
    ("Noise is amplified", check.wiener_strength, 1e-5, best_at_a_thousandth),
]


@pytest.mark.parametrize("mistake", MISTAKES, ids=lambda mistake: f"{mistake[1].__name__}: {mistake[0]}")
def test_a_typical_mistake_is_named(mistake):
    words, examine, *attempt = mistake
    feedback = examine(*attempt)
    assert not feedback.passed
    assert re.search(words, feedback.message), feedback.message


def test_every_check_is_tried_on_a_mistake():
    assert {mistake[1].__name__ for mistake in MISTAKES} == set(check.__all__) - {"Feedback"}


@pytest.mark.parametrize("third", [0.33, 0.333, 0.3333, 1 / 3])
def test_a_third_may_be_typed_as_a_decimal(third):
    assert check.colour_filters(np.array([[[[third, 1], [third, 0], [third, -1]]]])).passed


def test_a_right_answer_passes_in_other_forms_than_the_solution():
    def in_place(x, r):
        x -= r
        return np.float32(abs(x).sum() / 20)

    def with_tensors(numbers, rng):
        return tuple(map(torch.from_numpy, noisy(gaussian)(numbers, rng)))

    assert check.l1(in_place, lambda x, r, p: np.where(x >= r, p, -p) / 20).passed
    assert check.convolution(lambda x, w: signal.correlate2d(x, w, "valid").tolist()).passed
    assert check.noisy_batch(with_tensors, TILES).passed
