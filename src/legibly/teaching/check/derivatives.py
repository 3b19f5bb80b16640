"""Checks for the tasks of the second lesson."""

import numpy as np

from legibly.blocks import GradientCheck, conv, conv_backward, l1_loss, l1_loss_backward, relu, relu_backward
from legibly.teaching.check.feedback import (
    Attempt,
    Mistake,
    as_array,
    call,
    compare,
    gives_feedback,
    is_close,
    random_arrays,
)

# The shapes of x, w and b, and of the output, which p shares.
_CONV_SHAPES = (2, 6, 7, 2), (3, 3, 2, 4), (4,), (2, 4, 5, 4)
_SHAPE_HINT = "A derivative has the shape of the thing that it is taken with respect to."


@gives_feedback
def one_element(attempt: Attempt) -> str:
    """Check the task of differentiating one output of a convolution.

    Args:
        attempt: A function of `x, w, b, index`, which returns the derivative of `conv(x, w, b)[index]`
            with respect to `x`.

    Returns:
        `Feedback`, to print.

    Example:
        >>> one_element(lambda x, w, b, index: np.zeros_like(x))
        Not yet. Choose p so that (p * y).sum() is y[index].
    """
    x, w, b, y = random_arrays(*_CONV_SHAPES)
    for index in (0, 1, 2, 3), (1, 3, 0, 1):
        p = np.zeros_like(y)
        p[index] = 1
        found = as_array("dx", call(attempt, x, w, b, index), x.shape, _SHAPE_HINT)
        all_ones = "With ones everywhere, p picks the sum of all the outputs. Pick just one."
        wrong = {all_ones: conv_backward(x, w, b, np.ones_like(p))[0]}
        compare(found, conv_backward(x, w, b, p)[0], wrong, "Choose p so that (p * y).sum() is y[index].")
    return "That is one row of the Jacobian, in the shape of x."


@gives_feedback
def filter_derivative(attempt: Attempt) -> str:
    """Check the task of testing `dw` numerically.

    Args:
        attempt: A function of `x, w, b, p`, which returns what `check_gradient` says of the derivative of
            ⟨p, conv(x, w, b)⟩ with respect to `w`.

    Returns:
        `Feedback`, to print.

    Example:
        >>> filter_derivative(lambda x, w, b, p: 0.0)
        Not yet. Return what `check_gradient` returns, not a float.
    """
    x, w, b, p = random_arrays(*_CONV_SHAPES)
    result, (_, dw, _) = call(attempt, x, w, b, p), conv_backward(x, w, b, p)
    if not isinstance(result, GradientCheck):
        raise Mistake(f"Return what `check_gradient` returns, not a {type(result).__name__}.")
    as_array("The derivative that you check", result.given, w.shape, "Hand `check_gradient` w and dw.")
    wrong = {
        "The numerical derivative is zero: your function must use its own argument as the filters.": 0 * dw,
        "Your function sums y without projecting it on p.": conv_backward(x, w, b, np.ones_like(p))[1],
    }
    compare(result.numerical, dw, wrong, "Your function should be ⟨p, conv(x, w, b)⟩ as a function of w.")
    compare(result.given, dw, {}, "The given derivative should be the second result of `conv_backward`.")
    return f"The two agree to {result.error:.0e}."


@gives_feedback
def two_layers(attempt: Attempt) -> str:
    """Check the task of backpropagating through two layers.

    Args:
        attempt: A function of `x, w, b, p`, which returns the derivative of ⟨p, relu(conv(x, w, b))⟩ with
            respect to `x`.

    Returns:
        `Feedback`, to print.

    Example:
        >>> two_layers(lambda x, w, b, p: conv_backward(x, w, b, p)[0])
        Not yet. You gave p to the convolution. It needs what comes back from the ReLU.
    """
    x, w, b, p = random_arrays(*_CONV_SHAPES)
    y = conv(x, w, b)
    wrong = {
        "You gave p to the convolution. It needs what comes back from the ReLU.": p,
        "You applied the ReLU to p. Going backward, the sign of y decides what passes.": relu(p),
        "The arguments of `relu_backward` are swapped: its input comes first.": relu_backward(p, y),
    }
    compare(
        as_array("dx", call(attempt, x, w, b, p), x.shape, _SHAPE_HINT),
        conv_backward(x, w, b, relu_backward(y, p))[0],
        {message: conv_backward(x, w, b, dy)[0] for message, dy in wrong.items()},
        "Go back in reverse order, and give each block the input that it had going forward.",
    )
    return "You have backpropagated."


