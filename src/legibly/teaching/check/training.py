"""The tasks of the third lesson and of the challenge."""

from typing import Any

import numpy as np

from legibly.arrays import describe_shape
from legibly.blocks import BUILT_IN, MAX_POOL, RELU
from legibly.data import Split
from legibly.network import Network, large
from legibly.teaching.check.feedback import Attempt, Mistake, as_array, call, check, given, same
from legibly.teaching.measures import multiply_adds, receptive_field, trial

_NOISE = 0.1


@check
def deblurring_network(network: Any) -> str:
    """`network` could learn to deblur grey tiles."""
    return _summary(_fit_to_deblur(network))


@check
def wide_network(network: Any) -> str:
    """`network` sees at least as far as the large one, at no more than half its cost."""
    body, wanted, budget = _fit_to_deblur(network), receptive_field(large()), multiply_adds(large()) // 2
    if (np.array(receptive_field(body)) < wanted).any():
        raise Mistake(f"{_summary(body)} It should see at least {describe_shape(wanted)}.")
    if multiply_adds(body) > budget:
        raise Mistake(f"{_summary(body)} It may cost {budget:,}: try fewer channels, or dilation.")
    return _summary(body)


def _fit_to_deblur(network: Any) -> Network:
    if not isinstance(given(network), Network):
        raise Mistake(f"This is a {type(network).__name__}. Put a list of layers into `Network(...)`.")
    body: Network = network.without_loss()
    found = trial(body)
    taken, made = found["input"].shape[1:], found[body.output].shape[1:]
    if taken[2] != 1 or made[2] != 1:
        raise Mistake(f"It takes {taken[2]} channels and gives {made[2]}, but a grey image has one.")
    if taken != made:
        raise Mistake(
            f"It makes {describe_shape(made)} of {describe_shape(taken)}. "
            "Keep the padding, and undo any stride or pooling with `layers.depth_to_space`."
        )
    if body.layers[-1].block is RELU:
        raise Mistake("It ends in a ReLU, so it can give nothing below zero, which is where the ink is.")
    if all(layer.block in BUILT_IN.values() and layer.block not in (RELU, MAX_POOL) for layer in body):
        raise Mistake("All its layers are linear, so together they are one filter. Put ReLUs between them.")
    return body


def _summary(network: Network) -> str:
    field = describe_shape(receptive_field(network))
    return f"It sees {field} pixels and costs {multiply_adds(network):,} multiply-adds a pixel."


@check
def noisy_batch(attempt: Attempt, tiles: Split) -> str:
    """`attempt(numbers, rng)` gives those `tiles`, with noise on the blurred ones."""
    numbers = [5, 0, 3, 1]
    blurred, sharp = (half.numpy() for half in tiles.batch(numbers, 0))
    result, again = (call(attempt, numbers, np.random.default_rng(0)) for _ in range(2))
    if not isinstance(result, tuple | list) or len(result) != 2:
        raise Mistake("Return two arrays: the noisy blurred tiles, and the sharp ones.")
    added = as_array("The first array", result[0], blurred.shape) - blurred
    if not same(as_array("The second array", result[1], sharp.shape), sharp):
        raise Mistake("The second array should be the sharp tiles with these numbers, and have no noise.")
    if abs(added.mean()) > _NOISE / 10 or abs(added.std() - _NOISE) > _NOISE / 10:
        raise Mistake(
            f"The noise has a mean of {added.mean():.3f} and a deviation of {added.std():.3f}, where 0 and "
            f"{_NOISE} are wanted. Draw it with `rng.normal` for each pixel, and do not clip."
        )
    if same(added[0], added[1]):
        raise Mistake("Every tile has the same noise. Draw it in the shape of the whole batch.")
    if not same(np.asarray(again[0]), np.asarray(result[0])):
        raise Mistake(
            "Two calls with equal generators differ. Draw from `rng`, so that a run can be repeated."
        )
    return "The network will meet new noise in every epoch."
