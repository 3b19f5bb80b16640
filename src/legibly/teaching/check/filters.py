"""The tasks of the first lesson."""

from typing import Any

import numpy as np

from legibly.arrays import Array
from legibly.blocks import conv
from legibly.teaching.check.feedback import Attempt, Mistake, as_array, call, check, compare, given, noise


@check
def convolution(attempt: Attempt) -> str:
    """`attempt(image, weights)` filters one grey image, without padding."""

    def filtered(weights: Array) -> Array:
        return conv(image[None, :, :, None], weights[:, :, None, None])[0, :, :, 0]

    for shape in (3, 3), (2, 4):
        image, weights = noise((6, 8), shape)
        right = filtered(weights)
        name = f"For a 6×8 image and a {shape[0]}×{shape[1]} filter, the result"
        hint = "Count the places where the whole filter fits, the last one included."
        found = as_array(name, call(attempt, image, weights), right.shape, hint)
        wrong = {
            "You flipped the filter. In a network it is laid on as it is.": filtered(weights[::-1, ::-1]),
            "You took the mean of the products, where their sum is wanted.": right / weights.size,
        }
        if shape[0] == shape[1]:
            wrong["You swapped the filter's rows and columns."] = filtered(weights.T)
        compare(
            found, right, wrong, "Each value should be the sum of a patch times the filter. Use *, not @."
        )
    return "That is all that `conv` does, for many channels and filters at once."


@check
def output_size(attempt: Attempt) -> str:
    """`attempt(size, filter_size, pad, stride)` is the length of a convolution's output."""
    for size, taps, pad, stride in (10, 3, 0, 1), (10, 5, 2, 1), (11, 3, 0, 2), (12, 4, 1, 3), (10, 3, 1, 2):
        room = size + 2 * pad - taps
        right = room // stride + 1
        found = as_array("The size", call(attempt, size, taps, pad, stride), ())
        case = f"For size {size}, filter {taps}, pad {pad} and stride {stride} it is {right}, not {found:g}."
        wrong = {
            f"{case} Only whole steps count, so round down with //.": room / stride + 1,
            f"{case} The filter's first position counts too.": room // stride,
            f"{case} Padding is added on both sides.": (room - pad) // stride + 1,
        }
        compare(found, right, wrong, f"{case} How far can the filter move, and how many steps is that?")
    return "It holds for heights and widths alike."


@check
def colour_filters(w: Any) -> str:
    """`w` makes two channels of a colour image: the mean of its colours, and red minus blue."""
    found = as_array("w", given(w), (1, 1, 3, 2), "The axes are height, width, input channel and filter.")
    right = np.array([[1 / 3, 1], [1 / 3, 0], [1 / 3, -1]])
    wrong = {
        "The weights are right but scrambled: filter k is w[0, 0, :, k].": right.T.reshape(3, 2),
        "The two filters are in the wrong order.": right[:, ::-1],
        "The first filter adds the colours up. For their mean, divide by 3.": right * [3, 1],
        "The second filter gives blue minus red. The order is red, green, blue.": right * [1, -1],
    }
    compare(found[0, 0], right, wrong, "w[0, 0, c, k] is how much of colour c goes into output channel k.")
    if getattr(w, "dtype", None) != np.float64:
        raise Mistake("The values are right. Make w a NumPy array of float64, as the photo is.")
    return "A 1×1 filter mixes the channels of each pixel, and looks at no neighbour."


@check
def bias(b: Any, responses: Array) -> str:
    """With the bias `b`, about 1% of the `responses` get through a ReLU."""
    value = as_array("The bias", np.squeeze(given(b)), ())
    share = (responses + value > 0).mean()
    if value > 0:
        raise Mistake(
            f"{share:.1%} of the pixels respond. A bias is added, so a positive one lets more pass."
        )
    if not 0.009 <= share <= 0.011:
        change = "more negative" if share > 0.01 else "nearer to zero"
        raise Mistake(f"{share:.2%} of the pixels respond, so the bias must be {change}.")
    return f"{share:.2%} of the pixels respond."
