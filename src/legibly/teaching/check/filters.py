"""Checks for the tasks of the first lesson."""

from typing import Any

import numpy as np

from legibly.arrays import Array
from legibly.blocks import conv
from legibly.teaching.check.feedback import (
    Attempt,
    Mistake,
    as_array,
    call,
    compare,
    gives_feedback,
    is_close,
    random_arrays,
    require_answer,
)


@gives_feedback
def convolution(attempt: Attempt) -> str:
    """Check the task of convolving by hand.

    Args:
        attempt: A function of an H×W image and an H′×W′ filter, which filters without padding.

    Returns:
        `Feedback`, to print.

    Example:
        >>> convolution(lambda image, weights: image).passed
        False
    """

    def filtered(weights: Array) -> Array:
        return conv(image[None, :, :, None], weights[:, :, None, None])[0, :, :, 0]

    for shape in (3, 3), (2, 4):
        image, weights = random_arrays((6, 8), shape)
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


@gives_feedback
def output_size(attempt: Attempt) -> str:
    """Check the task of predicting a convolution's output size.

    Args:
        attempt: A function of `size`, `filter_size`, `pad` and `stride`, which returns the output's length.

    Returns:
        `Feedback`, to print.

    Example:
        >>> output_size(lambda size, filter_size, pad, stride: size).passed
        False
    """
    for size, width, pad, stride in (10, 3, 0, 1), (10, 5, 2, 1), (11, 3, 0, 2), (12, 4, 1, 3), (10, 3, 1, 2):
        room = size + 2 * pad - width
        right = room // stride + 1
        found = as_array("The size", call(attempt, size, width, pad, stride), ())
        case = f"For size {size}, filter {width}, pad {pad} and stride {stride} it is {right}, not {found:g}."
        wrong = {
            f"{case} Only whole steps count, so round down with //.": room / stride + 1,
            f"{case} The filter's first position counts too.": room // stride,
            f"{case} Padding is added on both sides.": (room - pad) // stride + 1,
        }
        compare(found, right, wrong, f"{case} How far can the filter move, and how many steps is that?")
    return "It holds for heights and widths alike."


@gives_feedback
def colour_filters(w: Any) -> str:
    """Check the task of filtering a colour photo. Weights may be rounded to two decimal places.

    Args:
        w: A bank of two 1×1 filters: the mean of the three colours, and red minus blue.

    Returns:
        `Feedback`, to print.

    Example:
        >>> colour_filters(np.zeros((1, 1, 3, 2))).passed
        False
    """
    found = as_array(
        "w", require_answer(w), (1, 1, 3, 2), "The axes are height, width, input channel and filter."
    )
    right = np.array([[1 / 3, 1], [1 / 3, 0], [1 / 3, -1]])
    wrong = {
        "The weights are right but scrambled: filter k is w[0, 0, :, k].": right.T.reshape(3, 2),
        "The two filters are in the wrong order.": right[:, ::-1],
        "The first filter adds the colours up. For their mean, divide by 3.": right * [3, 1],
        "The second filter gives blue minus red. The order is red, green, blue.": right * [1, -1],
    }
    otherwise = "w[0, 0, c, k] is how much of colour c goes into output channel k."
    if is_close(found[0, 0], right, tolerance=0.05):
        otherwise = "Nearly: give each weight to two decimal places or more."
    compare(found[0, 0], right, wrong, otherwise, tolerance=0.005)
    if getattr(w, "dtype", None) != np.float64:
        raise Mistake("The values are right. Make w a NumPy array of float64, as the photo is.")
    return "A 1×1 filter mixes the channels of each pixel, and looks at no neighbour."


@gives_feedback
def bias(b: Any, responses: Array) -> str:
    """Check the task of setting a detector's threshold.

    Args:
        b: The bias, with which about 1% of the responses should get through a ReLU.
        responses: A filter's output, of any shape.

    Returns:
        `Feedback`, to print.

    Example:
        >>> bias(-0.5, np.linspace(-1, 1, 1000))
        Not yet. 25.00% of the pixels respond, so the bias must be more negative.
    """
    value = as_array("The bias", np.squeeze(require_answer(b)), ())
    share = (responses + value > 0).mean()
    if value > 0:
        raise Mistake(
            f"{share:.1%} of the pixels respond. A bias is added, so a positive one lets more pass."
        )
    if not 0.009 <= share <= 0.011:
        change = "more negative" if share > 0.01 else "nearer to zero"
        raise Mistake(f"{share:.2%} of the pixels respond, so the bias must be {change}.")
    return f"{share:.2%} of the pixels respond."
