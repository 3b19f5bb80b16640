"""Checks for the tasks of the third lesson and of the challenge."""

from typing import Any

import numpy as np

from legibly.arrays import describe_shape
from legibly.blocks import BUILT_IN, MAX_POOL, RELU
from legibly.data import Split
from legibly.network import Network, large
from legibly.teaching.check.feedback import (
    Attempt,
    Mistake,
    as_array,
    call,
    gives_feedback,
    is_close,
    require_answer,
)
from legibly.teaching.measures import multiply_adds, receptive_field, tensor_geometries

_NOISE_DEVIATION = 0.1


@gives_feedback
def deblurring_network(network: Any) -> str:
    """Check that a network could learn to deblur grey tiles, before time is spent on training it.

    Args:
        network: A `Network`, with or without a loss.

    Returns:
        `Feedback`, to print.

    Example:
        >>> deblurring_network(large())
        Correct. It sees 15×15 pixels and costs 24,640 multiply-adds a pixel.
    """
    return _summary(_require_deblurring_network(network))


@gives_feedback
def wide_network(network: Any) -> str:
    """Check the task of matching the large network's receptive field at half its cost.

    Args:
        network: A `Network` for grey images.

    Returns:
        `Feedback`, to print.

    Example:
        >>> wide_network(large()).passed
        False
    """
    body, wanted, budget = (
        _require_deblurring_network(network),
        receptive_field(large()),
        multiply_adds(large()) // 2,
    )
    if (np.array(receptive_field(body)) < wanted).any():
        raise Mistake(f"{_summary(body)} It should see at least {describe_shape(wanted)}.")
    if multiply_adds(body) > budget:
        raise Mistake(f"{_summary(body)} It may cost {budget:,}: try fewer channels, or dilation.")
    return _summary(body)


def _require_deblurring_network(network: Any) -> Network:
    """`network` without its loss. Raises a `Mistake` if it could not turn grey tiles into sharper ones."""
    if not isinstance(require_answer(network), Network):
        raise Mistake(f"This is a {type(network).__name__}. Put a list of layers into `Network(...)`.")
    body: Network = network.without_loss()
    found = tensor_geometries(body)
    shape_in, shape_out = found["input"].shape[1:], found[body.output].shape[1:]
    if shape_in[2] != 1 or shape_out[2] != 1:
        raise Mistake(f"It takes {shape_in[2]} channels and gives {shape_out[2]}, but a grey image has one.")
    if shape_in != shape_out:
        raise Mistake(
            f"It turns {describe_shape(shape_in)} into {describe_shape(shape_out)}. "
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


@gives_feedback
def noisy_batch(attempt: Attempt, tiles: Split) -> str:
    """Check the task of fetching a batch and adding noise to it.

    Args:
        attempt: A function of the tiles' numbers and a NumPy generator, which returns the blurred tiles with
            noise and the sharp ones, each N×64×64×1.
        tiles: Where the tiles come from, such as `dataset.train`.

    Returns:
        `Feedback`, to print.

    Example:
        >>> from legibly.data import open_dataset
        >>> from legibly.teaching import generated_tiles
        >>> tiles = open_dataset(generated_tiles(pages=2)).train
        >>> noisy_batch(lambda numbers, rng: tiles.batch(numbers, seed=0), tiles).passed
        False
    """
    numbers = [5, 0, 3, 1]
    blurred, sharp = (half.numpy() for half in tiles.batch(numbers, 0))
    result, again = (call(attempt, numbers, np.random.default_rng(0)) for _ in range(2))
    if not isinstance(result, tuple | list) or len(result) != 2:
        raise Mistake("Return two arrays: the noisy blurred tiles, and the sharp ones.")
    added = as_array("The first array", result[0], blurred.shape) - blurred
    if not is_close(as_array("The second array", result[1], sharp.shape), sharp):
        raise Mistake("The second array should be the sharp tiles with these numbers, and have no noise.")
    if (
        abs(added.mean()) > _NOISE_DEVIATION / 10
        or abs(added.std() - _NOISE_DEVIATION) > _NOISE_DEVIATION / 10
    ):
        raise Mistake(
            f"The noise has a mean of {added.mean():.3f} and a standard deviation of {added.std():.3f}, "
            f"where 0 and {_NOISE_DEVIATION} are wanted. "
            "Draw it with `rng.normal` for each pixel, and do not clip."
        )
    if is_close(added[0], added[1]):
        raise Mistake("Every tile has the same noise. Draw it in the shape of the whole batch.")
    if not is_close(np.asarray(again[0]), np.asarray(result[0])):
        raise Mistake(
            "Two calls with equal generators differ. Draw from `rng`, so that a run can be repeated."
        )
    return "The network will meet new noise in every epoch."