@gives_feedback
def three_layers(attempt: Attempt) -> str:
    """Check the task of backpropagating through three layers.

    Args:
        attempt: A function of `x, w1, w2, p`, which returns the derivatives of
            ⟨p, conv(relu(conv(x, w1)), w2)⟩ with respect to `w1` and `w2`.

    Returns:
        `Feedback`, to print.

    Example:
        >>> three_layers(lambda x, w1, w2, p: w1)
        Not yet. Return two arrays: dw1, dw2.
    """
    x, w1, w2, p = random_arrays((2, 7, 8, 2), (3, 3, 2, 4), (3, 3, 4, 3), (2, 3, 4, 3))
    y = conv(x, w1)
    dz, dw2, _ = conv_backward(relu(y), w2, None, p)
    result = call(attempt, x, w1, w2, p)
    if not isinstance(result, tuple | list) or len(result) != 2:
        raise Mistake("Return two arrays: dw1, dw2.")
    first, second = (
        as_array("dw1", result[0], w1.shape, _SHAPE_HINT),
        as_array("dw2", result[1], w2.shape, _SHAPE_HINT),
    )
    unrectified = "dw2 is wrong: the last convolution read the ReLU's output, so give it that again."
    compare(
        second, dw2, {unrectified: conv_backward(y, w2, None, p)[1]}, "dw2 is wrong. Start there, with p."
    )
    compare(
        first,
        conv_backward(x, w1, None, relu_backward(y, dz))[1],
        {"dw2 is right, but on the way to dw1 you skipped the ReLU.": conv_backward(x, w1, None, dz)[1]},
        "dw2 is right, but dw1 is not. Hand each block's derivative to the block before it.",
    )
    return "A thousand layers would be no different."


@gives_feedback
def l1(forward: Attempt, backward: Attempt) -> str:
    """Check the task of writing the L1 loss.

    Args:
        forward: A function of a prediction `x` and a label `r`, both N×H×W×C, which returns the loss.
        backward: A function of `x`, `r` and a number `p`, which returns the derivative of p times the loss
            with respect to `x`.

    Returns:
        `Feedback`, to print.

    Example:
        >>> l1(lambda x, r: (x - r).sum(), lambda x, r, p: x).passed
        False
    """
    x, r = random_arrays((3, 4, 5, 2), (3, 4, 5, 2))
    area, p = 4 * 5, -1.5
    scales = {"is not divided by H·W": area, "is a mean, but only H·W should divide the sum": area / x.size}

    loss = l1_loss(x, r)
    wrong = {f"The loss {fault}.": loss * scale for fault, scale in scales.items()}
    wrong["The loss lacks the absolute value, so that errors cancel."] = (x - r).sum() / area
    wrong["The loss squares the differences, which makes it L2."] = ((x - r) ** 2).sum() / area
    found = as_array("The loss", call(forward, x, r), (), "Sum over all four axes.")
    compare(found, loss, wrong, "The loss should be Σ |x − r| / (H·W), where x is N×H×W×C.")

    try:
        dx = l1_loss_backward(x, r, p)
        wrong = {f"The derivative {fault}.": dx * scale for fault, scale in scales.items()}
        wrong["The derivative leaves out p."] = dx / p
        wrong["The derivative has the wrong sign: the loss grows as x rises above r."] = -dx
        found = as_array("The derivative", call(backward, x, r, p), x.shape, _SHAPE_HINT)
        compare(found, dx, wrong, "What is the slope of |t| where t is positive? And where it is negative?")
        at_zero = as_array("Where x equals r, the derivative", call(backward, x, x, p), x.shape)
        if not is_close(at_zero, at_zero.clip(p / area, -p / area)):
            raise Mistake("Where x equals r, the slope should lie between those on either side.")
    except Mistake as mistake:
        raise Mistake(f"The forward function is right; now the backward one. {mistake}") from None
    return "Both functions are right, even where x equals r."
